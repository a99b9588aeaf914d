"""Masks at eight pixels to a byte, cut to the box that holds their foreground."""

import math
from typing import NamedTuple

import numpy as np

from segviewer.pixels import Array, Mask, MaskLayer
from segviewer.pixels.geometry import Box

# NumPy would make an array of a plain number at every shift.
_SHIFTS = [np.array(pixels, np.uint64) for pixels in range(64)]
_WORTH_A_GLANCE_PX = 1 << 19


class Bits(NamedTuple):
    """Made in one pass over a mask, after which storing and scoring it need read only its box."""

    width: int
    height: int
    box: Box
    """Its left and right count bytes. It has no area if nothing is set."""
    inside: Array
    """The bytes in `box`, each with its leftmost pixel in the lowest bit."""

    @classmethod
    def of(cls, mask: Mask | MaskLayer) -> "Bits":
        """Every value but 0 is set."""
        packed = _packed_rows(mask)
        box = Box.around(packed)
        return cls(mask.shape[1], len(mask), box, packed[box.slices])

    @classmethod
    def if_exact(cls, pixels: Array) -> "Bits | None":
        """None unless `pixels` are bytes of 0 and 1."""
        return cls.of(pixels) if is_two_valued(pixels) else None

    def moved(self, whole_bytes: int, *, width: int) -> "Bits":
        """The same pixels further right, on a picture of another width."""
        left, top, right, bottom = self.box
        across = whole_bytes if self.inside.size else 0
        return Bits(
            width, self.height, Box(left + across, top, right + across, bottom), self.inside
        )

    def unpacked(self) -> MaskLayer:
        packed = np.zeros((self.height, (self.width + 7) // 8), np.uint8)
        packed[self.box.slices] = self.inside
        return np.unpackbits(packed, axis=1, count=self.width, bitorder="little")


class ManyBits(NamedTuple):
    """The `Bits` of many masks, in arrays with a row for each."""

    is_known: Array
    """The other rows say nothing."""
    sizes: Array
    """Width and height."""
    boxes: Array
    """As `Bits.box`."""
    starts: Array
    """Where the bytes of each box begin in `content`."""
    content: Array

    def pasted(self, masks: Array, shape: tuple[int, int], *, x: Array, y: Array) -> Array:
        """One picture of bytes with some of the masks, each moved by its own `x` and `y`."""
        left, top, right, bottom = self.boxes[masks].T
        widths, heights = right - left, bottom - top
        # Each row of each box is copied whole, with bytes to spare, and those are then cleared.
        owners = np.arange(len(masks)).repeat(heights)
        rows = np.arange(len(owners)) - (np.cumsum(heights) - heights)[owners]
        indents, row_widths = (left + x)[owners], widths[owners]
        firsts = self.starts[masks][owners] + rows * row_widths - indents
        targets = (top + y)[owners] + rows
        picture = np.zeros(shape, np.uint8)
        for column in range(shape[1]):
            is_inside = (indents <= column) & (column < indents + row_widths)
            values = self.content.take(firsts + column, mode="clip") * is_inside
            picture[:, column][targets] = values
        return picture


def is_two_valued(pixels: Array) -> bool:
    if pixels.dtype != np.uint8:
        return False
    # One row is enough to tell most large maps of classes or levels from a mask.
    is_large = pixels.size > _WORTH_A_GLANCE_PX
    return not (is_large and pixels[len(pixels) // 2].max() > 1) and pixels.max() <= 1


def _packed_rows(mask: Mask | MaskLayer) -> Array:
    if mask.shape[1] % 8 == 0 and mask.flags.c_contiguous:
        # The end of each row is packed slowly, and this way there is only one.
        return np.packbits(mask, bitorder="little").reshape(len(mask), -1)
    return np.packbits(mask, axis=1, bitorder="little")


class BitPair:
    """Two masks of one size, cut to their joint box, at 64 pixels to a word.

    Both lie in one flat array, `words`, so that each step is a single pass. Gaps after every row
    and after each mask keep neighbours more than `reach_px` apart.
    """

    LONGEST_REACH_PX = 32

    def __init__(self, first: Bits, second: Bits, reach_px: int) -> None:
        box, gap = first.box.joined(second.box), max(reach_px, 1)
        self.box = Box(8 * box.left, box.top, 8 * box.right, box.bottom)
        """Around every set pixel; it may be a little wider than they or the masks are."""
        self._stride = (8 * box.width + gap + 63) // 64
        grid = np.zeros((2, box.height + gap, 8 * self._stride), np.uint8)
        for at, bits in enumerate((first, second)):
            top, left = bits.box.top - box.top, bits.box.left - box.left
            rows, columns = bits.inside.shape
            grid[at, top : top + rows, left : left + columns] = bits.inside
        self.words: Array = grid.reshape(-1).view("<u8")

    @classmethod
    def of(cls, first: Mask | MaskLayer, second: Mask | MaskLayer, reach_px: int) -> "BitPair":
        """Quicker than from two `Bits.of`, because only one box is sought."""
        one, other = _packed_rows(first), _packed_rows(second)
        box, (height, width) = Box.around(one | other), first.shape
        at = box.slices
        return cls(Bits(width, height, box, one[at]), Bits(width, height, box, other[at]), reach_px)

    def outline(self, words: Array) -> Array:
        """As `geometry.outline`."""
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
        counts: list[int] = bits.sum(axis=1, dtype=np.int64).tolist()
        return counts


def _moved_sideways(words: Array, pixels: int) -> tuple[Array, Array]:
    near, far = _SHIFTS[pixels], _SHIFTS[64 - pixels]
    left, right = words >> near, words << near
    left[:-1] |= words[1:] << far
    right[1:] |= words[:-1] >> far
    return left, right
