"""Counts the outlines of all classes of two label maps at once, by looking only at their edges."""

from typing import NamedTuple

import numpy as np

from segviewer.pixels import Array, Indices, LabelMap, Mask

_MOST_LOOKUPS_PER_PIXEL = 4


class OutlineCounts(NamedTuple):
    """For each class id asked for, its outline pixels in one map and those that are matched."""

    outline: Array
    matched: Array


def _edges(labels: LabelMap, kept: Mask | None) -> Mask:
    """The kept pixels with a neighbour of another class, an ignored neighbour, or none."""
    width, flat = labels.shape[1], labels.ravel()
    edges = np.zeros(labels.size, np.bool_)
    for step in (1, width):
        differs = flat[step:] != flat[:-step]
        if kept is not None:
            differs |= kept.ravel()[step:] != kept.ravel()[:-step]
        edges[step:] |= differs
        edges[:-step] |= differs
    # The frame is outline, which also makes good any neighbours taken from the next row.
    plane = edges.reshape(labels.shape)
    plane[[0, -1]] = True
    plane[:, [0, -1]] = True
    return plane if kept is None else plane & kept


def _offsets(radius_px: float) -> list[tuple[int, int]]:
    """Every whole step within the radius, nearest first."""
    steps = range(-int(radius_px), int(radius_px) + 1)
    within = [(y, x) for y in steps for x in steps if y * y + x * x <= radius_px * radius_px]
    return sorted(within, key=lambda step: step[0] ** 2 + step[1] ** 2)


def _unmatched(
    places: Indices, classes: Array, other: LabelMap, other_edges: Mask, radius_px: float
) -> Array:
    """The classes of the edge pixels that have no edge of their class within the radius."""
    height, width = other.shape
    rows, columns = np.divmod(places, width)
    for down, across in _offsets(radius_px):
        # A step past the frame ends on the frame, which is no further away.
        there = (rows + down).clip(0, height - 1) * width + (columns + across).clip(0, width - 1)
        left = ~(other_edges.ravel().take(there) & (other.ravel().take(there) == classes))
        rows, columns, classes = rows[left], columns[left], classes[left]
    return classes


def outline_counts(
    prediction: LabelMap, reference: LabelMap, kept: Mask | None, ids: Array, radius_px: float
) -> tuple[OutlineCounts, OutlineCounts] | None:
    """The counts of both maps; None where edges are so many that masks of classes are quicker."""
    maps = np.ascontiguousarray(prediction), np.ascontiguousarray(reference)
    edges = [_edges(labels, kept) for labels in maps]
    lookups = sum(map(np.count_nonzero, edges)) * (2 * radius_px + 1) ** 2
    if lookups > _MOST_LOOKUPS_PER_PIXEL * reference.size:
        return None

    def by_class(classes: Array) -> Array:
        return np.bincount(np.searchsorted(ids, classes.astype(np.int64)), minlength=len(ids))

    def counts(side: int) -> OutlineCounts:
        places = np.flatnonzero(edges[side])
        classes = maps[side].ravel().take(places)
        left = _unmatched(places, classes, maps[1 - side], edges[1 - side], radius_px)
        outline = by_class(classes)
        return OutlineCounts(outline, outline - by_class(left))

    return counts(0), counts(1)
