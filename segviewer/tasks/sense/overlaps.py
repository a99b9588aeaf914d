"""How many pixels each id of a stage shares with each id of the reference."""

from dataclasses import dataclass

import numpy as np

from segviewer.pixels import Array

_MOST_CASES = 500


@dataclass(frozen=True)
class Overlaps:
    """Four columns, with a row for each case and pair of ids that meet in it."""

    case: Array
    expected: Array
    predicted: Array
    pixels: Array

    @classmethod
    def sampled(cls, confusion: Array, cases: int) -> "Overlaps":
        """A source is read alike in all its cases, so some hundreds of them are enough."""
        step = cases // _MOST_CASES + 1
        rows = confusion[confusion[:, 0] % step == 0]
        return cls(*(rows if len(rows) else confusion).astype(np.int64).T)

    def where(self, chosen: Array) -> "Overlaps":
        columns = self.case, self.expected, self.predicted, self.pixels
        return Overlaps(*(column[chosen] for column in columns))

    @property
    def total(self) -> int:
        return int(self.pixels.sum())

    def share_right(self, ids: dict[int, int] | None = None) -> float:
        """The share of the pixels that agree, once the stage's ids are mapped by `ids`."""
        found, index = np.unique(self.predicted, return_inverse=True)
        mapped = np.array([(ids or {}).get(each, each) for each in found.tolist()], np.int64)
        return int(self.pixels[self.expected == mapped[index]].sum()) / max(self.total, 1)

    def pooled(self) -> "Overlaps":
        """All cases as one."""
        groups = _groups(self.expected, self.predicted)
        _, first = np.unique(groups, return_index=True)
        pixels = np.bincount(groups, self.pixels).astype(np.int64)
        return Overlaps(np.zeros_like(pixels), self.expected[first], self.predicted[first], pixels)

    def best_pairs(self) -> "Overlaps":
        """The rows whose two ids overlap each other more than any other id of their case."""
        chosen = np.ones(len(self.pixels), np.bool_)
        order = np.argsort(-self.pixels, kind="stable")
        for ids in (self.expected, self.predicted):
            _, largest = np.unique(_groups(self.case, ids)[order], return_index=True)
            chosen &= np.isin(np.arange(len(order)), order[largest])
        return self.where(chosen)

    def iou(self) -> Array:
        """For each row, the IoU of its two ids within its case."""
        union = -self.pixels.astype(np.float64)
        for ids in (self.expected, self.predicted):
            groups = _groups(self.case, ids)
            union += np.bincount(groups, self.pixels)[groups]
        iou: Array = self.pixels / union
        return iou

    @property
    def reference_counts_up(self) -> bool:
        """Whether each case's reference ids are 1 to n, as those of numbered objects are."""
        marked = self.where(self.expected > 0)
        _, first = np.unique(_groups(marked.case, marked.expected), return_index=True)
        cases, ids = marked.case[first], marked.expected[first]
        return bool((ids <= np.bincount(cases)[cases]).all())


def _groups(first: Array, second: Array) -> Array:
    """Numbers the distinct pairs of two columns of 32-bit values from 0."""
    keys = first.astype(np.uint64) << np.uint64(32) | second.astype(np.uint64)
    return np.unique(keys, return_inverse=True)[1]
