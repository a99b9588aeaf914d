"""Paints a scene at screen resolution, as RGBA bytes."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from segviewer.pixels import Array
from segviewer.render.colors import BACKDROP, rgb
from segviewer.render.look import ROLES, Look, Role
from segviewer.render.overlays import Drawing, LegendEntry, Subject, Tint, drawing_of
from segviewer.render.sampling import Sample
from segviewer.render.scene import Scene
from segviewer.render.viewport import Viewport

SIDE_GAP_PX = 4
_SQUARE = np.ones((3, 3), np.uint8)
_HALO_KEEPS = 0.42
_DASH_PX = 5, 7
# Greyer and darker, so that marks stand out on any photo.
_DIMMING = np.vstack(
    [np.hstack([np.eye(3) * 0.2 + np.array([0.1, 0.2, 0.04]), np.zeros((3, 1))]), [0, 0, 0, 1]]
)


@dataclass(frozen=True)
class Frame:
    rgba: Array
    legend: list[LegendEntry]

    def without_counts(self) -> "Frame":
        """Counts of fixed and broken pixels are scores, which a blind audit hides."""
        return Frame(self.rgba, [replace(entry, pixels=None) for entry in self.legend])


def pane_width(width: int, look: Look) -> int:
    """Side by side, each stage gets half of the screen."""
    return max((width - SIDE_GAP_PX) // 2, 1) if look.layout == "side" else width


def paint(
    scene: Scene, look: Look, viewport: Viewport, density: float = 1, backdrop: str = BACKDROP
) -> Frame:
    """`viewport` is that of one pane. `density` is device pixels per point; it thickens lines."""

    def pane(subject: Subject | None) -> tuple[Array, list[LegendEntry]]:
        drawing = drawing_of(scene, look, subject)
        return _paint_pane(scene, look, drawing, viewport, density, backdrop), drawing.legend

    if look.layout == "single":
        rgba, legend = pane("raw" if look.flipped and "raw" in scene.layers else None)
        return Frame(np.ascontiguousarray(rgba), legend)
    (left, left_legend), (right, legend) = pane("raw"), pane("raw" if look.flipped else "test")
    if look.layout == "wipe":
        split = round(look.wipe * viewport.width)
        rgba = np.hstack([left[:, :split], right[:, split:]])
    else:
        rgba = np.hstack([left, _filled(viewport.height, SIDE_GAP_PX, backdrop), right])
    return Frame(rgba, _joined(left_legend, legend))


def painted(scene: Scene, look: Look, viewport: Viewport, density: float, backdrop: str) -> Frame:
    """`paint`, keeping the last frame, so that a prefetched case is on screen with no work."""
    terms, last = (look, viewport, density, backdrop), scene.last_frame
    if last is None or last[0] != terms:
        last = scene.last_frame = terms, paint(scene, *terms)
    return last[1]


def _joined(left: list[LegendEntry], right: list[LegendEntry]) -> list[LegendEntry]:
    """Each side keeps its own heading only where it has counts of its own to head."""
    only_left = [entry for entry in left if entry not in right]
    if any(entry.pixels is not None for entry in only_left):
        return left + [entry for entry in right if entry.color or entry not in left]
    return [
        entry for entry in only_left + right if entry.color or (entry in left and entry in right)
    ]


def _packed(color: str) -> np.uint32:
    return np.array([*rgb(color), 255], np.uint8).view(np.uint32)[0]


def _filled(height: int, width: int, color: str) -> Array:
    return np.full((height, width, 1), _packed(color), np.uint32).view(np.uint8)


def _paint_pane(
    scene: Scene, look: Look, drawing: Drawing, viewport: Viewport, density: float, backdrop: str
) -> Array:
    line_px = max(1, round(density * (2 if viewport.scale >= 3 * density else 1)))
    # Masks are cut off at the screen's edge; the false outline there falls in this margin.
    margin = line_px + 2
    padded = replace(
        viewport, width=viewport.width + 2 * margin, height=viewport.height + 2 * margin
    )
    frame = _filled(padded.height, padded.width, backdrop)
    if sampled := drawing.picture.sample(padded):
        place, colors = sampled
        frame[place] = cv2.transform(colors, _DIMMING) if drawing.dimmed else colors
        for tint in drawing.fills:
            _tint(frame, tint, padded)
        if drawing.outlines:
            edges = _edges(scene, look, list(drawing.outlines), padded, line_px)
            _draw_edges(frame, edges, drawing.outlines, density)
        for tint in drawing.marks:
            _tint(frame, tint, padded)
    return frame[margin:-margin, margin:-margin]


def _tint(frame: Array, tint: Tint, viewport: Viewport) -> None:
    sample = tint.plane.sample(viewport)
    if sample is None:
        return
    share = tint.table[:, 3:] / 255
    added = np.hstack([tint.table[:, :3] * share, np.zeros_like(share)])
    kept = np.hstack([np.repeat(255 * (1 - share), 3, axis=1), np.full_like(share, 255)])

    def looked_up(table: Array) -> Array:
        rows = np.rint(table).astype(np.uint8).view(np.uint32)[:, 0]
        if sample.most.dtype != np.uint8:
            return rows.take(sample.most)[..., None].view(np.uint8)
        full = np.zeros(256, np.int32)
        full[: len(rows)] = rows.view(np.int32)
        return cv2.LUT(sample.most, full)[..., None].view(np.uint8)

    under = frame[sample.place]
    cv2.add(cv2.multiply(under, looked_up(kept), scale=1 / 255), looked_up(added), dst=under)


def _edges(scene: Scene, look: Look, roles: list[Role], viewport: Viewport, line_px: int) -> Array:
    """A bit for each role, on the screen pixels just inside its edge."""
    edges = np.zeros((viewport.height, viewport.width), np.uint8)
    if scene.shows_all_classes(look.class_id):
        for role in roles:
            if sample := scene.class_map(role)[0].sample(viewport):
                edges[sample.place] |= _class_edges(sample, line_px) << ROLES.index(role)
    elif sample := scene.regions(look.class_id).plane.sample(viewport):
        core = sample.least
        for _ in range(line_px):
            core = _eroded(core)
        wanted = sum(1 << ROLES.index(role) for role in roles)
        edges[sample.place] = sample.most & ~core & np.uint8(wanted)
    return edges


def _eroded(bits: Array) -> Array:
    core = np.zeros_like(bits)
    across = bits[1:-1, 1:-1] & bits[1:-1, :-2] & bits[1:-1, 2:]
    core[1:-1, 1:-1] = across & bits[:-2, 1:-1] & bits[2:, 1:-1]
    return core


def _class_edges(sample: Sample, line_px: int) -> Array:
    ids = sample.most
    edges = sample.least != ids
    edges[:, 1:] |= ids[:, 1:] != ids[:, :-1]
    edges[1:] |= ids[1:] != ids[:-1]
    # An even line straddles the border between the two pixels.
    thick = np.ones((line_px, line_px), np.uint8)
    return cv2.dilate(edges.view(np.uint8), thick, anchor=((line_px - 1) // 2,) * 2)


def _draw_edges(frame: Array, edges: Array, colors: dict[Role, str], density: float) -> None:
    halo = np.flatnonzero(cv2.dilate(edges, _SQUARE, iterations=max(1, round(density))) != 0)
    pixels = frame.view(np.uint32).reshape(-1)
    under = pixels[halo].view(np.uint8).reshape(-1, 4)
    under[:, :3] = under[:, :3] * _HALO_KEEPS
    pixels[halo] = under.view(np.uint32)[:, 0]
    bits = edges.reshape(-1)[halo]
    at, bits = halo[bits != 0], bits[bits != 0]
    # Where outlines coincide they take turns, in dashes, so that each stays visible.
    turns = np.zeros((1 << len(ROLES), 6), np.uint32)
    for value in range(1, len(turns)):
        present = [colors[r] for bit, r in enumerate(ROLES) if value >> bit & 1 and r in colors]
        turns[value] = (
            [_packed(present[turn % len(present)]) for turn in range(6)] if present else 0
        )
    y, x = np.divmod(at, edges.shape[1])
    across, down = (max(1, round(length * density)) for length in _DASH_PX)
    pixels[at] = turns[bits, (x // across + y // down) % 6]
