"""COCO files as Ultralytics, VIA and class-agnostic models write them."""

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
    photo,
    run_lengths,
    square,
    with_stage,
)

LEFTS = (4, 18)


def annotations(names=("leaf_a", "leaf_b"), **image_fields):
    """Two photos with the ids 1 and 2, whose objects lie in different places."""
    images, records = [], []
    for number, (name, left) in enumerate(zip(names, LEFTS, strict=True), 1):
        image = {"id": number, "file_name": f"{name}.jpg", "width": WIDTH, "height": HEIGHT}
        images.append(image | image_fields)
        ring = [left, 4, left + 10, 4, left + 10, 14, left, 14]
        records.append({"id": number, "image_id": number, "category_id": 1, "segmentation": [ring]})
    return {"images": images, "categories": [{"id": 1, "name": "leaf"}], "annotations": records}


def results(image_ids=(1, 2), file_names=(None, None), **fields):
    found = []
    for image_id, file_name, left in zip(image_ids, file_names, LEFTS, strict=True):
        record = {"image_id": image_id, "category_id": 1, "score": 0.9} | fields
        record["segmentation"] = run_lengths(square(left + 2))
        found.append(record | ({"file_name": file_name} if file_name else {}))
    return found


@pytest.mark.parametrize("per", ["object", "image"])
@pytest.mark.parametrize(
    ("names", "image_ids", "file_names"),
    [
        (("leaf_a", "leaf_b"), ("leaf_a", "leaf_b"), (None, None)),
        (("val/leaf_a", "val/leaf_b"), ("leaf_a", "leaf_b"), (None, None)),
        (("0002", "0007"), (2, 7), (None, None)),
        (("2", "1"), (2, 1), ("2.jpg", "1.jpg")),
        (("01", "1"), (1, 1), ("01.jpg", "1.jpg")),
        (("a", "b"), (2, 1), ("C:\\data\\a.jpg", "/data/b.jpg")),
    ],
)
def test_results_are_joined_by_file_name(folder, names, image_ids, file_names, per):
    folder.write({"gt.json": annotations(names), "test.json": results(image_ids, file_names)})
    opened = folder.open(f'reference = {{ path = "gt.json", per = "{per}" }}')
    assert (ious(opened), doubts(opened)) == ([SHIFTED_IOU] * 2, "")
    assert "joined to photos by file name" in opened.corpus.sources["test"].rule


def test_ids_that_fit_are_kept_although_the_files_are_numbered_too(folder):
    opened = folder.write({"gt.json": annotations(("2", "1")), "test.json": results()}).open()
    assert (ious(opened), doubts(opened)) == ([SHIFTED_IOU] * 2, "")
    assert "file name" not in opened.corpus.sources["test"].rule


def test_numbered_stems_that_pass_for_ids_are_named(folder):
    folder.write({"gt.json": annotations(("2", "1")), "test.json": results((2, 1))})
    opened = folder.open(with_stage("test.json", advice(doubts(folder.open()), "join")))
    assert (ious(opened), doubts(opened)) == ([SHIFTED_IOU] * 2, "")


def test_file_names_that_the_reference_lacks_are_named(folder):
    folder.write({"gt.json": annotations(), "test.json": results(file_names=("x.jpg", "y.jpg"))})
    opened = folder.open(with_stage("test.json", advice(doubts(folder.open()), "join")))
    assert (ious(opened), doubts(opened)) == ([SHIFTED_IOU] * 2, "")


def test_a_result_for_another_photo_does_not_take_its_id(folder):
    found = results(file_names=("leaf_a.jpg", "other.jpg"))
    opened = folder.write({"gt.json": annotations(), "test.json": found}).open()
    assert ious(opened) == [SHIFTED_IOU, 0]
    assert "for an image that the reference lacks" in opened.problems()


def test_results_for_no_photo_of_the_reference_are_refused(folder):
    folder.write({"gt.json": annotations(), "test.json": results((8, 9))})
    with pytest.raises(InputError, match=r"No result in .* is for a photo of the reference"):
        folder.open()
    folder.write({"test.json": results((8, 9), ("leaf_a.jpg", "leaf_b.jpg"))})
    assert ious(folder.open()) == [SHIFTED_IOU] * 2


def test_results_against_mask_files_go_by_name_and_may_find_nothing(folder):
    folder.write({f"reference/{name}.png": square() for name in ("001", "002")})
    opened = folder.write({"test.json": results((5, 6), ("001.jpg", "x"))[:1]}).open()
    assert (ious(opened), doubts(opened)) == ([SHIFTED_IOU, 0], "")


@pytest.mark.parametrize("without", ["reference", "results"])
def test_a_side_with_no_categories_matches_any(folder, without):
    document, found = annotations(), results(category_id=5)
    for record in document["annotations"] if without == "reference" else found:
        del record["category_id"]
    opened = folder.write({"gt.json": document, "test.json": found}).open()
    assert (ious(opened), doubts(opened)) == ([SHIFTED_IOU] * 2, "")


def test_categories_that_cannot_match_are_named(folder):
    folder.write({"gt.json": annotations(), "test.json": results(category_id=5)})
    assert "with `ids` on it" in doubts(folder.open())
    opened = folder.open(with_stage("test.json", "ids = { 5 = 1 }"))
    assert (ious(opened), doubts(opened)) == ([SHIFTED_IOU] * 2, "")


