"""The unknown band of a trimap as a kind of layer."""

import numpy as np

from segviewer.model.config import SourceSpec
from segviewer.pixels import Mask, MaskLayer, Shades
from segviewer.pixels.channels import plane_of
from segviewer.pixels.decode import Raster
from segviewer.pixels.reading import Reading
from segviewer.support.errors import InputError
from segviewer.tasks.array_kind import ArrayKind
from segviewer.tasks.kind import full_scale


class BandKind(ArrayKind):
    """A layer that is 1 in a trimap's unknown band and 0 elsewhere."""

    name = "band"
    is_binary = True

    def read(self, raster: Raster, spec: SourceSpec, *, is_reference: bool) -> Reading:
        return _read_band(raster, spec)

    def region(self, layer: MaskLayer, class_id: int | None = None) -> Mask:
        return layer.view(np.bool_)

    def error(
        self, prediction: MaskLayer, reference: MaskLayer, class_id: int | None = None
    ) -> Shades:
        return full_scale(self.differing(prediction, reference))


def _read_band(raster: Raster, spec: SourceSpec) -> Reading:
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
    if raster.full_scale:
        foreground = raster.full_scale
    elif top == 2:
        foreground = 2
    elif top <= 1 and values.dtype.kind in "bf":
        foreground = 1
    elif top <= 255:
        foreground = 255
    else:
        foreground = 65535
    band = (values > 0) & (values < foreground)
    return reading.then(band.view(np.uint8), f"unknown between 0 and {foreground}")
