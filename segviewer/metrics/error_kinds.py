"""Sorts the wrong pixels of a binary mask into eight kinds, and explains a change by them.

The idea follows Bernhard et al., "What's Outside the Intersection?" (2024).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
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


class _Parts:
    """A mask with a margin of background, and its components once they are asked for."""

    def __init__(self, mask: Mask, box: Box) -> None:
        self.mask = padded(mask, box, 1)

    @cached_property
    def pieces(self) -> "_Components":
        return _Components(self.mask, connectivity=8)

    @cached_property
    def holes(self) -> "tuple[Box, _Components] | None":
        """The components of the background that do not reach the margin, and their box."""
        # Removing the outside first leaves little or nothing to label.
        filled = as_bytes(self.mask).copy()
        outside_px = cv2.floodFill(filled, None, (0, 0), (1,), flags=4)[0]
        if outside_px + np.count_nonzero(self.mask) == self.mask.size:
            return None
        enclosed = filled == 0
        box = Box.around(enclosed)
        return box, _Components(enclosed[box.slices], connectivity=4)


def classify_errors(prediction: Mask, reference: Mask, radius_px: float) -> KindMap:
    """Gives each false positive and false negative the first kind whose test it meets."""
    return classify_stages([prediction], reference, radius_px)[0]


def classify_stages(stages: Sequence[Mask], reference: Mask, radius_px: float) -> list[KindMap]:
    """`classify_errors` for each of several predictions, which share the work on the reference."""
    box = Box.around(reduce(or_, stages, reference))
    if not box.width:
        return [KindMap(box, np.zeros((0, 0), np.uint8)) for _ in stages]
    expected = _Parts(reference, box)
    return [KindMap(box, _codes(_Parts(each, box), expected, radius_px)) for each in stages]


def _codes(predicted: _Parts, expected: _Parts, radius_px: float) -> Array:
    true_positive = predicted.mask & expected.mask
    true_negative = ~(predicted.mask | expected.mask)
    false_positive, false_negative = predicted.mask ^ true_positive, expected.mask ^ true_positive
    near = as_bytes(within_reach(false_positive | false_negative, true_positive, radius_px))

    # Later assignments win, so the tests run from the last to the first.
    codes = as_bytes(false_positive) * np.uint8(CODE["spill"])
    codes += as_bytes(false_negative) * np.uint8(CODE["missing_part"])
    codes -= near  # Each edge kind has the code just before its distant kind.
    for kind, parts in (("filled_gap", expected), ("hole", predicted)):
        if parts.holes:
            box, holes = parts.holes
            seeds = _Seeds(true_negative[box.slices] & holes.mask)
            holes.mark_unseeded(codes[box.slices], CODE[kind], seeds)
    seeds = _Seeds(true_positive)
    predicted.pieces.mark_unseeded(codes, CODE["island"], seeds)
    expected.pieces.mark_unseeded(codes, CODE["missed_piece"], seeds)
    return codes[1:-1, 1:-1]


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


class _Seeds:
    def __init__(self, mask: Mask) -> None:
        self.mask = mask

    @cached_property
    def run_starts(self) -> Array:
        """Every component with a seed holds the first pixel of a row's run of seeds."""
        starts = self.mask.copy()
        starts.ravel()[1:] &= ~self.mask.ravel()[:-1]
        starts[:, 0] = self.mask[:, 0]
        return np.flatnonzero(starts)


class _Components:
    """The components of a mask. They are labelled only if that proves necessary."""

    def __init__(self, mask: Mask, *, connectivity: int) -> None:
        self.mask, self._connectivity = mask, connectivity

    @cached_property
    def _labelled(self) -> tuple[int, Array]:
        count, labels = cv2.connectedComponents(as_bytes(self.mask), None, self._connectivity)
        return count, np.asarray(labels, np.int32)

    def mark_unseeded(self, codes: Array, code: int, seeds: _Seeds) -> None:
        """Marks the components that hold no seed. All seeds lie in the mask."""
        if not seeds.mask.any():
            codes[self.mask] = code
            return
        count, labels = self._labelled
        if count == 2:
            return
        is_unseeded = np.ones(count, np.bool_)
        is_unseeded[labels.take(seeds.run_starts)] = False
        if is_unseeded[1:].any():
            candidates = np.flatnonzero(self.mask ^ seeds.mask)
            codes.flat[candidates[is_unseeded.take(labels.take(candidates))]] = code
