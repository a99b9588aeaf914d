"""How layers that are one region are drawn. The other kinds override what differs."""

from collections.abc import Mapping

import numpy as np

from segviewer.pixels import Array
from segviewer.pixels.geometry import Box
from segviewer.render import colors
from segviewer.render.drawing import Drawing, LegendEntry, MarkStyle, Tint, flag_table
from segviewer.render.look import LayerRole, Look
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
        leaked = MarkStyle("leaked", colors.LEAKED, 0.72)
        missed = MarkStyle("missed", colors.MISSED, 0.72)
        drawing.add_marks(scene.errors(stage, look.class_id), [leaked, missed])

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


def _eroded(bits: Array) -> Array:
    core = np.zeros_like(bits)
    across = bits[1:-1, 1:-1] & bits[1:-1, :-2] & bits[1:-1, 2:]
    core[1:-1, 1:-1] = across & bits[:-2, 1:-1] & bits[2:, 1:-1]
    return core
