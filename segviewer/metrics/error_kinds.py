"""Sorts the wrong pixels of a binary mask into eight kinds, and explains a change by them.

The idea follows Bernhard et al., "What's Outside the Intersection?" (2024).
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from segviewer.model.error_kinds import CODE, KINDS
from segviewer.pixels import Array, Mask
from segviewer.pixels.geometry import Box, as_bytes, padded, within_reach


@dataclass(frozen=True)
class KindMap:
    """The kind of every wrong pixel, cut to the box that holds both masks."""

    box: Box
    codes: Array
    """Bytes: 0 where the prediction is right, and else the `code` of one of `KINDS`."""

    def within(self, box: Box) -> Array:
        """The codes in a box that contains this one, such as the whole picture."""
        codes = np.zeros((box.height, box.width), np.uint8)
        top, left = self.box.top - box.top, self.box.left - box.left
        if self.box.width:
            codes[top : top + self.box.height, left : left + self.box.width] = self.codes
        return codes

    def counts(self) -> Array:
        """The number of pixels of each of `KINDS`."""
        return _counts(self.codes[self.codes != 0])


class KindChange(NamedTuple):
    """The pixels that changed between two stages, with a count for each of `KINDS`."""

    fixed: Array
    """Wrong before and right after, by their kind in the earlier stage."""
    broken: Array
    """Right before and wrong after, by their kind in the later stage."""


def classify_errors(prediction: Mask, reference: Mask, radius_px: float) -> KindMap:
    """Gives each false positive and false negative the first kind whose test it meets."""
    box = Box.around(prediction | reference)
    if not box.width:
        return KindMap(box, np.zeros((0, 0), np.uint8))
    predicted, expected = padded(prediction, box, 1), padded(reference, box, 1)
    true_positive = predicted & expected
    true_negative = ~(predicted | expected)
    false_positive, false_negative = predicted ^ true_positive, expected ^ true_positive
    near = as_bytes(within_reach(false_positive | false_negative, true_positive, radius_px))

    # Later assignments win, so the tests run from the last to the first.
    codes = as_bytes(false_positive) * np.uint8(CODE["spill"])
    codes += as_bytes(false_negative) * np.uint8(CODE["missing_part"])
    codes -= near  # Each edge kind has the code just before its distant kind.
    _mark_enclosed(codes, CODE["filled_gap"], expected, true_negative)
    _mark_enclosed(codes, CODE["hole"], predicted, true_negative)
    _mark_unseeded(codes, CODE["island"], predicted, true_positive, connectivity=8)
    _mark_unseeded(codes, CODE["missed_piece"], expected, true_positive, connectivity=8)
    return KindMap(box, codes[1:-1, 1:-1])


def changed_kinds(before: KindMap, after: KindMap) -> KindChange:
    """Counts the changed pixels only. A pixel that stays wrong may change kind, and is left out."""
    counts = np.bincount(changed_codes(before, after)[1], minlength=2 * len(KINDS))
    return KindChange(fixed=counts[: len(KINDS)], broken=counts[len(KINDS) :])


def changed_codes(before: KindMap, after: KindMap) -> tuple[Array, Array]:
    """Each changed pixel's column, and its place among the fixed kinds and then the broken."""
    box = before.box.joined(after.box)
    earlier, later = before.within(box).ravel(), after.within(box).ravel()
    changed = np.flatnonzero((earlier == 0) != (later == 0))
    fixed, broken = earlier.take(changed), later.take(changed)
    codes = np.where(fixed, fixed - 1, broken + (len(KINDS) - 1))
    return box.left + changed % max(box.width, 1), codes


def _counts(codes: Array) -> Array:
    return np.bincount(codes, minlength=len(KINDS) + 1)[1:]


def _mark_enclosed(codes: Array, code: int, mask: Mask, true_negative: Mask) -> None:
    """Marks the components of a padded mask's background that hold no true negative."""
    # The outside holds the padding, and removing it first leaves little or nothing to label.
    filled = as_bytes(mask).copy()
    outside_px = cv2.floodFill(filled, None, (0, 0), (1,), flags=4)[0]
    if outside_px + np.count_nonzero(mask) == mask.size:
        return
    enclosed = filled == 0
    at = Box.around(enclosed).slices
    _mark_unseeded(codes[at], code, enclosed[at], true_negative[at], connectivity=4)


def _mark_unseeded(codes: Array, code: int, mask: Mask, seeds: Mask, *, connectivity: int) -> None:
    """Marks the components of a mask that hold no seed."""
    seeds = seeds & mask
    if not seeds.any():
        codes[mask] = code
        return
    count, found = cv2.connectedComponents(as_bytes(mask), connectivity=connectivity)
    labels = np.asarray(found, np.int32)
    if count == 2:
        return
    # Every component with a seed holds the first pixel of a row's run of seeds.
    run_starts = seeds.copy()
    run_starts.ravel()[1:] &= ~seeds.ravel()[:-1]
    run_starts[:, 0] = seeds[:, 0]
    is_unseeded = np.ones(count, np.bool_)
    is_unseeded[labels.take(np.flatnonzero(run_starts))] = False
    if is_unseeded[1:].any():
        candidates = np.flatnonzero(mask ^ seeds)
        codes.flat[candidates[is_unseeded.take(labels.take(candidates))]] = code
