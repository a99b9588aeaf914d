"""Masks and label maps in the form in which they are drawn."""

from dataclasses import dataclass

import numpy as np

from segviewer.pixels import Array, LabelMap
from segviewer.render.sampling import Plane

STILL_WRONG, FIXED, BROKEN, CHANGED = range(4)
"""The bits of the marks of a change."""


@dataclass(frozen=True)
class Marks:
    """Up to eight masks as the bits of one plane, with the number of pixels in each."""

    plane: Plane
    counts: tuple[int, ...]

    @classmethod
    def of(cls, *masks: Array) -> "Marks":
        bits = np.zeros(masks[0].shape, np.uint8)
        for bit, mask in enumerate(masks):
            bits |= mask.view(np.uint8) * np.uint8(1 << bit)
        counts = tuple(int(np.count_nonzero(mask)) for mask in masks)
        return cls(Plane(bits, flags=True), counts)

    def mask(self, bit: int) -> Array:
        shifted: Array = self.plane.values >> np.uint8(bit)
        shifted &= 1
        return shifted.view(np.bool_)

    def rows(self, start: int, stop: int) -> "Marks":
        """The marks of some rows alone."""
        bits = self.plane.values[start:stop]
        if len(bits) == len(self.plane.values):
            return self
        counts = (int(np.count_nonzero(bits & (1 << bit))) for bit in range(len(self.counts)))
        return Marks(Plane(bits, flags=True), tuple(counts))

    @property
    def nbytes(self) -> int:
        return self.plane.nbytes


@dataclass(frozen=True)
class ClassPlane:
    """A label map whose values are small enough to index a table of colours."""

    plane: Plane
    ids: list[int]
    """The class ids that occur, in ascending order."""
    values: list[int]
    """The value that stands for each of them in the plane."""

    @classmethod
    def of(cls, labels: LabelMap) -> "ClassPlane":
        # Only the start of each run is sorted, since a sort of every pixel is slow.
        flat = labels.ravel()
        ids = np.union1d(flat[:1], flat[1:][flat[1:] != flat[:-1]])
        if labels.dtype == np.uint8:
            return cls(Plane(labels, everywhere=True), ids.tolist(), ids.tolist())
        positions = np.empty(labels.shape, np.uint8 if len(ids) <= 256 else np.int32)
        # Row by row, because the search gives eight bytes for each pixel.
        for row, row_of_labels in zip(positions, labels, strict=True):
            row[:] = ids.searchsorted(row_of_labels)
        return cls(Plane(positions, everywhere=True), ids.tolist(), list(range(len(ids))))

    @property
    def nbytes(self) -> int:
        return self.plane.nbytes
