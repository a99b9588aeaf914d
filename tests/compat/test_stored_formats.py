"""What earlier releases stored still opens, whole. The samples here are never regenerated."""

import json
import shutil
from pathlib import Path

import pytest

import segviewer
from segviewer.cache.location import cache_directory
from segviewer.gui.state.persistence import Preferences, SavedFilters, ViewState, load_json
from segviewer.model.review import Reviewer
from segviewer.model.staleness import is_stale
from segviewer.workspace.evaluation import open_evaluation

SAMPLES = Path(__file__).parent
PAIR = ("raw", "test")
A, B = Reviewer("reviewer A", "model"), Reviewer("reviewer B", "model")
RAW_IOU_OF_BETTER = 480 / 920


@pytest.fixture
def stored(tmp_path):
    """Version 1 of the configuration, review journal, registrations and replay record."""
    return shutil.copytree(SAMPLES / "corpus-1", tmp_path / "stored")


def iou(workspace, case_id, stage):
    rows = workspace.score().rows()
    return next(row["iou"] for row in rows if (row["case_id"], row["stage"]) == (case_id, stage))


def test_configuration_1(stored):
    workspace = segviewer.open(stored)
    assert workspace.stages == ("raw", "test", "cleaned")
    assert iou(workspace, "better", "raw") == RAW_IOU_OF_BETTER
    assert workspace.score().means("test").cases_total == 5
    assert workspace.score().means("test")["hd95"] > 0
    assert workspace.score().gate() == "FAIL"


def test_review_journal_1(stored):
    evaluation = open_evaluation(stored)
    ledger, results = evaluation.ledger(), evaluation.score()
    review = ledger.review(PAIR, "worse", A)
    assert (review.verdict, review.tags, review.note, review.pinned) == (
        "worse",
        ("leak",),
        "spills → right",
        True,
    )
    assert ledger.review(PAIR, "worse", B).blind
    assert ledger.review(PAIR, "same", A).verdict is None
    assert not any(is_stale(each, results) for each in ledger.reviews())
    edits = ledger.examples(PAIR)
    assert (edits.metric, edits.choices, edits.headings) == (
        "iou",
        {"regression": "worse"},
        {"better": "Tighter"},
    )
    assert edits.credits == {"better": {"photo_title": "A rectangle"}}
    assert evaluation.journal.unreadable_lines == 0


def test_registration_1(stored):
    evaluation = open_evaluation(stored)
    status = evaluation.registration(evaluation.score())
    assert status.same_gates and status.same_protocol
    assert status.tested_stages == {"cleaned": "preceded", "test": "existed"}


def test_replay_record_1(stored, cli):
    assert open_evaluation(stored).corpus.sources["cleaned"].facts["replay"]
    assert cli("replay", stored, "--as", "cleaned", "--check").code == 0


def test_cache_2_gives_the_right_scores(stored, cli):
    current = cache_directory(stored)
    old = shutil.copytree(SAMPLES / "cache-2", current.parents[1] / "v2" / current.name)
    shutil.copytree(SAMPLES / "cache-2", current)
    assert iou(segviewer.open(stored), "better", "raw") == RAW_IOU_OF_BETTER
    assert cli("cache", "--clear").code == 0 and not old.exists()


def test_cache_3_gives_the_right_scores(stored, cli, monkeypatch):
    """Its stamps are hashes, so it is used for as long as its versions are the current ones."""
    monkeypatch.setattr("segviewer.engine.stamps.TIMES_ARE_TRUSTED", False)
    expected = list(segviewer.open(stored).score().rows())
    cli("cache", "--clear")
    cache = shutil.copytree(SAMPLES / "cache-3", cache_directory(stored))

    assert list(segviewer.open(stored).score().rows()) == expected
    assert iou(segviewer.open(stored), "better", "raw") == RAW_IOU_OF_BETTER
    assert all((cache / path.name).exists() for path in (SAMPLES / "cache-3").iterdir())
    assert cli("cache", "--clear").code == 0 and not cache.exists()


def test_bundle_1_verifies_against_its_corpus_and_keeps_its_reviews(stored):
    bundle = SAMPLES / "bundle-1-mask.zip"
    assert segviewer.verify(bundle, corpus=stored).failures == ()
    assert open_evaluation(bundle).ledger().review(PAIR, "worse", A).note == "spills → right"


def test_pack_1(tmp_path):
    pack = shutil.copy(SAMPLES / "pack-1.h5", tmp_path)
    evaluation = open_evaluation(Path(pack))
    assert segviewer.verify(pack).failures == ()
    assert iou(segviewer.open(pack), "better", "raw") == RAW_IOU_OF_BETTER
    assert tuple(evaluation.load("better", PAIR, None).photo[0, 0]) == (100, 100, 100)
    assert evaluation.ledger().review(PAIR, "worse", A).verdict == "worse"


def holds(new, old):
    """Whether `new` is `old` with nothing but added keys and added entries at the end of lists."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) >= len(old) and all(map(holds, new, old))
    return new == old


def test_scoreboard_1_is_still_written_with_the_same_figures(tmp_path, cli):
    page = tmp_path / "page.md"
    assert cli("scoreboard", SAMPLES / "bundle-1-mask.zip", "--doc", page, "--no-figures").code == 0
    [written] = tmp_path.rglob("*.json")
    sample = json.loads((SAMPLES / "scoreboard-1.json").read_text("utf-8"))
    assert holds(json.loads(written.read_text("utf-8")), sample)


def test_window_memory_1(tmp_path):
    folder = shutil.copytree(SAMPLES / "window-1", tmp_path / "window")
    place = load_json(folder / "place.json", ViewState)
    assert (place.case_id, place.look.view, place.audit.seed) == ("worse", "change", 7)
    assert load_json(folder / "filters.json", SavedFilters).filters["drops"].outcome == (
        "iou",
        "declined",
    )
    assert load_json(folder / "preferences.json", Preferences).reviewer == "reviewer A"
