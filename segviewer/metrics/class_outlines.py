"""Counts the outlines of all classes of two label maps at once, by looking only at their edges."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from segviewer.pixels import Array, LabelMap, Mask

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


def _steps(radius_px: float, row_length: int) -> list[int]:
    """Every whole step within the radius, as a distance in a flattened picture."""
    span = range(-int(radius_px), int(radius_px) + 1)
    return [y * row_length + x for y in span for x in span if y * y + x * x <= radius_px**2]


def outline_counts(
    prediction: LabelMap, reference: LabelMap, kept: Mask | None, ids: Array, radius_px: float
) -> tuple[OutlineCounts, OutlineCounts] | None:
    """The counts of both maps; None where edges are so many that masks of classes are quicker."""
    maps = np.ascontiguousarray(prediction), np.ascontiguousarray(reference)
    places = [np.flatnonzero(_edges(labels, kept)) for labels in maps]
    lookups = sum(map(len, places)) * (2 * radius_px + 1) ** 2
    if lookups > _MOST_LOOKUPS_PER_PIXEL * reference.size:
        return None
    # Each edge pixel is written as its class's rank, counted from 1, into a picture with a margin.
    (height, width), margin = reference.shape, int(radius_px)
    row_length = width + margin
    origin = margin * (row_length + 1)
    picture = np.zeros(height * row_length + 2 * origin, np.min_scalar_type(len(ids)))
    ranks = [
        _ranks(labels.take(at), ids, picture.dtype) for labels, at in zip(maps, places, strict=True)
    ]
    padded = [at + at // width * margin for at in places]

    def counts(side: int) -> OutlineCounts:
        picture[origin:][padded[1 - side]] = ranks[1 - side]
        is_matched = np.zeros(len(ranks[side]), np.bool_)
        for step in _steps(radius_px, row_length):
            is_matched |= picture[origin + step :].take(padded[side]) == ranks[side]
        picture.fill(0)
        outline = np.bincount(ranks[side], minlength=len(ids) + 1)
        matched = np.bincount(ranks[side] * is_matched, minlength=len(ids) + 1)
        return OutlineCounts(outline[1:], matched[1:])

    return counts(0), counts(1)


def _ranks(values: Array, ids: Array, dtype: DTypeLike) -> Array:
    """The position of each value among `ids`, counted from 1."""
    if values.dtype == np.uint8:
        table = np.searchsorted(ids, np.arange(256)) + 1
        return table.astype(dtype).take(values)
    return (np.searchsorted(ids, values.astype(np.int64)) + 1).astype(dtype)
