"""The checks for misread sources. Each remedy is taken from its message and applied."""

import re

import numpy as np
import pytest

import segviewer
from tests.corpora import rectangle, save

TRUTH, GUESS = rectangle(10, 10, 30, 30), rectangle(14, 10, 34, 30)
IOU = 2 / 3


def classes(*ids, offset=0):
    """Three bands on a background of 0."""
    pixels = np.zeros((48, 64), np.uint8)
    for band, value in enumerate(ids):
        pixels[8 + offset : 40, 8 + 16 * band : 24 + 16 * band] = value
    return pixels


def write(root, references, predictions):
    for number, (reference, prediction) in enumerate(zip(references, predictions, strict=True)):
        save(root / "reference" / f"{number}.png", reference)
        save(root / "new" / f"{number}.png", prediction)
    return root


def score(root, task, metric, *, reference="", new="", protocol=""):
    def source(path, options):
        return f'{{ path = "{path}"{", " if options else ""}{options} }}'

    (root / "segviewer.toml").write_text(
        f'task = "{task}"\nreference = {source("reference", reference)}\n'
        f"stages.new = {source('new', new)}\n[protocol]\n{protocol}\n"
        f'[[gate]]\nmetric = "{metric}"\nstage = "new"\nmin = 0\n'
    )
    return segviewer.open(root, jobs=1).score()


def suspects(scores):
    return [problem for problem in scores.problems if problem.suspect]


def advised(problem):
    return re.findall(r"`(\w+ = [^`]+)`", problem.remedy)


MISREAD = {
    "inverted stage": ("mask", TRUTH, 255 - GUESS, "new", "iou", IOU),
    "inverted reference": ("mask", 255 - TRUTH, GUESS, "reference", "iou", IOU),
    "inverted matte": ("matte", TRUTH, 255 - GUESS, "new", "iou", IOU),
    "0/255 stage": ("labels", TRUTH // 255, TRUTH, "new", "miou", 1),
    "0/255 reference": ("labels", TRUTH, TRUTH // 255, "reference", "miou", 1),
    "shifted": ("labels", classes(1, 2, 3) + 1, classes(1, 2, 3), "new", "miou", 1),
    "shifted but for 0": ("labels", classes(1, 2, 3), classes(2, 3, 4), "new", "miou", 1),
    "grey levels": ("labels", classes(1, 2, 3), classes(85, 170, 255), "new", "miou", 1),
    "two of three swapped": ("labels", classes(1, 2, 3), classes(3, 2, 1), "new", "miou", 1),
    "two classes swapped": ("labels", TRUTH // 255, 1 - TRUTH // 255, "new", "miou", 1),
}


@pytest.mark.parametrize("name", MISREAD)
def test_a_misread_source_is_suspect_until_a_setting_settles_it(tmp_path, name):
    task, reference, prediction, source, metric, right = MISREAD[name]
    root = write(tmp_path, [reference] * 2, [prediction] * 2)
    misread = score(root, task, metric)
    [problem] = suspects(misread)
    assert (problem.source, misread.gate()) == (source, "INCOMPLETE")
    remedy, *_, overrule = advised(problem)
    mended = score(root, task, metric, **{source: remedy})
    assert (mended.problems, mended.gate()) == ((), "PASS")
    assert mended.means("new")[metric] == pytest.approx(right)
    confirmed = score(root, task, metric, **{source: overrule})
    assert (suspects(confirmed), confirmed.gate()) == ([], "PASS")
    assert confirmed.means("new")[metric] == misread.means("new")[metric]


def test_a_remedy_builds_on_the_options_that_a_source_has(tmp_path):
    root = write(tmp_path, [classes(1, 2, 3)], [classes(7, 2, 1)])
    [problem] = suspects(score(root, "labels", "miou", new="ids = { 7 = 3 }"))
    assert score(root, "labels", "miou", new=advised(problem)[0]).means("new")["miou"] == 1
    write(root, [TRUTH], [GUESS])
    [problem] = suspects(score(root, "mask", "iou", new="invert = true"))
    assert problem.remedy.startswith("Remove `invert` from stage new.")


def test_numbered_objects_are_suspect_and_their_foreground_can_be_scored(tmp_path):
    orders = [(1, 2, 3), (2, 1, 3), (3, 1, 2), (2, 3, 1), (1, 3, 2), (3, 2, 1)]
    root = write(tmp_path, [classes(1, 2, 3)] * 6, [classes(*ids, offset=8) for ids in orders])
    [problem] = suspects(score(root, "labels", "miou"))
    assert "its ids do not" in problem.cause
    by_object, task, select, invert, _ = advised(problem)
    assert score(root, by_object.split('"')[1], "pq").means("new")["object_f1"] == 1
    options = f"{select}, {invert}"
    mended = score(root, task.split('"')[1], "iou", reference=options, new=options)
    assert (mended.means("new")["iou"], mended.problems) == (0.75, ())


def test_rare_void_is_suspect_until_it_is_ignored(tmp_path):
    root = write(tmp_path, [classes(1, 2, 3)] * 24, [classes(1, 2, 3)] * 24)
    save(root / "reference" / "1.png", classes(1, 2, 255))
    [problem] = suspects(score(root, "labels", "miou"))
    assert score(root, "labels", "miou", protocol=advised(problem)[0]).means("new")["miou"] == 1


def test_masks_that_can_match_nothing_are_suspect(tmp_path):
    root = write(tmp_path, [TRUTH] * 3, [rectangle(40, 10, 50, 30)] * 3)
    assert "shares a pixel" in suspects(score(root, "mask", "iou"))[0].cause
    write(root, [TRUTH] * 3, [GUESS // 255 * 7] * 3)
    assert "`select`" in suspects(score(root, "mask", "iou", new="select = [1]"))[0].cause


POOR = {
    "finds nothing, objects large": ("mask", "iou", rectangle(2, 2, 62, 46), TRUTH * 0),
    "finds everything": ("mask", "iou", TRUTH, TRUTH * 0 + 255),
    "barely overlaps": ("mask", "iou", TRUTH, rectangle(28, 28, 60, 46)),
    "predicts only background": ("labels", "miou", classes(1, 2, 3), classes()),
    "predicts one class": ("labels", "miou", classes(4, 5, 6), classes(4, 4, 4)),
    "mistakes one class": ("labels", "miou", classes(4, 5, 6), classes(4, 5, 9)),
    "blank matte": ("matte", "iou", TRUTH, TRUTH * 0),
}


@pytest.mark.parametrize("name", POOR)
def test_a_poor_model_is_not_suspect(tmp_path, name):
    task, metric, reference, prediction = POOR[name]
    assert suspects(score(write(tmp_path, [reference] * 3, [prediction] * 3), task, metric)) == []


@pytest.mark.parametrize(
    "name", ["coco60", "coco60-json", "formats/ade20k-150", "objects/panoptic"]
)
def test_no_check_fires_on_real_corpora(data, name):
    assert suspects(segviewer.open(data / name, jobs=1).score()) == []


def test_nuclei_with_other_numbers_are_suspect(data):
    found = suspects(segviewer.open(data / "objects/nuclei", task="labels", jobs=1).score())
    assert [problem.source for problem in found] == ["renumbered", "threshold", "watershed"]
