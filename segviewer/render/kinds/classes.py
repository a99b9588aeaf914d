"""How label maps are drawn: every class in its colour, or one class as a region."""

from collections.abc import Mapping

import numpy as np

from segviewer.pixels import Array
from segviewer.pixels.geometry import Box
from segviewer.render import colors
from segviewer.render.drawing import Drawing, LegendEntry, MarkStyle, Tint
from segviewer.render.kinds.base import KindStyle
from segviewer.render.look import LayerRole, Look
from segviewer.render.marks import ClassPlane
from segviewer.render.sampling import borders
from segviewer.render.scene import Scene
from segviewer.render.viewport import Viewport
from segviewer.tasks.base import Task

_MOST_CLASSES_IN_LEGEND = 14


class ClassesStyle(KindStyle):
    offers_classes = True

    def for_class(self, class_id: int | None) -> KindStyle:
        return self if class_id is None else KindStyle()

    def first_look(self, task: Task, has_stage: bool) -> Look:
        filled: LayerRole = "test" if has_stage else "reference"
        return Look(fills=frozenset({filled}), outlines=frozenset({"reference"}), opacity=0.55)

    def tile_look(self) -> Look:
        return Look(fills=frozenset({"test"}), outlines=frozenset({"reference"}), opacity=0.6)

    def prepare(self, scene: Scene, class_id: int | None, scale: float) -> None:
        """Only the layers that are shown get a plane, so there is nothing to do ahead."""

    def target(self, scene: Scene, class_id: int | None) -> Box:
        return scene.whole

    def boundary_classes(self, scene: Scene, class_id: int | None) -> tuple[int | None, ...]:
        return tuple(scene.class_ids())

    def add_fills(
        self, drawing: Drawing, scene: Scene, look: Look, fills: Mapping[str, str]
    ) -> None:
        shown: set[int] = set()
        for name in fills:
            classes = scene.class_plane(name)
            table = _class_table(scene, classes, look.opacity / len(fills) ** 0.5)
            drawing.fills.append(Tint(classes.plane, table))
            drawing.legend.append(LegendEntry(f"{scene.label(name)}:"))
            shown.update(classes.ids)
        listed = sorted(shown - {scene.task.protocol.ignore})
        for class_id in listed[:_MOST_CLASSES_IN_LEGEND]:
            color = colors.class_color(class_id, scene.classes)
            drawing.legend.append(LegendEntry(scene.class_name(class_id), color))
        if len(listed) > _MOST_CLASSES_IN_LEGEND:
            drawing.legend.append(LegendEntry(f"+{len(listed) - _MOST_CLASSES_IN_LEGEND} more"))

    def add_errors(self, drawing: Drawing, scene: Scene, look: Look, stage: str) -> None:
        wrong = MarkStyle("wrong class", colors.BAD, 0.8)
        drawing.add_marks(scene.errors(stage, None), [None, wrong])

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
        edges = np.zeros((viewport.height, viewport.width), np.uint8)
        for bit, name in enumerate(group):
            if wanted >> bit & 1 and (sample := scene.class_plane(name).plane.sample(viewport)):
                edges[sample.place] |= borders(sample, line_px) << bit
        return edges


def _class_table(scene: Scene, classes: ClassPlane, opacity: float) -> Array:
    table = np.zeros((max(classes.values, default=0) + 1, 4))
    for class_id, value in zip(classes.ids, classes.values, strict=True):
        alpha = 0 if class_id == scene.task.protocol.ignore else opacity * 255
        table[value] = (*colors.rgb(colors.class_color(class_id, scene.classes)), alpha)
    return table
