"""Alpha on a 0 to 1 scale, and the unknown band of a matte."""

import math
from itertools import pairwise
from numbers import Real

import cv2
import numpy as np
from numpy.typing import ArrayLike

from segviewer.metrics.mask import binary
from segviewer.pixels import Array, Mask
from segviewer.support.errors import InputError


def to_alpha(array: ArrayLike) -> Array:
    """A new float64 array from 0 to 1, given 8-bit, 16-bit, boolean or 0 to 1 float values."""
    return unit_scale(checked_alpha(np.asarray(array), "matte"))


def checked_alpha(values: Array, name: str) -> Array:
    """`values`, once their scale is known from their type; it is never guessed from their range."""
    if values.dtype == np.bool_:
        return binary(values, name)
    if values.dtype.kind == "f":
        if values.size and not 0 <= values.min() <= values.max() <= 1:
            raise InputError(
                f"The {name} runs from {values.min()} to {values.max()}; float alpha is 0 to 1.",
                "Scale or clip it to that range, with no NaN, or pass uint8 or uint16.",
            )
    elif values.dtype.kind != "u" or values.dtype.itemsize > 2:
        raise InputError(
            f"The {name} holds {values.dtype} values, whose full scale is unknown.",
            "Pass uint8, uint16, or floats from 0 to 1.",
        )
    return values


def full_scale(values: Array) -> int:
    """The value that means opaque in a checked array."""
    return int(np.iinfo(values.dtype).max) if values.dtype.kind == "u" else 1


def unit_scale(values: Array) -> Array:
    """`to_alpha` for an array that is already checked."""
    alpha = values.astype(np.float64, order="C")
    if values.dtype.kind == "u":
        # Dividing, unlike multiplying by the reciprocal, gives 8 and 16 bits the same floats.
        alpha /= full_scale(values)
    return alpha


def mostly_opaque(values: Array) -> Mask:
    """Where a checked array's alpha is 0.5 or more."""
    if values.dtype.kind == "u":
        return values > full_scale(values) // 2
    return values >= 0.5


def unknown_band(trimap: Array) -> Mask:
    """The pixels between a trimap's background and foreground; booleans are the band itself."""
    trimap = checked_alpha(trimap, "trimap")
    return trimap if trimap.dtype == np.bool_ else _partly_transparent(trimap)


def derive_band(reference: ArrayLike, width_px: float) -> Mask:
    """An unknown band for a matte without a trimap.

    It holds the pixels at dx² + dy² <= width_px² from a partly transparent pixel or from the 0.5
    edge. That edge is the pixels with one of their four neighbours on the other side of 0.5, so it
    lies on both sides alike, and the image's own edge is no part of it.
    """
    matte = checked_alpha(np.asarray(reference), "reference")
    if matte.ndim != 2 or not matte.size:
        raise InputError(
            f"The reference has shape {matte.shape}.", "Pass a 2-D array, height by width."
        )
    if not isinstance(width_px, Real) or not 0 <= width_px < math.inf:
        raise InputError(f"{width_px!r} is not a band width.", "Give 0 or more pixels, such as 10.")
    opaque = np.ascontiguousarray(mostly_opaque(matte)).view(np.uint8)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    edge = cv2.dilate(opaque, cross) != cv2.erode(opaque, cross)
    return _grow_by_disc(edge | _partly_transparent(matte), float(width_px))


def _partly_transparent(values: Array) -> Mask:
    return (values > 0) & (values < full_scale(values))


def _grow_by_disc(mask: Mask, radius_px: float) -> Mask:
    """Dilates by a disc as a union of rectangles, at a cost that follows its radius, not area."""
    radius_px = min(radius_px, math.hypot(*mask.shape) + 1)
    squared = math.floor(radius_px * radius_px)
    rows = min(math.isqrt(squared), len(mask) - 1)
    half_widths = [math.isqrt(squared - dy * dy) for dy in range(rows + 1)]
    tall: Array = mask.view(np.uint8)
    grown: Array = np.zeros_like(tall)
    # Each rectangle is widened along with all the taller ones that join after it.
    for half_width, next_half_width in pairwise([*half_widths, 0]):
        widening = np.ones((1, 2 * (half_width - next_half_width) + 1), np.uint8)
        grown = cv2.dilate(np.maximum(grown, tall), widening)
        tall = cv2.dilate(tall, np.ones((3, 1), np.uint8))
    return grown.view(np.bool_)
