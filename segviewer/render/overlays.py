"""Decides what a look puts over a scene, and the legend that explains it."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from segviewer.model.config import TRIMAPS
from segviewer.pixels import Array
from segviewer.render import colors
from segviewer.render.look import ROLES, Look, Role
from segviewer.render.sampling import Picture, Plane
from segviewer.render.scene import Marks, Scene

Subject = Literal["raw", "test"]
_MOST_CLASSES_IN_LEGEND = 14


@dataclass(frozen=True)
class Tint:
    plane: Plane
    table: Array
    """An RGBA row, in floats from 0 to 255, for each value of the plane."""


@dataclass(frozen=True)
class LegendEntry:
    label: str
    color: str | None
    pixels: int | None = None
    is_line: bool = False


@dataclass
class Drawing:
    """Painted in this order: picture, fills, outlines, marks."""

    picture: Picture
    dimmed: bool = False
    fills: list[Tint] = field(default_factory=list)
    outlines: dict[Role, str] = field(default_factory=dict)
    marks: list[Tint] = field(default_factory=list)
    legend: list[LegendEntry] = field(default_factory=list)


def drawing_of(scene: Scene, look: Look, subject: Subject | None = None) -> Drawing:
    """`subject` is the one stage to show, on one side of a split or while flipping."""
    drawing = Drawing(scene.photo())
    if look.photo_only:
        return drawing
    role: Subject = subject or "test"
    if look.view == "layers":
        _add_fills(drawing, scene, look, _roles(look.fills, scene, subject))
    elif look.view in ("alpha", "composite"):
        _show_matte(drawing, scene, look, role)
    elif look.view == "band":
        _mark_band(drawing, scene)
    elif look.view == "change" and subject is None and "raw" in scene.layers:
        _mark_change(drawing, scene, look)
    elif not scene.can_judge(role):
        lacking = "reference" if role in scene.layers else scene.names[role]
        drawing.legend.append(LegendEntry(f"no {lacking or 'stage'} to compare", None))
    elif look.view == "boundary":
        _mark_boundary(drawing, scene, look, role)
    else:
        _mark_errors(drawing, scene, look, role)
    outlined = _roles(look.shown_outlines, scene, subject)
    if look.view == "layers" and subject in scene.layers and not _roles(look.fills, scene, subject):
        outlined = _roles(frozenset({*outlined, role}), scene, subject)
    for each in outlined:
        drawing.outlines[each] = look.colors[each]
        if LegendEntry(scene.names[each], look.colors[each]) not in drawing.legend:
            drawing.legend.append(LegendEntry(scene.names[each], look.colors[each], is_line=True))
    if look.view != "composite" and (ignored := scene.ignored()):
        drawing.fills.append(Tint(ignored.plane, _flag_table([(colors.IGNORED, 0.65)])))
        drawing.legend.append(LegendEntry("ignored", colors.IGNORED, ignored.counts[0]))
    return drawing


def _roles(wanted: frozenset[Role], scene: Scene, subject: Subject | None) -> list[Role]:
    if subject and wanted - {"reference"}:
        wanted = wanted - {"raw", "test"} | {subject}
    return [role for role in ROLES if role in wanted and role in scene.layers]


def _flag_table(styles: list[tuple[str, float] | None], *, mix: bool = False) -> Array:
    """For bit flags. Higher bits cover lower ones, or with `mix` are averaged with them."""
    table = np.zeros((1 << len(styles), 4))
    for value in range(len(table)):
        rows = [
            (*colors.rgb(style[0]), style[1] * 255)
            for bit, style in enumerate(styles)
            if style and value >> bit & 1
        ]
        if rows:
            table[value] = np.mean(rows, axis=0) if mix else rows[-1]
    return table


def _add_fills(drawing: Drawing, scene: Scene, look: Look, roles: list[Role]) -> None:
    if scene.shows_all_classes(look.class_id):
        _add_class_fills(drawing, scene, look, roles)
        return
    if scene.task.kind.has_opacity:
        for role in roles:
            table = np.tile([*colors.rgb(look.colors[role]), 0.0], (256, 1))
            table[:, 3] = np.arange(256) * look.opacity
            drawing.fills.append(Tint(scene.opacity_plane(role), table))
    elif roles:
        styles = [(look.colors[role], look.opacity) if role in roles else None for role in ROLES]
        drawing.fills.append(
            Tint(scene.regions(look.class_id).plane, _flag_table(styles, mix=True))
        )
    drawing.legend += [LegendEntry(scene.names[role], look.colors[role]) for role in roles]


def class_table(scene: Scene, ids: list[int], opacity: float) -> Array:
    ignore = scene.task.protocol.ignore
    return np.array(
        [
            (
                *colors.rgb(colors.class_color(label, scene.classes)),
                opacity * 255 * (label != ignore),
            )
            for label in ids
        ]
    )


def _add_class_fills(drawing: Drawing, scene: Scene, look: Look, roles: list[Role]) -> None:
    shown: set[int] = set()
    for role in roles:
        plane, ids = scene.class_map(role)
        drawing.fills.append(Tint(plane, class_table(scene, ids, look.opacity / len(roles) ** 0.5)))
        drawing.legend.append(LegendEntry(f"{scene.names[role]}:", None))
        shown.update(ids)
    listed = sorted(shown - {scene.task.protocol.ignore})
    for label in listed[:_MOST_CLASSES_IN_LEGEND]:
        color = colors.class_color(label, scene.classes)
        drawing.legend.append(LegendEntry(scene.class_name(label), color))
    if len(listed) > _MOST_CLASSES_IN_LEGEND:
        drawing.legend.append(LegendEntry(f"+{len(listed) - _MOST_CLASSES_IN_LEGEND} more", None))


def _show_matte(drawing: Drawing, scene: Scene, look: Look, stage: Role) -> None:
    role = next((each for each in (stage, ROLES[2]) if each in scene.layers), None)
    if role:
        is_alpha = look.view == "alpha"
        picture = scene.alpha_picture(role) if is_alpha else scene.composite(role, look.backdrop)
        drawing.picture = picture
        drawing.legend.append(LegendEntry(f"{look.view} of {scene.names[role]}", None))


def _mark(drawing: Drawing, marks: Marks, styles: list[tuple[str, str, float] | None]) -> None:
    drawing.dimmed = True
    table = _flag_table([style and style[1:] for style in styles])
    drawing.marks.append(Tint(marks.plane, table))
    entries = zip(styles, marks.counts, strict=True)
    drawing.legend += reversed([LegendEntry(s[0], s[1], pixels) for s, pixels in entries if s])


def _mark_band(drawing: Drawing, scene: Scene) -> None:
    if band := scene.band():
        derived = f"derived, {scene.task.protocol.band_width} px"
        origin = "from the trimap" if TRIMAPS in scene.pixels.layers else derived
        _mark(drawing, band, [(f"unknown band ({origin})", colors.BAND, 0.5)])


def _mark_change(drawing: Drawing, scene: Scene, look: Look) -> None:
    change = scene.change(look.class_id)
    if change is None:
        drawing.legend.append(LegendEntry(f"no {scene.names['test']} to compare", None))
    elif "reference" in scene.layers:
        wrong = ("still wrong", colors.NEUTRAL, 0.42)
        _mark(drawing, change, [wrong, ("fixed", colors.GOOD, 1), ("broken", colors.BAD, 1), None])
    else:
        _mark(drawing, change, [None, None, None, ("changed", colors.LEAKED, 1)])


def _mark_errors(drawing: Drawing, scene: Scene, look: Look, role: Role) -> None:
    drawing.legend.append(LegendEntry(f"{scene.names[role]}:", None))
    if scene.task.kind.has_opacity:
        heat = colors.heat_colors()
        table = np.column_stack([heat, np.minimum(np.arange(256) * 16.0, 255)])
        drawing.dimmed = True
        drawing.marks.append(Tint(scene.error_levels(role, None), table))
        for label, level in (("error 0.1", 26), ("0.25", 64), ("0.5", 128), ("1", 255)):
            drawing.legend.append(LegendEntry(label, colors.hex_of(tuple(heat[level]))))
    elif scene.shows_all_classes(look.class_id):
        _mark(drawing, scene.errors(role, None), [None, ("wrong class", colors.BAD, 0.8)])
    else:
        errors = scene.errors(role, look.class_id)
        _mark(drawing, errors, [("leaked", colors.LEAKED, 0.72), ("missed", colors.MISSED, 0.72)])


def _mark_boundary(drawing: Drawing, scene: Scene, look: Look, role: Role) -> None:
    name = scene.names[role]
    drawing.legend.append(LegendEntry(f"within {scene.radius_px:g} px:", None))
    _mark(
        drawing,
        scene.boundary(role, look.class_id),
        [
            ("reference matched", "#ffffff", 1),
            (f"{name} matched", colors.GOOD, 1),
            ("reference unmatched", colors.UNMATCHED_REFERENCE, 1),
            (f"{name} unmatched", colors.BAD, 1),
        ],
    )