@pytest.mark.parametrize("per", ["object", "image"])
@pytest.mark.parametrize("has_photos", [True, False])
@pytest.mark.parametrize("side", [-1, 0, None])
def test_an_unknown_size_comes_from_the_photo_or_the_results(folder, side, has_photos, per):
    folder.write({"gt.json": annotations(width=side, height=side), "test.json": results()})
    if has_photos:
        folder.write({f"images/leaf_{name}.png": photo() for name in "ab"})
    opened = folder.open(f'reference = {{ path = "gt.json", per = "{per}" }}')
    assert (ious(opened), doubts(opened)) == ([SHIFTED_IOU] * 2, "")


@pytest.fixture
def with_unsure_result(folder):
    """The second result is unsure, and a third, which is false, lies beside the first."""
    found = results()
    found[1]["score"] = 0.3
    found.append(found[1] | {"image_id": 1})
    return folder.write({"gt.json": annotations(), "test.json": found})


@pytest.mark.parametrize("per", ["object", "image"])
def test_a_threshold_on_results_is_refused_in_favour_of_min_score(with_unsure_result, per):
    folder, reference = with_unsure_result, f'reference = {{ path = "gt.json", per = "{per}" }}\n'
    with pytest.raises(InputError, match="not a probability map") as refusal:
        with_settings(folder.open().corpus, Settings(thresholds={"test": 0.5}))
    in_file = doubts(folder.open(with_stage("test.json", "threshold = 0.5")))
    assert advice(refusal.value.remedy, "min_score") == advice(in_file, "min_score")
    opened = folder.open(reference + with_stage("test.json", advice(in_file, "min_score")))
    assert (ious(opened), opened.problems()) == ([SHIFTED_IOU, 0], "")


def test_the_figures_of_detection_count_results_below_min_score(with_unsure_result):
    every = with_unsure_result.open().corpus.sources["test"].facts
    sure = with_unsure_result.open(with_stage("test.json", "min_score = 0.5"))
    facts = sure.corpus.sources["test"].facts
    assert facts["detections"] == every["detections"]
    assert (every["matched_results"], facts["matched_results"]) == (2, 1)


def test_options_that_a_format_cannot_use_are_named(folder):
    folder.write({"reference/a.png": square(), "test/a.png": square()})
    assert "`min_score` does not apply" in doubts(folder.open(with_stage("test", "min_score = 1")))
    opened = folder.open(with_stage("test", 'shapes = ["box"]'))
    assert ("`shapes` does not apply" in opened.problems(), doubts(opened)) == (True, "")


def test_min_score_without_scores_is_named(folder):
    folder.write({"gt.json": annotations(), "test.json": results(score=None)})
    opened = folder.open(with_stage("test.json", "min_score = 0.5"))
    assert "cannot judge 2 records with no `score`" in doubts(opened)


@pytest.mark.parametrize("per", ["object", "image"])
def test_panoptic_void_is_ignored_in_a_mask(folder, per):
    # The prediction covers the leaf, two void pixels and one pixel of ground.
    for name, row in (("gt", [1, 1, 1, 0, 0, 2, 2]), ("test", [1, 1, 1, 1, 1, 1, 2])):
        colours = np.zeros((1, 7, 3), np.uint8)
        colours[..., 0] = row
        segments = [{"id": 1, "category_id": 1}, {"id": 2, "category_id": 2}]
        document = {
            "images": [{"id": 1, "file_name": "a.jpg", "width": 7, "height": 1}],
            "categories": [{"id": 1, "name": "leaf"}, {"id": 2, "name": "ground"}],
            "annotations": [{"image_id": 1, "file_name": "a.png", "segments_info": segments}],
        }
        folder.write({f"{name}.json": document, f"{name}/a.png": colours})
    opened = folder.open(
        f'task = "mask"\nreference = {{ path = "gt.json", per = "{per}", select = ["leaf"] }}\n'
        + with_stage("test.json", 'select = ["leaf"]')
    )
    assert opened.rows() == [[1, 1, 1, 255, 255, 0, 0]]
    assert ious(opened) == [3 / 4]
    assert opened.corpus.sources["reference"].rule.endswith("unlabelled pixels are ignored")


FAR_RING = [0, 0, 900_000, 0, 0, 900_000]


def test_many_long_rings_are_refused_before_any_is_traced(folder, make, monkeypatch):
    monkeypatch.setattr("pycocotools.mask.frPyObjects", None)
    folder.write({"instances.json": make.coco([FAR_RING] * 200)})
    assert "its rings add up to more than the limit" in folder.open().problems("error")


def test_many_long_shapes_on_one_picture_are_refused(folder, make):
    corners = np.reshape(FAR_RING, (3, 2)).tolist()
    folder.write({"gt/a.json": make.labelme(*[("cat", "polygon", corners)] * 200)})
    assert "outlines of its shapes add up to more" in folder.open().problems("error")


def test_a_file_that_is_not_unicode_is_named(folder):
    text = str(annotations()).replace("'", '"').replace('"leaf"', '"blé"')
    opened = folder.write({"instances.json": text.encode("cp1252")}).open()
    assert opened.corpus.classes[1].name == "blé"
    assert "instances.json: It is not Unicode" in opened.problems("warning")
