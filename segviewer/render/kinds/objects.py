"""How objects are drawn: each with its own border and label, coloured by its outcome."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from segviewer.model.config import REFERENCE
from segviewer.model.objects import Predicted
from segviewer.pixels import Array
from segviewer.pixels.geometry import Box
from segviewer.pixels.objects import ANY_OBJECT, Objects
from segviewer.render import colors
from segviewer.render.drawing import Drawing, Label, LegendEntry, Tint
from segviewer.render.kinds.base import KindStyle
from segviewer.render.look import Look
from segviewer.render.objects import Fate
from segviewer.render.sampling import Plane, borders
from segviewer.render.scene import Scene
from segviewer.render.viewport import Viewport
from segviewer.tasks.base import Task

_OUTCOME_COLORS = {
    "matched": colors.ROLE_COLORS["test"],
    "false": colors.LEAKED,
    "missed": colors.MISSED,
    "ignored": colors.IGNORED,
}
FATE_COLORS: dict[Fate, str] = {
    "gained": colors.GOOD,
    "no longer false": colors.ADDED,
    "lost": colors.BAD,
    "newly false": colors.LEAKED,
}


class _Shape(NamedTuple):
    """One object to draw. `group` is its entry in the legend."""

    layer: Objects
    at: int
    class_id: int
    group: str


class ObjectsStyle(KindStyle):
    offers_classes = True

    def first_look(self, task: Task, has_stage: bool) -> Look:
        return Look(fills=frozenset({"test" if has_stage else "reference"}), outlines=frozenset())

    def tile_look(self) -> Look:
        return Look(fills=frozenset({"test"}), outlines=frozenset(), opacity=0.35)

    def prepare(self, scene: Scene, class_id: int | None, scale: float) -> None:
        scene.object_rows()

    def target(self, scene: Scene, class_id: int | None) -> Box:
        return scene.whole

    def add_fills(
        self, drawing: Drawing, scene: Scene, look: Look, fills: Mapping[str, str]
    ) -> None:
        for name, color in fills.items():
            drawing.legend.append(LegendEntry(f"{scene.label(name)}:"))
            if look.by_object or name == REFERENCE or not scene.can_judge(name):
                shapes = _counted(scene.layers[name])
                palette = None if look.by_object else {"objects": color}
                _add_shapes(drawing, scene, look, ("all", name), shapes, palette)
            else:
                shapes = _by_outcome(scene, name)
                _add_shapes(drawing, scene, look, ("outcomes", name), shapes, _OUTCOME_COLORS)

    def add_errors(self, drawing: Drawing, scene: Scene, look: Look, stage: str) -> None:
        drawing.dimmed = True
        wrong = [each for each in _by_outcome(scene, stage) if each.group in ("false", "missed")]
        _add_shapes(drawing, scene, look, ("errors", stage), wrong, _OUTCOME_COLORS)

    def add_change(self, drawing: Drawing, scene: Scene, look: Look) -> None:
        if REFERENCE not in scene.layers:
            super().add_change(drawing, scene, look)
            return
        drawing.dimmed = True
        shapes = []
        for row in (row for row in scene.object_rows() if row.fate in FATE_COLORS):
            name, index = REFERENCE, row.reference
            if row.is_false:
                is_new = row.after.outcome == "false"
                name, index = scene.pair[is_new], (row.after if is_new else row.before).index
            shapes.append(_Shape(scene.layers[name], index or 0, row.class_id, row.fate))
        palette = {str(fate): color for fate, color in FATE_COLORS.items()}
        _add_shapes(drawing, scene, look, ("fates", scene.pair), shapes, palette)
        if not shapes:
            drawing.legend.append(LegendEntry("no object was gained or lost"))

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
            if wanted >> bit & 1:
                shapes = _visible(_counted(scene.layers[name]), class_id)
                if sample := _plane(scene, ("all", name, class_id), shapes).sample(viewport):
                    edges[sample.place] |= borders(sample, line_px) << bit
        return edges


def _counted(layer: Objects) -> list[_Shape]:
    indices = np.flatnonzero(layer.counted).tolist()
    return [_Shape(layer, at, layer.items[at].class_id, "objects") for at in indices]


def _by_outcome(scene: Scene, stage: str) -> list[_Shape]:
    def compute() -> list[_Shape]:
        matching, shapes = scene.matching(stage), []
        for at, found in enumerate(matching.predicted):
            if found.outcome is not Predicted.BELOW_MIN_SCORE:
                group = "false" if found.outcome.is_false else found.outcome.name.lower()
                shapes.append(
                    _Shape(matching.prediction, at, matching.predicted_classes[at], group)
                )
        for at, outcome in enumerate(matching.expected):
            if outcome.is_missed:
                shapes.append(
                    _Shape(matching.reference, at, matching.expected_classes[at], "missed")
                )
        return shapes

    return scene.cached(("shapes", stage), compute)


def _visible(shapes: Sequence[_Shape], class_id: int | None) -> list[_Shape]:
    """Those of the chosen class, largest first, so that small ones are painted on top."""
    kept = [each for each in shapes if class_id is None or each.class_id in (class_id, ANY_OBJECT)]
    return sorted(kept, key=lambda each: -each.layer.areas[each.at])


def _plane(scene: Scene, key: Hashable, shapes: Sequence[_Shape]) -> Plane:
    """Each shape's place in the list, counted from 1."""

    def compute() -> Plane:
        masks = ((each.layer.items[each.at].counts, at) for at, each in enumerate(shapes, 1))
        dtype = np.uint8 if len(shapes) < 2**8 else np.uint16 if len(shapes) < 2**16 else np.int32
        return Plane(Objects(scene.width, scene.height).painted(masks, 0, dtype), everywhere=True)

    return scene.cached(("objects", key), compute)


def _add_shapes(
    drawing: Drawing,
    scene: Scene,
    look: Look,
    key: tuple[Hashable, ...],
    shapes: Sequence[_Shape],
    palette: Mapping[str, str] | None,
) -> None:
    """With no `palette`, every object has a colour of its own."""

    def compute() -> tuple[Plane, Array, list[Label], list[LegendEntry]]:
        shown = _visible(shapes, look.class_id)
        table, labels = np.zeros((len(shown) + 1, 4)), []
        for at, shape in enumerate(shown, 1):
            color = palette[shape.group] if palette else colors.class_color(at, {})
            table[at] = (*colors.rgb(color), 255)
            if text := _label(scene, shape):
                labels.append(Label(shape.layer.box(shape.at), text, color))
        legend = [
            LegendEntry(group, color, number, unit="")
            for group, color in (palette or {}).items()
            if (number := sum(shape.group == group for shape in shown))
        ]
        return _plane(scene, (*key, look.class_id), shown), table, labels, legend

    details = "drawn", key, look.class_id, palette and tuple(palette.values())
    plane, table, labels, legend = scene.cached(details, compute)
    drawing.fills.append(Tint(plane, table * (1, 1, 1, look.opacity), has_borders=True))
    drawing.labels += labels
    drawing.legend += legend


def _label(scene: Scene, shape: _Shape) -> str:
    score = shape.layer.items[shape.at].score
    name = "" if shape.class_id == ANY_OBJECT else scene.class_name(shape.class_id)
    return name if score is None else f"{name} {score:.2f}".strip()
