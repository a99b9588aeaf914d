"""Proposes the boxes in which a change can be seen at print size."""

import math

import numpy as np

from segviewer.pixels import Mask
from segviewer.pixels.geometry import Box

ASPECT = 4 / 3
_GRID_CELLS = 240
_SMALLEST_HEIGHT_PX = 30
_SIZES = (1 / 6, 1 / 4, 1 / 3, 1 / 2, 3 / 4, 1)
_SIZE_PENALTY = 1.15
"""Above 1, a thin change all round an object is shown in part, and a blot is shown whole."""
_CONTEXT = 1.3


def fitted(box: Box, width: int, height: int, *, margin: float = 1) -> Box:
    """A box of the usual shape around `box`, moved and cut so as to lie within the picture."""
    tall = max(max(box.height, box.width / ASPECT) * margin, _SMALLEST_HEIGHT_PX)
    own_width, own_height = min(math.ceil(tall * ASPECT), width), min(math.ceil(tall), height)
    left = min(max((box.left + box.right - own_width) // 2, 0), width - own_width)
    top = min(max((box.top + box.bottom - own_height) // 2, 0), height - own_height)
    return Box(left, top, left + own_width, top + own_height)


def proposed_zoom(marked: Mask) -> Box | None:
    """The box with the most marked pixels for its size; None if none is marked."""
    whole = Box.around(marked)
    if not whole.width:
        return None
    cell = math.ceil(max(whole.width, whole.height) / _GRID_CELLS)
    part = marked[whole.slices].view(np.uint8)
    bands = (part[top : top + cell] for top in range(0, whole.height, cell))
    rows = np.array([band.sum(axis=0, dtype=np.int32) for band in bands])
    cells = np.add.reduceat(rows, np.arange(0, whole.width, cell), axis=1, dtype=np.int64)
    sums = np.pad(cells.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
    extent = max(len(cells), cells.shape[1] / ASPECT)
    best = 0.0, Box(0, 0, 1, 1)
    for share in _SIZES:
        size = max(math.ceil(extent * share), math.ceil(_SMALLEST_HEIGHT_PX / _CONTEXT / cell))
        tall, wide = min(size, len(cells)), min(math.ceil(size * ASPECT), cells.shape[1])
        counts = (
            sums[tall:, wide:] - sums[:-tall, wide:] - sums[tall:, :-wide] + sums[:-tall, :-wide]
        )
        top, left = divmod(int(counts.argmax()), counts.shape[1])
        merit = int(counts.max()) / size**_SIZE_PENALTY
        if merit > best[0]:
            best = merit, Box(left * cell, top * cell, (left + wide) * cell, (top + tall) * cell)
    window = best[1]
    tight = Box.around(part[window.slices])
    left, top = whole.left + window.left, whole.top + window.top
    found = Box(left + tight.left, top + tight.top, left + tight.right, top + tight.bottom)
    return fitted(found, marked.shape[1], marked.shape[0], margin=_CONTEXT)
