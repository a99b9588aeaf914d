"""A list of objects on one picture. They may overlap, so each keeps its own run lengths."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cv2
import msgspec
import numpy as np

from segviewer.pixels import Array, Mask
from segviewer.pixels.geometry import Box
from segviewer.pixels.run_lengths import compressed, mask_tools, spans

NO_OBJECT = 2**32 - 1
"""The class of a pixel, or of one side of a confusion, where there is no object."""
ANY_OBJECT = 2**32 - 2
"""The class of an object whose source names no classes."""

# pycocotools cannot give the areas of more masks at once under NumPy 2.
_MASKS_AT_ONCE = 255


class Instance(
    msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False
):
    """One object. `counts` is its mask, as COCO's compressed run lengths."""

    counts: str
    class_id: int = ANY_OBJECT
    score: float | None = None
    is_crowd: bool = False
    area: float | None = None
    """The area that a COCO file states. It decides the object's size class in AP."""


@dataclass(frozen=True)
class Objects:
    """What one source holds for one photo, in the instances task."""

    width: int
    height: int
    items: tuple[Instance, ...] = ()
    has_classes: bool = True
    is_panoptic: bool = False
    void: str | None = None
    """The run lengths of the pixels that count nowhere."""
    min_score: float | None = None
    """Objects with a lower score count only in AP."""

    def __len__(self) -> int:
        return len(self.items)

    @property
    def nbytes(self) -> int:
        return sum(3 * len(item.counts) + 400 for item in self.items)

    @cached_property
    def json(self) -> bytes:
        """Its fields as JSON, which is what is hashed, cached and exported."""
        # Cached properties would be encoded too, and a fresh copy has none.
        return msgspec.json.encode(replace(self))

    def rle(self, counts: str) -> dict[str, Any]:
        """A mask of this picture in pycocotools' form."""
        return {"size": [self.height, self.width], "counts": counts.encode()}

    @cached_property
    def rles(self) -> list[dict[str, Any]]:
        return self.rles_of(np.arange(len(self)))

    def rles_of(self, indices: Array) -> list[dict[str, Any]]:
        size = [self.height, self.width]
        return [{"size": size, "counts": self.items[at].counts.encode()} for at in indices.tolist()]

    @cached_property
    def areas(self) -> Array:
        """The number of pixels in each object."""
        starts = range(0, len(self), _MASKS_AT_ONCE)
        parts = [mask_tools().area(self.rles[at : at + _MASKS_AT_ONCE]) for at in starts]
        return np.concatenate([np.zeros(0, np.int64), *parts])

    def knowing(self, areas: Array) -> "Objects":
        """The same objects, spared from counting their pixels again."""
        known = replace(self)
        vars(known)["areas"] = areas
        return known

    @cached_property
    def boxes(self) -> Array:
        """Left, top, right and bottom of each object."""
        if not self.items:
            return np.zeros((0, 4), np.int64)
        boxes: Array = mask_tools().toBbox(self.rles).astype(np.int64)
        boxes[:, 2:] += boxes[:, :2]
        return boxes

    def box(self, index: int) -> Box:
        return Box(*self.boxes[index].tolist())

    @cached_property
    def counted(self) -> Array:
        """Marks the objects that reach `min_score`. One with no score always does."""
        limit = -np.inf if self.min_score is None else self.min_score
        return np.array([i.score is None or i.score >= limit for i in self.items], np.bool_)

    def painted(self, masks: Iterable[tuple[str, int]], blank: int, dtype: type) -> Array:
        """A picture in which each mask has its value. Later masks cover earlier ones."""
        columns: Array = np.full(self.width * self.height, blank, dtype)
        for counts, value in masks:
            for start, end in spans(counts.encode()):
                columns[start:end] = value
        return np.ascontiguousarray(columns.reshape(self.width, self.height).T)

    def mask(self, indices: Iterable[int]) -> Mask:
        """The union of some objects."""
        return self.painted(((self.items[at].counts, 1) for at in indices), 0, np.bool_)

    def largest_first(self, indices: Sequence[int]) -> list[int]:
        """The order of painting in which small objects stay visible."""
        return sorted(indices, key=lambda at: -self.areas[at])


def masks_by_id(ids: Array) -> dict[int, str]:
    """The run lengths of every value of a plane, found in one pass over its pixels."""
    height, width = ids.shape
    # OpenCV turns the narrow types several times as fast as NumPy does.
    turned = cv2.transpose(ids) if ids.dtype in (np.uint8, np.uint16) else ids.T
    columns = turned.ravel()
    starts = np.concatenate(([0], np.flatnonzero(columns[1:] != columns[:-1]) + 1))
    ends = np.append(starts[1:], len(columns))
    order = np.argsort(columns[starts], kind="stable")
    values, firsts = np.unique(columns[starts[order]], return_index=True)
    return {
        int(value): compressed(starts[runs], ends[runs], width, height).decode()
        for value, runs in zip(values.tolist(), np.split(order, firsts[1:]), strict=True)
    }
