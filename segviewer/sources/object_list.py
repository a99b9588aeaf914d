"""Collects one picture's shapes as separate objects."""

import math

from msgspec.structs import replace

from segviewer.pixels import Mask
from segviewer.pixels.objects import Instance, Objects
from segviewer.pixels.run_lengths import compressed_patch, mask_tools


class ObjectList:
    """The counterpart of painting shapes onto one plane. Objects may overlap."""

    def __init__(self, width: int, height: int, *, has_classes: bool) -> None:
        self._empty = Objects(width, height, has_classes=has_classes)
        self._items: list[Instance] = []
        self._index_of_group: dict[tuple[int, str], int] = {}
        self._void: list[str] = []

    def add(
        self,
        pixels: Mask,
        left: int,
        top: int,
        *,
        class_id: int | None,
        score: object,
        group: object,
    ) -> None:
        """Adds a shape that lies within the picture. With no class, it is void."""
        size = self._empty.width, self._empty.height
        counts = compressed_patch(pixels, left, top, *size).decode()
        if class_id is None:
            self._void.append(counts)
            return
        index = len(self._items)
        if group is not None:
            index = self._index_of_group.setdefault((class_id, str(group)), index)
        if index < len(self._items):
            first = self._items[index]
            self._items[index] = replace(first, counts=self._united([first.counts, counts]))
        elif isinstance(score, int | float) and math.isfinite(score):
            self._items.append(Instance(counts, class_id, float(score)))
        else:
            self._items.append(Instance(counts, class_id))

    def _united(self, masks: list[str]) -> str:
        counts: bytes = mask_tools().merge([self._empty.rle(each) for each in masks])["counts"]
        return counts.decode()

    def finish(self) -> Objects:
        empty, void = self._empty, None
        if self._void:
            # A pixel of an object always counts, so that an IoU cannot exceed 1.
            masks = [(each, 1) for each in self._void] + [(i.counts, 0) for i in self._items]
            pixels = empty.painted(masks, 0, bool)
            void = compressed_patch(pixels, 0, 0, empty.width, empty.height).decode()
        items = tuple(self._items)
        return Objects(empty.width, empty.height, items, empty.has_classes, void=void)
