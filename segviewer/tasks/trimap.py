"""Reads a trimap's unknown band."""

import numpy as np

from segviewer.model.config import SourceSpec
from segviewer.pixels.decode import Raster
from segviewer.support.errors import InputError
from segviewer.tasks.base import Reading
from segviewer.tasks.channels import plane_of


def read_band(raster: Raster, spec: SourceSpec) -> Reading:
    """1 where the trimap lies between its background and its foreground."""
    reading = plane_of(raster, spec, palette_as_color=True)
    values = reading.pixels
    if values.ndim == 3 or raster.lossy:
        raise InputError(
            "It is not a lossless grey trimap.",
            "Save it as PNG: black for background, white for foreground and grey for unknown.",
        )
    # The scale follows the values, since 0, 128 and 255 are also saved in 16 bits or as floats.
    top = float(values.max())
    if top == 2 or (top <= 1 and values.dtype.kind in "bf"):
        foreground = 2 if top == 2 else 1
    else:
        foreground = 255 if top <= 255 else 65535
    band = (values > 0) & (values < foreground)
    return reading.then(band.view(np.uint8), f"unknown between 0 and {foreground}")
