"""Text files as Ultralytics writes them for predictions."""

import cv2
import numpy as np
import pytest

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


def line(points, *more, size=(WIDTH, HEIGHT)):
    fractions = np.array(points, np.float32) / np.array(size, np.float32)
    return " ".join(f"{number:g}" for number in (0, *fractions.ravel(), *more)) + "\n"


def outline(left=6, top=4, bottom=13):
    return [(left, top), (left, bottom), (left + 9, bottom), (left + 9, top)]


@pytest.mark.parametrize(
    "endings",
    [
        [(0.87, 1), (0.87, 1)],
        [(0.87, 1), (0.5, 12)],
        [(1, 3), (0.87,)],
        [(0.87,), (0.87,)],
        [(1,), (7,)],
    ],
)
def test_a_confidence_and_a_track_id_are_no_vertex(folder, endings):
    for name, ending in zip("ab", endings, strict=True):
        folder.write(
            {f"reference/{name}.png": square(), f"test/{name}.txt": line(outline(), *ending)}
        )
    opened = folder.open()
    assert (ious(opened), doubts(opened)) == ([SHIFTED_IOU] * 2, "")


def test_an_ending_that_could_be_either_is_named(folder):
    tracked = line(outline(4, 14, HEIGHT), 0.87, 1)
    folder.write({"reference/a.png": square(4, 14), "test/a.txt": tracked})
    opened = folder.open(with_stage("test", advice(doubts(folder.open()), "track_ids")))
    assert (ious(opened), doubts(opened)) == ([1], "")
    as_vertex = folder.open(with_stage("test", "track_ids = false"))
    assert doubts(as_vertex) == ""
    assert np.count_nonzero(as_vertex.layer("test")) > 100


def test_a_last_vertex_on_the_bottom_edge_stays_where_other_lines_have_no_id(folder):
    corners = [(4, 14), (13, 14), (13, HEIGHT), (4, HEIGHT)]
    folder.write({"reference/a.png": square(4, 14), "test/a.txt": line(corners)})
    opened = folder.write({"reference/b.png": square(6), "test/b.txt": line(outline())}).open()
    assert (ious(opened), doubts(opened)) == ([1, 1], "")


def test_a_tracked_box_is_no_triangle(folder):
    folder.write({"reference/a.png": square(), "test/a.txt": "0 0.3 0.4 0.3 0.4 0.9 2"})
    assert "it is a box" in doubts(folder.open())


@pytest.mark.parametrize("task", ["mask", "labels"])
def test_a_picture_with_no_file_has_an_empty_prediction(folder, task):
    folder.write({f"reference/{name}.png": square() // 255 for name in "ab"})
    opened = folder.write({"test/a.txt": line(outline(4))}).open(f'task = "{task}"')
    assert [opened.layer("test", name).sum() for name in "ab"] == [100, 0]
    assert "It has nothing for 1 picture, such as b" in opened.problems("warning")
    assert doubts(opened) == ""


def test_files_are_paired_before_the_rest_count_as_empty(folder):
    folder.write({f"reference/00{number}.png": square() for number in (1, 2)})
    assert ious(folder.write({"test/1.txt": line(outline(4))}).open()) == [1, 0]


@pytest.mark.parametrize("predicted", ["val/a", "other"])
def test_pictures_that_were_never_predicted_stay_missing(folder, predicted):
    folder.write({f"reference/{name}.png": square() for name in ("val/a", "train/b")})
    opened = folder.write({f"test/{predicted}.txt": line(outline(4))}).open()
    assert "train/b" not in opened.corpus.sources["test"].case_ids


def test_a_perfect_models_six_digits_give_its_pixels_back(folder):
    size = 640, 427
    pixels = cv2.circle(np.zeros(size[::-1], np.uint8), (401, 233), 17, (255,), -1)
    (contour,), _ = cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    text = line(contour[:, 0], 0.9, size=size)
    assert ious(folder.write({"reference/a.png": pixels, "test/a.txt": text}).open()) == [1]
    # As a reference, the same numbers are truncated, as Ultralytics does in training.
    labels = folder.open('reference = "test"\nstages.mask = "reference"')
    assert ious(labels, "mask")[0] < 0.99


def test_min_score_leaves_out_unsure_lines(folder):
    text = line(outline(4), 0.9) + line(outline(18), 0.2)
    folder.write({"reference/a.png": square(), "test/a.txt": text})
    assert ious(folder.open()) == [0.5]
    assert ious(folder.open(with_stage("test", "min_score = 0.5"))) == [1]
    folder.write({"test/a.txt": line(outline(4))})
    assert "has no confidence" in doubts(folder.open(with_stage("test", "min_score = 0.5")))


def test_two_files_for_one_picture_are_named(folder):
    folder.write({"reference/a.png": square()})
    folder.write({f"test/{name}.txt": line(outline()) for name in ("a", "a_pred")})
    assert "Several files claim" in doubts(folder.open(with_stage("test", 'suffix = "_pred"')))
