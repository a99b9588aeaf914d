"""What the kinds whose layer is one 2-D array have in common."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from segviewer.model.config import SourceSpec
from segviewer.pixels import Array, Mask, codec
from segviewer.pixels.bits import Bits
from segviewer.pixels.channels import (
    class_scores,
    holds_class_scores,
    levels_of,
    plane_of,
    scale_of,
)
from segviewer.pixels.decode import Raster
from segviewer.pixels.geometry import resized_nearest
from segviewer.pixels.hashes import pixels_sha256
from segviewer.support.errors import InputError
from segviewer.tasks.kind import Fingerprint, LayerKind

LARGEST_16_BIT = 65535


class ArrayKind(LayerKind[Array]):
    """A kind whose layer holds one value for each pixel, and is stored as PNG."""

    file_suffix = ".png"

    def soft_values(self, raster: Raster, spec: SourceSpec) -> Array | None:
        if holds_class_scores(raster):
            return class_scores(raster, spec).astype(np.float64)
        if spec.threshold is None:
            return None
        levels = levels_of(plane_of(raster, spec, palette_as_color=True))
        values = levels.astype(np.float64) / scale_of(levels)
        return 1 - values if spec.invert else values

    def size(self, layer: Array) -> tuple[int, int]:
        height, width = layer.shape
        return width, height

    def empty(self, width: int, height: int) -> Array:
        return np.zeros((height, width), np.uint8)

    def resized(self, layer: Array, width: int, height: int) -> Array:
        return resized_nearest(layer, width, height)

    def fingerprint(self, layer: Array, bits: Bits | None = None) -> Fingerprint:
        layer = codec.read_only(np.ascontiguousarray(layer))
        bits = bits or Bits.if_exact(layer)
        height, width = layer.shape
        sha256 = bytes.fromhex(pixels_sha256(layer, bits))
        return Fingerprint(layer, width, height, _dtype_name(layer.dtype), sha256, bits)

    def pack(self, layer: Array, bits: Bits | None = None) -> bytes:
        return codec.pack(layer, bits)

    def unpack(self, blob: bytes) -> Array:
        return codec.unpack(blob)

    def to_file(self, layer: Array) -> bytes:
        return codec.layer_to_png(layer)

    def from_file(self, content: bytes, dtype: str, width: int, height: int) -> Array:
        return codec.layer_from_png(content, dtype, width, height)

    def differing(self, first: Array, second: Array) -> Mask:
        return np.not_equal(first, second)

    def value_text(self, layer: Array, x: int, y: int, class_names: Mapping[int, str]) -> str:
        return str(layer[y, x])

    def to_stage_file(self, layer: Array) -> bytes:
        return codec.picture_to_png(layer)


@cache
def _dtype_name(dtype: np.dtype[Any]) -> str:
    # NumPy works the name out anew each time, which is slow beside a small mask.
    return dtype.name


def wrong_refiner_values(values: Array, wanted: str) -> InputError:
    """The error for a refiner's result that is not a layer of the kind."""
    found = f"{values.dtype} values from {values.min():g} to {values.max():g}"
    return InputError(f"The refiner returned {found}.", f"Return {wanted}.")
