"""Numbers the distinct values of an array from 0."""

import numpy as np

from segviewer.pixels import Array, Indices

_LARGEST_IN_A_TABLE = 1 << 16


def ranked(values: Array) -> tuple[Array, Indices]:
    """The distinct values of a flat array of integers, and the position of each value among them.

    This is `np.unique` with its inverse. Small values are counted, which is quicker than a sort.
    """
    if not values.size or values.min() < 0 or values.max() > _LARGEST_IN_A_TABLE:
        return np.unique(values, return_inverse=True)
    is_present = np.bincount(values) > 0
    return np.flatnonzero(is_present), (np.cumsum(is_present) - 1).take(values)
