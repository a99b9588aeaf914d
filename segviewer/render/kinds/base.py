"""How layers that are one region are drawn. The other kinds override what differs."""

from collections.abc import Callable, Hashable, Mapping

import numpy as np

from segviewer.model.config import REFERENCE
from segviewer.model.error_kinds import KINDS
from segviewer.pixels import Array
from segviewer.pixels.geometry import Box
from segviewer.render import colors
from segviewer.render.drawing import Drawing, LegendEntry, MarkStyle, Tint, flag_table
from segviewer.render.look import LayerRole, Look
from segviewer.render.marks import CHANGED, Marks
from segviewer.render.sampling import Plane
from segviewer.render.scene import Scene
from segviewer.render.viewport import Viewport
from segviewer.tasks.base import Task


class KindStyle:
    """Everything about drawing that depends on the kind of layer."""

    offers_classes = False
    """Whether the user can choose to see one class alone."""

    def for_class(self, class_id: int | None) -> "KindStyle":
        """The style to use while this class, or None for all, is chosen."""
        return self

    def first_look(self, task: Task, has_stage: bool) -> Look:
        # Where whole objects go right or wrong, a fill shows that at a glance.
        fills: frozenset[LayerRole] = frozenset(
            {"test"} if task.scorer.judges_whole_objects else ()
        )
        return Look(view=task.views[0], fills=fills)

    def tile_look(self) -> Look:
        """The look of the close-ups of changes."""
        outlines: frozenset[LayerRole] = frozenset({"test", "reference"})
        return Look(fills=frozenset({"test"}), outlines=outlines, opacity=0.25)

    def prepare(self, scene: Scene, class_id: int | None, scale: float) -> None:
        """Does the slow part of drawing the layers down to `scale`."""
        for group in scene.layer_groups:
            scene.regions(group, class_id).plane.prepare(scale)

    def target(self, scene: Scene, class_id: int | None) -> Box:
        """The box around everything that any layer marks."""
        planes = [scene.regions(group, class_id).plane for group in scene.layer_groups]
        boxes = [plane.box for plane in planes if plane.box]
        if not boxes:
            return scene.whole
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return Box(min(lefts), min(tops), max(rights), max(bottoms))

    def boundary_classes(self, scene: Scene, class_id: int | None) -> tuple[int | None, ...]:
        """The classes whose outlines the boundary view matches."""
        return (class_id,)

    def add_fills(
        self, drawing: Drawing, scene: Scene, look: Look, fills: Mapping[str, str]
    ) -> None:
        """Fills the layers that `fills` names, each in its colour."""
        styles = {
            name: MarkStyle(scene.label(name), color, look.opacity) for name, color in fills.items()
        }
        for group in scene.layer_groups:
            if styles.keys() & group:
                table = flag_table([styles.get(name) for name in group], mix=True)
                drawing.fills.append(Tint(scene.regions(group, look.class_id).plane, table))
        drawing.legend += [LegendEntry(style.label, style.color) for style in styles.values()]

    def add_errors(self, drawing: Drawing, scene: Scene, look: Look, stage: str) -> None:
        """Marks where the stage differs from the reference."""
        if look.by_kind and scene.has_kinds(look.class_id):
            kinds = scene.kind_map(stage, look.class_id)
            _add_kinds(drawing, scene, (stage, look.class_id), lambda: kinds.within(scene.whole))
            return
        leaked = MarkStyle("leaked", colors.LEAKED, 0.72)
        missed = MarkStyle("missed", colors.MISSED, 0.72)
        drawing.add_marks(scene.errors(stage, look.class_id), [leaked, missed])

    def add_change(self, drawing: Drawing, scene: Scene, look: Look) -> None:
        """Marks what the pair's later stage changed. The case has both stages."""
        change = scene.change(look.class_id)
        assert change is not None
        if REFERENCE not in scene.layers:
            self._add_unjudged_change(drawing, scene, look, change)
        elif look.by_kind and scene.has_kinds(look.class_id):
            drawing.legend.append(LegendEntry("fixed or broken:"))
            key = scene.pair, look.class_id
            _add_kinds(drawing, scene, key, lambda: _changed_codes(scene, look.class_id))
        else:
            still_wrong = MarkStyle("still wrong", colors.STILL_WRONG, 0.55)
            fixed, broken = MarkStyle("fixed", colors.GOOD), MarkStyle("broken", colors.BAD)
            drawing.add_marks(change, [still_wrong, fixed, broken, None])

    def _add_unjudged_change(
        self, drawing: Drawing, scene: Scene, look: Look, change: Marks
    ) -> None:
        if scene.task.kind.has_classes and look.class_id is None:
            drawing.add_marks(change, [None, None, None, MarkStyle("changed", colors.CHANGED)])
            return

        def compute() -> Marks:
            before, after = (scene.region(name, look.class_id) for name in scene.pair)
            changed, grew = change.mask(CHANGED), after
            if scene.task.kind.has_opacity:
                grew = np.greater(*(scene.opacity(name).values for name in scene.pair[::-1]))
            return Marks.of(before & after & ~changed, changed & grew, changed & ~grew)

        marks = scene.cached(("added and removed", scene.pair, look.class_id), compute)
        kept = MarkStyle("in both", colors.IGNORED, 0.45)
        added, removed = MarkStyle("added", colors.ADDED), MarkStyle("removed", colors.REMOVED)
        drawing.add_marks(marks, [kept, added, removed])

    def dim_surround(self, drawing: Drawing, scene: Scene, look: Look, name: str) -> None:
        """Darkens the photo outside a layer that is one region."""
        if scene.has_kinds(look.class_id) and name in scene.layers:
            group = next(group for group in scene.layer_groups if name in group)
            drawing.spotlight = scene.regions(group, look.class_id).plane, group.index(name)

    def edges(
        self,
        scene: Scene,
        group: tuple[str, ...],
        wanted: int,
        *,
        class_id: int | None,
        viewport: Viewport,
        line_px: int,
    ) -> Array:
        """The outlines on screen: a bit for each layer of `group` whose bit is set in `wanted`."""
        edges = np.zeros((viewport.height, viewport.width), np.uint8)
        if sample := scene.regions(group, class_id).plane.sample(viewport):
            core = sample.least
            for _ in range(line_px):
                core = _eroded(core)
            edges[sample.place] = sample.most & ~core & np.uint8(wanted)
        return edges


