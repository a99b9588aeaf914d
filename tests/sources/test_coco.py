import contextlib
import io

import numpy as np
import pytest
from pycocotools import mask as mask_tools
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from segviewer.sources.formats.coco_rle import to_mask
from segviewer.support.errors import InputError


def run_lengths(pixels):
    rle = mask_tools.encode(np.asfortranarray(pixels, np.uint8))
    return {"size": rle["size"], "counts": rle["counts"].decode()}


def columns(opened, case_id, name="raw"):
    return np.flatnonzero(opened.layer(name, case_id).any(axis=0)).tolist()


def test_run_lengths_decode_as_pycocotools_encoded_them():
    rng = np.random.default_rng(0)
    for share in np.linspace(0, 1, 60):
        coarse = rng.random(rng.integers(1, 9, 2)) < share
        pixels = np.kron(coarse, np.ones(rng.integers(1, 90, 2), np.bool_))
        assert np.array_equal(to_mask(run_lengths(pixels), None, [])[0], pixels)


def test_crowds_are_no_cases_and_absorb_results(folder, make):
    crowd = {"segmentation": {"size": [10, 10], "counts": [50, 50]}, "iscrowd": 1}
    folder.write({"instances.json": make.coco(make.box(0, 0, 2, 2), crowd)})
    opened = folder.write({"raw.json": [make.result(make.box(6, 0, 8, 2))]}).open()
    facts = opened.corpus.sources["raw"].facts
    assert opened.corpus.case_ids == ["7-1"]
    assert (facts["results_on_crowds"], facts["unmatched_results"]) == (1, 0)


def test_good_matches_are_made_before_poor_ones(folder, make):
    folder.write({"instances.json": make.coco(make.box(0, 0, 4, 4), make.box(6, 0, 10, 4))})
    sliver, good = make.result(make.box(2, 0, 7, 4), 0.9), make.result(make.box(0, 0, 3, 4), 0.2)
    opened = folder.write({"raw.json": [sliver, good]}).open()
    assert (columns(opened, "7-1"), columns(opened, "7-2")) == ([0, 1, 2], [2, 3, 4, 5, 6])


def test_the_higher_score_wins_and_the_loser_can_be_viewed(folder, make):
    folder.write(
        {"instances.json": make.coco(make.box(0, 0, 4, 4)), "images/a.png": make.photo(10, 10)}
    )
    results = [make.result(make.box(0, 0, 4, 4), 0.5), make.result(make.box(0, 0, 3, 4), 0.6)]
    opened = folder.write({"raw.json": results}).open()
    (problem,) = opened.corpus.problems
    assert columns(opened, "7-1") == [0, 1, 2]
    assert (problem.severity, opened.corpus.case_ids) == ("warning", ["7-1"])
    assert columns(opened, problem.case_id) == [0, 1, 2, 3]
    assert opened.load(problem.case_id).photo is not None
    assert opened.corpus.sources["raw"].facts["unmatched_results"] == 1


def test_an_annotation_id_overrules_overlap_and_category(folder, make):
    folder.write({"instances.json": make.coco(make.box(0, 0, 4, 4), make.box(6, 0, 10, 4))})
    result = make.result(make.box(0, 0, 4, 4), annotation_id=2, category_id=3)
    opened = folder.write({"raw.json": [result]}).open()
    assert (columns(opened, "7-1"), columns(opened, "7-2")) == ([], [0, 1, 2, 3])
    assert folder.open("protocol.only_predicted = true").corpus.case_ids == ["7-2"]


def test_an_unmatched_annotation_scores_as_empty(folder, make):
    folder.write({"instances.json": make.coco(make.box(0, 0, 4, 4)), "raw.json": []})
    results = folder.open().score()
    assert (results.column("raw", "missed").tolist(), results.problems) == ([1], ())
    with pytest.raises(InputError, match="only_predicted"):
        folder.open("protocol.only_predicted = true")


