"""One case prepared for drawing. Each plane is worked out when first needed, then kept."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import cv2
import numpy as np

from segviewer.model.case import CasePixels
from segviewer.model.config import REFERENCE, TRIMAPS, ClassSpec
from segviewer.model.review import Pair
from segviewer.model.tolerance import tolerance_px
from segviewer.pixels import Array
from segviewer.pixels.geometry import Box, bounding_box, outline, within_reach
from segviewer.render.colors import rgb
from segviewer.render.look import ROLES, Role
from segviewer.render.regions import Region, largest_regions
from segviewer.render.sampling import Picture, Plane
from segviewer.tasks.base import Task

Made = TypeVar("Made")

NOTICEABLE = 12
"""The least error, of 255, that counts as wrong. Only mattes have any between 0 and 255."""
_CHECKER_PX = 8
_BLANK_PHOTO = 58


@dataclass(frozen=True)
class Marks:
    """Masks as the bits of one plane, with the pixels in each."""

    plane: Plane
    counts: tuple[int, ...]

    @classmethod
    def of(cls, *masks: Array) -> "Marks":
        bits = np.zeros(masks[0].shape, np.uint8)
        for bit, mask in enumerate(masks):
            bits |= mask.view(np.uint8) * np.uint8(1 << bit)
        return cls(Plane(bits, flags=True), tuple(int(np.count_nonzero(each)) for each in masks))

    def mask(self, bit: int) -> Array:
        return (self.plane.values & (1 << bit)) != 0


class Scene:
    def __init__(
        self,
        pixels: CasePixels,
        pair: Pair,
        task: Task,
        classes: Mapping[int, ClassSpec] | None = None,
        names: Mapping[Role, str] | None = None,
    ) -> None:
        self.pixels, self.pair, self.task, self.classes = pixels, pair, task, classes or {}
        self.width, self.height = max(pixels.width, 1), max(pixels.height, 1)
        sources: dict[Role, str] = dict(zip(ROLES, (*pair, REFERENCE), strict=True))
        self.names = {**sources, **(names or {})}
        # With one stage there is nothing to compare, and it plays test alone.
        if pair[0] == pair[1]:
            del sources["raw"]
        self.layers = {role: pixels.layers[n] for role, n in sources.items() if n in pixels.layers}
        self.last_frame: tuple[object, Any] | None = None
        self._made: dict[object, Any] = {}

    def once(self, key: object, make: Callable[[], Made]) -> Made:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    @property
    def whole(self) -> Box:
        return Box(0, 0, self.width, self.height)

    @property
    def radius_px(self) -> float:
        return tolerance_px(self.task.protocol.tolerance, self.width, self.height)

    def class_name(self, class_id: int) -> str:
        return self.classes[class_id].name if class_id in self.classes else f"class {class_id}"

    def shows_all_classes(self, class_id: int | None) -> bool:
        return self.task.kind.has_classes and class_id is None

    def prepare(self, class_id: int | None, scale: float) -> None:
        """Does the slow part of drawing down to `scale`, so that the window need not."""
        self.photo().prepare(scale)
        if not self.shows_all_classes(class_id):
            self.regions(class_id).plane.prepare(scale)

    def _rgb(self) -> Array:
        if self.pixels.photo is not None:
            return self.pixels.photo
        return np.full((self.height, self.width, 3), _BLANK_PHOTO, np.uint8)

    def photo(self) -> Picture:
        return self.once("photo", lambda: Picture(self._rgb()))

    def opacity(self, role: Role) -> Array:
        return self.once(("opacity", role), lambda: self.task.kind.opacity(self.layers[role]))

    def opacity_plane(self, role: Role) -> Plane:
        return self.once(("opacity plane", role), lambda: Plane(self.opacity(role)))

    def alpha_picture(self, role: Role) -> Picture:
        return self.once(("alpha", role), lambda: Picture(self.opacity(role)))

    def composite(self, role: Role, backdrop: str | None) -> Picture:
        def make() -> Picture:
            if backdrop:
                behind = np.full((self.height, self.width, 3), rgb(backdrop), np.uint8)
            else:
                side = _CHECKER_PX * max(1, self.width // 640)
                rows, columns = (np.arange(n) // side % 2 == 0 for n in (self.height, self.width))
                checker = (rows[:, None] ^ columns).view(np.uint8) * np.uint8(50) + np.uint8(150)
                behind = np.dstack([checker] * 3)
            share = self.opacity(role).astype(np.float32) / 255
            return Picture(cv2.blendLinear(self._rgb(), behind, share, 1 - share))

        return self.once(("composite", role, backdrop), make)

    def _blank(self) -> Array:
        return np.zeros((self.height, self.width), np.bool_)

    def _region(self, role: Role, class_id: int | None) -> Array:
        region = self.task.kind.region(self.layers[role], class_id) if role in self.layers else None
        return self._blank() if region is None else region

    def regions(self, class_id: int | None) -> Marks:
        """A bit for each of `ROLES`."""
        return self.once(
            ("regions", class_id), lambda: Marks.of(*(self._region(r, class_id) for r in ROLES))
        )

    def class_map(self, role: Role) -> tuple[Plane, list[int]]:
        """Each pixel's position in the list of the ids present."""

        def make() -> tuple[Plane, list[int]]:
            layer: Array = self.task.kind.class_map(self.layers[role])
            if layer.dtype.itemsize > 2:
                ids, positions = np.unique(layer, return_inverse=True)
                return Plane(positions.reshape(layer.shape), everywhere=True), ids.tolist()
            present = np.bincount(layer.ravel()) > 0
            positions = (np.cumsum(present) - 1).astype(layer.dtype).take(layer)
            return Plane(positions, everywhere=True), np.flatnonzero(present).tolist()

        return self.once(("classes", role), make)

    def class_ids(self) -> list[int]:
        ids = {label for role in self.layers for label in self.class_map(role)[1]}
        return sorted(ids - {self.task.protocol.ignore})

    def ignored(self) -> Marks | None:
        def make() -> Marks | None:
            reference = self.layers.get("reference")
            ignored = None if reference is None else self.task.kind.ignored(reference)
            return None if ignored is None else Marks.of(ignored)

        return self.once("ignored", make)

    def _counted(self, mask: Array) -> Array:
        ignored = self.ignored()
        return mask & ~ignored.mask(0) if ignored else mask

    def band(self) -> Marks | None:
        def make() -> Marks | None:
            reference = self.layers.get("reference")
            if reference is None:
                return None
            band = self.task.kind.band(reference, self.pixels.layers.get(TRIMAPS))
            return None if band is None else Marks.of(band)

        return self.once("band", make)

    def can_judge(self, role: Role) -> bool:
        return role in self.layers and "reference" in self.layers

    def error_levels(self, role: Role, class_id: int | None) -> Plane:
        def make() -> Plane:
            return Plane(
                self.task.kind.error(self.layers[role], self.layers["reference"], class_id)
            )

        return self.once(("error", role, class_id), make)

    def errors(self, role: Role, class_id: int | None) -> Marks:
        """Leaked and missed pixels; among all classes, every wrong pixel counts as missed."""

        def make() -> Marks:
            wrong = self.error_levels(role, class_id).values > NOTICEABLE
            inside = self._region(role, class_id)
            return Marks.of(wrong & inside, wrong & ~inside)

        return self.once(("errors", role, class_id), make)

    def change(self, class_id: int | None) -> Marks | None:
        """Still wrong, fixed, broken and changed pixels; the first three need a reference."""

        def make() -> Marks | None:
            if "raw" not in self.layers or "test" not in self.layers:
                return None
            raw, test = self.layers["raw"], self.layers["test"]
            changed = self._counted(self.task.kind.error(test, raw, class_id) > NOTICEABLE)
            if "reference" not in self.layers:
                return Marks.of(self._blank(), self._blank(), self._blank(), changed)
            before, after = (self.error_levels(role, class_id).values for role in ROLES[:2])
            fixed = cv2.subtract(before, after) > NOTICEABLE
            broken = cv2.subtract(after, before) > NOTICEABLE
            moved = fixed | broken
            return Marks.of((after > NOTICEABLE) & ~moved, fixed, broken, changed | moved)

        return self.once(("change", class_id), make)

    def boundary(self, role: Role, class_id: int | None) -> Marks:
        """Scored outline pixels: matched of reference and stage, then unmatched of the same."""

        def make() -> Marks:
            masks = [self._blank() for _ in range(4)]
            every: list[Any] = self.class_ids() if self.shows_all_classes(class_id) else [class_id]
            for label in every:
                sides = [self._counted(self._region(r, label)) for r in (ROLES[2], role)]
                if box := bounding_box(*sides):
                    edges = [outline(side[box.slices]) for side in sides]
                    for at, edge in enumerate(edges):
                        matched = within_reach(edge, edges[1 - at], self.radius_px)
                        masks[at][box.slices] |= matched
                        masks[at + 2][box.slices] |= edge & ~matched
            return Marks.of(*masks)

        return self.once(("boundary", role, class_id), make)

    def hot_spots(self, class_id: int | None) -> list[Region]:
        """The largest changes; with only one stage, its largest errors."""

        def make() -> list[Region]:
            if change := self.change(class_id):
                return largest_regions(change.mask(3), change.mask(1), change.mask(2))
            if self.can_judge("test"):
                return largest_regions(self.errors("test", class_id).plane.values != 0)
            return []

        return self.once(("hot spots", class_id), make)

    def worst_spot(self, class_id: int | None) -> Region | None:
        """The largest group of the test stage's most wrong pixels."""
        if not self.can_judge("test"):
            return None
        levels = self.error_levels("test", class_id).values
        worst = largest_regions(levels >= max(levels.max() * 0.9, 1), most=1)
        return worst[0] if worst else None

    def target(self, class_id: int | None) -> Box:
        """Around everything that any layer marks."""
        if self.shows_all_classes(class_id):
            return self.whole
        return self.regions(class_id).plane.box or self.whole
