"""Groups the marked pixels that touch or nearly do."""

import cv2
import numpy as np

from segviewer.pixels import Array, Mask
from segviewer.pixels.geometry import as_bytes

STRIP_PIXELS = 4_000_000
_JOIN = np.ones((3, 3), np.uint8)


def group_numbers(marked: Mask) -> Array:
    """The group of each marked pixel, in reading order. A group that starts earlier is lower.

    It works in strips, because the numbers of a whole picture take four bytes for each pixel.
    """
    height, width = marked.shape
    # OpenCV numbers blocks of two rows, so even strips keep the order of the whole picture.
    rows = 2 * max(STRIP_PIXELS // width // 2, 1)
    numbers: list[Array] = []
    same: set[tuple[int, int]] = set()
    count, row_above = 0, np.zeros(width, np.int32)
    for top in range(0, height, rows):
        start = max(top - 1, 0)
        grown = cv2.dilate(as_bytes(marked[start : top + rows + 1]), _JOIN)[top - start :][:rows]
        found, labels = cv2.connectedComponents(grown, ltype=cv2.CV_32S)
        numbers.append(labels[marked[top : top + rows]] + count)
        first_row, last_row = (np.where(row, row + count, 0) for row in (labels[0], labels[-1]))
        same |= _touching(row_above, first_row)
        count, row_above = count + found - 1, last_row
    lowest: Array = _lowest_equals(count + 1, same)[np.concatenate(numbers)]
    return lowest


def _touching(above: Array, below: Array) -> set[tuple[int, int]]:
    """The pairs of groups that meet, straight or diagonally, between two rows."""
    pairs: set[tuple[int, int]] = set()
    for upper, lower in ((above, below), (above[1:], below[:-1]), (above[:-1], below[1:])):
        both = (upper > 0) & (lower > 0)
        pairs.update(zip(upper[both].tolist(), lower[both].tolist(), strict=True))
    return pairs


def _lowest_equals(count: int, same: set[tuple[int, int]]) -> Array:
    """For each number below `count`, the lowest to which a chain of `same` pairs leads."""
    parent = np.arange(count, dtype=np.int32)

    def root(number: int) -> int:
        while parent[number] != number:
            parent[number] = parent[parent[number]]
            number = int(parent[number])
        return number

    for pair in same:
        low, high = sorted(map(root, pair))
        parent[high] = low
    while not np.array_equal(parent[parent], parent):
        parent = parent[parent]
    return parent
