"""The quick check of many run-length texts, against pycocotools and one text at a time."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pycocotools import mask as coco_mask

from segviewer.pixels.run_lengths import checked_areas, decompressed

SIDE = 40
MASKS = st.lists(arrays(bool, (SIDE, SIDE)), max_size=5)


def text_of(mask):
    return coco_mask.encode(np.asfortranarray(mask, np.uint8))["counts"]


def is_sound(text):
    try:
        runs = decompressed(text)
    except ValueError:
        return False
    return runs.min() >= 0 and runs.sum() == SIDE**2


@settings(max_examples=100, deadline=None, derandomize=True)
@given(MASKS)
def test_areas_are_the_numbers_of_pixels(masks):
    areas = checked_areas([text_of(mask) for mask in masks], SIDE**2)
    assert areas.tolist() == [mask.sum() for mask in masks]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(MASKS.filter(len), st.data())
def test_one_damaged_text_is_noticed_among_others(masks, data):
    texts = [text_of(mask) for mask in masks]
    which = data.draw(st.integers(0, len(texts) - 1))
    at = data.draw(st.integers(0, len(texts[which])))
    put = bytes(data.draw(st.lists(st.integers(45, 115), max_size=2)))
    texts[which] = texts[which][:at] + put + texts[which][at + 1 :]
    assert (checked_areas(texts, SIDE**2) is not None) == is_sound(texts[which])


def test_a_negative_run_is_refused_even_where_the_sum_is_right():
    assert decompressed(b"5O6").tolist() == [5, -1, 6]
    assert checked_areas([b"55", b"5O6"], 10) is None
