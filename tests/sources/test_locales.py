"""Names outside ASCII, in a locale that cannot spell them."""

import json
import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="only there does the locale spell file names")
def test_names_pair_and_are_saved_in_an_ascii_locale(folder, make):
    coco = make.coco(make.box(0, 0, 5, 5))
    coco["images"][0]["file_name"] = "été 猫.png"
    mask = make.mask(*["#####....."] * 5, *[".........."] * 5)
    folder.write({"vérité.json": coco, "images/été 猫.png": make.photo(10, 10)})
    folder.write({"modèle/été 猫.png": mask})
    ascii_locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}

    def run(*arguments):
        command = [sys.executable, "-m", "segviewer", *arguments]
        done = subprocess.run(command, env=os.environ | ascii_locale, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("init", folder.root)
    assert '"vérité.json"' in (folder.root / "segviewer.toml").read_text("utf-8")
    scores = json.loads(run("score", folder.root, "--json", "--jobs", "1"))
    assert scores["problems"] == []
    assert [(each["stage"], each["iou"]) for each in scores["stages"]] == [("modèle", 1)]
