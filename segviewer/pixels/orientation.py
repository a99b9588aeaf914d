"""Turns pixels as an EXIF or TIFF orientation tag says."""

import numpy as np

from segviewer.pixels import Array

ORIENTATION_TAG = 0x0112


def turned(pixels: Array, orientation: int) -> Array:
    """The upright pixels. `orientation` is the tag's value, from 1 to 8."""
    if orientation >= 5:
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels)
