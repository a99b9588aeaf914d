"""Whole photos of objects, against the official scorers and against answers known by eye."""

import contextlib
import copy
import io
import json

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import segviewer
from segviewer.analysis.object_curves import class_curves, mean_curve
from segviewer.workspace.evaluation import open_evaluation
from tests import objects
from tests.bundle.handling import export, fit_checksums, rows
from tests.objects import CAT, DOG, EMPTY_SPOT, LEFT, RIGHT, TOP, write_coco, write_pets

AP_IDS = ("ap", "ap50", "ap75", "ap_small", "ap_medium", "ap_large", "ar100")
SIZE = 160, 130
INSTANCES = 'task = "instances"'


def cocoeval(truth, found):
    with contextlib.redirect_stdout(io.StringIO()):
        reference = COCO()
        reference.dataset = copy.deepcopy(truth) | {"info": {}}
        reference.createIndex()
        run = COCOeval(reference, reference.loadRes(copy.deepcopy(found)), "segm")
        run.evaluate()
        run.accumulate()
        run.summarize()
    return [None if value < 0 else value for value in run.stats[[0, 1, 2, 3, 4, 5, 8]]]


def random_photos(seed):
    """With crowds, tied scores, photos with nothing on either side, and one with 130 results."""
    rng = np.random.default_rng(seed)

    def box():
        width, height = rng.integers(6, 125, 2).tolist()
        left, top = int(rng.integers(SIZE[0] - width)), int(rng.integers(SIZE[1] - height))
        return left, top, left + width, top + height

    def near(other):
        return tuple(np.clip(np.add(other, rng.integers(-2, 3, 4)), 0, SIZE * 2).tolist())

    def score():
        return int(rng.integers(1, 6)) / 5

    truth = [
        [(int(rng.integers(1, 3)), box(), rng.random() < 0.2) for _ in range(rng.integers(5))]
        for _ in range(6)
    ]
    truth[0].append((CAT, box(), False))
    found = [
        [(c, near(b), score()) for c, b, _ in photo for _ in range(rng.integers(3))]
        + [(int(rng.integers(1, 3)), box(), score()) for _ in range(rng.integers(3))]
        for photo in truth
    ]
    found[0] += [(CAT, box(), score()) for _ in range(129)] + [(CAT, truth[0][-1][1], 0.2)]
    return objects.reference([*truth, [], []], SIZE), objects.results(
        [*found, [(DOG, box(), 1)], []], SIZE
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("config", [INSTANCES, ""])
def test_ap_equals_cocoeval(tmp_path, seed, config):
    truth, found = random_photos(seed)
    means = segviewer.open(write_coco(tmp_path, truth, {"new": found}, config)).score().means("new")
    assert [means[name] for name in AP_IDS] == pytest.approx(cocoeval(truth, found), abs=1e-9)


def test_the_area_under_the_curves_is_ap50(tmp_path):
    truth, found = random_photos(0)
    results = open_evaluation(write_coco(tmp_path, truth, {"new": found}, INSTANCES)).score()
    area = mean_curve(class_curves(results, "new")).precision.mean()
    assert area == pytest.approx(cocoeval(truth, found)[1], abs=1e-9)


def published(data, name):
    lines = (data / "objects/SOURCE.md").read_text("utf-8").splitlines()
    (line,) = (line for line in lines if line.startswith(f"| {name}"))
    return [float(cell) for cell in line.strip("| ").split("|")[1:]]


@pytest.mark.parametrize(
    ("folder", "stages"), [("detr", ["detr-800", "detr-400"]), ("coco100", ["results"])]
)
def test_the_published_ap_is_reproduced(data, folder, stages):
    scores = segviewer.open(data / "objects" / folder, task="instances").score()
    for stage in stages:
        expected = published(data, stage if folder == "detr" else folder)
        assert [scores.means(stage)[name] for name in AP_IDS] == pytest.approx(expected, abs=5e-7)


def test_the_published_figures_of_nuclei_and_panoptic_are_reproduced(data):
    scores = segviewer.open(data / "objects/nuclei", task="instances").score()
    for stage in ("threshold", "watershed", "renumbered"):
        _, false, missed, f1, pq = published(data, stage)
        means = scores.means(stage)
        assert (means["false_objects"] * 2, means["missed_objects"] * 2) == (false, missed)
        assert (means["pooled_object_f1"], means["pooled_pq"]) == pytest.approx((f1, pq), abs=5e-7)
    scores = segviewer.open(data / "objects/panoptic", task="instances").score()
    assert scores.means("merged")["pooled_pq"] == pytest.approx(0.689594, abs=5e-7)


def test_each_false_object_has_its_cause(tmp_path):
    found = [
        (CAT, LEFT, 0.9),
        (CAT, LEFT, 0.8),
        (CAT, RIGHT, 0.8),
        (CAT, (4, 2, 10, 14), 0.7),
        (DOG, EMPTY_SPOT, 0.6),
        (DOG, RIGHT, 0.4),
    ]
    truth = objects.reference([[(CAT, LEFT), (DOG, RIGHT), (CAT, TOP)]])
    corpus = write_coco(tmp_path / "c", truth, {"new": objects.results([found])}, INSTANCES)
    listed = rows(export(corpus, tmp_path / "bundle") / "objects.csv")
    false = [row["cause"] for row in listed if row["outcome"] == "false"]
    assert false == ["duplicate", "wrong_class", "poor_overlap", "background"]
    means = segviewer.open(corpus).score().means("new")
    assert (means["object_f1"], means["pq"]) == (2 / 8, 1 / 4)


@pytest.mark.parametrize(("task", "metric"), [(INSTANCES, "ap"), (INSTANCES, "pq"), ("", "iou")])
def test_padding_a_model_with_every_class_cannot_pass(tmp_path, task, metric):
    truth = objects.reference([[(CAT, LEFT), (DOG, RIGHT)]] * 3)
    plain = [(CAT, LEFT, 0.6), (DOG, RIGHT, 0.6)]
    padded = [(category, box, 0.6) for category in (DOG, CAT) for _, box, _ in plain[::-1]]
    stages = {name: objects.results([each] * 3) for name, each in (("a", plain), ("b", padded))}
    gate = f'[[gate]]\nmetric = "{metric}"\ncompare = ["a", "b"]\nmin_gain = 0\n'
    corpus = write_coco(tmp_path, truth, stages, f"{task}\n\n{gate}")
    assert segviewer.open(corpus).score().gate() == ("FAIL" if task else "INCOMPLETE")
    if not task:
        ignoring = f'\n\n[protocol]\nunmatched = "ignore"\n{gate}'
        assert (
            segviewer.open(write_coco(tmp_path, truth, stages, ignoring)).score().gate() == "PASS"
        )


def test_the_numbers_in_a_map_of_objects_mean_nothing():
    ids = np.zeros((20, 30), np.uint16)
    ids[2:8, 2:8], ids[10:18, 4:12], ids[3:9, 15:28] = 1, 2, 3
    stages = {"renumbered": [np.choose(ids, [0, 900, 7, 1])], "merged": [np.minimum(ids, 2)]}
    scores = segviewer.from_arrays(reference=[ids], stages=stages, task="instances").score()
    assert scores.means("renumbered")["pq"] == 1
    assert scores.means("merged")["object_f1"] == pytest.approx(4 / 5)


@pytest.mark.parametrize("target", ["bundle", "pack.h5"])
def test_bundles_and_packs_keep_every_figure(tmp_path, cli, target):
    corpus, out = write_pets(tmp_path / "pets"), tmp_path / target
    options = ["export", corpus, "--masks", "--visuals", "picks"]
    assert cli(*(["pack", corpus] if out.suffix else options), "--out", out).code == 0
    assert segviewer.verify(out, corpus=corpus).levels["pixels"].status == "passed"
    found = [json.loads(cli("score", at, "--json").out)["comparisons"] for at in (corpus, out)]
    assert found[0] == found[1]


def test_a_forged_ap_does_not_verify(tmp_path):
    bundle = export(write_pets(tmp_path / "pets"), tmp_path / "bundle")
    document = json.loads((bundle / "aggregate.json").read_bytes())
    document["stages"][1]["ap"] = 0.99
    (bundle / "aggregate.json").write_text(json.dumps(document))
    fit_checksums(bundle)
    assert "ap is 0.99" in segviewer.verify(bundle).failures[0]
