"""One corpus, kept in each kind of store."""

import numpy as np
import pytest
from PIL import Image

from segviewer.engine.runner import Runner
from segviewer.model.review import Reviewer
from segviewer.replay.request import ReplayRequest, check_request
from segviewer.review.records import new_record
from segviewer.support.errors import InputError
from segviewer.workspace.evaluation import Evaluation
from segviewer.workspace.memory_store import MemoryStore, array_corpus
from segviewer.workspace.settings import Settings
from tests.corpora import CASES, PHOTO_GREY, rectangle, save
from tests.engine.probes import iou, opened

PAIR = ("raw", "test")


def in_memory(corpus):
    def arrays(folder):
        return {case_id: Image.open(corpus / folder / f"{case_id}.png") for case_id in CASES}

    copied = array_corpus(
        reference=arrays("reference"),
        stages={stage: arrays(stage) for stage in PAIR},
        images=arrays("images"),
        task=None,
        classes=None,
        tags=None,
        ignore=None,
    )
    return Evaluation(MemoryStore(copied), Settings(), Runner(1))


@pytest.fixture
def kept_in(corpus, cli, tmp_path):
    def evaluation(store):
        if store == "folder":
            return opened(corpus)
        if store == "memory":
            return in_memory(corpus)
        path = tmp_path / ("corpus.h5" if store == "pack" else "bundle")
        command = ["pack"] if store == "pack" else ["export", "--masks", "--visuals", "all"]
        assert cli(*command, corpus, "--out", path, "--jobs", 1).code == 0
        return opened(path)

    return evaluation


@pytest.mark.parametrize("store", ["folder", "bundle", "pack", "memory"])
def test_every_store_gives_the_same_answers_and_allows_its_own_changes(kept_in, store):
    evaluation = kept_in(store).reloaded()
    results = evaluation.score()
    pixels = evaluation.load("worse", PAIR, results)
    assert iou(results, "worse", "test") == 24 / 30
    assert np.array_equal(pixels.layers["test"] * 255, rectangle(*CASES["worse"]["test"]))
    assert pixels.photo[0, 0, 0] == PHOTO_GREY

    lenient = evaluation.adjusted(Settings(tolerance=10)).score()
    row = results.index_of["worse"]
    assert results.score(row, "test", "boundary_f1") < lenient.score(row, "test", "boundary_f1")
    parity = evaluation.parity(PAIR)
    assert parity.score().score(row, "test", "decision_iou") == 24 / 30
    assert parity.journal is None and not parity.is_editable

    assert (evaluation.journal is None) == (store == "bundle")
    if evaluation.journal:
        evaluation.journal.append(
            new_record(Reviewer("first"), "pin", PAIR, case_id="same", pinned=True)
        )
        assert evaluation.reloaded().ledger().examples(PAIR).pins == ("same",)
    if store != "folder":
        with pytest.raises(InputError, match="read-only"):
            evaluation.register_gates(results)
        with pytest.raises(InputError, match="only to be read"):
            check_request(evaluation, ReplayRequest("raw", "cleanup", "new"))


def test_reloading_drops_the_settings_of_a_stage_that_is_gone(corpus):
    evaluation = opened(corpus, compare=(PAIR,), thresholds={"raw": 0.5, "test": 0.5})
    (corpus / "test").rename(corpus / "candidate")
    assert evaluation.reloaded().settings == Settings(thresholds={"raw": 0.5})


def test_layer_that_changed_after_scoring_is_withheld(corpus):
    results = opened(corpus).score()
    save(corpus / "test" / "worse.png", rectangle(0, 0, 5, 5))
    uncached = Evaluation(MemoryStore(opened(corpus).corpus), Settings(), Runner(1))
    pixels = uncached.load("worse", PAIR, results)
    assert "test" not in pixels.layers
    assert [problem.cause for problem in pixels.problems] == ["It changed after it was scored."]
