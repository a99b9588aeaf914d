"""AP and AR when each photo counts a whole number of times, as it does in a resample.

Here an array has a row for each photo or result and a column for each resample. Picking results
then copies whole rows, and every sum runs over contiguous memory.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple

import numpy as np

from segviewer.metrics.average_precision import ALL_STEPS, RECALL_POINTS, STEPS, Matches
from segviewer.pixels import Array

_FEWEST_CELLS_FOR_THREADS = 10_000_000
_FEWEST_CELLS_FOR_WHOLE_ROWS = 8_000
_MOST_CELLS_AT_ONCE = 4_000_000
_THREADS = 2


class _Results(NamedTuple):
    """Some of a ranking's results, and how many of them there are up to each peak."""

    photos: Array
    up_to_peaks: Array

    @classmethod
    def of(cls, photos: Array, is_among: Array, peaks: Array) -> "_Results":
        ranks = np.flatnonzero(is_among[: peaks[-1] + 1])
        return cls(photos[ranks], np.searchsorted(ranks, peaks, side="right"))

    def weight_at_peaks(self, weights: Array) -> Array:
        totals: Array = _running_totals(weights, self.photos)[self.up_to_peaks]
        return totals


class _Curve:
    """The precision at one IoU threshold.

    It peaks at the last hit before a false result. No other point can raise AP.
    """

    def __init__(self, photos: Array, is_hit: Array, is_ignored: Array) -> None:
        is_false = ~is_hit & ~is_ignored
        hits = np.flatnonzero(is_hit)
        self._peaks = hits[np.flatnonzero(np.diff(is_false.cumsum()[hits], append=-1))]
        self._ignored = _Results.of(photos, is_ignored, self._peaks)
        # Either kind follows from the other, so only the rarer one is added up.
        self._has_fewer_hits = len(hits) <= np.count_nonzero(is_false[: hits[-1]])
        self._rarer = _Results.of(photos, is_hit if self._has_fewer_hits else is_false, self._peaks)

    def at_peaks(self, weights: Array, all_results: Array) -> tuple[Array, Array]:
        """The weight of the hits, and of all results that count, given the running totals."""
        tried = all_results[self._peaks + 1]
        if len(self._ignored.photos):
            tried -= self._ignored.weight_at_peaks(weights)
        rarer = self._rarer.weight_at_peaks(weights)
        return rarer if self._has_fewer_hits else tried - rarer, tried


class ClassRanking:
    """One class's results by falling score, within one size range and some IoU thresholds."""

    def __init__(
        self, photos: Array, hits: Array, ignored: Array, references: Array, steps: Sequence[int]
    ) -> None:
        """`hits` and `ignored` hold one size range's bits. `references` holds photo numbers."""
        wanted = sum(1 << step for step in steps)
        after_last_hit = np.flatnonzero(hits & wanted).max(initial=-1) + 1
        counted = np.flatnonzero(ignored[:after_last_hit] & wanted != wanted)
        self._photos = photos[counted]
        self._hits, self._ignored = hits[counted] & wanted, ignored[counted]
        self._references = references
        self._steps = steps
        self.rows = max(len(counted), len(references), 1)
        """The most rows that an array of its calculation can have."""

    @cached_property
    def _curves(self) -> list[_Curve]:
        curves = []
        for step in self._steps:
            is_hit = self._hits >> step & 1 == 1
            if is_hit.any():
                curves.append(_Curve(self._photos, is_hit, self._ignored >> step & 1 == 1))
        return curves

    def recall(self, weights: Array) -> Array:
        """The mean recall over the thresholds in each resample; NaN where no object was drawn."""
        objects = _total(weights, self._references)
        steps_hit = np.bitwise_count(self._hits)
        found = sum(
            steps * _total(weights, self._photos[steps_hit == steps])
            for steps in range(1, len(self._steps) + 1)
        )
        recall: Array = found / (len(self._steps) * np.where(objects > 0, objects, np.nan))
        return recall

    def precision(self, weights: Array) -> Array:
        """The AP in each resample; NaN where no object was drawn."""
        objects = _total(weights, self._references)
        points_reached, first_entries = _recall_table(np.maximum(objects, 1))
        all_results = _running_totals(weights, self._photos)
        total = np.zeros(len(objects))
        for curve in self._curves:
            found, tried = curve.at_peaks(weights, all_results)
            best = np.divide(found, np.maximum(tried, 1, out=tried), dtype=np.float64)
            _accumulate(np.maximum, best[::-1])
            new_points = points_reached.take(found + first_entries)
            new_points[1:] = new_points[1:] - new_points[:-1]
            best *= new_points
            total += best.sum(axis=0)
        return np.where(objects > 0, total / (len(self._steps) * len(RECALL_POINTS)), np.nan)


