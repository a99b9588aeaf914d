"""One case prepared for drawing. Each plane is computed when first needed, then kept."""

import copy
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import cv2
import numpy as np

from segviewer.metrics.error_kinds import KindMap, classify_errors
from segviewer.metrics.objects import Matching
from segviewer.model.case import CasePixels
from segviewer.model.config import REFERENCE, TRIMAPS, ClassSpec
from segviewer.model.protocol import ScoringProtocol
from segviewer.model.results import class_name
from segviewer.model.review import Pair
from segviewer.model.tolerance import tolerance_px
from segviewer.pixels import Array
from segviewer.pixels.geometry import Box, bounding_box, outline, within_reach
from segviewer.render.look import ROLES, LayerRole
from segviewer.render.marks import BROKEN, CHANGED, FIXED, ClassPlane, Marks
from segviewer.render.objects import ObjectRow, object_rows
from segviewer.render.plane_cache import PlaneCache
from segviewer.render.regions import Region, largest_regions
from segviewer.render.sampling import ColorPlane, Plane
from segviewer.render.zooms import fitted, proposed_zoom
from segviewer.tasks import DEFAULT_TASK, make_task
from segviewer.tasks.base import Task

_Cached = TypeVar("_Cached")

NOTICEABLE = 12
"""The least error, of 255, that counts as wrong. Only mattes have any between 0 and 255."""
_LAYERS_PER_PLANE = 6
_STRIP_PIXELS = 4_000_000
_SMALLEST_OBJECT_CHANGE = 0.005
_BLANK_PHOTO_GREY = 58


