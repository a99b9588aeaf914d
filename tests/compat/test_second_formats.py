"""The samples of the formats that release 0.2.0 added. They are never regenerated."""

import shutil

import pytest

import segviewer
from segviewer.gui.state.persistence import SavedFilters, ViewState, load_json
from segviewer.model.review import Reviewer
from segviewer.pixels.geometry import Box
from segviewer.workspace.evaluation import open_evaluation
from tests.compat.samples import FOLDER

PAIR = ("raw", "test")
REVIEWER = Reviewer("reviewer C", "model")


@pytest.mark.parametrize(
    ("sample", "figure", "value"),
    [
        ("bundle-2-mask.zip", "pooled_iou", 0.724735),
        ("pack-1-of-bundle-2.h5", "pooled_iou", 0.724735),
        ("bundle-2-instances.zip", "ap", 0.500000),
        ("bundle-2-coco.zip", "unmatched_results", 1),
        ("bundle-2-davis.zip", "jf_mean", 0.837963),
    ],
)
def test_bundle_2_verifies_and_keeps_its_figures(sample, figure, value, tmp_path):
    copy = shutil.copy(FOLDER / sample, tmp_path)
    verification = segviewer.verify(copy)
    assert verification.failures == () and verification.levels["pixels"].status == "passed"
    assert segviewer.open(copy).score().means("test")[figure] == pytest.approx(value, abs=1e-6)


def test_review_journal_2(tmp_path):
    corpus = shutil.copytree(FOLDER / "corpus-1", tmp_path / "corpus")
    shutil.copy(FOLDER / "journal-2.jsonl", corpus / "segviewer-reviews.jsonl")
    evaluation = open_evaluation(corpus)
    ledger = evaluation.ledger()
    assert ledger.zooms == {"worse": (Box(2, 3, 20, 15),)}
    review = ledger.review(PAIR, "worse", REVIEWER)
    assert (review.verdict, review.sampled) == ("worse", True)
    assert evaluation.journal.unreadable_lines == 0


def test_window_state_2():
    place = load_json(FOLDER / "window-2" / "place.json", ViewState)
    assert (place.page, place.sort_attribute, place.open_groups) == ("grid", "area", {"drift"})
    query = load_json(FOLDER / "window-2" / "filters.json", SavedFilters).filters["leaks"]
    assert (query.review, query.reasons) == (("worse", "unsure"), ("leak",))
    assert query.unless[0].tags == {"track": ("object",)}