def _total(weights: Array, photos: Array) -> Array:
    total: Array = weights[photos].sum(axis=0, dtype=weights.dtype)
    return total.astype(np.int64)


def _running_totals(weights: Array, photos: Array) -> Array:
    """Row n is the weight of the first n photos."""
    totals: Array = weights[np.append(0, photos)]
    totals[0] = 0
    _accumulate(np.add, totals)
    return totals


def _accumulate(operation: np.ufunc, rows: Array) -> None:
    """`operation.accumulate` in place. NumPy's own takes one value at a time, and this whole rows.

    This is the Brent-Kung scan, which needs few calls: threads wait for each other at every call.
    """
    if rows.size < _FEWEST_CELLS_FOR_WHOLE_ROWS:
        operation.accumulate(rows, out=rows)
        return
    distances = [1 << level for level in range(len(rows).bit_length() - 1)]
    upward = [(2 * distance - 1, distance) for distance in distances]
    downward = [(3 * distance - 1, distance) for distance in reversed(distances)]
    for first, distance in upward + downward:
        later = rows[first :: 2 * distance]
        operation(later, rows[first - distance :: 2 * distance][: len(later)], out=later)


def _recall_table(objects: Array) -> tuple[Array, Array]:
    """The number of recall points reached by each number of hits, in one table for all resamples.

    The second array says at which entry each resample's part of the table starts.
    """
    totals, position = np.unique(objects, return_inverse=True)
    totals = totals.astype(np.int64)[:, None]
    points = np.arange(len(RECALL_POINTS))
    hits_needed = -(-points * totals // 100)
    # The points are not exact hundredths, so they are compared as COCOeval compares them.
    hits_needed += hits_needed / totals < RECALL_POINTS
    lengths = np.diff(hits_needed, append=totals + 1)
    table = np.tile((points + 1).astype(np.uint8), len(totals)).repeat(lengths.ravel())
    starts = np.cumsum(totals + 1) - (totals + 1).ravel()
    return table, starts[position]


def class_rankings(matches: Matches, size: int, steps: Sequence[int]) -> dict[int, ClassRanking]:
    """A ranking for each class that has a reference object in the size range."""
    counted = matches.references_of_size(size)
    classes = matches.class_id[matches.ranking]
    rankings = {}
    for class_id in np.unique(matches.reference_class[counted]).tolist():
        rows = matches.ranking[slice(*np.searchsorted(classes, [class_id, class_id + 1]))]
        rankings[class_id] = ClassRanking(
            photos=matches.photo[rows],
            hits=matches.hits[rows] >> size * STEPS & ALL_STEPS,
            ignored=matches.ignored[rows] >> size * STEPS & ALL_STEPS,
            references=matches.reference_photo[counted & (matches.reference_class == class_id)],
            steps=steps,
        )
    return rankings


def class_values(rankings: Mapping[int, ClassRanking], weights: Array, *, recall: bool) -> Array:
    """AP or AR, with a row for each class. `weights` holds signed integers."""
    resamples, heaviest = weights.shape[1], int(weights.max(initial=0))
    most_rows = max((each.rows for each in rankings.values()), default=0)
    # Running totals take most of the time, and far less in 16 bits.
    weights = weights.astype(np.int16 if most_rows * heaviest < 2**15 else np.int32, copy=False)

    def value(ranking: ClassRanking) -> Array:
        figure = ranking.recall if recall else ranking.precision
        # A class may have a million results, so its resamples are taken a part at a time.
        at_once = max(_MOST_CELLS_AT_ONCE // ranking.rows, 1)
        parts = [weights[:, start : start + at_once] for start in range(0, resamples, at_once)]
        return np.concatenate([figure(part) for part in parts])

    if resamples * sum(each.rows for each in rankings.values()) < _FEWEST_CELLS_FOR_THREADS:
        rows = [value(ranking) for ranking in rankings.values()]
    else:
        with ThreadPoolExecutor(_THREADS) as pool:
            rows = list(pool.map(value, rankings.values()))
    return np.array(rows, np.float64).reshape(len(rankings), resamples)