class Scene:
    """A case's photo, its reference and any number of stages, ready to be drawn.

    Layers are addressed by source name. The views that compare two stages use `pair`, which is
    the first and the last stage; `comparing` gives the same scene with another pair.

    `labels` replaces source names in legends and captions. Without `shows_scores`, nothing drawn
    from the scene carries a count or a score, as a blind audit requires.
    """

    def __init__(
        self,
        pixels: CasePixels,
        stages: Sequence[str],
        task: Task,
        classes: Mapping[int, ClassSpec] | None = None,
        *,
        labels: Mapping[str, str] | None = None,
        shows_scores: bool = True,
    ) -> None:
        self.pixels = pixels
        self.stages = tuple(dict.fromkeys(stages))
        self.pair: Pair = stages[0], stages[-1]
        self.task = task
        self.classes = classes or {}
        self.shows_scores = shows_scores
        self.width = max(pixels.width, 1)
        self.height = max(pixels.height, 1)
        names = (*self.stages, REFERENCE)
        self.layers = {name: pixels.layers[name] for name in names if name in pixels.layers}
        """The stages and the reference that this case has."""
        self.last_frame: tuple[object, Any] | None = None
        self.last_ground: tuple[object, Array] | None = None
        self.object_number: int | None = None
        """Which of its photo's `object_rows` it shows, if it shows one alone."""
        self._labels = labels or {}
        self.cache = PlaneCache()

    def comparing(self, pair: Pair) -> "Scene":
        """This scene with two other stages compared, or one twice. Planes are shared."""
        other = copy.copy(self)
        other.pair = pair
        other.last_frame = other.last_ground = None
        return other

    def as_two_stages(self) -> "Scene":
        """In a parity check, the scene with the stage that plays the reference as a stage again."""

        def compute() -> Scene:
            pair = self.label(REFERENCE), self.pair[1]
            layers = dict(zip(pair, (self.layers[REFERENCE], self.layers[pair[1]]), strict=True))
            return Scene(replace(self.pixels, layers=layers), pair, self.task, self.classes)

        return self.cached("two stages", compute)

    @property
    def is_parity(self) -> bool:
        """Whether it holds a stage, and another stage in place of the reference."""
        return REFERENCE in self._labels and self.can_judge(self.pair[1])

    def of_object(self, number: int) -> "Scene":
        """One of `object_rows` as binary masks, so that every pixel view can show it."""
        row = self.object_rows()[number]
        indices = {self.pair[0]: row.before.index, self.pair[1]: row.after.index}
        layers = {}
        for name, index in (indices | {REFERENCE: row.reference}).items():
            layers[name] = self.layers[name].mask([] if index is None else [index]).view(np.uint8)
        task = make_task(DEFAULT_TASK, ScoringProtocol(tolerance=self.task.protocol.tolerance))
        pixels = replace(self.pixels, layers=layers)
        scene = Scene(pixels, self.pair, task, labels=self._labels, shows_scores=self.shows_scores)
        scene.object_number = number
        scene.cached("photo", self.photo)
        return scene

    def matching(self, stage: str) -> Matching:
        """For layers of objects, and a stage that `can_judge`."""
        return self.cached(
            ("matching", stage), lambda: Matching(self.layers[stage], self.layers[REFERENCE])
        )

    def object_rows(self) -> list[ObjectRow]:
        """What happened to each object; empty unless the layers are objects that can be judged."""
        if not (self.task.kind.lists_objects and all(map(self.can_judge, self.pair))):
            return []
        return self.cached(
            ("objects", self.pair), lambda: object_rows(*map(self.matching, self.pair))
        )

    def has_kinds(self, class_id: int | None) -> bool:
        """Whether the layers are one region each, whose errors can be sorted into kinds."""
        kind = self.task.kind
        return kind.is_binary or (
            kind.has_classes and not kind.lists_objects and class_id is not None
        )

    def kind_map(self, stage: str, class_id: int | None) -> KindMap:
        def compute() -> KindMap:
            regions = (self.scored_region(name, class_id) for name in (stage, REFERENCE))
            return classify_errors(next(regions), next(regions), self.radius_px)

        return self.cached(("kinds", stage, class_id), compute)

    def cached(self, key: Hashable, compute: Callable[[], _Cached]) -> _Cached:
        """The result of `compute`, which is called again only if memory ran short."""
        return self.cache.get(key, compute)

    @property
    def nbytes(self) -> int:
        """The memory held by the case's pixels and by the planes computed so far."""
        return self.pixels.nbytes + self.cache.nbytes

    @property
    def identity(self) -> Hashable:
        """Equal for two scenes that show the same masks of a case under the same labels."""
        shown = tuple((self.label(name), self.pixels.hashes.get(name)) for name in self.layers)
        return self.pixels.case_id, self.pair, shown

    @property
    def roles(self) -> dict[LayerRole, str]:
        """The layer that plays each role, if the case has it. A lone stage plays only test."""
        names = dict(zip(ROLES, (*self.pair, REFERENCE), strict=True))
        if self.pair[0] == self.pair[1]:
            del names["raw"]
        return {role: name for role, name in names.items() if name in self.layers}

    def label(self, name: str) -> str:
        return self._labels.get(name, name)

    def role_label(self, role: LayerRole) -> str:
        """The label of the source in this role, even if the case lacks its layer."""
        return self.label((*self.pair, REFERENCE)[ROLES.index(role)])

    @property
    def is_blank(self) -> bool:
        return self.pixels.photo is None and not self.layers

    @property
    def whole(self) -> Box:
        return Box(0, 0, self.width, self.height)

    @property
    def radius_px(self) -> float:
        return tolerance_px(self.task.protocol.tolerance, self.width, self.height)

    def class_name(self, class_id: int) -> str:
        return class_name(class_id, self.classes)

    def photo_rgb(self) -> Array:
        """The photo, or plain grey for a case without one."""
        if self.pixels.photo is not None:
            return self.pixels.photo
        return np.full((self.height, self.width, 3), _BLANK_PHOTO_GREY, np.uint8)

    def photo(self) -> ColorPlane:
        return self.cached("photo", lambda: ColorPlane(self.photo_rgb()))

    def opacity(self, name: str) -> Plane:
        return self.cached(
            ("opacity", name), lambda: Plane(self.task.kind.opacity(self.layers[name]))
        )

    def _in_strips(self, marks_of: Callable[["Scene"], Marks], reach_px: int = 0) -> Marks:
        """The marks of this scene. A large one is done in strips, so that planes stay small.

        `reach_px` is how many rows above and below a pixel can affect its marks.
        """
        rows = max(_STRIP_PIXELS // self.width, 4 * reach_px, 1)
        if rows >= self.height or self.task.kind.lists_objects:
            return marks_of(self)
        bits, counts = np.empty((self.height, self.width), np.uint8), []
        for top in range(0, self.height, rows):
            start, stop = max(top - reach_px, 0), min(top + rows + reach_px, self.height)
            layers = {name: layer[start:stop] for name, layer in self.layers.items()}
            pixels = replace(self.pixels, height=stop - start, photo=None, layers=layers)
            marks = marks_of(Scene(pixels, self.pair, self.task))
            marks = marks.rows(top - start, top - start + rows)
            bits[top : top + rows] = marks.plane.values
            counts.append(marks.counts)
        return Marks(Plane(bits, flags=True), tuple(np.sum(counts, axis=0).tolist()))

    def _empty_mask(self) -> Array:
        return np.zeros((self.height, self.width), np.bool_)

    def region(self, name: str, class_id: int | None) -> Array:
        """The layer as a boolean mask, which is empty if the layer is not one region."""
        region = self.task.kind.region(self.layers[name], class_id)
        return self._empty_mask() if region is None else region

    @property
    def layer_groups(self) -> list[tuple[str, ...]]:
        """All layers, in groups that are small enough to share a plane."""
        names = tuple(self.layers)
        starts = range(0, len(names), _LAYERS_PER_PLANE)
        return [names[start : start + _LAYERS_PER_PLANE] for start in starts]

    def regions(self, group: tuple[str, ...], class_id: int | None) -> Marks:
        """A bit for each layer of one of `layer_groups`."""

        def marks_of(part: Scene) -> Marks:
            return Marks.of(*(part.region(name, class_id) for name in group))

        return self.cached(("regions", group, class_id), lambda: self._in_strips(marks_of))

    def is_empty(self, name: str) -> bool:
        """Whether the layer marks no pixel."""
        group = next(group for group in self.layer_groups if name in group)
        return not self.regions(group, None).counts[group.index(name)]

    def class_plane(self, name: str) -> ClassPlane:
        def compute() -> ClassPlane:
            return ClassPlane.of(self.task.kind.class_map(self.layers[name]))

        return self.cached(("classes", name), compute)

    def class_ids(self) -> list[int]:
        """The classes that occur in any layer."""
        ids = {class_id for name in self.layers for class_id in self.class_plane(name).ids}
        return sorted(ids - {self.task.protocol.ignore})

    def ignored(self) -> Marks | None:
        """The pixels that count nowhere, if there are any."""

        def compute() -> Marks | None:
            if REFERENCE not in self.layers:
                return None
            ignored = self.task.kind.ignored(self.layers[REFERENCE])
            return None if ignored is None else Marks.of(ignored)

        return self.cached("ignored", compute)

    def _without_ignored(self, mask: Array) -> Array:
        ignored = self.ignored()
        return mask & ~ignored.mask(0) if ignored else mask

    def scored_region(self, name: str, class_id: int | None) -> Array:
        return self._without_ignored(self.region(name, class_id))

    def band(self) -> Marks | None:
        """The unknown band that band scores cover, if there is one."""

        def compute() -> Marks | None:
            if REFERENCE not in self.layers:
                return None
            band = self.task.kind.band(self.layers[REFERENCE], self.pixels.layers.get(TRIMAPS))
            return None if band is None else Marks.of(band)

        return self.cached("band", compute)

    def can_judge(self, stage: str) -> bool:
        """Whether the case has both this stage and a reference."""
        return stage in self.layers and REFERENCE in self.layers

    def error_levels(self, stage: str, class_id: int | None) -> Plane:
        """How wrong each pixel is, from 0 to 255."""

        def compute() -> Plane:
            return Plane(self.task.kind.error(self.layers[stage], self.layers[REFERENCE], class_id))

        return self.cached(("error levels", stage, class_id), compute)

    def errors(self, stage: str, class_id: int | None) -> Marks:
        """Leaked and missed pixels. Among all classes, every wrong pixel counts as missed."""

        def marks_of(part: Scene) -> Marks:
            wrong = part.error_levels(stage, class_id).values > NOTICEABLE
            inside = part.region(stage, class_id)
            return Marks.of(wrong & inside, wrong & ~inside)

        return self.cached(("errors", stage, class_id), lambda: self._in_strips(marks_of))

    def change(self, class_id: int | None) -> Marks | None:
        """The pair's still wrong, fixed, broken and changed pixels; None without both stages.

        Without a reference, only the changed pixels are marked.
        """
        before, after = self.pair
        if before == after or before not in self.layers or after not in self.layers:
            return None

        def marks_of(part: Scene) -> Marks:
            difference = part.task.kind.error(part.layers[after], part.layers[before], class_id)
            changed = part._without_ignored(difference > NOTICEABLE)
            if REFERENCE not in part.layers:
                empty = part._empty_mask()
                return Marks.of(empty, empty, empty, changed)
            error_before = part.error_levels(before, class_id).values
            error_after = part.error_levels(after, class_id).values
            fixed = cv2.subtract(error_before, error_after) > NOTICEABLE
            broken = cv2.subtract(error_after, error_before) > NOTICEABLE
            moved = fixed | broken
            return Marks.of((error_after > NOTICEABLE) & ~moved, fixed, broken, changed | moved)

        return self.cached(("change", self.pair, class_id), lambda: self._in_strips(marks_of))

    def boundary(self, stage: str, class_ids: tuple[int | None, ...]) -> Marks:
        """Scored outline pixels: matched of the reference and the stage, then their unmatched."""

        def marks_of(part: Scene) -> Marks:
            masks = [part._empty_mask() for _ in range(4)]
            for class_id in class_ids:
                sides = [part.scored_region(name, class_id) for name in (REFERENCE, stage)]
                box = bounding_box(*sides)
                if box is None:
                    continue
                edges = [outline(side[box.slices]) for side in sides]
                for side, edge in enumerate(edges):
                    matched = within_reach(edge, edges[1 - side], self.radius_px)
                    masks[side][box.slices] |= matched
                    masks[side + 2][box.slices] |= edge & ~matched
            return Marks.of(*masks)

        # The last row of a strip looks like an outline, so it must be out of reach.
        reach_px = int(self.radius_px) + 1
        key = "boundary", stage, class_ids
        return self.cached(key, lambda: self._in_strips(marks_of, reach_px))

    def largest_changes(self, class_id: int | None) -> list[Region]:
        """The pair's largest changes; with only one stage, its largest errors."""

        def compute() -> list[Region]:
            if self.object_rows() and self.shows_scores:
                return self._changed_objects(class_id)
            change = self.change(class_id)
            if change and self.shows_scores:
                return largest_regions(change.mask(CHANGED), change=change.plane.values)
            if change:
                return largest_regions(change.mask(CHANGED))
            if self.can_judge(self.pair[1]):
                return largest_regions(self.errors(self.pair[1], class_id).plane.values != 0)
            return []

        return self.cached(("largest changes", self.pair, class_id), compute)

    def _changed_objects(self, class_id: int | None) -> list[Region]:
        rows = [row for row in self.object_rows() if class_id in (None, row.class_id)]
        if self.pair[0] == self.pair[1]:
            errors = [row for row in rows if row.fate != "matched"]
            return [Region(row.box, row.area, caption=row.after.outcome) for row in errors]
        regions = []
        for row in (row for row in rows if abs(row.gain) >= _SMALLEST_OBJECT_CHANGE):
            what = f"IoU {row.gain:+.2f}" if row.fate == "matched" else row.fate
            regions.append(Region(row.box, row.area, int(row.gain > 0), int(row.gain < 0), what))
        return regions

    def proposed_zoom(self, gain: float) -> Box:
        """Where the pair's change shows best. `gain` says whether the case got better or worse."""
        if changed := self.object_rows() and self.largest_changes(None):
            agreeing = [each for each in changed if (each.fixed if gain > 0 else each.broken)]
            return fitted((agreeing or changed)[0].box, self.width, self.height, margin=1.5)
        return next(filter(None, map(proposed_zoom, self._telling_masks(gain))), self.whole)

    def _telling_masks(self, gain: float) -> Iterator[Array]:
        """The pixels that moved the way the case did, then all that changed, then the errors."""
        if change := self.change(None):
            yield change.mask(FIXED if gain > 0 else BROKEN)
            yield change.mask(CHANGED)
        if self.can_judge(self.pair[1]):
            yield self.error_levels(self.pair[1], None).values > NOTICEABLE

    def worst_error(self, class_id: int | None) -> Region | None:
        """The largest group of the test stage's most wrong pixels."""
        if not self.can_judge(self.pair[1]):
            return None
        levels = self.error_levels(self.pair[1], class_id).values
        worst = largest_regions(levels >= max(levels.max() * 0.9, 1), most=1)
        return worst[0] if worst else None