def _changed_codes(scene: Scene, class_id: int | None) -> Array:
    """A fixed pixel has the earlier stage's kind, and a broken one the later stage's."""
    before, after = (scene.kind_map(name, class_id).within(scene.whole) for name in scene.pair)
    codes: Array = before * (after == 0) + after * (before == 0)
    return codes


def _add_kinds(drawing: Drawing, scene: Scene, key: Hashable, codes: Callable[[], Array]) -> None:
    plane = scene.cached(("kind plane", key), lambda: Plane(codes()))
    counts = scene.cached(
        ("kind counts", key), lambda: np.bincount(plane.values.ravel(), minlength=9)
    )
    table = np.zeros((len(KINDS) + 1, 4))
    for kind in KINDS:
        color = colors.KIND_COLORS[kind.id]
        table[kind.code] = (*colors.rgb(color), 255)
        if counts[kind.code]:
            drawing.legend.append(LegendEntry(kind.label.lower(), color, int(counts[kind.code])))
    drawing.dimmed = True
    drawing.marks.append(Tint(plane, table))


def _eroded(bits: Array) -> Array:
    core = np.zeros_like(bits)
    across = bits[1:-1, 1:-1] & bits[1:-1, :-2] & bits[1:-1, 2:]
    core[1:-1, 1:-1] = across & bits[:-2, 1:-1] & bits[2:, 1:-1]
    return core
