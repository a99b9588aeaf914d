"""AP and AR when each photo counts a whole number of times, as it does in a resample.

Here an array has a row for each photo or result and a column for each resample. Picking results
then copies whole rows, and every sum runs over contiguous memory.
"""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from segviewer.metrics.average_precision import ALL_STEPS, RECALL_POINTS, STEPS, Matches
from segviewer.pixels import Array

_FEWEST_CELLS_FOR_THREADS = 10_000_000
_FEWEST_CELLS_FOR_STRIPES = 8_000
_MOST_CELLS_AT_ONCE = 4_000_000
_THREADS = 2


class _Curve(NamedTuple):
    """The results that count at one IoU threshold, and the peaks of its precision.

    Precision peaks at the last hit before a false result. No other point can raise AP.
    """

    hit_photos: Array
    false_photos: Array
    """Those of the results that are false here, but not at every threshold."""
    hits_at_peaks: Array
    false_at_peaks: Array
    always_false_at_peaks: Array
    """Each of these three is the number of such results up to a peak."""


class ClassRanking:
    """One class's results by falling score, within one size range and some IoU thresholds."""

    def __init__(
        self, photos: Array, hits: Array, ignored: Array, references: Array, steps: Sequence[int]
    ) -> None:
        """`hits` and `ignored` hold one size range's bits. `references` holds photo numbers."""
        wanted = sum(1 << step for step in steps)
        hits, ignored = hits & wanted, ignored & wanted
        after_last_hit = np.flatnonzero(hits).max(initial=-1) + 1
        hits, ignored = hits[:after_last_hit], ignored[:after_last_hit]
        # Most results are false at every threshold, so their running total is shared.
        is_always_false = (hits == 0) & (ignored == 0)
        always_false = np.flatnonzero(is_always_false)
        self._always_false_photos = photos[always_false]
        self._references = references
        self._steps = len(steps)
        self.rows = max(len(hits), len(references), 1)
        """The most rows that an array of its calculation can have."""
        self._curves = []
        for step in steps:
            is_hit = hits >> step & 1 == 1
            is_false = ~is_hit & ~is_always_false & (ignored >> step & 1 == 0)
            if is_hit.any():
                rows = np.flatnonzero(is_hit), np.flatnonzero(is_false), always_false
                self._curves.append(_curve(photos, *rows))

    def recall(self, weights: Array) -> Array:
        """The mean recall over the thresholds in each resample; NaN where no object was drawn."""
        objects = _total(weights, self._references)
        found = sum(_total(weights, curve.hit_photos) for curve in self._curves)
        recall: Array = found / (self._steps * np.where(objects > 0, objects, np.nan))
        return recall

    def precision(self, weights: Array) -> Array:
        """The AP in each resample; NaN where no object was drawn."""
        objects = _total(weights, self._references)
        points_reached, first_entries = _recall_table(np.maximum(objects, 1))
        always_false = _running_totals(weights, self._always_false_photos)
        total = np.zeros(len(objects))
        for curve in self._curves:
            found = _running_totals(weights, curve.hit_photos)[curve.hits_at_peaks]
            tried = _running_totals(weights, curve.false_photos)[curve.false_at_peaks]
            tried += always_false[curve.always_false_at_peaks]
            tried += found
            best = np.divide(found, np.maximum(tried, 1, out=tried), dtype=np.float64)
            _accumulate(np.maximum, best[::-1])
            new_points = points_reached.take(found + first_entries)
            new_points[1:] = new_points[1:] - new_points[:-1]
            best *= new_points
            total += best.sum(axis=0)
        return np.where(objects > 0, total / (self._steps * len(RECALL_POINTS)), np.nan)


def _curve(photos: Array, hits: Array, false: Array, always_false: Array) -> _Curve:
    """The arguments after `photos` hold the ranks of each kind of result."""
    false_before = np.searchsorted(false, hits)
    always_false_before = np.searchsorted(always_false, hits)
    peaks = np.flatnonzero(np.diff(false_before + always_false_before, append=-1))
    return _Curve(
        hit_photos=photos[hits],
        false_photos=photos[false[: false_before[-1]]],
        hits_at_peaks=peaks + 1,
        false_at_peaks=false_before[peaks],
        always_false_at_peaks=always_false_before[peaks],
    )


def _total(weights: Array, photos: Array) -> Array:
    total: Array = weights[photos].sum(axis=0, dtype=np.int32)
    return total


def _running_totals(weights: Array, photos: Array) -> Array:
    """Row n is the weight of the first n photos."""
    totals: Array = weights[np.append(0, photos)]
    totals[0] = 0
    _accumulate(np.add, totals)
    return totals


def _accumulate(operation: np.ufunc, rows: Array) -> None:
    """`operation.accumulate` in place. NumPy's own takes one value at a time, and this whole rows.

    It accumulates within all stripes of rows at once, and then carries from stripe to stripe.
    """
    if rows.size < _FEWEST_CELLS_FOR_STRIPES:
        operation.accumulate(rows, out=rows)
        return
    height = math.isqrt(len(rows))
    for offset in range(1, height):
        later = rows[offset::height]
        operation(later, rows[offset - 1 :: height][: len(later)], out=later)
    for start in range(height, len(rows), height):
        stripe = rows[start : start + height]
        operation(stripe, rows[start - 1], out=stripe)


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
