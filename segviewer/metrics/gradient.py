"""The per-pixel terms of the matting gradient error, by MMagic's arithmetic."""

import math
import sys

import cv2
import numpy as np

from segviewer.metrics.alpha import full_scale
from segviewer.pixels import Array, Levels

FILTER_REACH_PX = 4
_SIGMA_PX = 1.4


def _unit_length(taps: list[float]) -> Array:
    length = math.sqrt(math.fsum(tap * tap for tap in taps))
    return np.array([tap / length for tap in taps])


# The 9x9 filter is the product of these two, so it runs as two passes of nine taps.
_BELL = {
    offset: math.exp(-(offset**2) / (2 * _SIGMA_PX**2))
    for offset in range(-FILTER_REACH_PX, FILTER_REACH_PX + 1)
}
_SMOOTH = _unit_length(list(_BELL.values()))
_SLOPE = _unit_length([offset * height for offset, height in _BELL.items()])


def stretch_gain(matte: Levels) -> float:
    """The factor that stretches a whole matte to span 0 to 1; 0 for a flat one."""
    span = (float(matte.max()) - float(matte.min())) / full_scale(matte)
    return 1 / span if span > sys.float_info.epsilon else 0.0


def gradient_magnitude(alpha: Array, gain: float) -> Array:
    """The length of the stretched matte's Gaussian gradient, with edges replicated."""
    lowest = alpha.min()
    if lowest == alpha.max():
        return np.zeros_like(alpha)
    # The slope ignores an offset. Removing one keeps a large gain from magnifying rounding errors.
    stretched = alpha if gain == 1 else (alpha - lowest) * gain
    squares = _squared_response(stretched, _SLOPE, _SMOOTH)
    squares += _squared_response(stretched, _SMOOTH, _SLOPE)
    return np.sqrt(squares, out=squares)


def _squared_response(alpha: Array, across: Array, down: Array) -> Array:
    response = cv2.sepFilter2D(alpha, -1, across, down, borderType=cv2.BORDER_REPLICATE)
    return np.square(response, out=response)
