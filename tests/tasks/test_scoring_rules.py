"""Each task's own rules, on arrays small enough to check by eye, and through a verified bundle."""

import json
import math

import numpy as np
import pytest

import segviewer
from segviewer.support.progress import no_progress
from segviewer.tasks.sweeps import THRESHOLDS, TOLERANCES_PX, swept_id
from segviewer.workspace.evaluation import open_evaluation
from segviewer.workspace.settings import Settings
from tests.bundle.handling import export, rows, write_task_corpus
from tests.corpora import rectangle, save


@pytest.fixture
def written(tmp_path):
    """Writes a corpus in which each source is a list of arrays, one for each case."""

    def write(config, **sources):
        for source, arrays in sources.items():
            (tmp_path / "c" / source).mkdir(parents=True, exist_ok=True)
            for number, array in enumerate(map(np.asarray, arrays)):
                path = tmp_path / "c" / source / str(number)
                if array.dtype.kind == "f":
                    np.save(path, array)
                else:
                    save(
                        path.with_suffix(".png"), array.astype("u2" if array.max() > 255 else "u1")
                    )
        (tmp_path / "c/segviewer.toml").write_text(config)
        return tmp_path / "c"

    return write


def verified(corpus):
    """The scores as read back from a bundle that was re-scored in every way."""
    bundle = export(corpus, corpus.parent / "bundle", masks=True, visuals="all", force=True)
    assert segviewer.verify(bundle, corpus=corpus).ok
    with segviewer.open(bundle) as workspace:
        return workspace.score()


LABELS = 'task = "labels"\n[protocol]\nignore = 255\n'
MATTE = 'task = "matte"\n'
MAPS = {"reference": [[[0, 0, 1, 1]], [[0, 0, 0, 2]]], "test": [[[0, 1, 1, 1]], [[0, 0, 0, 0]]]}


def test_label_maps_are_averaged_by_case_and_pooled_by_class(written, tmp_path):
    means = verified(written(LABELS, **MAPS)).means("test")
    assert means["miou"] == pytest.approx(((1 / 2 + 2 / 3) / 2 + (3 / 4 + 0) / 2) / 2)
    assert means["pooled_miou"] == pytest.approx((4 / 6 + 2 / 3 + 0) / 3)
    assert means["pooled_pixel_accuracy"] == 6 / 8
    classes = rows(tmp_path / "bundle/per-class.csv")
    assert [float(row["iou"]) for row in classes] == [4 / 6, 2 / 3, 0]
    assert [row["cases"] for row in classes] == ["2", "1", "1"]


def test_an_omitted_class_leaves_the_mean_but_its_pixels_still_count(written):
    means = verified(written(LABELS + "omit_classes = [0]", **MAPS)).means("test")
    assert means["pooled_miou"] == means["miou"] == pytest.approx((2 / 3 + 0) / 2)
    assert means["pooled_pixel_accuracy"] == 6 / 8


def test_ignore_counts_nowhere_in_a_reference_and_is_wrong_in_a_prediction(written):
    corpus = written(LABELS, reference=[[[1, 1, 255]], [[255]]], test=[[[1, 255, 0]], [[1]]])
    means = verified(corpus).means("test")
    assert (means["miou"], means["pixel_accuracy"], means.coverage["miou"]) == (0.5, 0.5, 1)


def test_ignored_pixels_of_a_mask_survive_export(written):
    config = 'task = "mask"\n[protocol]\nignore = 255\n'
    corpus = written(config, reference=[[[1, 1, 255, 0]]], test=[[[0, 1, 1, 1]]])
    assert verified(corpus).means("test")["iou"] == 1 / 3


