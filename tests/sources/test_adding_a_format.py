"""Follows "Add a format" in CONTRIBUTING.md, on a copy of the package."""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from segviewer.sources.formats.registry import format_names
from tests.corpora import save

ROOT = Path(__file__).parents[2]

SESSION = """
import contextlib, io, json, pathlib, sys

import segviewer
from segviewer.cli.app import exit_code

corpus, bundle = sys.argv[1:]


def command(*arguments):
    out = io.TextIOWrapper(io.BytesIO(), "utf-8")
    with contextlib.redirect_stdout(out):
        code = exit_code([*arguments, "--jobs", "1"])
    out.seek(0)
    return {"code": code, "out": out.read()}


steps = {"package": segviewer.__file__, "score": command("score", corpus, "--json")}
gate = '[[gate]]\\nmetric = "iou"\\nstage = "test"\\nmin = 0.6\\n'
pathlib.Path(corpus, "segviewer.toml").write_text(gate)
steps["gate"] = command("gate", corpus)
steps["export"] = command("export", corpus, "--out", bundle, "--masks")
steps["verify"] = command("verify", bundle, "--corpus", corpus, "--json")
with open(pathlib.Path(corpus, "test.boxes"), "a") as file:
    file.write("b cat 1 2 three 4\\n")
steps["damaged"] = command("gate", corpus)
print(json.dumps(steps))
"""


def example():
    """The section's code blocks, each with the file that its step names."""
    guide = (ROOT / "CONTRIBUTING.md").read_text("utf-8")
    section = guide.partition("## Add a format\n")[2].partition("\n## ")[0]
    blocks = re.findall(r"`([\w/]+\.(?:py|boxes))`.*?^ *```\w+\n(.*?)^ *```", section, re.S | re.M)
    return {name: textwrap.dedent(code) for name, code in blocks}


def patched(text, diff):
    """Inserts each added line after the line that stands before it in the diff."""
    for before, line in pairwise(diff.splitlines(keepends=True)):
        if line.startswith("+"):
            assert text.count(before[1:]) == 1
            text = text.replace(before[1:], before[1:] + line[1:])
    return text


def test_the_worked_example_is_detected_scored_gated_exported_and_verified(tmp_path):
    (data_name, data), (module, code), (registry, diff) = example().items()
    for folder in ("segviewer", "resources"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / module).write_text(code, "utf-8")
    (tmp_path / registry).write_text(patched((ROOT / registry).read_text("utf-8"), diff), "utf-8")
    corpus, bundle = tmp_path / "corpus", tmp_path / "bundle"
    reference = np.zeros((24, 32), np.uint8)
    reference[4:14, 4:14] = 255
    for name in "ab":
        save(corpus / f"reference/{name}.png", reference)
    (corpus / data_name).write_text(data, "utf-8")

    done = subprocess.run(
        [sys.executable, "-c", SESSION, corpus, bundle],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    steps = json.loads(done.stdout)

    assert Path(steps["package"]).is_relative_to(tmp_path)
    (stage,) = json.loads(steps["score"]["out"])["stages"]
    assert (stage["stage"], stage["iou"]) == ("test", pytest.approx((1 + 2 / 3) / 2))
    assert steps["gate"]["code"] == steps["export"]["code"] == steps["verify"]["code"] == 0
    levels = json.loads(steps["verify"]["out"])["levels"]
    assert {level["status"] for level in levels.values()} == {"passed"}
    recorded = json.loads((bundle / "specification.json").read_bytes())["sources"]["test"]
    assert (recorded["format"], recorded["rule"][:6]) == ("boxes", "Boxes:")
    assert steps["damaged"]["code"] != 0
    assert "INCOMPLETE" in steps["damaged"]["out"]


@pytest.mark.parametrize("name", format_names())
def test_the_manual_shows_an_example_folder_for_each_format(name):
    manual = (ROOT / "docs/formats.md").read_text("utf-8")
    sections = [section.partition("\n") for section in manual.split("\n### ")]
    assert any(f"`{name}`" in heading and "```text" in body for heading, _, body in sections)
