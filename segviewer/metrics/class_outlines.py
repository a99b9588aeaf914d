"""Counts the outlines of all classes of two label maps at once, by looking only at their edges."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from segviewer.pixels import Array, Indices, LabelMap, Mask

_MOST_LOOKUPS_PER_PIXEL = 4
_BAND_PX = 1 << 17
"""A band of rows, and all that is made from it, stays in the processor's cache."""


class Edges(NamedTuple):
    """What one pass over a label map finds. Pixels are counted in reading order."""

    labels: LabelMap
    outline: Indices
    """The kept pixels with a neighbour of another class, an ignored neighbour, or none."""
    outline_labels: Array
    run_starts: Indices
    """The pixels that begin a row, or that differ from the one before, if only in being kept."""

    @classmethod
    def of(cls, labels: LabelMap, kept: Mask | None) -> "Edges":
        labels = np.ascontiguousarray(labels)
        height, width = labels.shape
        rows = max(_BAND_PX // width, 1)
        outlines, starts = [], []
        for top in range(0, height, rows):
            places, begins_run = _band_edges(labels, kept, top, min(top + rows, height))
            places += top * width
            starts.append(places[begins_run])
            outlines.append(places if kept is None else places[kept.take(places)])
        outline = np.concatenate(outlines)
        return cls(labels, outline, labels.take(outline), np.concatenate(starts))


def _band_edges(labels: LabelMap, kept: Mask | None, top: int, bottom: int) -> tuple[Indices, Mask]:
    """The edge pixels of some rows, ignored ones too, and whether each begins a run."""
    height, width = labels.shape
    first, last = max(top - 1, 0), min(bottom + 1, height)
    # One more of each than there are pixels, since the last pixel has a neighbour on both sides.
    begins = np.empty((bottom - top) * width + 1, np.bool_)
    is_below_other = np.empty((bottom - top + 1, width), np.bool_)
    is_below_other[0] = is_below_other[-1] = True
    inner = is_below_other[first + 1 - top : last - top]
    band = labels[top:bottom].ravel()
    np.not_equal(band[1:], band[:-1], out=begins[1:-1])
    np.not_equal(labels[first + 1 : last], labels[first : last - 1], out=inner)
    if kept is not None:
        own = kept[top:bottom].ravel()
        begins[1:-1] |= own[1:] != own[:-1]
        inner |= kept[first + 1 : last] != kept[first : last - 1]
    begins[::width] = True
    is_edge = begins[:-1] | begins[1:]
    is_edge |= is_below_other[:-1].ravel()
    is_edge |= is_below_other[1:].ravel()
    places = np.flatnonzero(is_edge)
    return places, begins.take(places)


class OutlineCounts(NamedTuple):
    """For each class id asked for, its outline pixels in one map and those that are matched."""

    outline: Array
    matched: Array


def _steps(radius_px: float, row_length: int) -> list[int]:
    """Every whole step within the radius, as a distance in a flattened picture."""
    span = range(-int(radius_px), int(radius_px) + 1)
    return [y * row_length + x for y in span for x in span if y * y + x * x <= radius_px**2]


def outline_counts(
    prediction: Edges, reference: Edges, ids: Array, radius_px: float
) -> tuple[OutlineCounts, OutlineCounts] | None:
    """The counts of both maps; None where edges are so many that masks of classes are quicker."""
    sides = prediction, reference
    lookups = sum(len(side.outline) for side in sides) * (2 * radius_px + 1) ** 2
    if lookups > _MOST_LOOKUPS_PER_PIXEL * reference.labels.size:
        return None
    # Each edge pixel is written as its class's rank, counted from 1, into a picture with a margin.
    (height, width), margin = reference.labels.shape, int(radius_px)
    row_length = width + margin
    origin = margin * (row_length + 1)
    picture = np.empty(height * row_length + 2 * origin, np.min_scalar_type(len(ids)))
    ranks = [_ranks(side.outline_labels, ids, picture.dtype) for side in sides]
    padded = [side.outline + side.outline // width * margin for side in sides]

    def counts(side: int) -> OutlineCounts:
        picture.fill(0)
        picture[origin:][padded[1 - side]] = ranks[1 - side]
        is_matched = np.zeros(len(ranks[side]), np.bool_)
        for step in _steps(radius_px, row_length):
            is_matched |= picture[origin + step :].take(padded[side]) == ranks[side]
        cells = np.bincount(2 * ranks[side].astype(np.intp) + is_matched, None, 2 * len(ids) + 2)
        unmatched, matched = cells.reshape(-1, 2)[1:].T
        return OutlineCounts(unmatched + matched, matched)

    return counts(0), counts(1)


def _ranks(values: Array, ids: Array, dtype: DTypeLike) -> Array:
    """The position of each value among `ids`, counted from 1."""
    if values.dtype == np.uint8:
        table = np.searchsorted(ids, np.arange(256)) + 1
        return table.astype(dtype).take(values)
    return (np.searchsorted(ids, values.astype(np.int64)) + 1).astype(dtype)
