"""COCO's mask AP and AR, as matches that are stored once and can be weighted by photo.

A result's outcomes are two numbers, `hits` and `ignored`. Each has the bit
`10 * size range + IoU threshold` set where the result is a true positive, or counts nowhere.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from segviewer.pixels import Array

IOU_THRESHOLDS: list[float] = np.linspace(0.5, 0.95, 10).tolist()
RECALL_POINTS = np.linspace(0, 1, 101)
SIZE_RANGES = ((0, 1e10), (0, 32**2), (32**2, 96**2), (96**2, 1e10))
"""All, small, medium and large. Both ends belong to a range."""
MOST_RESULTS = 100
"""For one class on one photo."""

STEPS = len(IOU_THRESHOLDS)
ALL_STEPS = (1 << STEPS) - 1
_ALL_BITS = (1 << STEPS * len(SIZE_RANGES)) - 1
_FIRST_STEP_OF_EACH_SIZE = sum(1 << size * STEPS for size in range(len(SIZE_RANGES)))


@lru_cache(1 << 16)
def _outside_bits(area: float) -> int:
    """The bits of the size ranges that an area lies outside."""
    bits = 0
    for size, (low, high) in enumerate(SIZE_RANGES):
        if not low <= area <= high:
            bits |= ALL_STEPS << size * STEPS
    return bits


def coco_matches(
    *,
    classes: Sequence[Hashable],
    scores: Sequence[float],
    areas: Sequence[float],
    candidates: Mapping[int, Sequence[tuple[float, int]]],
    reference_areas: Sequence[float],
    is_crowd: Sequence[bool],
) -> tuple[list[int], list[int]]:
    """The `hits` and `ignored` of one photo's results, by COCOeval's rules.

    `candidates` gives, for a result, the IoU and index of each object of its class at 0.5 or more.
    """
    hits = [0] * len(scores)
    ignored = list(map(_outside_bits, areas))
    outside = list(map(_outside_bits, reference_areas))
    surplus = _surplus(classes, scores)
    for result in surplus:
        ignored[result] = _ALL_BITS
    contenders = sorted(candidates.keys() - surplus, key=lambda at: (-scores[at], at))
    # Every size range and threshold is a separate matching, and one bit of each number here.
    taken: dict[int, int] = {}
    for result in contenders:
        waiting = _ALL_BITS
        best_first = sorted(candidates[result], reverse=True)
        for wants_counted in (True, False):
            for iou, index in best_first:
                uncounted = _ALL_BITS if is_crowd[index] else outside[index]
                bits = waiting & _reached_bits(iou) & ~taken.get(index, 0)
                bits &= ~uncounted if wants_counted else uncounted
                waiting &= ~bits
                if not is_crowd[index]:
                    taken[index] = taken.get(index, 0) | bits
                if wants_counted:
                    hits[result] |= bits
        matched = _ALL_BITS & ~waiting
        ignored[result] = (ignored[result] & waiting) | (matched & ~hits[result])
    return hits, ignored


def _surplus(classes: Sequence[Hashable], scores: Sequence[float]) -> set[int]:
    """The results that are not among the `MOST_RESULTS` best of their class."""
    surplus: set[int] = set()
    if len(scores) <= MOST_RESULTS:
        return surplus
    seen: Counter[Hashable] = Counter()
    for result in sorted(range(len(scores)), key=lambda at: -scores[at]):
        seen[classes[result]] += 1
        if seen[classes[result]] > MOST_RESULTS:
            surplus.add(result)
    return surplus


def _reached_bits(iou: float) -> int:
    steps = (1 << bisect_right(IOU_THRESHOLDS, iou)) - 1
    return steps * _FIRST_STEP_OF_EACH_SIZE


@dataclass(frozen=True)
class Matches:
    """Results and reference objects in columns. Photos are numbered in COCOeval's order."""

    photo: Array
    class_id: Array
    score: Array
    hits: Array
    ignored: Array
    reference_photo: Array
    reference_class: Array
    reference_area: Array
    """Crowds are not among the references."""

    @cached_property
    def ranking(self) -> Array:
        """The results' indices by class, and then by falling score."""
        return np.lexsort((self.photo, -self.score, self.class_id))

    def references_of_size(self, size: int) -> Array:
        """Marks the reference objects in one of `SIZE_RANGES`."""
        low, high = SIZE_RANGES[size]
        return (self.reference_area >= low) & (self.reference_area <= high)


class AllRankings:
    """Every class's results by falling score, for the figures of the photos as they are.

    It gives what `weighted_precision` gives for weights of 1, but for all classes at once.
    """

    def __init__(self, matches: Matches) -> None:
        self._matches = matches
        order = matches.ranking
        classes, is_hit = matches.class_id[order], matches.hits[order] != 0
        # No result after the last hit of its class can change a figure, and most are such.
        hit_classes = np.append(classes[is_hit], -1)
        next_hit = np.cumsum(is_hit) - is_hit
        order = order[hit_classes[next_hit] == classes]
        self._classes = matches.class_id[order]
        self._hits, self._ignored = matches.hits[order], matches.ignored[order]
        self._figures: dict[object, dict[int, float]] = {}

    def by_class(self, size: int, steps: tuple[int, ...], *, recall: bool) -> dict[int, float]:
        """AP or AR of each class that has a reference object in the size range."""
        key = size, steps, recall
        if key not in self._figures:
            self._figures[key] = self._by_class(size, steps, recall=recall)
        return self._figures[key]

    def _by_class(self, size: int, steps: Sequence[int], *, recall: bool) -> dict[int, float]:
        counted = self._matches.reference_class[self._matches.references_of_size(size)]
        class_ids, objects = np.unique(counted, return_counts=True)
        totals = np.zeros(len(class_ids))
        for step in steps:
            bit = 1 << size * STEPS + step
            rows = np.flatnonzero(self._hits & bit)
            # Only a class with a counted object can have a hit.
            owners = np.searchsorted(class_ids, self._classes[rows])
            if recall:
                totals += np.bincount(owners, minlength=len(class_ids)) / objects
            else:
                credit = self._credit(bit, rows, owners, objects)
                totals += np.bincount(owners, credit, len(class_ids)) / len(RECALL_POINTS)
        return dict(zip(class_ids.tolist(), (totals / len(steps)).tolist(), strict=True))

    def _credit(self, bit: int, rows: Array, owners: Array, objects: Array) -> Array:
        """For each hit, its best precision from there on, times the recall points that it adds."""
        tried = np.append(0, np.cumsum((self._ignored & bit == 0) | (self._hits & bit != 0)))
        firsts = np.searchsorted(self._classes, self._classes[rows])
        found = np.arange(1, len(rows) + 1) - np.searchsorted(owners, owners)
        precision = found / (tried[rows + 1] - tried[firsts])
        # Complex numbers compare by their real part first, which keeps the classes apart.
        best = np.maximum.accumulate((1j * precision - owners)[::-1])[::-1].imag
        reached = np.searchsorted(RECALL_POINTS, found / objects[owners], side="right")
        before = np.where(found == 1, 0, np.roll(reached, 1))
        credit: Array = best * (reached - before)
        return credit


def mean_over_classes(values: Array) -> Array:
    """The mean of each column's values that are not NaN; NaN if it has none."""
    classes = np.count_nonzero(~np.isnan(values), axis=0)
    means: Array = np.nansum(values, axis=0) / np.where(classes, classes, np.nan)
    return means
