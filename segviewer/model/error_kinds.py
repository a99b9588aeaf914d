"""The eight kinds of error, and what a change in each does to IoU."""

from typing import NamedTuple

import numpy as np

from segviewer.pixels import Array


class ErrorKind(NamedTuple):
    """One way in which a pixel of a binary mask can be wrong."""

    code: int
    """Its value in a map of kinds, where 0 is a right pixel."""
    id: str
    is_false_positive: bool
    meaning: str

    @property
    def label(self) -> str:
        return self.id.replace("_", " ").capitalize()


KINDS = (
    ErrorKind(1, "edge_outside", True, "Extra pixels within the tolerance of the correct area"),
    ErrorKind(2, "spill", True, "Extra area that reaches further than the tolerance"),
    ErrorKind(3, "island", True, "A separate predicted piece that overlaps nothing"),
    ErrorKind(4, "filled_gap", True, "A hole in the reference that the prediction covers"),
    ErrorKind(5, "edge_inside", False, "Missed pixels within the tolerance of the correct area"),
    ErrorKind(6, "missing_part", False, "Missed area that reaches further than the tolerance"),
    ErrorKind(7, "missed_piece", False, "A separate piece of the reference that was not found"),
    ErrorKind(8, "hole", False, "A hole in the prediction where the reference has none"),
)
CODE = {kind.id: kind.code for kind in KINDS}
IS_FALSE_POSITIVE = np.array([kind.is_false_positive for kind in KINDS])
FIXED_COUNTS = tuple(f"fixed_{kind.id}" for kind in KINDS)
BROKEN_COUNTS = tuple(f"broken_{kind.id}" for kind in KINDS)
ISLAND = CODE["island"] - 1
"""The position of islands in a row of counts."""


def iou_deltas(fixed: Array, broken: Array, *, overlap: Array, union: Array) -> Array:
    """Each kind's share of the change in IoU. A row adds up to the whole change.

    There is a row for each mask and a column for each kind. `overlap` and `union` are the earlier
    stage's, with a value for each row.
    """
    net = fixed - broken
    later_union = union - net[:, IS_FALSE_POSITIVE].sum(axis=1)
    earlier_iou = np.divide(overlap, union, out=np.ones(len(union)), where=union > 0)
    deltas: Array = net / np.maximum(later_union, 1)[:, None]
    deltas[:, IS_FALSE_POSITIVE] *= earlier_iou[:, None]
    # Two empty masks have an IoU of 1. Against an empty reference, every error is an island.
    is_emptied = later_union == 0
    deltas[is_emptied, ISLAND] = 1 - earlier_iou[is_emptied]
    return deltas