def test_optional_mask_metrics(written):
    config = '[protocol]\nmetrics = ["dice", "boundary_iou", "hd95", "assd", "davis_f"]'
    box = rectangle(10, 10, 20, 20)
    corpus = written(config, reference=[box, box], test=[rectangle(13, 10, 23, 20), box * 0])
    shifted, empty = verified(corpus).rows()
    assert (shifted["dice"], shifted["hd95"]) == (0.7, 3)
    assert all(0 < shifted[name] < 3 for name in ("boundary_iou", "assd", "davis_f"))
    assert empty["hd95"] == empty["assd"] == math.hypot(64, 48)
    assert empty["dice"] == empty["boundary_iou"] == empty["davis_f"] == 0


@pytest.mark.parametrize(
    ("levels", "error"),
    [([0, 51, 255], 0.2), ([0, 1, 65535], 1 / 65535), ([0, 0.123456, 1], 0.123456)],
    ids=["8-bit", "16-bit", "float"],
)
def test_a_matte_keeps_its_depth(written, levels, error):
    means = verified(written(MATTE, reference=[[[0, 0, 255]]], test=[[levels]])).means("test")
    found = means["sad"], means["mse"], means["max_abs"]
    assert found == pytest.approx((error / 1000, error**2 / 3, error), rel=1e-6)


def test_the_band_is_the_trimaps_and_an_empty_one_has_no_score(written):
    trimaps = [[[0, 127, 255]], [[0, 0, 255]]]
    corpus = written(
        MATTE, reference=[[[0, 0, 255]]] * 2, test=[[[255, 51, 0]]] * 2, trimaps=trimaps
    )
    scores = verified(corpus)
    assert [row["band_mse"] for row in scores.rows()] == [pytest.approx(0.04), None]
    assert scores.means("test").coverage["band_sad"] == 1
    assert "derived" not in (corpus.parent / "bundle/README.md").read_text("utf-8")


def test_with_no_trimap_a_band_is_derived_and_labelled(written):
    reference = rectangle(0, 0, 32, 48)
    test = reference.copy()
    test[20, [33, 60]] = 255
    corpus = written(MATTE + "[protocol]\nband_width = 4", reference=[reference], test=[test])
    means = verified(corpus).means("test")
    assert (means["sad"], means["band_sad"]) == (0.002, 0.001)
    readme = (corpus.parent / "bundle/README.md").read_text("utf-8")
    assert "derived from the reference, 4 px wide" in readme


