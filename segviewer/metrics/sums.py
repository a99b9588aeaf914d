"""Sums of floats that do not depend on their order."""

import math

import numpy as np

from segviewer.pixels import Array

_FEWEST_TO_SPLIT = 2000
_LARGEST_TO_SPLIT = 1e100
_MOST_SPLITS = 3


def exact_sum(values: Array) -> float:
    """What `math.fsum` gives for a flat array, in a fraction of its time.

    The values are split into parts so coarse that NumPy adds them without rounding, as in Rump,
    Ogita and Oishi, "Accurate floating-point summation" (2008).
    """
    rest, sums = np.asarray(values, np.float64), []
    for _ in range(_MOST_SPLITS if len(rest) >= _FEWEST_TO_SPLIT else 0):
        largest = max(rest.max(), -rest.min())
        if not 0 < largest < _LARGEST_TO_SPLIT:
            break
        offset = math.ldexp(2.0, math.frexp(largest * len(rest))[1])
        coarse = rest + offset
        coarse -= offset
        sums.append(float(coarse.sum()))
        rest = rest - coarse
    return math.fsum([*sums, *rest[rest != 0].tolist()])
