"""Outlines, boxes and distances on the pixel grid."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from segviewer.pixels import Array

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
# Past this radius, searching the sparse outline beats dilating the whole picture.
_LARGEST_DILATION_PX = 5


class Box(NamedTuple):
    """Pixel bounds; `right` and `bottom` are exclusive."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def grown(self, margin: int, width: int, height: int) -> "Box":
        """This box with a margin all round, clipped to a picture of the given size."""
        return Box(
            max(self.left - margin, 0),
            max(self.top - margin, 0),
            min(self.right + margin, width),
            min(self.bottom + margin, height),
        )


def as_bytes(mask: Array) -> Array:
    """A boolean mask as 0/1 bytes for OpenCV, without a copy."""
    return mask.view(np.uint8) if mask.dtype == np.bool_ else mask


def bounding_box(*masks: Array) -> Box | None:
    """The smallest box around every non-zero pixel of boolean or byte masks; None if empty."""
    rects = [cv2.boundingRect(as_bytes(mask)) for mask in masks]
    rects = [rect for rect in rects if rect[2]]
    if not rects:
        return None
    return Box(
        min(x for x, _, _, _ in rects),
        min(y for _, y, _, _ in rects),
        max(x + width for x, _, width, _ in rects),
        max(y + height for _, y, _, height in rects),
    )


def outline(mask: Array) -> Array:
    """Foreground pixels with background among their four neighbours; outside is background.

    `mask` is boolean or 0/1 bytes. The metric, the boundary view and the SVGs all use this.
    """
    inside = as_bytes(mask)
    core = cv2.erode(inside, _CROSS, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    return cv2.bitwise_xor(inside, core).view(np.bool_)


def within_reach(points: Array, targets: Array, radius: float) -> Array:
    """The pixels of `points` that have a pixel of `targets` at dx² + dy² <= radius²."""
    radius = min(radius, math.hypot(*points.shape) + 1)
    squared = math.floor(radius * radius)
    if radius > _LARGEST_DILATION_PX:
        return _search_rows(points, targets, squared)
    steps = np.arange(-int(radius), int(radius) + 1) ** 2
    disc = (steps[:, None] + steps <= squared).view(np.uint8)
    return cv2.bitwise_and(as_bytes(points), cv2.dilate(as_bytes(targets), disc)).view(np.bool_)


def _search_rows(points: Array, targets: Array, squared: int) -> Array:
    height, width = points.shape
    reached = np.zeros(points.size, np.bool_)
    candidates = np.flatnonzero(targets)
    pending = np.flatnonzero(points)
    rows = min(math.isqrt(squared), height - 1)
    for dy in sorted(range(-rows, rows + 1), key=abs):
        if not pending.size or not candidates.size:
            break
        dx = math.isqrt(squared - dy * dy)
        x = pending % width
        row_start = pending - x + dy * width
        first = np.searchsorted(candidates, row_start + np.maximum(x - dx, 0))
        last = np.searchsorted(candidates, row_start + np.minimum(x + dx, width - 1), "right")
        found = last > first
        reached[pending[found]] = True
        pending = pending[~found]
    return reached.reshape(points.shape)
