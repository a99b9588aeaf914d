import csv
import shutil
import threading
import tomllib

import numpy as np
import pytest
from PIL import Image

from segviewer.demo import is_demo, write_demo
from segviewer.metrics import score_mask
from segviewer.refiners import grabcut_band, guided_filter, morphological_cleanup
from segviewer.support.errors import Cancelled, InputError

pytestmark = pytest.mark.slow

CASES = 4
TASKS = ("mask", "labels", "matte")  # Commands, several to a picture, are tested with their task.


@pytest.fixture(scope="module")
def demos(tmp_path_factory):
    root = tmp_path_factory.mktemp("demos")
    for task in TASKS:
        write_demo(root / task, cases=CASES, task=task)
    return root


def pictures(folder):
    return [np.asarray(Image.open(path)) for path in sorted(folder.iterdir())]


def image_files(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.glob("*/*")}


def settings(directory):
    return tomllib.loads((directory / "segviewer.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize("task", TASKS)
def test_every_listed_case_has_a_file_in_every_folder(demos, task):
    corpus = demos / task
    rows = list(csv.DictReader((corpus / "cases.csv").read_text().splitlines()))
    assert len(rows) == CASES
    assert all(all(row.values()) and row["photo_license"] == "CC0 1.0" for row in rows)
    assert settings(corpus)["task"] == task
    stages = [stage["path"] for stage in settings(corpus)["stages"].values()]
    for folder in ("images", "reference", *stages):
        paths = sorted((corpus / folder).iterdir())
        assert [path.stem for path in paths] == [row["case_id"] for row in rows]
        assert {picture.shape[:2] for picture in pictures(corpus / folder)} == {(480, 640)}


@pytest.mark.parametrize("task", TASKS)
def test_a_shorter_demo_repeats_the_same_bytes(demos, tmp_path, task):
    write_demo(tmp_path, cases=2, task=task)
    shorter, longer = image_files(tmp_path), image_files(demos / task)
    assert len(shorter) * 2 == len(longer)
    assert [name for name in shorter if shorter[name] != longer[name]] == []


def test_another_seed_draws_another_scene(demos, tmp_path):
    write_demo(tmp_path, cases=1, seed=1)
    first, second = (pictures(root / "reference")[0] for root in (tmp_path, demos / "mask"))
    assert not np.array_equal(first, second)


def test_masks_are_decent_and_refining_helps(demos):
    references = pictures(demos / "mask/reference")
    raw, test = (
        list(map(score_mask, pictures(demos / "mask" / stage), references))
        for stage in ("raw", "test")
    )
    assert np.unique(references).tolist() == [0, 255]
    assert 0.7 < np.mean([score.iou for score in raw]) < 0.95
    assert sum(score.boundary_f1 for score in test) > sum(score.boundary_f1 for score in raw)


def test_later_stages_follow_from_the_stored_files_alone(demos):
    photo, raw, test, candidate = (
        pictures(demos / "mask" / folder)[0] for folder in ("images", "raw", "test", "candidate")
    )
    assert np.array_equal(grabcut_band(photo, raw > 0), test > 0)
    filtered = guided_filter(photo, test > 0)
    assert not np.array_equal(filtered, candidate > 0)
    assert np.array_equal(morphological_cleanup(photo, filtered), candidate > 0)


def test_label_maps_use_the_declared_classes_and_colours(demos):
    corpus = demos / "labels"
    classes = {int(key): entry for key, entry in settings(corpus)["classes"].items()}
    reference, raw, test = (np.array(pictures(corpus / s)) for s in ("reference", "raw", "test"))
    assert set(np.unique(reference)) <= {*classes, 255}
    assert set(np.unique([raw, test])) <= set(classes)
    assert 0.9 < (raw == reference).mean() < (test == reference).mean() < 1
    with Image.open(next((corpus / "raw").iterdir())) as image:
        palette = bytes(image.getpalette())
    for class_id, entry in classes.items():
        assert "#" + palette[3 * class_id : 3 * class_id + 3].hex() == entry["color"]


def test_trimaps_are_true_and_refining_helps(demos):
    trimap, reference, raw, test = (
        np.array(pictures(demos / "matte" / folder), np.int16)
        for folder in ("trimaps", "reference", "raw", "test")
    )
    known = trimap != 128
    assert np.unique(trimap).tolist() == [0, 128, 255]
    for matte in (reference, raw, test):
        assert np.array_equal(matte[known], trimap[known])
    assert np.abs(test - reference).sum() < np.abs(raw - reference).sum()
    assert np.abs(raw - reference).sum() < np.abs(trimap - reference).sum()


def test_progress_counts_cases_and_the_folder_appears_last(tmp_path):
    calls = []

    def progress(activity, done, total):
        calls.append((done, total, (tmp_path / "demo").exists()))

    write_demo(tmp_path / "demo", cases=2, progress=progress)
    assert calls == [(0, 2, False), (1, 2, False), (2, 2, False)]


def test_cancelling_leaves_no_files_or_threads(tmp_path):
    def progress(activity, done, total):
        if done:
            raise Cancelled

    threads = set(threading.enumerate())
    with pytest.raises(Cancelled):
        write_demo(tmp_path / "demo", progress=progress)
    assert list(tmp_path.iterdir()) == []
    assert set(threading.enumerate()) <= threads


@pytest.mark.parametrize(
    ("target", "cause"),
    [(".", "not empty"), ("notes.txt", "is a file"), ("notes.txt/demo", "cannot be written")],
)
def test_a_users_files_are_never_replaced(tmp_path, target, cause):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=cause):
        write_demo(tmp_path / target, cases=1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("options", [{"cases": 0}, {"task": "depth"}, {"seed": -1}])
def test_impossible_requests_are_refused(tmp_path, options):
    with pytest.raises(InputError, match=str(*options.values())):
        write_demo(tmp_path / "demo", **options)


def test_is_demo_tells_demos_apart(demos):
    assert all(is_demo(demos / task, cases=CASES, task=task) for task in TASKS)
    assert not is_demo(demos / "mask", cases=CASES - 1, task="mask")
    assert not is_demo(demos / "mask", cases=CASES, task="labels")
    assert not is_demo(demos / "mask", cases=CASES, task="mask", seed=1)
    assert not is_demo(demos / "absent", cases=CASES, task="mask")


def test_is_demo_allows_added_files_but_not_lost_ones(demos, tmp_path):
    corpus = shutil.copytree(demos / "mask", tmp_path / "demo")
    shutil.copytree(corpus / "raw", corpus / "replayed")
    assert is_demo(corpus, cases=CASES, task="mask")
    (corpus / "test/001-teapot.png").unlink()
    assert not is_demo(corpus, cases=CASES, task="mask")
