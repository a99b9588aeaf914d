"""The pictures of one row of a figure, as pixels and outlines."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from segviewer.figure.plan import FigureColumn, FigurePlan, FigureRow
from segviewer.model.config import REFERENCE
from segviewer.pixels import Array, Mask
from segviewer.pixels.geometry import Box, resized_nearest
from segviewer.render.drawing import Drawing, LegendEntry
from segviewer.render.kinds import first_look, style_of
from segviewer.render.look import Look
from segviewer.render.paint import paint_drawing
from segviewer.render.scene import Scene
from segviewer.render.viewport import Viewport
from segviewer.render.views import drawing_of, drawing_of_source
from segviewer.render.zooms import fitted

_PANEL_PX_PER_MM = 360 / 25.4
_LARGEST_INSET_PX = 2400
_BORDERED_PANEL_PX = 360
_MOST_SEGMENTS = 30_000
_FILL_OPACITY = 0.3


@dataclass(frozen=True)
class Picture:
    """RGB of one box of the photo, with outlines as segments in the photo's coordinates."""

    box: Box
    rgb: Array
    outlines: list[tuple[str, Array]]


@dataclass(frozen=True)
class Panel:
    """One case in one column: a view of the whole target, and a picture for each zoom box."""

    main: Picture
    insets: list[Picture]
    text: str
    legend: list[LegendEntry]


@dataclass(frozen=True)
class RowPanels:
    """A row as it is drawn. Its zoom boxes lie within the picture, and within `view`."""

    case_id: str
    view: Box
    zooms: tuple[Box, ...]
    panels: list[Panel]


def row_panels(
    plan: FigurePlan,
    row: FigureRow,
    scene: Scene,
    *,
    gain: float,
    texts: Mapping[FigureColumn, str],
    colors: Mapping[str, str],
) -> RowPanels:
    """`texts` stand under the panels, and `colors` are by source."""
    zooms = (scene.proposed_zoom(gain),) if row.zooms is None else row.zooms
    zooms = tuple(_clipped(box, scene) for box in zooms)
    view = style_of(scene.task).target(scene, None)
    for box in zooms:
        view = view.joined(box)
    view = fitted(view, scene.width, scene.height, margin=1.15)
    panels, panel_px = [], math.ceil(plan.width_mm / len(plan.columns) * _PANEL_PX_PER_MM)
    for column in plan.columns:
        drawing = _drawing(scene, column, colors)
        main = _picture(scene, drawing, view, panel_px)
        insets = [_picture(scene, drawing, box, _LARGEST_INSET_PX) for box in zooms]
        legend = [replace(entry, pixels=None) for entry in drawing.legend if entry.color]
        panels.append(Panel(main, insets, texts.get(column, ""), legend))
    return RowPanels(row.case_id, view, zooms, panels)


def _clipped(box: Box, scene: Scene) -> Box:
    """A box that was saved for a larger picture must still show something."""
    left, top = min(max(box.left, 0), scene.width - 1), min(max(box.top, 0), scene.height - 1)
    right, bottom = min(box.right, scene.width), min(box.bottom, scene.height)
    return Box(left, top, max(right, left + 1), max(bottom, top + 1))


def _drawing(scene: Scene, column: FigureColumn, colors: Mapping[str, str]) -> Drawing:
    if column.shows == "photo":
        return Drawing(scene.photo())
    if column.shows == "change":
        return drawing_of(scene, Look(view="change", opacity=0.6))
    if column.shows == "error":
        alone = scene.comparing((column.source, column.source))
        return drawing_of(alone, Look(view="error", opacity=0.6))
    opacity = _FILL_OPACITY if scene.task.kind.is_binary else first_look(scene.task).opacity
    drawing = drawing_of_source(scene, Look(opacity=opacity), column.source, colors[column.source])
    # A column's title already says whose layer it shows.
    drawing.legend = [
        e for e in drawing.legend if e.label != scene.label(column.source) or e.is_line
    ]
    drawing.legend = [entry for entry in drawing.legend if entry.label != "objects"]
    return drawing


def _picture(scene: Scene, drawing: Drawing, box: Box, largest_px: int) -> Picture:
    scale = min(largest_px / max(box.width, box.height), 1)
    if any(tint.has_borders for tint in drawing.fills):
        # Borders are one pixel wide, and must not swallow a small object.
        scale *= math.ceil(_BORDERED_PANEL_PX / max(box.width, box.height))
    width, height = max(round(box.width * scale), 1), max(round(box.height * scale), 1)
    centre = (box.left + box.right) / 2, (box.top + box.bottom) / 2
    frame = paint_drawing(
        scene, replace(drawing, outlines={}), Viewport(width, height, scale, *centre)
    )
    outlines = []
    for name, color in sorted(drawing.outlines.items(), key=lambda item: item[0] == REFERENCE):
        outlines.append((color, _segments(scene.region(name, None), box, min(scale, 1))))
    return Picture(box, np.ascontiguousarray(frame.rgba[..., :3]), outlines)


def _segments(region: Mask, box: Box, scale: float) -> Array:
    """The edges between a region's pixels and others, as rows of two points."""
    part = region[box.slices]
    if scale < 1:
        part = resized_nearest(
            part, max(round(box.width * scale), 1), max(round(box.height * scale), 1)
        )
    across, down = _straight_edges(part), _straight_edges(part.T)[..., ::-1]
    segments = np.concatenate([across, down])
    if len(segments) > _MOST_SEGMENTS:
        return np.zeros((0, 2, 2))
    steps = box.width / part.shape[1], box.height / part.shape[0]
    placed: Array = segments * steps + (box.left, box.top)
    return placed


def _straight_edges(mask: Mask) -> Array:
    differs = np.pad(mask[1:] != mask[:-1], ((0, 0), (1, 1)))
    rows, columns = np.nonzero(differs[:, 1:] != differs[:, :-1])
    return np.column_stack((columns, rows + 1)).reshape(-1, 2, 2)
