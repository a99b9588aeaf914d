"""COCO's mask AP and AR, as matches that are stored once and can be weighted by photo.

A result's outcomes are two numbers, `hits` and `ignored`. Each has the bit
`10 * size range + IoU threshold` set where the result is a true positive, or counts nowhere.
"""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from segviewer.pixels import Array

IOU_THRESHOLDS: list[float] = np.linspace(0.5, 0.95, 10).tolist()
RECALL_POINTS = np.linspace(0, 1, 101)
SIZE_RANGES = ((0, 1e10), (0, 32**2), (32**2, 96**2), (96**2, 1e10))
"""All, small, medium and large. Both ends belong to a range."""
MOST_RESULTS = 100
"""For one class on one photo."""

_STEPS = len(IOU_THRESHOLDS)
_ALL_STEPS = (1 << _STEPS) - 1
_ALL_BITS = (1 << _STEPS * len(SIZE_RANGES)) - 1
_FEWEST_CELLS_FOR_THREADS = 2_000_000
_THREADS = 2


@lru_cache(1 << 16)
def _outside_bits(area: float) -> int:
    bits = 0
    for size, (low, high) in enumerate(SIZE_RANGES):
        if not low <= area <= high:
            bits |= _ALL_STEPS << size * _STEPS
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
    ignored = [_outside_bits(area) for area in areas]
    seen: Counter[Hashable] = Counter()
    contenders = []
    for result in sorted(range(len(scores)), key=lambda at: -scores[at]):
        seen[classes[result]] += 1
        if seen[classes[result]] > MOST_RESULTS:
            ignored[result] = _ALL_BITS
        elif result in candidates:
            contenders.append(result)
    # Every size range and threshold is a separate matching, and one bit of each number here.
    taken: dict[int, int] = {}
    for result in contenders:
        waiting = _ALL_BITS
        best_first = sorted(candidates[result], reverse=True)
        for wants_counted in (True, False):
            for iou, index in best_first:
                uncounted = _ALL_BITS if is_crowd[index] else _outside_bits(reference_areas[index])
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


def _reached_bits(iou: float) -> int:
    steps = (1 << sum(iou >= threshold for threshold in IOU_THRESHOLDS)) - 1
    return sum(steps << size * _STEPS for size in range(len(SIZE_RANGES)))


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


class ClassRanking:
    """One class's results by falling score, within one size range and some IoU thresholds."""

    def __init__(
        self, photos: Array, hits: Array, ignored: Array, references: Array, steps: Sequence[int]
    ) -> None:
        """`hits` and `ignored` hold one size range's bits. `references` holds photo numbers."""
        wanted = sum(1 << step for step in steps)
        hits, ignored = hits & wanted, ignored & wanted
        # Most results are false at every threshold, and only their running total matters.
        is_plain = (hits == 0) & (ignored == 0)
        varied = np.flatnonzero(~is_plain & (ignored != wanted))
        plain = np.flatnonzero(is_plain[: varied[-1] if len(varied) else 0])
        self._references = references
        self._plain_photos = photos[plain]
        self._photos = photos[varied]
        plain_before = np.searchsorted(plain, varied)
        bounds, self._block_before = np.unique(np.append(0, plain_before), return_inverse=True)
        self._block_starts = bounds[:-1]
        self._steps = []
        for step in steps:
            is_hit = hits[varied] >> step & 1 == 1
            is_false = ~is_hit & (ignored[varied] >> step & 1 == 0)
            self._steps.append((np.flatnonzero(is_hit), np.flatnonzero(is_false)))

    @property
    def cells(self) -> int:
        """A measure of the work for one resample."""
        return len(self._plain_photos) + len(self._photos) * len(self._steps)

    def recall(self, weights: Array) -> Array:
        """The mean recall over the thresholds, for each row of weights; NaN with no object."""
        found = sum(weights[:, self._photos[hits]].sum(axis=1) for hits, _ in self._steps)
        recall: Array = found / (len(self._steps) * self._objects(weights))
        return recall

    def precision(self, weights: Array) -> Array:
        """The AP for each row of whole-number weights; NaN where no object was drawn."""
        objects = self._objects(weights)
        plain_totals = np.zeros((len(weights), len(self._block_starts) + 1), np.int32)
        if len(self._block_starts):
            plain = weights.take(self._plain_photos, axis=1)
            blocks = np.add.reduceat(plain, self._block_starts, axis=1, dtype=np.int32)
            np.cumsum(blocks, axis=1, out=plain_totals[:, 1:])
        varied = weights.take(self._photos, axis=1)
        total = np.zeros(len(weights))
        for hits, false in self._steps:
            if not len(hits):
                continue
            found = varied.take(hits, axis=1).cumsum(axis=1, dtype=np.int32)
            tried = found + plain_totals.take(self._block_before[1:][hits], axis=1)
            if len(false):
                wrong = np.zeros((len(weights), len(false) + 1), np.int32)
                np.cumsum(varied.take(false, axis=1), axis=1, out=wrong[:, 1:])
                tried += wrong.take(np.searchsorted(false, hits), axis=1)
            total += _sampled_precision(found, tried, np.nan_to_num(objects, nan=1.0))
        precision: Array = total / (len(self._steps) * len(RECALL_POINTS))
        return np.where(np.isnan(objects), np.nan, precision)

    def _objects(self, weights: Array) -> Array:
        objects = weights.take(self._references, axis=1).sum(axis=1)
        return np.where(objects > 0, objects, np.nan)


