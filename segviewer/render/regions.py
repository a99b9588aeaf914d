"""Finds the places worth zooming to."""

from dataclasses import dataclass

import numpy as np

from segviewer.pixels import Array
from segviewer.pixels.geometry import Box, bounding_box
from segviewer.render.groups import group_numbers
from segviewer.render.marks import BROKEN, FIXED

_SMALLEST_VIEW_PX = 28
_LONGEST_SLIVER_PX = 96
_SLIVER_FILL = 0.2


@dataclass(frozen=True)
class Region:
    """A group of marked pixels: its box, its size, and how many were fixed and broken."""

    box: Box
    pixels: int
    fixed: int = 0
    broken: int = 0
    caption: str = ""
    """What happened here, where counts of pixels would not say it."""


def largest_regions(marked: Array, change: Array | None = None, most: int = 12) -> list[Region]:
    """Groups of marked pixels that touch or nearly do, largest first.

    Given the bits of a `change`, each group's fixed and broken pixels are counted.
    """
    box = bounding_box(marked)
    if box is None:
        return []
    reach = max(_LONGEST_SLIVER_PX, min(marked.shape) // 4)
    marked = marked[box.slices]
    groups = group_numbers(marked)
    rows, columns = np.nonzero(marked)
    owners = _with_long_slivers_cut(groups, rows, columns, reach)
    sizes = np.bincount(owners)
    regions = []
    for label in np.argsort(-sizes, kind="stable")[: min(most, np.count_nonzero(sizes))]:
        own = owners == label
        y, x = rows[own] + box.top, columns[own] + box.left
        bits = np.zeros(0, np.uint8) if change is None else change[y, x]
        fixed_px, broken_px = (int(np.count_nonzero(bits & (1 << bit))) for bit in (FIXED, BROKEN))
        bounds = Box(int(x.min()), int(y.min()), int(x.max()) + 1, int(y.max()) + 1)
        regions.append(Region(bounds, pixels=len(y), fixed=fixed_px, broken=broken_px))
    return regions


def _with_long_slivers_cut(owners: Array, rows: Array, columns: Array, reach: int) -> Array:
    """A thin change all round an object is one group, and zooming to it would show nothing."""
    sizes, across = np.bincount(owners), int(columns.max()) // reach + 1
    for label in np.flatnonzero(sizes > reach)[:200]:
        own = np.flatnonzero(owners == label)
        height, width = np.ptp(rows[own]) + 1, np.ptp(columns[own]) + 1
        if max(height, width) > 1.5 * reach and len(own) < _SLIVER_FILL * height * width:
            owners[own] = owners.max() + 1 + rows[own] // reach * across + columns[own] // reach
    return owners


def with_context(box: Box) -> Box:
    """Grows the box until even a single changed pixel shows what it is part of."""
    across, down = (max(_SMALLEST_VIEW_PX - size, 0) // 2 + 2 for size in (box.width, box.height))
    return Box(box.left - across, box.top - down, box.right + across, box.bottom + down)
