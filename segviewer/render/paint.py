"""Paints a scene at screen resolution, as RGBA bytes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce

import cv2
import numpy as np

from segviewer.pixels import Array
from segviewer.render.colors import BACKDROP, rgb
from segviewer.render.drawing import Drawing, Label, LegendEntry, Tint
from segviewer.render.kinds import style_of
from segviewer.render.look import Look
from segviewer.render.sampling import PlaneSample, borders
from segviewer.render.scene import Scene
from segviewer.render.viewport import Viewport
from segviewer.render.views import StageRole, drawing_of

_BitColors = list[str | None]

SIDE_GAP_PX = 4
_SQUARE = np.ones((3, 3), np.uint8)
_HALO_BRIGHTNESS = 0.42
_SURROUND_BRIGHTNESS = 0.5
_DASH_PX = 5, 7
# Greyer and darker, so that marks stand out on any photo.
_DIMMING = np.vstack(
    [np.hstack([np.eye(3) * 0.2 + np.array([0.1, 0.2, 0.04]), np.zeros((3, 1))]), [0, 0, 0, 1]]
)


@dataclass(frozen=True)
class PaintedFrame:
    """Screen pixels, with the legend that explains their colours."""

    rgba: Array
    legend: list[LegendEntry]
    labels: tuple[Sequence[Label], ...] = ()
    """Those of each pane."""


def pane_width(width: int, look: Look) -> int:
    """Side by side, each stage gets half of the screen."""
    if look.layout == "side":
        return max((width - SIDE_GAP_PX) // 2, 1)
    return width


def paint(
    scene: Scene, look: Look, viewport: Viewport, density: float = 1, backdrop: str = BACKDROP
) -> PaintedFrame:
    """Paints the scene's pair in the look's view and layout.

    `viewport` is that of one pane. `density` is device pixels per point; it thickens lines.
    """

    def pane(only: StageRole | None) -> PaintedFrame:
        drawing = drawing_of(scene, look, only)
        return paint_drawing(
            scene, drawing, viewport, class_id=look.class_id, density=density, backdrop=backdrop
        )

    if look.layout == "single":
        frame = pane("raw" if look.flipped and "raw" in scene.roles else None)
        return PaintedFrame(np.ascontiguousarray(frame.rgba), frame.legend, frame.labels)
    left = pane("raw")
    right = left if look.flipped else pane("test")
    if look.layout == "wipe":
        split = round(look.wipe * viewport.width)
        rgba = np.hstack([left.rgba[:, :split], right.rgba[:, split:]])
    else:
        rgba = np.hstack([left.rgba, _filled(viewport.height, SIDE_GAP_PX, backdrop), right.rgba])
    labels = left.labels + right.labels if look.layout == "side" else ()
    return PaintedFrame(rgba, _joined_legends(left.legend, right.legend), labels)


def paint_cached(
    scene: Scene, look: Look, viewport: Viewport, density: float, backdrop: str
) -> PaintedFrame:
    """Like `paint`, but keeps the last frame, so that a prefetched case is shown with no work."""
    key = look, viewport, density, backdrop
    last = scene.last_frame
    if last is None or last[0] != key:
        last = scene.last_frame = key, paint(scene, look, viewport, density, backdrop)
        scene.cache.trim()
    frame: PaintedFrame = last[1]
    return frame


def paint_drawing(
    scene: Scene,
    drawing: Drawing,
    viewport: Viewport,
    *,
    class_id: int | None = None,
    density: float = 1,
    backdrop: str = BACKDROP,
) -> PaintedFrame:
    """Paints one pane. Its rows are not contiguous in memory."""
    is_magnified = viewport.scale >= 3 * density
    line_px = max(1, round(2 * density if is_magnified else density))
    # Masks are cut off at the screen's edge; the false outline there falls in this margin.
    margin = line_px + 2
    padded = replace(
        viewport, width=viewport.width + 2 * margin, height=viewport.height + 2 * margin
    )
    # While this sample is held, the outlines of the same plane reuse it.
    lit = drawing.spotlight[0].sample(padded) if drawing.spotlight else None
    frame = _ground(scene, drawing, padded, backdrop, lit)
    if frame is None:
        frame = _filled(padded.height, padded.width, backdrop)
    else:
        for tint in drawing.fills:
            _paint_tint(frame, tint, padded, line_px)
        outlines = []
        for group in scene.layer_groups:
            colors = [drawing.outlines.get(name) for name in group]
            wanted = sum(1 << bit for bit, color in enumerate(colors) if color)
            if wanted:
                edges = style_of(scene.task, class_id).edges(
                    scene, group, wanted, class_id=class_id, viewport=padded, line_px=line_px
                )
                outlines.append((edges, colors))
        if outlines:
            _paint_outlines(frame, outlines, density)
        for tint in drawing.marks:
            _paint_tint(frame, tint, padded, line_px)
    legend = drawing.legend
    if not scene.shows_scores:
        legend = [replace(entry, pixels=None) for entry in legend]
    return PaintedFrame(frame[margin:-margin, margin:-margin], legend, (drawing.labels,))


def _ground(
    scene: Scene, drawing: Drawing, viewport: Viewport, backdrop: str, lit: PlaneSample | None
) -> Array | None:
    """The picture under the layers, or None if it is off screen. A toggled layer reuses it.

    `lit` is the sample of the drawing's spotlight.
    """
    key = drawing.picture, drawing.dimmed, drawing.spotlight, viewport, backdrop
    last = scene.last_ground
    if last is None or last[0] != key:
        sampled = drawing.picture.sample(viewport)
        if sampled is None:
            return None
        place, picture = sampled
        frame = _filled(viewport.height, viewport.width, backdrop)
        frame[place] = cv2.transform(picture, _DIMMING) if drawing.dimmed else picture
        if drawing.spotlight:
            _darken_outside(frame, place, lit, bit=drawing.spotlight[1])
        last = scene.last_ground = key, frame
    return last[1].copy()


def _joined_legends(left: list[LegendEntry], right: list[LegendEntry]) -> list[LegendEntry]:
    """Each side keeps its own heading only where it has counts of its own to head."""
    only_left = [entry for entry in left if entry not in right]
    if any(entry.pixels is not None for entry in only_left):
        return left + [entry for entry in right if entry.color or entry not in left]
    shared = [entry for entry in left if entry in right]
    return [entry for entry in only_left + right if entry.color or entry in shared]


def _packed(color: str) -> np.uint32:
    return np.uint32(np.array([*rgb(color), 255], np.uint8).view(np.uint32)[0])


def _filled(height: int, width: int, color: str) -> Array:
    return np.full((height, width, 1), _packed(color), np.uint32).view(np.uint8)


def _darken_outside(
    frame: Array, place: tuple[slice, slice], sample: PlaneSample | None, *, bit: int
) -> None:
    lit = None if sample is None else frame[sample.place].copy()
    # Scaling all four channels and restoring alpha is ten times as fast as scaling three.
    cv2.convertScaleAbs(frame[place], dst=frame[place], alpha=_SURROUND_BRIGHTNESS)
    frame.view(np.uint32)[place] |= _packed("#000000")
    if sample is not None and lit is not None:
        cv2.copyTo(lit, sample.most & np.uint8(1 << bit), frame[sample.place])


def _paint_tint(frame: Array, tint: Tint, viewport: Viewport, line_px: int) -> None:
    sample = tint.plane.sample(viewport)
    if sample is None:
        return
    share = tint.table[:, 3:] / 255
    added = np.hstack([tint.table[:, :3] * share, np.zeros_like(share)])
    kept = np.hstack([np.repeat(255 * (1 - share), 3, axis=1), np.full_like(share, 255)])
    under = frame[sample.place]
    faded = cv2.multiply(under, _looked_up(kept, sample.most), scale=1 / 255)
    cv2.add(faded, _looked_up(added, sample.most), dst=under)
    if tint.has_borders:
        on_border = borders(sample, line_px).view(np.bool_)
        # A border that lies just outside an area takes that area's colour.
        nearby = cv2.dilate(sample.most.astype(np.float32), _SQUARE, iterations=line_px)
        values = nearby[on_border].astype(np.intp)
        under[..., :3][on_border] = tint.table[values, :3]


def _looked_up(table: Array, values: Array) -> Array:
    """The RGBA row of the table for each value."""
    rows = np.rint(table).astype(np.uint8).view(np.int32)[:, 0]
    if values.dtype == np.uint8:
        full = np.zeros(256, np.int32)
        full[: len(rows)] = rows
        packed = cv2.LUT(values, full)
    else:
        packed = rows.take(values)
    return packed[..., None].view(np.uint8)


def _paint_outlines(frame: Array, groups: list[tuple[Array, _BitColors]], density: float) -> None:
    """Paints each bit of each group's edges in its colour, all on one dark halo."""
    any_edge = reduce(np.bitwise_or, (edges for edges, _ in groups))
    halo = np.flatnonzero(cv2.dilate(any_edge, _SQUARE, iterations=max(1, round(density))) != 0)
    pixels = frame.view(np.uint32).reshape(-1)
    under = pixels[halo].view(np.uint8).reshape(-1, 4)
    under[:, :3] = under[:, :3] * _HALO_BRIGHTNESS
    pixels[halo] = under.view(np.uint32)[:, 0]
    across, down = (max(1, round(length * density)) for length in _DASH_PX)
    for edges, colors in groups:
        bits = edges.reshape(-1)[halo]
        on_edge = bits != 0
        positions = halo[on_edge]
        y, x = np.divmod(positions, edges.shape[1])
        dashes = _dash_table(tuple(colors))
        pixels[positions] = dashes[bits[on_edge], (x // across + y // down) % dashes.shape[1]]


@lru_cache(maxsize=64)
def _dash_table(colors: _BitColors) -> Array:
    """Where outlines coincide they take turns, in dashes, so that each stays visible."""
    period = math.lcm(*range(1, len(colors) + 1))
    packed = {bit: _packed(color) for bit, color in enumerate(colors) if color}
    table = np.zeros((1 << len(colors), period), np.uint32)
    for value in range(1, len(table)):
        present = [color for bit, color in packed.items() if value >> bit & 1]
        if present:
            table[value] = present * (period // len(present))
    return table
