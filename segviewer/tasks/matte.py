"""Alpha mattes as a kind of layer."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from segviewer.metrics.alpha import derive_band
from segviewer.model.config import SourceSpec
from segviewer.pixels import Array, Levels, Mask, MaskLayer, Shades
from segviewer.pixels.channels import at_least, levels_of, plane_of, scale_of
from segviewer.pixels.decode import Raster
from segviewer.pixels.indexed import IndexedPicture
from segviewer.pixels.reading import Reading
from segviewer.support.errors import InputError, ReadWarning
from segviewer.tasks.array_kind import LARGEST_16_BIT, ArrayKind, wrong_refiner_values
from segviewer.tasks.kind import Rgb
from segviewer.tasks.mask import MaskKind
from segviewer.tasks.nodata import with_nodata_named

_MOSTLY_OPAQUE = 0.5
_FILL_NODATA = "Save it with alpha in those pixels, or set `confirmed = true` on its source."
_STEP_OF_8_BITS = LARGEST_16_BIT // 255


class MatteKind(ArrayKind):
    """A layer of alpha, as 8-bit or 16-bit levels or as 32-bit floats."""

    name = "matte"
    views = ("composite", "alpha", "change", "error", "band", "layers")
    has_opacity = True

    def read(self, raster: Raster, spec: SourceSpec, *, is_reference: bool) -> Reading:
        if spec.threshold is not None or spec.ids or spec.shift or spec.colors or spec.select:
            raise InputError(
                "Thresholds and id mappings do not apply to mattes.",
                'Remove them from its source, or set task = "mask".',
            )
        raster = with_nodata_named(raster, remedy=_FILL_NODATA)
        reading = plane_of(raster, spec, palette_as_color=True)
        levels = levels_of(reading)
        if levels.dtype == np.float64:
            reading = reading.then(levels, "kept as 32-bit floats")
            levels = levels.astype(np.float32)
        reading = replace(reading, pixels=levels)
        if raster.lossy:
            warning = ReadWarning(
                "It is a lossy image, so its alpha is not exact.",
                "Save mattes as PNG.",
                suspect=False,
            )
            reading = reading.then(levels, "lossy", warning)
        elif levels.dtype.kind == "u" and levels.max() == 1:
            warning = ReadWarning(
                "It holds only 0 and 1 on a scale far above that, so it is almost transparent.",
                "If 1 means opaque, save it with 255, or as floats.",
            )
            reading = reading.then(levels, "0/1", warning)
        if spec.invert:
            reading = reading.then(levels.dtype.type(scale_of(levels)) - levels, "inverted")
        return reading

    def as_decisions(self) -> MaskKind:
        return MaskKind(self.protocol, marks_ignored=False, threshold=_MOSTLY_OPAQUE)

    def band(self, reference: Levels, given: MaskLayer | None) -> Mask:
        return unknown_band(reference, given, self.protocol.band_width)

    def region(self, layer: Levels, class_id: int | None = None) -> Mask:
        return at_least(layer, _MOSTLY_OPAQUE)

    def error(self, prediction: Levels, reference: Levels, class_id: int | None = None) -> Shades:
        difference = np.abs(_on_byte_scale(prediction) - _on_byte_scale(reference))
        return _rounded(difference)

    def opacity(self, layer: Levels) -> Shades:
        return _rounded(_on_byte_scale(layer))

    def value_text(self, layer: Levels, x: int, y: int, class_names: Mapping[int, str]) -> str:
        return f"{layer[y, x].item() / scale_of(layer):.3f}"

    def overlay(
        self, layer: Levels, color: Rgb, class_color: Callable[[int], Rgb]
    ) -> IndexedPicture:
        palette = np.array([(*color, alpha) for alpha in range(256)], np.uint8)
        return IndexedPicture(self.opacity(layer), palette)

    def to_refiner(self, layer: Levels) -> Levels:
        return layer.astype(np.float32) / np.float32(scale_of(layer))

    def from_refiner(self, values: Array) -> Levels:
        """Gives 16 bits unless 8 hold it exactly, so an untouched 8-bit matte keeps its hash."""
        if not (values.min() >= 0 and values.max() <= 1):
            raise wrong_refiner_values(values, "alpha from 0 to 1")
        wide = np.ascontiguousarray(np.rint(values.astype(np.float64) * LARGEST_16_BIT), np.uint16)
        if (wide % _STEP_OF_8_BITS).any():
            return wide
        return (wide // _STEP_OF_8_BITS).astype(np.uint8)


def unknown_band(reference: Levels, given: MaskLayer | None, band_width: int) -> Mask:
    """The trimap's band, or one derived from the reference where the case has no trimap."""
    if given is None:
        return derive_band(reference, band_width)
    return given.view(np.bool_)


def _on_byte_scale(layer: Levels) -> NDArray[np.float32]:
    return layer.astype(np.float32) * np.float32(255 / scale_of(layer))


def _rounded(values: NDArray[np.float32]) -> Shades:
    return np.rint(values).astype(np.uint8)
