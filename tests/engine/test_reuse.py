"""The cache saves exactly the work that is still valid."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from segviewer.cache.folder import SegmentFolder
from segviewer.engine import stamps
from segviewer.engine.runner import Runner
from segviewer.engine.scoring import score_corpus
from segviewer.tasks import parity_task
from segviewer.tasks.sweeps import tolerance_sweep
from tests.compat.samples import copy_corpus
from tests.corpora import CASES, REFERENCE, rectangle, save
from tests.engine.probes import everything, iou, opened, scored, uncached, watch_work


@pytest.fixture
def work(corpus, monkeypatch):
    """The work done after a first run."""
    scored(corpus)
    return watch_work(monkeypatch)


def test_first_run_reads_each_file_once(corpus, monkeypatch):
    work = watch_work(monkeypatch)
    results = scored(corpus)

    assert len(work.read) == len(set(work.read)) == 4 * len(CASES)
    assert iou(results, "worse", "test") == 24 / 30


@pytest.mark.parametrize("times_are_trusted", [True, False])
def test_reopening_decodes_and_measures_nothing(corpus, monkeypatch, times_are_trusted):
    monkeypatch.setattr(stamps, "TIMES_ARE_TRUSTED", times_are_trusted)
    first = scored(corpus)
    work = watch_work(monkeypatch)

    assert everything(scored(corpus)) == everything(first)
    assert (work.read, work.measured) == ([], [])


def test_reopening_writes_nothing(corpus, private_home, work):
    before = set(private_home.rglob("*"))
    scored(corpus)
    assert set(private_home.rglob("*")) == before


@pytest.mark.parametrize(
    ("file", "measured"),
    [("test/worse.png", 1), ("reference/worse.png", 2), ("images/worse.png", 0)],
)
def test_changed_file_redoes_only_its_own_work(corpus, work, file, measured):
    save(corpus / file, rectangle(1, 2, 30, 31))
    results = scored(corpus)

    assert (work.read, len(work.measured)) == ([file], measured)
    assert everything(results) == everything(uncached(corpus))


def test_new_stage_redoes_only_its_own_work(corpus, work):
    for number, case_id in enumerate(CASES):
        save(corpus / "third" / f"{case_id}.png", rectangle(number, 0, 30, 30))
    results = scored(corpus)

    assert sorted(work.read) == [f"third/{case_id}.png" for case_id in sorted(CASES)]
    assert len(work.measured) == len(CASES)
    assert everything(results) == everything(uncached(corpus))


def test_copied_stage_is_read_but_its_scores_are_the_same(corpus, work):
    shutil.copytree(corpus / "test", corpus / "copy")
    results = scored(corpus)

    assert {label.partition("/")[0] for label in work.read} == {"copy"}
    assert np.array_equal(results.column("copy", "iou"), results.column("test", "iou"))


@pytest.mark.parametrize("settings", [{"tolerance": 7}, {"metrics": ("hd95",)}])
def test_new_protocol_measures_again_but_decodes_nothing(corpus, work, settings):
    results = scored(corpus, **settings)

    assert work.read == []
    assert everything(results) == everything(uncached(corpus, **settings))
    assert everything(results)["stages"] != everything(scored(corpus))["stages"]


@pytest.mark.parametrize(("metric", "counters"), [("hd95", {"mask_distances"}), ("dice", set())])
def test_one_more_metric_computes_only_itself(corpus, private_home, work, metric, counters):
    before = set(private_home.rglob("*.h5"))
    results = scored(corpus, metrics=(metric,))

    assert (work.read, work.counters) == ([], counters)
    written = {tuple(path.name.split("-")[:2]) for path in set(private_home.rglob("*.h5")) - before}
    assert written == {("scores", metric), *(("counts", counter) for counter in counters)}
    assert everything(results) == everything(uncached(corpus, metrics=(metric,)))


def test_mask_copied_from_another_stage_is_not_scored_again(corpus, work):
    shutil.copy(corpus / "raw" / "worse.png", corpus / "test" / "worse.png")
    results = scored(corpus)

    assert (work.read, work.measured) == (["test/worse.png"], [])
    assert everything(results) == everything(uncached(corpus))


@pytest.mark.parametrize("scorer", [tolerance_sweep, parity_task])
def test_second_scorer_is_cached_beside_the_first(corpus, work, scorer):
    def score_again():
        evaluation = opened(corpus)
        other = replace(evaluation.corpus, task=scorer(evaluation.corpus.task))
        return score_corpus(other, evaluation.measurer.cache, Runner(1))

    first = score_again()
    assert work.measured
    work.read.clear()
    work.measured.clear()

    assert everything(score_again()) == everything(first)
    scored(corpus)
    assert (work.read, work.measured) == ([], [])


def test_cached_faults_and_stand_ins_are_reported_as_at_first(corpus, monkeypatch):
    (corpus / "segviewer.toml").write_text('[protocol]\nmissing = "empty"\n')
    (corpus / "raw" / "better.png").write_bytes(b"broken")
    save(corpus / "raw" / "same.png", rectangle(1, 1, 5, 5, size=(9, 9)))
    for gone in ("test/worse.png", "images/perfect.png", "reference/slightly-better.png"):
        (corpus / gone).unlink()
    expected = everything(uncached(corpus))
    assert everything(scored(corpus)) == expected and len(expected["problems"]) >= 5
    work = watch_work(monkeypatch)

    assert everything(scored(corpus)) == expected
    assert (work.read, work.measured) == ([], [])
    assert everything(scored(corpus, tolerance=5)) == everything(uncached(corpus, tolerance=5))


@pytest.mark.parametrize("task", ["labels", "matte"])
def test_class_counts_tables_and_trimaps_come_back_from_the_cache(tmp_path, monkeypatch, task):
    corpus = copy_corpus(task, tmp_path)
    for trimap in sorted(corpus.glob("trimaps/*"))[:1]:
        trimap.unlink()
    expected = everything(scored(corpus))
    work = watch_work(monkeypatch)

    assert everything(scored(corpus)) == expected
    assert (work.read, work.measured) == ([], [])
    assert everything(uncached(corpus)) == expected


def test_new_threshold_reads_only_its_stage(corpus, monkeypatch):
    save(corpus / "test" / "worse.png", rectangle(*REFERENCE) // 2)
    assert iou(scored(corpus, thresholds={"test": 0.4}), "worse", "test") == 1
    work = watch_work(monkeypatch)

    assert iou(scored(corpus, thresholds={"test": 0.6}), "worse", "test") == 0
    assert {label.partition("/")[0] for label in work.read} == {"test"}


def test_swapped_files_swap_their_scores(corpus, work):
    for source, target in (("worse", "spare"), ("perfect", "worse"), ("spare", "perfect")):
        (corpus / "test" / f"{source}.png").rename(corpus / "test" / f"{target}.png")
    results = scored(corpus)
    assert (iou(results, "worse", "test"), iou(results, "perfect", "test")) == (1, 24 / 30)


def test_resized_stage_follows_a_reference_that_was_mended(corpus):
    config = '[stages]\nraw = "raw"\ntest = { path = "test", resize = true }\n'
    (corpus / "segviewer.toml").write_text(config)
    save(corpus / "test" / "same.png", rectangle(10, 5, 22, 19, size=(32, 24)))
    (corpus / "reference" / "same.png").write_bytes(b"broken")
    assert iou(scored(corpus), "same", "test") is None

    save(corpus / "reference" / "same.png", rectangle(*REFERENCE))
    assert iou(scored(corpus), "same", "test") == 1


def test_viewing_a_scored_case_decodes_no_mask(corpus, work):
    evaluation = opened(corpus)
    pixels = evaluation.load("worse", ["raw", "test"], evaluation.score())

    assert work.read == []
    assert np.array_equal(pixels.layers["test"] * 255, rectangle(*CASES["worse"]["test"]))


def test_first_photo_does_not_wait_for_the_cache(corpus, work, monkeypatch):
    evaluation = opened(corpus)
    monkeypatch.delattr(SegmentFolder, "segments")
    pixels = evaluation.load("worse", ["test"], None)

    assert pixels.photo is not None and set(pixels.layers) == {"reference", "test"}
