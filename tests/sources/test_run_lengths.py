"""SA-1B's files and Kaggle's tables."""

import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from segviewer.support.errors import InputError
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


def sa1b(*masks):
    image = {"image_id": 1, "width": WIDTH, "height": HEIGHT, "file_name": "sa_1.jpg"}
    return {"image": image, "annotations": [{"segmentation": run_lengths(m)} for m in masks]}


def test_a_folder_of_sa1b_files_is_a_reference(folder):
    folder.write(
        {"annotations/sa_1.json": sa1b(square(), square(18)), "annotations/sa_2.json": sa1b()}
    )
    opened = folder.write({"test/sa_1.png": square(), "test/sa_2.png": square()}).open()
    assert opened.corpus.sources["reference"].format == "sa1b"
    assert (ious(opened), doubts(opened)) == ([0.5, 0], "")


def test_the_mask_generators_lists_are_a_stage(folder):
    masks = [
        {"segmentation": run_lengths(square(left)), "predicted_iou": score}
        for left, score in ((6, 0.95), (20, 0.7))
    ]
    folder.write({f"reference/{name}.png": square() for name in "ab"})
    folder.write({"test/a.json": masks, "test/b.json": []})
    assert ious(folder.open()) == [pytest.approx(80 / 220), 0]
    assert ious(folder.open(with_stage("test", "min_score = 0.9"))) == [SHIFTED_IOU, 0]


@pytest.mark.parametrize(
    "record", [7, {}, {"segmentation": {"size": [2, 2], "counts": [1, 3]}}, {"segmentation": []}]
)
def test_a_bad_sa1b_record_is_named(folder, record):
    document = sa1b(square())
    document["annotations"].append(record)
    opened = folder.write({"gt/a.json": document, "test/a.png": square()}).open()
    assert (ious(opened), "Mask 2 was skipped" in doubts(opened)) == ([1], True)


def runs(pixels, order="F"):
    """Counts pixel by pixel, as the competitions' rules describe it."""
    pairs = []
    for position, value in enumerate(pixels.ravel(order).tolist(), 1):
        if value and pairs and sum(pairs[-1]) == position:
            pairs[-1][1] += 1
        elif value:
            pairs.append([position, 1])
    return " ".join(f"{start} {length}" for start, length in pairs)


RUNS = runs(square())


@settings(max_examples=25, deadline=None, derandomize=True)
@given(arrays(bool, st.tuples(st.integers(1, 6), st.integers(1, 6))), st.booleans())
def test_any_mask_is_read_back(new_folder, pixels, by_rows):
    height, width = pixels.shape
    text = f"id,rle,width,height\na,{runs(pixels, 'C' if by_rows else 'F')},{width},{height}"
    order = "rows" if by_rows else "columns"
    folder = new_folder().write({"masks.csv": text})
    opened = folder.open(f'reference = {{ path = "masks.csv", order = "{order}" }}')
    assert np.array_equal(opened.layer(), pixels)


@pytest.mark.parametrize(
    "text",
    [
        f"img,rle_mask\na.jpg,{RUNS}\nb.jpg,\n",
        f"ImageId, EncodedPixels\na, {RUNS}\nb, -1\n",
        f",ImageId,ClassId,EncodedPixels\n0,a.jpg,1.0,{RUNS}\n1,b.jpg,,nan\n",
        f"ImageId_ClassId,EncodedPixels\na.jpg_1,{RUNS}\na.jpg_2,\nb.jpg_1,\n",
        f'Masks\r\n\r\nid;segmentation\r\n"a";"{RUNS}"\r\n;\r\nb;\r\n'.encode("utf-16"),
        f"id\tpredicted\ra\t{RUNS}\rid\tpredicted\rb\t\r",
    ],
    ids=["plain", "spaces", "pandas", "joined class", "spreadsheet", "concatenated"],
)
def test_tables_as_competitions_and_programs_write_them(folder, text):
    folder.write({"train_masks.csv": text, "sample_submission.csv": "img,rle_mask\na.jpg,1 1"})
    folder.write({f"images/{name}.png": photo() for name in "ab"})
    opened = folder.write({f"test/{name}.png": square(6) for name in "ab"}).open()
    assert opened.corpus.stages == ["test"]
    assert (ious(opened), opened.problems()) == ([SHIFTED_IOU, 0], "")


def test_class_ids_are_kept_in_a_label_map(folder):
    text = f"ImageId,ClassId,EncodedPixels\na,3,{RUNS}\na,1,{runs(square(18))}"
    expected = square() // 255 * 3 + square(18) // 255
    opened = folder.write({"train.csv": text, "test/a.png": expected}).open()
    assert opened.corpus.task.name == "labels"
    assert np.array_equal(opened.layer(), expected)


def test_runs_along_the_rows_are_named(folder):
    folder.write({"reference/a.png": square(), "test.csv": f"id,rle\na,{runs(square(6), 'C')}"})
    opened = folder.open(with_stage("test.csv", advice(doubts(folder.open()), "order")))
    assert (ious(opened), doubts(opened)) == ([SHIFTED_IOU], "")


def test_other_column_names_can_be_given(folder):
    folder.write({"reference/a.png": square(), "test.csv": f"id,pixels\na,{RUNS}"})
    with pytest.raises(InputError, match=r"set its `format` to one of: .*rle-csv"):
        folder.open('stages.test = "test.csv"')
    with pytest.raises(InputError) as refusal:
        folder.open(with_stage("test.csv", 'format = "rle-csv"'))
    fields = advice(refusal.value.remedy, "fields")
    assert ious(folder.open(with_stage("test.csv", f'format = "rle-csv", {fields}'))) == [1]


@pytest.mark.parametrize(
    ("row", "named"),
    [
        ("a,0 5", "starts before pixel 1"),
        ("a,760 20", "ends beyond the picture's 768 pixels"),
        ("a,101 10 14 10", "overlap or go backwards"),
        ("a,1 2 3", "do not come in pairs"),
        ("a,1 2.5", "not whole numbers"),
        ("a,1 2,3 4", "Line 3 was skipped: it has 3 cells"),
        ("a", "Line 3 was skipped: it has 1 cells"),
        ("Total,", "Line 3 was skipped: it looks like a total"),
        (",1 2", "Line 3 was skipped: it names no picture"),
    ],
)
def test_a_bad_row_is_named(folder, row, named):
    folder.write({"reference/a.png": square(), "test.csv": f"id,rle\na,{RUNS}\n{row}"})
    assert named in doubts(folder.open())


def test_long_cells_are_read_and_the_limit_of_the_csv_module_is_restored(folder):
    limit, pixels = csv.field_size_limit(), np.zeros((200, 200), np.uint8)
    pixels[::2] = 255
    folder.write({"reference/a.png": pixels, "test.csv": f"id,rle\na,{runs(pixels)}"})
    assert len(runs(pixels)) > limit
    assert (ious(folder.open()), csv.field_size_limit()) == ([1], limit)


def test_a_cell_that_a_spreadsheet_cut_is_named(folder):
    pixels = np.zeros((200, 200), np.uint8)
    pixels[::2] = 255
    folder.write({"reference/a.png": pixels, "test.csv": f"id,rle\na,{runs(pixels)[:32_767]}"})
    assert "may be cut short" in doubts(folder.open())
