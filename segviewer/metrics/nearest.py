"""Exact distances from one set of pixels to the nearest of another.

OpenCV's distance transform works in float32, so this one is done in integers.
"""

from itertools import pairwise

import numpy as np

from segviewer.pixels import Array, Indices, Mask

# Bounds the temporary arrays, and keeps them in the processor's cache.
_CANDIDATES_AT_ONCE = 1 << 16


def squared_distances(points: Mask, targets: Mask) -> Array:
    """dx² + dy² from each pixel of `points`, in row order, to the nearest pixel of `targets`.

    Both are boolean arrays of one size, and `targets` is not empty.
    """
    columns = np.flatnonzero(targets.any(axis=0))
    gaps = _vertical_gaps(targets.take(columns, axis=1))
    rows = max(_CANDIDATES_AT_ONCE // columns.size, 1)
    return np.concatenate(
        [
            _search_columns(points[top : top + rows], gaps[top : top + rows], columns)
            for top in range(0, len(points), rows)
        ]
    )


def _vertical_gaps(targets: Mask) -> Array:
    """The distance from each pixel to the nearest target in its own column."""
    gaps = np.where(targets, np.int32(0), np.int32(len(targets)))
    for sweep in (gaps, gaps[::-1]):
        for previous, row in pairwise(sweep):
            np.minimum(row, previous + 1, out=row)
    return gaps


def _search_columns(points: Mask, gaps: Array, columns: Indices) -> Array:
    """Finds the column that holds each point's nearest target.

    Along a row that column never moves left, so the answer for the middle point splits the
    candidates between the points on either side. All rows are halved together.
    """
    y, x = np.divmod(np.flatnonzero(points), points.shape[1])
    squared = np.empty(x.size, np.int64)
    # Each span is the points from `first` to `last` and their candidates from `low` to `high`.
    first = np.flatnonzero(np.diff(y, prepend=-1))
    last = np.flatnonzero(np.diff(y, append=-1))
    low, high = np.zeros_like(first), np.full_like(first, columns.size - 1)
    while first.size:
        middle = (first + last) // 2
        counts = high - low + 1
        starts = np.cumsum(counts) - counts
        candidate = np.arange(counts.sum()) + np.repeat(low - starts, counts)
        dx = columns[candidate] - np.repeat(x[middle], counts)
        dy = gaps.take(candidate + np.repeat(y[middle] * columns.size, counts)).astype(np.int64)
        # Packing the column under the distance gets both out of one minimum.
        packed = np.minimum.reduceat((dx * dx + dy * dy) * columns.size + candidate, starts)
        squared[middle], best = np.divmod(packed, columns.size)
        spans = np.hstack(([first, middle - 1, low, best], [middle + 1, last, best, high]))
        first, last, low, high = spans[:, spans[0] <= spans[1]]
    return squared
