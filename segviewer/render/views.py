"""The views: what each puts over a scene, and the legend that explains it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

from segviewer.model.config import REFERENCE, TRIMAPS
from segviewer.pixels import Array
from segviewer.render import colors
from segviewer.render.drawing import Drawing, LegendEntry, MarkStyle, Tint, flag_table
from segviewer.render.kinds import style_of
from segviewer.render.look import LayerRole, Look, View
from segviewer.render.sampling import ColorPlane
from segviewer.render.scene import Scene

StageRole = Literal["raw", "test"]
_CHECKER_PX = 8


@dataclass(frozen=True)
class Pane:
    """What a view draws from."""

    scene: Scene
    look: Look
    only: StageRole | None = None
    """The one stage to show, on one side of a split or while flipping."""

    @property
    def stage(self) -> str:
        """The stage that a view of a single stage shows."""
        return self.scene.pair[0 if self.only == "raw" else 1]

    def colors_of(self, roles: frozenset[LayerRole]) -> dict[str, str]:
        """The colours of the layers in these roles. `only` stands in for either stage."""
        if self.only and roles - {"reference"}:
            roles = (roles - {"raw", "test"}) | {self.only}
        present = self.scene.roles.items()
        return {name: self.look.colors[role] for role, name in present if role in roles}


@dataclass(frozen=True)
class ViewSpec:
    """One view. A kind of layer offers it by listing it in `LayerKind.views`."""

    title: str
    hint: str
    draw: Callable[[Drawing, Pane], None]
    marks_ignored: bool = True


def drawing_of(scene: Scene, look: Look, only: StageRole | None = None) -> Drawing:
    """The look's view of the scene's pair, or of `only` one stage of it."""
    drawing = Drawing(scene.photo())
    if look.photo_only:
        return drawing
    pane = Pane(scene, look, only)
    view = VIEWS[look.view]
    view.draw(drawing, pane)
    _add_outlines(drawing, scene, _outline_colors(pane))
    if view.marks_ignored:
        _add_ignored(drawing, scene)
    return drawing


def drawing_of_layers(
    scene: Scene, look: Look, *, fills: Mapping[str, str], outlines: Mapping[str, str]
) -> Drawing:
    """Any number of layers in one pane. Both mappings give colours by source name."""
    drawing = Drawing(scene.photo())
    style = style_of(scene.task, look.class_id)
    present = {name: color for name, color in fills.items() if name in scene.layers}
    if look.dims_surround and len(present) == 1:
        style.dim_surround(drawing, scene, look, *present)
    style.add_fills(drawing, scene, look, present)
    present = {name: color for name, color in outlines.items() if name in scene.layers}
    _add_outlines(drawing, scene, present)
    _add_ignored(drawing, scene)
    return drawing


def drawing_of_source(scene: Scene, look: Look, name: str, color: str) -> Drawing:
    """One stage or the reference alone, as a grid or a figure shows it."""
    if scene.task.kind.has_opacity and name in scene.layers:
        alpha = scene.opacity(name).values
        return Drawing(scene.cached(("alpha", name), lambda: ColorPlane(alpha)))
    outlines = {}
    if scene.has_kinds(look.class_id):
        outlines = {REFERENCE: look.colors["reference"], name: color}
    return drawing_of_layers(scene, look, fills={name: color}, outlines=outlines)


def _outline_colors(pane: Pane) -> dict[str, str]:
    roles = pane.look.shown_outlines
    is_unfilled = pane.look.view == "layers" and not pane.colors_of(pane.look.fills)
    if is_unfilled and pane.only and pane.only in pane.scene.roles:
        # A side of a split must show its stage somehow.
        roles |= {pane.only}
    return pane.colors_of(roles)


def _add_outlines(drawing: Drawing, scene: Scene, outlines: Mapping[str, str]) -> None:
    drawing.outlines.update(outlines)
    for name, color in outlines.items():
        if LegendEntry(scene.label(name), color) not in drawing.legend:
            drawing.legend.append(LegendEntry(scene.label(name), color, is_line=True))


def _add_ignored(drawing: Drawing, scene: Scene) -> None:
    if ignored := scene.ignored():
        style = MarkStyle("ignored", colors.IGNORED, 0.65)
        drawing.fills.append(Tint(ignored.plane, flag_table([style])))
        drawing.legend.append(LegendEntry(style.label, style.color, ignored.counts[0]))


def _draw_layers(drawing: Drawing, pane: Pane) -> None:
    style = style_of(pane.scene.task, pane.look.class_id)
    is_shown = pane.stage in pane.colors_of(pane.look.fills | pane.look.outlines)
    if pane.look.dims_surround and is_shown:
        style.dim_surround(drawing, pane.scene, pane.look, pane.stage)
    style.add_fills(drawing, pane.scene, pane.look, pane.colors_of(pane.look.fills))


def _draw_change(drawing: Drawing, pane: Pane) -> None:
    scene = pane.scene
    if scene.is_parity:
        style_of(scene.task, pane.look.class_id).add_change(
            drawing, scene.as_two_stages(), pane.look
        )
    elif pane.only and REFERENCE not in scene.layers:
        drawing.legend.append(LegendEntry("Layers of each stage."))
        _draw_layers(drawing, replace(pane, look=pane.look.with_fill_shown("test")))
    elif pane.only or "raw" not in scene.roles:
        drawing.legend.append(LegendEntry("Errors of each stage."))
        _draw_errors(drawing, pane)
    elif "test" not in scene.roles:
        drawing.legend.append(LegendEntry(f"no {scene.role_label('test')} to compare"))
    else:
        style_of(scene.task, pane.look.class_id).add_change(drawing, scene, pane.look)


def _require_stage_and_reference(drawing: Drawing, pane: Pane) -> bool:
    """Whether the case has both. If not, the legend says which is missing."""
    scene = pane.scene
    if pane.stage not in scene.layers:
        missing = scene.label(pane.stage) or "stage"
    elif REFERENCE not in scene.layers:
        missing = "reference"
    else:
        return True
    drawing.legend.append(LegendEntry(f"no {missing} to compare"))
    return False


def _draw_errors(drawing: Drawing, pane: Pane) -> None:
    if _require_stage_and_reference(drawing, pane):
        scene, look = pane.scene, pane.look
        drawing.legend.append(LegendEntry(f"{scene.label(pane.stage)}:"))
        style_of(scene.task, look.class_id).add_errors(drawing, scene, look, pane.stage)


def _draw_boundary(drawing: Drawing, pane: Pane) -> None:
    if not _require_stage_and_reference(drawing, pane):
        return
    scene, class_id = pane.scene, pane.look.class_id
    class_ids = style_of(scene.task, class_id).boundary_classes(scene, class_id)
    label = scene.label(pane.stage)
    styles = [
        MarkStyle("reference matched", "#ffffff"),
        MarkStyle(f"{label} matched", colors.GOOD),
        MarkStyle("reference unmatched", colors.UNMATCHED_REFERENCE),
        MarkStyle(f"{label} unmatched", colors.BAD),
    ]
    drawing.legend.append(LegendEntry(f"within {scene.radius_px:g} px:"))
    drawing.add_marks(scene.boundary(pane.stage, class_ids), styles)


def _matte_shown(pane: Pane) -> str | None:
    """The pane's stage, or the reference in a case that lacks the stage."""
    return next((name for name in (pane.stage, REFERENCE) if name in pane.scene.layers), None)


