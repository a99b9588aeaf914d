"""Label Studio's regions, predictions and folders."""

import numpy as np
import pytest

from segviewer.support.errors import InputError
from segviewer.workspace.settings import Settings, with_settings
from tests.sources.model_output import (
    HEIGHT,
    SHIFTED_IOU,
    WIDTH,
    advice,
    doubts,
    ious,
    square,
    with_stage,
)

SIZE = WIDTH, HEIGHT
REFERENCE = 'reference = "export.json"\n'


def painted(make, pixels, **options):
    return make.task({"rle": make.brush(pixels), "brushlabels": ["cat"]}, size=SIZE, **options)


def bitmask(make, pixels):
    black = np.zeros((*pixels.shape, 3), np.uint8)
    url = f"data:image/png;base64,{make.base64(np.dstack([black, pixels]))}"
    return {"imageDataURL": url, "bitmasklabels": ["cat"]}


def test_bitmasks_are_drawn_with_brushes(folder, make):
    brush = {"rle": make.brush(square(18)), "brushlabels": ["cat"]}
    folder.write({"export.json": [make.task(bitmask(make, square()), brush, size=SIZE)]})
    opened = folder.write({"test/a.png": square() | square(18)}).open(REFERENCE)
    assert (ious(opened), opened.problems()) == ([1], "")


def test_a_bitmask_of_another_size_is_named(folder, make):
    folder.write({"export.json": [make.task(bitmask(make, square()), size=(10, 10))]})
    assert "it is 32×24, on a picture of 10×10" in doubts(folder.open(REFERENCE))


@pytest.mark.parametrize(
    ("result", "named"),
    [
        ({"type": "vectorlabels", "value": {"vertices": [], "vectorlabels": ["cat"]}}, "vector"),
        ({"type": "videorectangle", "value": {"sequence": []}}, "videorectangle"),
        ({"type": "brushlabels", "value": {"brushlabels": ["cat"]}}, "unreadable brushlabels"),
        ({"id": "0", "value": {"rle": [1]}}, "two regions have one id"),
        ({"item_index": 1, "value": {"points": []}}, "regions of several pictures"),
        ("region", "is not a record"),
        ({"type": "choices", "value": {"choices": ["sunny"]}}, ""),
        ({"type": "relation", "from_id": "0", "to_id": "0"}, ""),
        ({"type": "keypointlabels", "value": {"x": 1, "y": 1, "width": 1}}, ""),
    ],
)
def test_a_region_that_is_not_drawn_is_named(folder, make, result, named):
    task = painted(make, square())
    task["annotations"][0]["result"].append(result)
    opened = folder.write({"export.json": [task], "test/a.png": square()}).open(REFERENCE)
    assert ious(opened) == [1]
    assert named in doubts(opened) if named else doubts(opened) == ""


def test_choosing_the_shapes_settles_the_others(folder, make):
    brush = {"rle": make.brush(square()), "brushlabels": ["cat"]}
    folder.write({"export.json": [make.task(brush, {"vertices": []}, size=SIZE)]})
    folder.write({"test/a.png": square()})
    assert "Set `shapes`" in doubts(folder.open(REFERENCE))
    opened = folder.open('reference = { path = "export.json", shapes = ["brush"] }')
    assert (ious(opened), doubts(opened)) == ([1], "")
    misspelt = folder.open('reference = { path = "export.json", shapes = ["brushes"] }')
    assert "`shapes` names 'brushes'" in doubts(misspelt)


@pytest.mark.parametrize("predictions", [[101], []])
def test_annotations_are_never_scored_against_themselves(folder, make, predictions):
    task, settings = painted(make, square()), REFERENCE + 'stages.test = "export.json"'
    folder.write({"export.json": [task | {"predictions": predictions}]})
    with pytest.raises(InputError, match="would be the reference's own annotations"):
        folder.open(settings)
    # This is what the API that the remedy names returns.
    fetched = task | {"predictions": painted(make, square(6))["annotations"]}
    folder.write({"export.json": {"total": 1, "tasks": [fetched]}})
    assert ious(folder.open(settings)) == [SHIFTED_IOU]


def test_bare_prediction_ids_in_another_export_are_named(folder, make):
    folder.write({"export.json": [painted(make, square())]})
    folder.write({"test.json": [painted(make, square(6)) | {"predictions": [101]}]})
    setting = advice(doubts(folder.open(REFERENCE)), "confirmed")
    opened = folder.open(REFERENCE + with_stage("test.json", setting))
    assert (ious(opened), doubts(opened)) == ([SHIFTED_IOU], "")


@pytest.mark.parametrize(
    "url",
    ["/data/local-files/?d=set/{}.png", "s3://bucket/set/{}.png", "http://host:80/{}.png?x=1"],
)
def test_pictures_of_one_name_in_two_folders_are_two_cases(folder, make, url):
    lefts = {"a/0001": 4, "a/0002": 10, "b/0001": 18}
    tasks = [painted(make, square(left), image=url.format(name)) for name, left in lefts.items()]
    folder.write({f"test/{name}.png": square(left) for name, left in lefts.items()})
    opened = folder.write({"export.json": tasks, "raw.json": tasks[2:]}).open(REFERENCE)
    assert (opened.corpus.case_ids, ious(opened)) == (list(lefts), [1, 1, 1])
    assert list(opened.corpus.sources["raw"].case_ids) == ["b/0001"]


def test_a_threshold_for_one_run_points_to_the_setting(folder, make):
    soft = square() // 4
    folder.write({"reference/a.png": square(), "test.json": [painted(make, soft)]})
    with pytest.raises(InputError) as refusal:
        with_settings(folder.open().corpus, Settings(thresholds={"test": 0.2}))
    assert ious(
        folder.open(with_stage("test.json", advice(refusal.value.remedy, "threshold")))
    ) == [1]
