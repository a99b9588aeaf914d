"""`score_mask` against the definitions, written out pixel by pixel."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from segviewer.metrics import score_mask

TOLERANCES = (0, 0.5, 1, 1.4, 1.5, 2, 2.24, 3, 5, 7.9, 17, 40, 1000, "0.8%", "12.5%", "100%")


def pixels(mask):
    return {(x, y) for y, row in enumerate(mask.tolist()) for x, on in enumerate(row) if on}


def outline(region):
    return [(x, y) for x, y in region if {(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)} - region]


def matched(these, those, radius):
    return sum(any((x - u) ** 2 + (y - v) ** 2 <= radius**2 for u, v in those) for x, y in these)


def brute_force(prediction, reference, tolerance):
    if isinstance(tolerance, str):
        tolerance = math.ceil(
            Fraction(tolerance[:-1]) / 100 * Fraction(math.hypot(*reference.shape))
        )
    predicted, expected = pixels(prediction), pixels(reference)
    if not predicted or not expected:
        same = float(predicted == expected)
        return same, same, float(bool(predicted)), float(bool(expected))
    ours, theirs = outline(predicted), outline(expected)
    precision = Fraction(matched(ours, theirs, tolerance), len(ours))
    recall = Fraction(matched(theirs, ours, tolerance), len(theirs))
    return (
        len(predicted & expected) / len(predicted | expected),
        float(2 * precision * recall / (precision + recall)) if precision else 0.0,
        len(predicted - expected) / len(predicted),
        len(expected - predicted) / len(expected),
    )


def scores(*arguments):
    found = score_mask(*arguments)
    return found.iou, found.boundary_f1, found.leakage, found.missed


def special_masks(shape):
    masks = np.zeros((7, *shape), bool)
    masks[1] = masks[2] = masks[3, 0, 0] = masks[4, -1, -1] = True
    masks[2, 1:-1, 1:-1] = False
    masks[5, shape[0] // 2, shape[1] // 2] = masks[6, :, : shape[1] // 2] = True
    return list(masks)


@pytest.mark.parametrize("tolerance", TOLERANCES)
def test_empty_full_one_pixel_and_frame_touching_masks(tolerance):
    for shape in ((1, 1), (1, 7), (4, 3), (9, 19)):
        for prediction in special_masks(shape):
            for reference in special_masks(shape):
                arguments = prediction, reference, tolerance
                assert scores(*arguments) == brute_force(*arguments)


@st.composite
def three_masks(draw):
    shape = draw(st.integers(1, 14)), draw(st.integers(1, 40))
    masks = arrays(bool, shape) | st.sampled_from(special_masks(shape))
    return draw(masks), draw(masks), draw(masks)


@settings(max_examples=150)
@given(three_masks(), st.sampled_from(TOLERANCES))
def test_any_masks_with_and_without_ignored_pixels(masks, tolerance):
    prediction, reference, ignored = masks
    assert scores(prediction, reference, tolerance) == brute_force(prediction, reference, tolerance)
    cleared = brute_force(prediction & ~ignored, reference & ~ignored, tolerance)
    assert scores(prediction, reference, tolerance, ignored) == cleared