def test_results_that_are_all_unreadable_are_named_as_the_cause(folder, make):
    folder.write({"instances.json": make.coco(make.box(0, 0, 4, 4))})
    folder.write({"raw.json": [make.result({"size": [10, 10], "counts": [3, 4]})]})
    with pytest.raises(InputError, match=r"raw\.json.*runs sum to 7"):
        folder.open("protocol.only_predicted = true")


def test_a_fault_of_the_reference_is_not_blamed_for_missing_results(folder, make):
    twice = {"segmentation": make.box(0, 0, 4, 4), "id": 1}
    folder.write({"instances.json": make.coco(twice, twice), "raw.json": []})
    with pytest.raises(InputError, match="remove `only_predicted`"):
        folder.open("protocol.only_predicted = true")


@pytest.mark.parametrize("category_id", [0, "0"])
def test_shifted_category_ids_get_a_hint_that_works(folder, make, category_id):
    folder.write({"instances.json": make.coco(make.box(0, 0, 2, 4))})
    folder.write({"raw.json": [make.result(make.box(0, 0, 2, 4), category_id=category_id)]})
    assert "Set `shift = 1`" in folder.open().problems("warning")
    opened = folder.open('stages.raw = { path = "raw.json", shift = 1 }')
    assert (columns(opened, "7-1"), opened.problems()) == ([0, 1], "")
    assert opened.corpus.sources["raw"].facts["options"] == {"shift": 1}


def test_results_of_another_size_are_refused_or_resized(folder, make):
    folder.write({"instances.json": make.coco(make.box(0, 0, 4, 10))})
    folder.write({"raw.json": [make.result({"size": [5, 5], "counts": [0, 10, 15]})]})
    assert "it is 5×5 but the image is 10×10" in folder.open().problems("error")
    opened = folder.open('stages.raw = { path = "raw.json", resize = true }')
    assert opened.score().column("raw", "iou").tolist() == [1]


def test_a_whole_file_as_a_stage_pairs_by_names_not_ids(folder, make):
    other = make.coco({"segmentation": make.box(0, 0, 2, 4), "image_id": 1, "category_id": 9})
    other["images"][0]["id"], other["categories"] = 1, [{"id": 9, "name": "cat"}]
    folder.write({"instances.json": make.coco(make.box(0, 0, 2, 4)), "test.json": other})
    assert columns(folder.open(), "7-1", "test") == [0, 1]


def test_label_maps_unions_and_selections(folder, make):
    dog = {"segmentation": make.box(1, 0, 2, 1), "category_id": 3}
    folder.write({"instances.json": make.coco(dog, make.box(0, 0, 3, 1), size=(4, 1))})
    folder.write({"raw.json": [make.result(make.box(0, 0, 1, 1), category_id=3)]})
    labels = folder.open('task = "labels"')
    assert (labels.rows(), labels.rows("raw")) == ([[1, 3, 1, 0]], [[3, 0, 0, 0]])
    source = 'reference = {{ path = "instances.json", {} }}'.format
    assert folder.open(source('per = "image"')).rows() == [[1, 1, 1, 0]]
    assert folder.open(source('per = "image", select = ["dog"]')).rows() == [[0, 1, 0, 0]]
    assert folder.open(source("select = [1]")).corpus.case_ids == ["7-2"]


@pytest.mark.parametrize("case_id", ["a", "7-1"])
def test_a_folder_stage_says_what_a_case_is(folder, make, case_id):
    folder.write({"instances.json": make.coco(make.box(0, 0, 1, 1), size=(2, 1))})
    results = folder.write({f"model/{case_id}.png": make.mask("#.")}).open().score()
    assert (results.case_ids, results.column("model", "iou").tolist()) == ([case_id], [1])


def test_results_against_a_folder_of_masks(folder, make):
    folder.write({"gt/0007.png": make.mask("#."), "raw.json": [make.result(make.box(0, 0, 1, 1))]})
    assert folder.open().rows("raw", "0007") == [[1, 0]]


