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


def packed_rows(mask: Array) -> Array:
    """Eight pixels to a byte, the leftmost in the lowest bit."""
    if mask.shape[1] % 8 == 0 and mask.flags.c_contiguous:
        # The end of each row is packed slowly, and this way there is only one.
        return np.packbits(mask, bitorder="little").reshape(len(mask), -1)
    return np.packbits(mask, axis=1, bitorder="little")


def packed_box(packed: Array) -> Box:
    """As `bounding_box`, but in bytes of `packed_rows`, and with no area if nothing is set."""
    used, stride = packed.astype(np.bool_).tobytes(), packed.shape[1]
    if (first := used.find(1)) < 0:
        return Box(0, 0, 0, 0)
    top, bottom = first // stride, used.rfind(1) // stride + 1
    used = np.bitwise_or.reduce(packed[top:bottom]).astype(np.bool_).tobytes()
    return Box(used.find(1), top, used.rfind(1) + 1, bottom)


class BitPair:
    """Two masks of one size, cut to their joint box, at 64 pixels to a word.

    Both lie in one flat array, `words`, so that each step is a single pass. Gaps after every row
    and after each mask keep neighbours more than `reach_px` apart.
    """

    LONGEST_REACH_PX = 32

    def __init__(self, first: Array, second: Array, reach_px: int) -> None:
        first, second, gap = packed_rows(first), packed_rows(second), max(reach_px, 1)
        box = packed_box(first | second)
        self.box = Box(8 * box.left, box.top, 8 * box.right, box.bottom)
        """Around every set pixel; it may be a little wider than they or the masks are."""
        self._stride = (8 * box.width + gap + 63) // 64
        grid = np.zeros((2, box.height + gap, 8 * self._stride), np.uint8)
        grid[0, : box.height, : box.width] = first[box.slices]
        grid[1, : box.height, : box.width] = second[box.slices]
        self.words: Array = grid.reshape(-1).view("<u8")

    def outline(self, words: Array) -> Array:
        """As the function `outline`."""
        left, right = _moved_sideways(words, 1)
        core, step = left & right, self._stride
        core[:step] = 0
        core[step:] &= words[:-step]
        core[:-step] &= words[step:]
        return words & ~core

    def grown(self, words: Array, radius: float) -> Array:
        """Every pixel at dx² + dy² <= radius² from a set one."""
        squared = math.floor(radius * radius)
        reached, widened, width = words.copy(), words.copy(), 0
        for dy in range(math.isqrt(squared), -1, -1):
            while width < math.isqrt(squared - dy * dy):
                width += 1
                for moved in _moved_sideways(words, width):
                    widened |= moved
            if step := dy * self._stride:
                reached[step:] |= widened[:-step]
                reached[:-step] |= widened[step:]
        return reached | widened

    @staticmethod
    def shared(words: Array) -> int:
        """The pixels that are set in both masks."""
        half = len(words) // 2
        return int(np.bitwise_count(words[:half] & words[half:]).sum())

    @staticmethod
    def swapped(words: Array) -> Array:
        half = len(words) // 2
        return np.concatenate((words[half:], words[:half]))

    @staticmethod
    def counts(*layers: Array) -> list[int]:
        """The set pixels of the first mask and of the second, for each layer in turn."""
        bits = np.bitwise_count(np.concatenate(layers)).reshape(2 * len(layers), -1)
        return bits.sum(axis=1, dtype=np.int64).tolist()


def _moved_sideways(words: Array, pixels: int) -> tuple[Array, Array]:
    near, far = np.uint64(pixels), np.uint64(64 - pixels)
    left, right = words >> near, words << near
    left[:-1] |= words[1:] << far
    right[1:] |= words[:-1] >> far
    return left, right
