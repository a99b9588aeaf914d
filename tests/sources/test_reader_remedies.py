"""Each setting that a format's message suggests gives the right score."""

import io

import numpy as np
import pytest

from segviewer.support.errors import InputError
from tests.sources.model_output import doubts, photo, run_lengths, square, with_stage

OUTLINE = "0.125 0.17 0.125 0.55 0.41 0.55 0.41 0.17"
IMAGES = [{"id": 1, "file_name": "a.jpg", "width": 32, "height": 24}]
CATEGORIES = [{"id": 1, "name": "leaf"}]


def coco(**fields):
    record = {"image_id": 1, "category_id": 1, "segmentation": run_lengths(square())}
    return {"images": IMAGES, "categories": CATEGORIES, "annotations": [record | fields]}


def archive(**arrays):
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


SEGMENTS = {"image_id": 1, "file_name": "a.png", "segments_info": [{"id": 255, "category_id": 1}]}
PANOPTIC = coco() | {"annotations": [SEGMENTS]}
DOUBLED = square().repeat(2, axis=0).repeat(2, axis=1)
CAR_ON_ROAD = np.where(square() > 0, 26, 7).astype(np.uint8)
IN_COLOUR = np.where(square()[..., None] > 0, (0, 0, 142), (128, 64, 128)).astype(np.uint8)
MASK = {"reference/a.png": square()}
CITYSCAPES = 'reference = { path = "reference", format = "cityscapes" }\n'
SIZELESS = 'reference = "gt"\nstages.test = "test"\n'

# The files, the settings that fail, the words of the remedy, and the settings that follow it.
REMEDIES = {
    "names": (
        MASK
        | {"test/a.txt": f"1 {OUTLINE}", "data.yaml": "names: [x]", "own/b.yaml": "names: [x, y]"},
        "",
        "set `names`",
        with_stage("test", 'names = "own/b.yaml"'),
    ),
    "images": (
        {"gt/a.txt": f"0 {OUTLINE}", "test/a.txt": f"0 {OUTLINE}", "rgb/a.png": photo()},
        SIZELESS + 'images = ""',
        "set `images`",
        SIZELESS + 'images = "rgb"',
    ),
    "pngs": (
        MASK | {"test.json": PANOPTIC, "segments/a.png": square()},
        'stages.test = "test.json"',
        "Set `pngs`",
        with_stage("test.json", 'pngs = "segments"'),
    ),
    "key": (
        MASK | {"test/a.npz": archive(mask=square(), other=square(9))},
        "",
        "Set `key`",
        with_stage("test", 'key = "mask"'),
    ),
    "shift": (
        {"gt.json": coco(), "test.json": coco(category_id=0)["annotations"]},
        "",
        "Set `shift = 1`",
        with_stage("test.json", "shift = 1"),
    ),
    "resize": (
        {"gt.json": coco(), "test.json": coco(segmentation=run_lengths(DOUBLED))["annotations"]},
        "",
        "`resize = true`",
        with_stage("test.json", "resize = true"),
    ),
    "task": (
        MASK | {"test.json": coco()},
        'task = "matte"',
        'Set task = "mask"',
        'task = "mask"',
    ),
    "per": (
        {"reference/v/a.png": square() // 255, "test/v/a.png": square() // 255},
        'reference = { path = "reference", per = "object" }',
        '`format = "davis"`',
        'reference = { path = "reference", per = "object", format = "davis" }',
    ),
    "colors": (
        {"reference/a.png": CAR_ON_ROAD, "test/a.png": IN_COLOUR},
        CITYSCAPES + with_stage("test", 'format = "cityscapes"'),
        '`format = "folder"` and `colors = "cityscapes"`',
        CITYSCAPES + with_stage("test", 'format = "folder", colors = "cityscapes"'),
    ),
    "ids": (
        {"reference/a.png": CAR_ON_ROAD, "test/a.png": CAR_ON_ROAD + 100},
        CITYSCAPES + with_stage("test", 'format = "cityscapes"'),
        "map them with `ids`",
        CITYSCAPES + with_stage("test", 'format = "folder", ids = { 107 = 0, 126 = 13 }'),
    ),
}


@pytest.mark.parametrize("setting", REMEDIES)
def test_the_remedy_gives_a_perfect_score(folder, setting):
    files, failing, remedy, corrected = REMEDIES[setting]
    folder.write(files)
    try:
        message = folder.open(failing).problems()
    except InputError as error:
        message = error.remedy
    assert remedy in message
    opened = folder.open(corrected)
    metric = "miou" if opened.corpus.task.kind.has_classes else "iou"
    assert (opened.score().column("test", metric).tolist(), doubts(opened)) == ([1], "")


def test_a_class_list_that_is_not_unicode_is_named(folder):
    folder.write(MASK | {"classes.txt": "background\nblé\n".encode("cp1252")})
    opened = folder.open('classes = "classes.txt"')
    assert opened.corpus.classes[1].name == "blé"
    assert "classes.txt: It is not Unicode" in opened.problems("warning")
