"""The counters that explain a change: kinds of error, and the attributes of a case."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np

from segviewer.metrics.error_kinds import changed_codes, classify_stages
from segviewer.model.counter import BatchCounter, integers
from segviewer.model.error_kinds import BROKEN_COUNTS, FIXED_COUNTS, KINDS
from segviewer.model.tolerance import Tolerance, tolerance_px
from segviewer.pixels import Array, Mask, MaskLayer
from segviewer.pixels.geometry import Box, as_bytes, padded
from segviewer.pixels.stacks import Reach, Stack, small_stacks
from segviewer.tasks.kind import LayerKind

_DISC_PX = 9
_STEPS = (np.arange(_DISC_PX) - _DISC_PX // 2) ** 2
_DISC = (_STEPS[:, None] + _STEPS <= (_DISC_PX / 2) ** 2).view(np.uint8)
_KIND_COUNTS = integers(*FIXED_COUNTS, *BROKEN_COUNTS, "earlier_overlap", "earlier_union")
_SHAPE_COUNTS = integers("area", "thin", "touches_frame", "fragments")


class ChangeLayers(NamedTuple):
    """What a counter of changes is given: the packed layers of two stages and their reference.

    Each list has a layer for every case of the batch.
    """

    kind: LayerKind[Any]
    before: Sequence[bytes]
    after: Sequence[bytes]
    reference: Sequence[bytes]


def _stacks(
    kind: LayerKind[Any],
    layers: Sequence[Sequence[bytes]],
    reach: Reach,
    class_id: int | None = None,
) -> Iterator[Stack]:
    """The regions of every case. The last of `layers` are the references."""
    is_left = np.ones(len(layers[0]), np.bool_)
    small = [masks for masks in map(kind.small_masks, layers) if masks]
    for stack in small_stacks(small, reach) if small else ():
        is_left[stack.cases] = False
        yield stack
    for case in np.flatnonzero(is_left).tolist():
        regions = _regions(kind, [blobs[case] for blobs in layers], class_id)
        yield Stack.of_one(case, regions, reach)


def _regions(kind: LayerKind[Any], blobs: Sequence[bytes], class_id: int | None) -> list[Mask]:
    """With the ignored pixels of the last layer cleared from all."""
    layers = [kind.unpack(blob) for blob in blobs]
    ignored = kind.ignored(layers[-1])
    regions = []
    for layer in layers:
        region = kind.region(layer, class_id)
        assert region is not None
        regions.append(region if ignored is None else region & ~ignored)
    return regions


def _count_kinds(class_id: int | None, batch: ChangeLayers, *, tolerance: Tolerance) -> Array:
    layers = batch.before, batch.after, batch.reference
    counts = np.zeros((len(batch.reference), len(_KIND_COUNTS)), np.int64)
    for stack in _stacks(batch.kind, layers, partial(tolerance_px, tolerance), class_id):
        counts[stack.cases] = _stack_kinds(stack)
    return counts


def _stack_kinds(stack: Stack) -> Array:
    before, after, reference = stack.planes
    changes = np.zeros((len(stack.cases), 2 * len(KINDS)), np.int64)
    if not np.array_equal(before, after):
        columns, codes = changed_codes(*classify_stages([before, after], reference, stack.reach_px))
        cells = stack.owners[columns] * changes.shape[1] + codes
        changes = np.bincount(cells, minlength=changes.size).reshape(changes.shape)
    overlap, union = stack.areas(before & reference), stack.areas(before | reference)
    return np.column_stack([changes, overlap, union])


def kinds_counter(class_id: int | None = None) -> BatchCounter:
    """Counts the fixed and the broken pixels of each kind, in a mask or in one class."""
    return BatchCounter(
        id="error_kinds",
        count=partial(_count_kinds, class_id),
        counts=_KIND_COUNTS,
        settings=("tolerance",),
        constants=class_id,
    )


def _count_shapes(batch: ChangeLayers) -> Array:
    counts = np.zeros((len(batch.reference), len(_SHAPE_COUNTS)), np.int64)
    for stack in _stacks(batch.kind, (batch.before, batch.reference), lambda width, height: 0):
        baseline, reference = stack.planes
        opened = cv2.morphologyEx(_framed(reference), cv2.MORPH_OPEN, _DISC)
        areas, thick = stack.areas(reference), stack.areas(np.asarray(opened)[1:-1, 1:-1])
        pieces = _framed(baseline)
        fragments = _pieces(stack, pieces, 8) + _pieces(stack, pieces ^ np.uint8(1), 4)
        on_frame = stack.touch_frames(reference)
        counts[stack.cases] = np.column_stack([areas, areas - thick, on_frame, fragments])
    return counts


def _framed(plane: Mask) -> MaskLayer:
    """With one pixel of background all round."""
    return as_bytes(padded(plane, Box(0, 0, plane.shape[1], len(plane)), 1))


def _pieces(stack: Stack, framed: MaskLayer, connectivity: int) -> Array:
    """The number of each case's components, apart from one that reaches the frame."""
    count, found = cv2.connectedComponents(framed, connectivity=connectivity)
    labels = np.asarray(found, np.int32)
    is_inner = np.ones(count, np.bool_)
    is_inner[[0, labels[0, 0]]] = False
    if len(stack.cases) == 1 or not is_inner.any():
        return np.full(len(stack.cases), np.count_nonzero(is_inner))
    # Every component holds the first pixel of a run, and so any of those tells its column.
    pixels = framed.ravel()
    run_starts = np.flatnonzero(pixels[1:] > pixels[:-1]) + 1
    start_of_label = np.zeros(count, np.intp)
    start_of_label[labels.take(run_starts)] = run_starts
    columns = start_of_label[is_inner] % framed.shape[1] - 1
    return np.bincount(stack.owners[columns], minlength=len(stack.cases))


SHAPE = BatchCounter(id="case_shape", count=_count_shapes, counts=_SHAPE_COUNTS)
"""Measures the reference and the earlier stage."""