def _sampled_precision(found: Array, tried: Array, objects: Array) -> Array:
    """The sum, over the recall points, of the best precision at that recall or beyond."""
    precision = found / np.maximum(tried, 1)
    best = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
    recall = found / objects[:, None]
    # The points are not exact hundredths, so the nearest one is compared as COCOeval does.
    nearest = (recall * 100 + 0.5).astype(np.intp)
    reached = nearest + (recall >= RECALL_POINTS.take(nearest))
    sums: Array = np.einsum("ij,ij->i", best, np.diff(reached, axis=1, prepend=0))
    return sums


def class_rankings(matches: Matches, size: int, steps: Sequence[int]) -> dict[int, ClassRanking]:
    """A ranking for each class that has a reference object in the size range."""
    low, high = SIZE_RANGES[size]
    counted = (matches.reference_area >= low) & (matches.reference_area <= high)
    order = np.lexsort((matches.photo, -matches.score, matches.class_id))
    classes = matches.class_id[order]
    rankings = {}
    for class_id in np.unique(matches.reference_class[counted]).tolist():
        rows = order[slice(*np.searchsorted(classes, [class_id, class_id + 1]))]
        rankings[class_id] = ClassRanking(
            photos=matches.photo[rows],
            hits=matches.hits[rows] >> size * _STEPS & _ALL_STEPS,
            ignored=matches.ignored[rows] >> size * _STEPS & _ALL_STEPS,
            references=matches.reference_photo[counted & (matches.reference_class == class_id)],
            steps=steps,
        )
    return rankings


class AllRankings:
    """Every class's results by falling score, for the figures of the photos as they are.

    It gives what `ClassRanking` gives for weights of 1, but for all classes at once.
    """

    def __init__(self, matches: Matches) -> None:
        self._matches = matches
        order = np.lexsort((matches.photo, -matches.score, matches.class_id))
        self._classes = matches.class_id[order]
        self._hits, self._ignored = matches.hits[order], matches.ignored[order]

    def by_class(self, size: int, steps: Sequence[int], *, recall: bool) -> dict[int, float]:
        """AP or AR of each class that has a reference object in the size range."""
        low, high = SIZE_RANGES[size]
        areas = self._matches.reference_area
        counted = self._matches.reference_class[(areas >= low) & (areas <= high)]
        class_ids, objects = np.unique(counted, return_counts=True)
        totals = np.zeros(len(class_ids))
        for step in steps:
            bit = 1 << size * _STEPS + step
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


def class_values(rankings: Mapping[int, ClassRanking], weights: Array, *, recall: bool) -> Array:
    """AP or AR, with a row for each class and a column for each row of photo weights."""
    weights = weights.astype(np.int32)

    def value(ranking: ClassRanking) -> Array:
        return ranking.recall(weights) if recall else ranking.precision(weights)

    if len(weights) * sum(each.cells for each in rankings.values()) < _FEWEST_CELLS_FOR_THREADS:
        rows = [value(ranking) for ranking in rankings.values()]
    else:
        with ThreadPoolExecutor(_THREADS) as pool:
            rows = list(pool.map(value, rankings.values()))
    return np.array(rows, np.float64).reshape(len(rankings), len(weights))


def mean_over_classes(values: Array) -> Array:
    """The mean of each column's values that are not NaN; NaN if it has none."""
    classes = np.count_nonzero(~np.isnan(values), axis=0)
    means: Array = np.nansum(values, axis=0) / np.where(classes, classes, np.nan)
    return means