def test_editing_one_annotation_changes_only_its_locator(folder, make):
    first = make.box(0, 0, 2, 2)
    before = folder.write({"instances.json": make.coco(first, make.box(3, 3, 5, 5))}).open().corpus
    after = folder.write({"instances.json": make.coco(first, make.box(3, 3, 6, 6))}).open().corpus
    assert [before.case(each) == after.case(each) for each in ("7-1", "7-2")] == [True, False]


def test_bad_records_leave_the_rest(folder, make):
    good = make.box(0, 0, 2, 2)
    faults = [{"image_id": 99}, {"image_id": [1]}, {"id": 1}, {"segmentation": []}]
    flat = [[1, 1, 5, 1]]
    coco = make.coco(good, *({"segmentation": good} | fault for fault in faults), flat)
    opened = folder.write({"instances.json": coco, "raw.json": [make.result(good)]}).open()
    results = opened.score()
    assert results.stages["raw"].scored.tolist() == [True, False]
    assert len(results.problems) == 5


def test_cases_csv_overrules_credits(folder, make):
    coco = make.coco(make.box(0, 0, 2, 2), make.box(3, 3, 5, 5))
    coco["images"][0] |= {"license": 4, "flickr_url": "http://example.org/a"}
    coco["licenses"] = [{"id": 4, "name": "CC BY", "url": "http://example.org/by"}]
    table = "case_id,photo_license\n7-1,CC0\n7-2,"
    tags = folder.write({"instances.json": coco, "cases.csv": table}).open().corpus.tags
    assert tags["photo_license"] == ["CC0", "CC BY"]
    assert tags["photo_source_url"] == ["http://example.org/a"] * 2


def test_average_precision_is_cocos(folder, make):
    rng = np.random.default_rng(1)
    boxes = [
        np.concatenate([at, at + rng.integers(8, 25, 2)]) for at in rng.integers(0, 70, (30, 2))
    ]
    records = [
        {"segmentation": make.box(*box.tolist()), "iscrowd": int(n % 10 == 0), "area": 100}
        for n, box in enumerate(boxes)
    ]
    coco, results = make.coco(*records, size=(100, 100)) | {"info": {}}, []
    for box in boxes * 2:
        ring = make.box(*(box + rng.integers(-3, 4, 4)).tolist())
        (rle,) = mask_tools.frPyObjects(ring, 100, 100)
        results.append(make.result(rle | {"counts": rle["counts"].decode()}, rng.random()))
    opened = folder.write({"instances.json": coco, "raw.json": results}).open()
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(folder.root / "instances.json")
        oracle = COCOeval(truth, truth.loadRes(results), "segm")
        oracle.evaluate()
        oracle.accumulate()
    expected = oracle.eval["precision"][0, :, 0, 0, -1]
    found = opened.corpus.sources["raw"].facts["detections"]
    assert found["precision"] == pytest.approx(expected)
    assert 0.2 < found["ap"] == pytest.approx(expected.mean())
    assert found["operating_point"]["recall"] == oracle.eval["recall"][0, 0, 0, -1]
    assert (found["annotations"], len(found["recall"])) == (27, 101)


def test_polygons_drawn_for_matching_give_the_same_layer_and_warnings(folder, make):
    square = [0, 0, 4, 0, 4, 4, 0, 4]
    sound, faulty = {"segmentation": [square]}, {"segmentation": [square, [1, 1]]}
    alone = folder.write({"instances.json": make.coco(sound, faulty)}).open()
    expected = [alone.load(case_id) for case_id in ("7-1", "7-2")]
    matched = folder.write({"raw.json": [make.result(make.box(0, 0, 4, 4))]}).open()
    assert matched.corpus.sources["reference"].locate("7-1").shortcut
    for before in expected:
        after = matched.load(before.case_id)
        assert after.hashes["reference"] == before.hashes["reference"]
        causes = [each.cause for each in after.problems if each.source == "reference"]
        assert any("Ring 2 was skipped" in cause for cause in causes) == (before.case_id == "7-2")
