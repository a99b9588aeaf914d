"""Seeded 95% intervals of mean changes, resampling photos rather than cases."""

import math

import numpy as np

from segviewer.metrics.rounding import nine_digits
from segviewer.pixels import Array

RESAMPLES = 2000
SEED = 0
_DRAWS_AT_ONCE = 1 << 20

Interval = tuple[float, float] | tuple[None, None]


def intervals(deltas: Array, groups: Array) -> list[Interval]:
    """One interval for each column of `deltas`, which is NaN where a case has no change."""
    _, group_of = np.unique(groups, return_inverse=True)
    photos, columns = int(group_of.max(initial=-1)) + 1, deltas.shape[1]
    if photos < 2:
        return [(None, None)] * columns
    sums = np.column_stack([np.bincount(group_of, each) for each in np.nan_to_num(deltas).T])
    cases = np.column_stack([np.bincount(group_of, each) for each in ~np.isnan(deltas).T])
    # Whole numbers below 2**53 add exactly in any order, so every BLAS gives the same bits.
    scale = np.array([2.0 ** (52 - math.frexp(top * photos)[1]) for top in abs(sums).max(axis=0)])
    totals = _resampled_totals(np.hstack([np.rint(sums * scale), cases]))
    found: list[Interval] = []
    for column in range(columns):
        drawn = totals[totals[:, columns + column] > 0]
        means = np.sort(drawn[:, column] / scale[column] / drawn[:, columns + column])
        if np.count_nonzero(cases[:, column]) < 2:
            found.append((None, None))
        else:
            tail = len(means) // 40
            found.append((nine_digits(means[tail]) + 0.0, nine_digits(means[-1 - tail]) + 0.0))
    return found


def _resampled_totals(per_photo: Array) -> Array:
    photos = len(per_photo)
    # Only the raw stream is promised to stay the same across NumPy versions.
    generator = np.random.PCG64(SEED)
    step = max(1, _DRAWS_AT_ONCE // photos)
    totals = []
    for start in range(0, RESAMPLES, step):
        rows = min(step, RESAMPLES - start)
        raw: Array = generator.random_raw((rows, photos))
        picks = ((raw >> 32) * photos >> 32).view(np.int64) + np.arange(rows)[:, None] * photos
        times_drawn = np.bincount(picks.ravel(), minlength=rows * photos).reshape(rows, photos)
        totals.append(times_drawn.astype(np.float64) @ per_photo)
    return np.vstack(totals)
