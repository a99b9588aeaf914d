"""Puts the small masks of many cases side by side, so that one pass serves them all.

On a mask of a few thousand pixels, a call to NumPy or OpenCV takes longer than its work does.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_

import cv2
import numpy as np

from segviewer.pixels import Array, Mask
from segviewer.pixels.bits import ManyBits
from segviewer.pixels.geometry import Box, as_bytes

_LARGEST_STACKED_PX = 128 * 128
_STACK_PX = 1 << 17
"""With a label of four bytes for each pixel, a stack still fits into the processor's cache."""

Reach = Callable[[int, int], float]
"""Given a picture's width and height, how far apart two pixels can be and still interact."""


@dataclass(frozen=True)
class Stack:
    """The masks of one or more cases. Each case has its own columns, the same in all planes.

    The masks may be transposed, which changes no area, distance or component.
    """

    cases: Array
    planes: Sequence[Mask]
    """A picture for each of a case's masks."""
    starts: Array
    """The first column of each case."""
    frames: Array
    """For each case, a row that says where its picture's left, top, right and bottom lie."""
    reach_px: float
    """The cases are further apart than this."""

    @classmethod
    def of_one(cls, case: int, masks: Sequence[Mask], reach: Reach) -> "Stack":
        """The masks are cut to their joint box, and not copied."""
        height, width = masks[0].shape
        box = Box.around(reduce(or_, masks))
        box = box if box.width else Box(0, 0, 1, 1)
        return cls(
            cases=np.array([case]),
            planes=[mask[box.slices] for mask in masks],
            starts=np.array([0]),
            frames=np.array([[-box.left, -box.top, width - box.left, height - box.top]]),
            reach_px=reach(width, height),
        )

    @cached_property
    def owners(self) -> Array:
        """For each column, the position of its case in `cases`."""
        widths = np.diff(self.starts, append=self.planes[0].shape[1])
        return np.arange(len(self.cases)).repeat(widths)

    def areas(self, plane: Array) -> Array:
        """How many pixels each case has set in a picture of the stack's width."""
        if len(self.cases) == 1:
            return np.array([np.count_nonzero(plane)])
        by_column = cv2.reduce(as_bytes(plane), 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)
        return np.add.reduceat(np.ravel(by_column), self.starts)

    def touch_frames(self, plane: Mask) -> Array:
        """Whether each case has a pixel set at the edge of its picture."""
        left, top, right, bottom = self.frames[self.owners].T
        columns, height = np.arange(plane.shape[1]), len(plane)
        touches = plane[0] & (top == 0)
        touches |= plane[np.minimum(bottom, height) - 1, columns] & (bottom <= height)
        sides = np.flatnonzero((columns == left) | (columns == right - 1))
        touches[sides] |= plane[:, sides].any(axis=0)
        return np.logical_or.reduceat(touches, self.starts)


def small_stacks(masks: Sequence[ManyBits], reach: Reach) -> Iterator[Stack]:
    """Stacks those cases whose masks are all known, and have a small box around them."""
    boxes = _joint_boxes(masks)
    widths, heights = 8 * (boxes[:, 2] - boxes[:, 0]), boxes[:, 3] - boxes[:, 1]
    known = np.flatnonzero(np.all([each.is_known for each in masks], axis=0))
    sizes = masks[0].sizes[known].tolist()
    reach_of = {size: reach(*size) for size in set(map(tuple, sizes))}
    reaches = np.array([reach_of[width, height] for width, height in sizes])
    for reach_px in set(reach_of.values()):
        if reach_px > _LARGEST_STACKED_PX:
            continue
        rows = heights + max(int(reach_px), 1)
        cases = known[(reaches == reach_px) & (widths * rows <= _LARGEST_STACKED_PX)[known]]
        # Cases of like width waste the least room beside them.
        cases = cases[np.argsort(widths[cases], kind="stable")]
        numbers = np.cumsum((widths * rows)[cases]) // _STACK_PX
        for own in np.split(cases, np.flatnonzero(np.diff(numbers)) + 1) if len(cases) else ():
            yield _stack(masks, own, boxes[own], rows[own], reach_px)


def _joint_boxes(masks: Sequence[ManyBits]) -> Array:
    """Where all of a case's masks are empty, its box is one byte."""
    boxes = np.array([each.boxes for each in masks])
    is_empty = (boxes[..., 2] == boxes[..., 0])[..., None]
    first = np.where(is_empty, np.iinfo(np.int64).max, boxes[..., :2]).min(axis=0)
    last = np.where(is_empty, 1, boxes[..., 2:]).max(axis=0)
    return np.hstack([np.minimum(first, last - 1), last])


def _stack(
    masks: Sequence[ManyBits], cases: Array, boxes: Array, rows: Array, reach_px: float
) -> Stack:
    """Cases are pasted one below another and then transposed, since long rows are quicker."""
    starts = np.cumsum(rows) - rows
    shape = int(rows.sum()), int((boxes[:, 2] - boxes[:, 0]).max())
    left, top = boxes[:, 0], boxes[:, 1]
    planes = []
    for each in masks:
        packed = each.pasted(cases, shape, x=-left, y=starts - top)
        below_each_other = np.unpackbits(packed, bitorder="little").reshape(len(packed), -1)
        planes.append(np.asarray(cv2.transpose(below_each_other)).view(np.bool_))
    width, height = masks[0].sizes[cases].T
    frames = np.column_stack([starts - top, -8 * left, starts - top + height, width - 8 * left])
    return Stack(cases, planes, starts, frames, reach_px)
