"""What holds for every kind of corpus."""

import json

import numpy as np
import pytest
from PIL import Image

import segviewer
from segviewer.workspace.evaluation import open_evaluation
from tests.bundle.handling import PAIR, shown, write_task_corpus
from tests.corpora import CASES

LEAD_METRICS = {"mask": "boundary_f1", "labels": "miou", "matte": "sad"}


@pytest.mark.parametrize(("task", "metric"), LEAD_METRICS.items())
def test_import_score_draw_export_and_verify(task, metric, tmp_path, cli):
    gates = f"""
        [[gate]]
        metric = "{metric}"
        compare = ["raw", "test"]
        min_gain = 0
        by = "track"
        [[gate]]
        metric = "agreement"
        parity = ["raw", "test"]
        min = 0.5
    """
    corpus, bundle = write_task_corpus(tmp_path / "corpus", task, gates), tmp_path / "bundle.zip"
    with segviewer.open(corpus) as workspace:
        assert (workspace.stages, workspace.case_ids) == (PAIR, tuple(CASES))
        scores = workspace.score()
    change = scores.compare(*PAIR)[metric]
    assert (change.improved, change.declined, change.tied, scores.problems) == (2, 2, 2, ())
    assert scores.gate() == "FAIL"

    assert cli("export", corpus, "--out", bundle, "--masks", "--visuals", "picks").code == 0
    verified = json.loads(cli("verify", bundle, "--corpus", corpus, "--json").out)
    assert [level["status"] for level in verified["levels"].values()] == ["passed"] * 3
    for command, *rest in (["score"], ["gate"], ["parity", *PAIR]):
        figures = [json.loads(cli(command, at, *rest, "--json").out) for at in (corpus, bundle)]
        # A bundle also holds the kinds of error, which a corpus computes only on request.
        figures[1].pop("error_kinds", None)
        assert figures[0] == figures[1]

    def drawn(source, *options):
        out = tmp_path / "case.png"
        assert (
            cli(
                "snapshot",
                source,
                "--case",
                "much-worse",
                "--out",
                out,
                "--force",
                "--size",
                "320x240",
                *options,
            ).code
            == 0
        )
        return np.asarray(Image.open(out))[:240]

    assert np.array_equal(drawn(corpus), drawn(bundle))
    assert not np.array_equal(drawn(corpus), drawn(corpus, "--compare", "raw", "raw"))


@pytest.mark.parametrize("task", LEAD_METRICS)
def test_visuals_hold_the_very_pixels_that_were_scored(task, tmp_path):
    corpus = write_task_corpus(tmp_path / "corpus", task)
    with segviewer.open(corpus) as workspace:
        workspace.export(tmp_path / "bundle", visuals="picks")
    assert shown(tmp_path / "bundle")["much-worse"] == "regression"
    original, stored = (
        open_evaluation(path).load("much-worse", PAIR, None)
        for path in (corpus, tmp_path / "bundle")
    )
    assert np.array_equal(stored.photo, original.photo)
    for name in (*PAIR, "reference"):
        assert np.array_equal(stored.layers[name], original.layers[name])
