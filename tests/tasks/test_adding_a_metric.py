"""Follows "Add a metric" in CONTRIBUTING.md, on a copy of the package."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

from tests.corpora import CASES, REFERENCE, write_corpus

ROOT = Path(__file__).parents[2]
GUIDE = ROOT / "CONTRIBUTING.md"

# Scores the corpus as it is, then asks for the new metric and notes which counters run.
SESSION = """
import contextlib, io, json, pathlib, sys

import segviewer
from segviewer.cli.app import exit_code
from segviewer.model.counter import Counter

corpus, bundle, config = sys.argv[1:]
ran, run = [], Counter.run
Counter.run = lambda counter, *arguments: ran.append(counter.id) or run(counter, *arguments)


def command(*arguments):
    ran.clear()
    out = io.TextIOWrapper(io.BytesIO(), "utf-8")
    with contextlib.redirect_stdout(out):
        code = exit_code([*arguments, "--jobs", "1"])
    out.seek(0)
    return {"code": code, "out": out.read(), "counters": sorted(set(ran))}


steps = {"package": segviewer.__file__, "plain": command("score", corpus, "--json")}
pathlib.Path(corpus, "segviewer.toml").write_text(config)
steps["score"] = command("score", corpus, "--json")
steps["gate"] = command("gate", corpus)
steps["export"] = command("export", corpus, "--out", bundle, "--masks")
steps["verify"] = command("verify", bundle, "--json")
print(json.dumps(steps))
"""


def example():
    """The section's code blocks, each with the file that its step names."""
    section = GUIDE.read_text("utf-8").partition("## Add a metric\n")[2].partition("\n## ")[0]
    blocks = re.findall(r"`([\w/]+\.(?:py|toml))`.*?^ *```\w+\n(.*?)^ *```", section, re.S | re.M)
    return {name: textwrap.dedent(code) for name, code in blocks}


def height_error(case, stage):
    _, top, _, bottom = case[stage]
    return abs((bottom - top) - (REFERENCE[3] - REFERENCE[1]))


def test_the_worked_example_scores_gates_exports_and_verifies(tmp_path):
    blocks = example()
    config = blocks.pop("segviewer.toml")
    assert len(blocks) == 2
    for folder in ("segviewer", "resources"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for name, code in blocks.items():
        source = tmp_path / name
        source.write_text(f"{source.read_text('utf-8')}\n\n{code}", "utf-8")
    corpus, bundle = write_corpus(tmp_path / "corpus"), tmp_path / "bundle"
    # Two test masks that are 4 rows too tall bring the mean over the gate's limit.
    shutil.copy(corpus / "raw" / "slightly-better.png", corpus / "test" / "worse.png")
    shutil.copy(corpus / "raw" / "slightly-better.png", corpus / "test" / "same.png")

    done = subprocess.run(
        [sys.executable, "-c", SESSION, corpus, bundle, config],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    steps = json.loads(done.stdout)

    assert Path(steps["package"]).is_relative_to(tmp_path)
    assert steps["plain"]["counters"] == ["mask_overlap"]
    assert "height_error" not in steps["plain"]["out"]
    assert steps["score"]["counters"] == ["mask_rows"]
    means = {
        row["stage"]: row["height_error"] for row in json.loads(steps["score"]["out"])["stages"]
    }
    raw_errors = [height_error(case, "raw") for case in CASES.values()]
    assert means == {"raw": sum(raw_errors) / 6, "test": 8 / 6}
    assert (steps["gate"]["code"], steps["gate"]["counters"]) == (1, [])
    assert "FAIL" in steps["gate"]["out"]
    assert steps["export"]["code"] == steps["verify"]["code"] == 0
    levels = json.loads(steps["verify"]["out"])["levels"]
    assert [level["status"] for level in levels.values()] == ["passed"] * 3
    with (bundle / "per-case.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["stage"] == "raw"]
    assert [float(row["height_error"]) for row in rows] == raw_errors