def _draw_alpha(drawing: Drawing, pane: Pane) -> None:
    scene = pane.scene
    if name := _matte_shown(pane):
        alpha = scene.opacity(name).values
        drawing.picture = scene.cached(("alpha", name), lambda: ColorPlane(alpha))
        drawing.legend.append(LegendEntry(f"alpha of {scene.label(name)}"))


def _draw_composite(drawing: Drawing, pane: Pane) -> None:
    scene, color = pane.scene, pane.look.backdrop
    name = _matte_shown(pane)
    if name is None:
        return

    def composite() -> ColorPlane:
        share = scene.opacity(name).values.astype(np.float32) / 255
        behind = _backdrop(scene, color)
        return ColorPlane(cv2.blendLinear(scene.photo_rgb(), behind, share, 1 - share))

    drawing.picture = scene.cached(("composite", name, color), composite)
    drawing.legend.append(LegendEntry(f"composite of {scene.label(name)}"))


def _backdrop(scene: Scene, color: str | None) -> Array:
    if color:
        return np.full((scene.height, scene.width, 3), colors.rgb(color), np.uint8)
    side = _CHECKER_PX * max(1, scene.width // 640)
    rows = np.arange(scene.height) // side % 2 == 0
    columns = np.arange(scene.width) // side % 2 == 0
    checker = (rows[:, None] ^ columns).view(np.uint8) * np.uint8(50) + np.uint8(150)
    return np.dstack([checker, checker, checker])


def _draw_band(drawing: Drawing, pane: Pane) -> None:
    scene = pane.scene
    band = scene.band()
    if band is None:
        return
    if TRIMAPS in scene.pixels.layers:
        origin = "from the trimap"
    else:
        origin = f"derived, {scene.task.protocol.band_width} px"
    drawing.add_marks(band, [MarkStyle(f"unknown band ({origin})", colors.BAND, 0.5)])


VIEWS: dict[View, ViewSpec] = {
    "layers": ViewSpec("Layers", "Fills and outlines of raw, test and reference", _draw_layers),
    "change": ViewSpec(
        "Change", "Pixels fixed, broken and still wrong from raw to test", _draw_change
    ),
    "error": ViewSpec("Error", "Where the test stage is wrong; hold Space for raw", _draw_errors),
    "boundary": ViewSpec(
        "Boundary",
        "The scored outline pixels, matched and unmatched at the tolerance",
        _draw_boundary,
    ),
    "alpha": ViewSpec("Alpha", "The matte itself", _draw_alpha),
    "composite": ViewSpec(
        "Composite", "The photo cut out by the matte", _draw_composite, marks_ignored=False
    ),
    "band": ViewSpec("Band", "The unknown band that band scores cover", _draw_band),
}
