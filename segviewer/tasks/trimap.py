"""Reads a trimap's unknown band."""

import numpy as np

from segviewer.model.config import SourceSpec
from segviewer.pixels.decode import Raster
from segviewer.support.errors import InputError
from segviewer.tasks.base import Reading
from segviewer.tasks.channels import plane_of, scale_of


def read_band(raster: Raster, spec: SourceSpec) -> Reading:
    """1 where the trimap lies between its background and its foreground."""
    reading = plane_of(raster, spec, palette_as_color=True)
    values = reading.pixels
    if values.ndim == 3 or raster.lossy:
        raise InputError(
            "It is not a lossless grey trimap.",
            "Save it as PNG: black for background, white for foreground and grey for unknown.",
        )
    top = values.max()
    if values.dtype.kind in "iu" and top == 2:
        foreground = 2
    else:
        foreground = scale_of(values) if values.dtype.kind in "uf" else 255
    band = (values > 0) & (values < foreground)
    return reading.then(band.view(np.uint8), f"unknown between 0 and {foreground}")
