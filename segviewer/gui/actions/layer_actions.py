"""Outlines, fills, opacity, flipping and classes."""

from functools import partial

from segviewer.gui.actions.base import ActionGroup, ActionSpec, Menu
from segviewer.gui.actions.conditions import has_scene
from segviewer.gui.state.session import Session
from segviewer.pixels.objects import NO_OBJECT
from segviewer.render.kinds import style_of
from segviewer.render.look import ROLES, LayerRole


def _outline_action(role: LayerRole) -> ActionSpec:
    return ActionSpec(
        f"outline.{role}",
        f"{role.capitalize()} outline",
        lambda session: session.update(look=session.look.with_outline_toggled(role)),
        keys=(str(ROLES.index(role) + 1),),
        checked=lambda session: role in session.look.shown_outlines,
    )


def _fill_action(role: LayerRole) -> ActionSpec:
    return ActionSpec(
        f"fill.{role}",
        f"{role.capitalize()} fill",
        lambda session: session.update(look=session.look.with_fill_toggled(role)),
        keys=tuple(f"{modifier}+{ROLES.index(role) + 1}" for modifier in ("Shift", "Ctrl")),
        checked=lambda session: role in session.look.fills and session.look.view == "layers",
    )


def _change_opacity(session: Session, step: float) -> None:
    opacity = min(max(session.look.opacity + step, 0.05), 1)
    session.set_look(opacity=round(opacity, 2))


def _has_classes(session: Session) -> bool:
    return has_scene(session) and style_of(session.corpus.task).offers_classes


def _has_one_region(session: Session) -> bool:
    return session.scene is not None and session.scene.has_kinds(session.look.class_id)


def _toggle_kinds(session: Session) -> None:
    look = session.look
    if look.view in ("change", "error"):
        session.set_look(by_kind=not look.by_kind)
    else:
        session.set_look(by_kind=True, view="change" if session.is_paired else "error")


def _cycle_class(session: Session, step: int) -> None:
    """Steps through the classes in this case, and back to all of them."""
    assert session.photo_scene
    choices = [None, *(each for each in session.photo_scene.class_ids() if each != NO_OBJECT)]
    chosen = session.look.class_id
    position = choices.index(chosen) if chosen in choices else 0
    session.set_look(class_id=choices[(position + step) % len(choices)])


OUTLINES = ActionGroup(Menu.LAYERS, [_outline_action(role) for role in ROLES])
FILLS = ActionGroup(Menu.LAYERS, [_fill_action(role) for role in ROLES])
OPACITY = ActionGroup(
    Menu.LAYERS,
    [
        ActionSpec(
            "fainter",
            "Fainter fills",
            partial(_change_opacity, step=-0.1),
            keys=("[",),
            repeats=True,
        ),
        ActionSpec(
            "stronger",
            "Stronger fills",
            partial(_change_opacity, step=0.1),
            keys=("]",),
            repeats=True,
        ),
    ],
)
HELD = ActionGroup(
    Menu.LAYERS,
    [
        ActionSpec(
            "flip",
            "Flip test to raw",
            lambda session: session.set_look(flipped=True),
            release=lambda session: session.set_look(flipped=False),
            keys=("Space",),
            checked=lambda session: session.look.flipped,
        ),
        ActionSpec(
            "photo only",
            "Photo alone",
            lambda session: session.set_look(photo_only=True),
            release=lambda session: session.set_look(photo_only=False),
            keys=("Q",),
            checked=lambda session: session.look.photo_only,
        ),
    ],
)
CLASSES = ActionGroup(
    Menu.LAYERS,
    [
        ActionSpec(
            "next class",
            "Next class",
            partial(_cycle_class, step=1),
            keys=("C",),
            enabled=_has_classes,
            repeats=True,
        ),
        ActionSpec(
            "previous class",
            "Previous class",
            partial(_cycle_class, step=-1),
            keys=("Shift+C",),
            enabled=_has_classes,
            repeats=True,
        ),
    ],
)

COLORS = ActionGroup(
    Menu.LAYERS,
    [
        ActionSpec(
            "dim",
            "Dim the surround",
            lambda session: session.set_look(dims_surround=not session.look.dims_surround),
            keys=("Shift+Q",),
            enabled=_has_one_region,
            checked=lambda session: session.look.dims_surround,
            icon="dim",
            hint="Darkens the photo outside the stage's mask",
        ),
        ActionSpec(
            "by kind",
            "Colour by kind of error",
            _toggle_kinds,
            keys=("I",),
            enabled=lambda session: _has_one_region(session) and session.corpus.has_reference,
            checked=lambda session: session.look.by_kind,
            icon="kinds",
            hint="In the Change and Error views",
        ),
    ],
)

GROUPS = (OUTLINES, FILLS, OPACITY, HELD, COLORS, CLASSES)