@pytest.mark.parametrize(
    ("setting", "flags"),
    [("", [1, 0, 0]), ("edge_max_error = 0.5", [1, 1, 0]), ("edge_mean_error = 0.5", [1, 0, 1])],
)
def test_edge_only_failure(written, setting, flags):
    body, hair = rectangle(0, 0, 32, 48), rectangle(32, 20, 50, 21)
    test = [body, body | hair // 3, rectangle(0, 0, 20, 48)]
    corpus = written(f"{MATTE}[protocol]\n{setting}", reference=[body | hair] * 3, test=test)
    assert [row["edge_only_failure"] for row in verified(corpus).rows()] == flags


@pytest.mark.parametrize("task", ["mask", "labels"])
def test_the_tolerance_sweep_equals_scoring_at_each_tolerance(tmp_path, task):
    evaluation = open_evaluation(write_task_corpus(tmp_path, task))
    swept = evaluation.measurer.tolerance_sweep(evaluation.corpus, no_progress)
    for radius in TOLERANCES_PX:
        expected = evaluation.adjusted(Settings(tolerance=radius)).score()
        found = swept.column("test", swept_id("boundary_f1", radius))
        assert np.array_equal(found, expected.column("test", "boundary_f1"))


@pytest.mark.parametrize("invert", ["false", "true"])
def test_the_threshold_sweep_equals_scoring_at_each_threshold(written, invert):
    stage = f'test = {{ path = "test", threshold = 0.5, invert = {invert} }}'
    ramp = np.tile(np.linspace(0, 255, 64).astype(int), (48, 1))
    corpus = written(
        f'[stages]\n{stage}\n[protocol]\nmissing = "empty"',
        reference=[rectangle(30, 0, 64, 48)] * 4,
        test=[ramp, ramp * 257, np.round(ramp / 255, 1).astype(np.float32)],
    )
    evaluation = open_evaluation(corpus)
    swept = evaluation.measurer.threshold_sweep(evaluation.corpus, "test", no_progress)
    for cut in THRESHOLDS[1::4]:
        expected = evaluation.adjusted(Settings(thresholds={"test": cut})).score()
        assert expected.stages["test"].scored.all()
        for metric in expected.metrics:
            found = swept.column("test", swept_id(metric.id, cut))
            assert np.array_equal(found, expected.column("test", metric.id))


def test_coco60_soft_at_one_half_is_the_raw_stage(data, tmp_path, cli):
    (tmp_path / "segviewer.toml").write_text(
        f"[stages]\nraw = '{data / 'coco60/raw'}'\n"
        f"soft = {{ path = '{data / 'coco60-soft'}', threshold = 0.5 }}"
    )
    found = json.loads(cli("parity", tmp_path, "raw", "soft", "--json").out)
    assert (found["cases"], found["flipped_pixels"]) == (8, 0)
    moved = cli("parity", tmp_path, "raw", "soft", "--json", "--threshold", "soft", 0.51)
    assert json.loads(moved.out)["flipped_pixels"] > 0


SOFT = '[stages]\na = { path = "a", threshold = 0.5 }\nb = { path = "b", threshold = 0.5 }\n'
NO_FLIPS = '[[gate]]\nmetric = "pooled_flipped_pixels"\nparity = ["a", "b"]\nmax = 0\n'


@pytest.mark.parametrize("config", [SOFT, MATTE], ids=["mask", "matte"])
def test_raw_differences_that_flip_no_decision_pass(written, cli, config):
    corpus = written(config + NO_FLIPS, a=[[[0.1, 0.45, 0.9]]], b=[[[0.35, 0.4, 0.5]]])
    run = cli("parity", corpus, "a", "b", "--json")
    found = json.loads(run.out)
    assert (run.code, found["same_decisions"], found["agreement"]) == (0, True, 1)
    assert found["max_abs"] == pytest.approx(0.4)
    assert cli("gate", corpus).code == 0

    written(config + NO_FLIPS, b=[[[0.1, 0.55, 0.9]]])
    run = cli("parity", corpus, "a", "b")
    assert run.code == 1
    assert "b flips 1 pixel against a" in run.out and "1 over 1 of 1 cases" in run.out
    with segviewer.open(corpus) as workspace:
        figures = workspace.parity("a", "b")
    assert (figures["agreement"], figures["decision_iou"]) == (2 / 3, 1 / 2)


def test_score_arrays_are_compared_by_their_argmax(written, cli):
    logits = np.random.default_rng(0).normal(size=(4, 8, 10)).astype(np.float32)
    nudged = logits + 3
    nudged[logits[:, 0, 0].argmin(), 0, 0] = 50
    channels_last = np.moveaxis(logits + 3, 0, 2)
    corpus = written('task = "labels"', a=[logits] * 2, b=[channels_last, nudged])
    found = json.loads(cli("parity", corpus, "a", "b", "--json").out)
    assert (found["flipped_pixels"], found["agreement"]) == (1, 159 / 160)
    assert [case["case_id"] for case in found["cases_with_flips"]] == ["1"]
    assert found["max_abs"] == pytest.approx(50 - logits[:, 0, 0].min())


def test_parity_of_resized_stages_can_be_exported_with_masks(written):
    stages = SOFT.replace("threshold = 0.5", "resize = true")
    corpus = written(
        stages + NO_FLIPS, reference=[[[0, 1]]], a=[[[0, 0, 1, 1]]], b=[[[0, 0, 1, 1]]]
    )
    assert verified(corpus).gate() == "PASS"


def test_parity_names_the_stage_that_lacks_a_case(corpus, cli):
    (corpus / "raw/same.png").unlink()
    run = cli("parity", corpus, "raw", "test")
    assert "Stage raw has nothing for this case" in run.err
    assert "1 more case could not be compared" in run.out
