"""Bins per-case changes so that no bar mixes better with worse."""

import math
from dataclasses import dataclass

import numpy as np

from segviewer.model.metric import TIE
from segviewer.pixels import Array


@dataclass(frozen=True)
class Bar:
    """The values from `low` to `high`, both included; each bound is a value that occurs."""

    centre: float
    low: float
    high: float
    count: int


def round_step(span: float, most: int) -> float:
    """The smallest of 1, 2 and 5 times a power of ten that cuts `span` into at most `most`."""
    power = 10.0 ** math.floor(math.log10(span / most)) if span > 0 else 1.0
    return next(step * power for step in (1, 2, 5, 10) if span <= step * power * most)


def bars(values: Array, most: int = 28) -> tuple[list[Bar], float]:
    """The bars and their width. Ties form a bar of their own, at zero."""
    values = np.sort(values[~np.isnan(values)])
    if not len(values):
        return [], 1.0
    width = round_step(max(values.max(), 0) - min(values.min(), 0), most)
    slots = np.where(abs(values) <= TIE, 0, np.sign(values) * np.ceil(abs(values) / width))
    found = []
    starts = np.flatnonzero(np.diff(slots, prepend=np.nan) != 0)
    for slot, inside in zip(slots[starts].tolist(), np.split(values, starts[1:]), strict=True):
        centre = (slot - math.copysign(0.5, slot)) * width if slot else 0.0
        found.append(Bar(centre, float(inside[0]), float(inside[-1]), len(inside)))
    return found, width
