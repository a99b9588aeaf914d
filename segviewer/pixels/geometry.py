"""Outlines, boxes and distances on the pixel grid."""

import math
from functools import cache, reduce
from typing import NamedTuple, cast

import cv2
import numpy as np

from segviewer.pixels import Array, Mask, MaskLayer

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
# Past this radius, searching the sparse outline beats dilating the whole picture.
_LARGEST_DILATION_PX = 5


class Box(NamedTuple):
    """Pixel bounds; `right` and `bottom` are exclusive."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def around(cls, mask: Mask | MaskLayer) -> "Box":
        """As `bounding_box`, but with no area if the mask is empty."""
        left, top, width, height = cv2.boundingRect(as_bytes(mask))
        return cls(left, top, left + width, top + height)

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def joined(self, other: "Box") -> "Box":
        """The smallest box around both; one with no area adds nothing."""
        if not (self.width and other.width):
            return self if self.width else other
        return Box(
            min(self.left, other.left),
            min(self.top, other.top),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
        )

    def grown(self, margin: int, width: int, height: int) -> "Box":
        """This box with a margin all round, clipped to a picture of the given size."""
        return Box(
            max(self.left - margin, 0),
            max(self.top - margin, 0),
            min(self.right + margin, width),
            min(self.bottom + margin, height),
        )


def as_bytes(mask: Mask | MaskLayer) -> MaskLayer:
    """A boolean mask as 0/1 bytes for OpenCV, without a copy."""
    if mask.dtype == np.bool_:
        return mask.view(np.uint8)
    return cast(MaskLayer, mask)


def bounding_box(*masks: Mask | MaskLayer) -> Box | None:
    """The smallest box around every non-zero pixel of boolean or byte masks; None if empty."""
    box = reduce(Box.joined, map(Box.around, masks))
    return box if box.width else None


def padded(mask: Mask, box: Box, margin: int) -> Mask:
    """The part of a mask in a box, with a margin of background all round."""
    framed = np.zeros((box.height + 2 * margin, box.width + 2 * margin), np.bool_)
    framed[margin : margin + box.height, margin : margin + box.width] = mask[box.slices]
    return framed


def resized_nearest(layer: Array, width: int, height: int) -> Array:
    """Nearest neighbour between pixel centres, which invents no new value."""
    rows = ((np.arange(height) * 2 + 1) * layer.shape[0]) // (2 * height)
    columns = ((np.arange(width) * 2 + 1) * layer.shape[1]) // (2 * width)
    resized: Array = layer[rows[:, None], columns]
    return resized


def outline(mask: Mask | MaskLayer) -> Mask:
    """Foreground pixels with background among their four neighbours; outside is background.

    `mask` is boolean or 0/1 bytes. The metric, the boundary view and the SVGs all use this.
    """
    inside = as_bytes(mask)
    core = cv2.erode(inside, _CROSS, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    return cv2.bitwise_xor(inside, core).view(np.bool_)


def within_reach(points: Mask, targets: Mask, radius: float) -> Mask:
    """The pixels of `points` that have a pixel of `targets` at dx² + dy² <= radius²."""
    radius = min(radius, math.hypot(*points.shape) + 1)
    squared = math.floor(radius * radius)
    if radius > _LARGEST_DILATION_PX:
        return _search_rows(points, targets, squared)
    reached = cv2.dilate(as_bytes(targets), _disc(squared))
    return cv2.bitwise_and(as_bytes(points), reached).view(np.bool_)


@cache
def _disc(squared_radius: int) -> Array:
    reach = math.isqrt(squared_radius)
    steps = np.arange(-reach, reach + 1) ** 2
    disc: Array = (steps[:, None] + steps <= squared_radius).view(np.uint8)
    return disc


def _search_rows(points: Mask, targets: Mask, squared: int) -> Mask:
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
