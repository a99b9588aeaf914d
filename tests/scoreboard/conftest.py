"""Corpora one pixel high, whose scores can be worked out in the head."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from segviewer.engine.runner import Runner
from segviewer.support.progress import no_progress
from segviewer.workspace import exports
from segviewer.workspace.curves import with_curves
from segviewer.workspace.evaluation import open_evaluation
from tests.corpora import save

WIDTH = 40
# A case's id is its split and a number. A mask is its first so many pixels, so IoU is a ratio.
REFERENCE = {"day1": 10, "day2": 10, "day3": 10, "dusk1": 30}
# Means of IoU: `even` has 0.8 and 0.8; `keen` has 1 and 0.5.
STAGES = {
    "even": {"day1": 8, "day2": 8, "day3": 8, "dusk1": 24},
    "keen": {"day1": 10, "day2": 10, "day3": 10, "dusk1": 15},
}


def strip(pixels):
    """A count of leading foreground pixels, or a list of leading levels."""
    levels = [255] * pixels if isinstance(pixels, int) else pixels
    return np.array([levels + [0] * (WIDTH - len(levels))], np.uint8)


@pytest.fixture
def make(tmp_path):
    """Gives a corpus's `results`, and `bundle()` to export it. `only` picks its splits."""

    def corpus(name="a", stages=STAGES, reference=REFERENCE, config="", only="d", tagged=True):
        root = tmp_path / name
        for folder, masks in {"reference": reference, **stages}.items():
            for case_id, pixels in masks.items():
                if case_id.startswith(only):
                    save(root / folder / f"{case_id}.png", strip(pixels))
        if tagged:
            rows = [f"{each},{each[:-1]}\n" for each in reference if each.startswith(only)]
            (root / "cases.csv").write_text("case_id,split\n" + "".join(rows))
        (root / "segviewer.toml").write_text(f'task = "mask"\n{config}', encoding="utf-8")
        evaluation = open_evaluation(root, runner=Runner(1))
        results = evaluation.score()

        def bundle(subset=None, facts=None):
            corpus = with_curves(evaluation, no_progress, subset or results)
            for stage, more in (facts or {}).items():
                corpus.sources[stage] = replace(corpus.sources[stage], facts=more)
            options, target = exports.ExportOptions(), tmp_path / f"{name}-bundle"
            material = replace(
                exports.material_for(evaluation, results, options, subset), corpus=corpus
            )
            exports.export_bundle(material, target, False, Runner(1), no_progress)
            return target

        return SimpleNamespace(evaluation=evaluation, results=results, bundle=bundle)

    return corpus


@pytest.fixture
def board(cli, tmp_path):
    """Runs `scoreboard`, and adds the page's `text` and the JSON's `data` to what `cli` gives."""

    def run(*arguments, figures=False):
        page, document = run.page, run.folder / "scoreboard.json"
        done = cli("scoreboard", *arguments, "--doc", page, *["--no-figures"] * (not figures))
        done.text = page.read_bytes().decode(errors="replace") if page.exists() else None
        done.data = json.loads(document.read_bytes()) if document.exists() else None
        return done

    run.page, run.folder = tmp_path / "docs" / "page.md", tmp_path / "docs" / "page-scoreboard"
    run.page.parent.mkdir()
    return run
