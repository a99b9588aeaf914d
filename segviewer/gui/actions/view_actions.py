"""Views, layouts, zoom and themes."""

from functools import partial

from segviewer.gui.actions.base import ActionGroup, ActionSpec, Menu, sends
from segviewer.gui.actions.conditions import always, has_scene, is_paired
from segviewer.gui.state.requests import MoveSideways, Pan, ToggleFit, ZoomBy, ZoomToActualSize
from segviewer.gui.state.session import Session
from segviewer.gui.theme import apply_theme
from segviewer.render.look import PaneLayout, View
from segviewer.render.views import VIEWS

_ZOOM_STEP = 1.5
THUMBNAIL_WIDTHS = 150, 600


def _cycle_view(session: Session, step: int) -> None:
    views = session.corpus.task.views
    position = views.index(session.look.view) + step
    session.set_look(view=views[position % len(views)])


def _toggle_layout(session: Session, layout: PaneLayout) -> None:
    session.set_look(layout="single" if session.look.layout == layout else layout)


def _resize_thumbnails(session: Session, factor: float) -> None:
    smallest, largest = THUMBNAIL_WIDTHS
    width = round(session.state.thumbnail_width * factor)
    session.update(thumbnail_width=min(max(width, smallest), largest))


def _view_action(view: View) -> ActionSpec:
    def is_offered(session: Session) -> bool:
        return session.is_open and view in session.corpus.task.views

    return ActionSpec(
        f"view.{view}",
        VIEWS[view].title,
        lambda session: session.set_look(view=view),
        enabled=is_offered,
        visible=is_offered,
        checked=lambda session: session.look.view == view,
        hint=VIEWS[view].hint,
    )


def _theme_action(name: str) -> ActionSpec:
    def run(session: Session) -> None:
        apply_theme(name)
        session.saved.set_preferences(theme=name)
        session.theme_changed.emit()

    return ActionSpec(
        f"theme.{name}",
        f"{name.capitalize()} theme",
        run,
        enabled=always,
        checked=lambda session: session.saved.preferences.theme == name,
    )


VIEW_CHOICE = ActionGroup(
    Menu.VIEW,
    [
        ActionSpec("next view", "Next view", partial(_cycle_view, step=1), keys=("D",)),
        ActionSpec(
            "previous view", "Previous view", partial(_cycle_view, step=-1), keys=("Shift+D",)
        ),
        *map(_view_action, VIEWS),
    ],
)
LAYOUTS = ActionGroup(
    Menu.VIEW,
    [
        ActionSpec(
            "wipe",
            "Wipe",
            partial(_toggle_layout, layout="wipe"),
            keys=("W",),
            enabled=is_paired,
            checked=lambda session: session.look.layout == "wipe",
            icon="wipe",
            hint="Raw on the left, test on the right; drag the line, or press Left and Right",
        ),
        ActionSpec(
            "side",
            "Side by side",
            partial(_toggle_layout, layout="side"),
            keys=("S",),
            enabled=is_paired,
            checked=lambda session: session.look.layout == "side",
            icon="side",
        ),
    ],
)
ZOOM = ActionGroup(
    Menu.VIEW,
    [
        ActionSpec(
            "fit",
            "Fit photo or target",
            sends(ToggleFit()),
            keys=("F",),
            enabled=has_scene,
            icon="fit",
        ),
        ActionSpec(
            "lock zoom",
            "Lock zoom",
            lambda session: session.update(zoom_locked=not session.state.zoom_locked),
            keys=("Z",),
            checked=lambda session: session.state.zoom_locked,
            icon="lock",
            hint="Keep this zoom from case to case",
        ),
        ActionSpec(
            "zoom in",
            "Zoom in",
            sends(ZoomBy(_ZOOM_STEP)),
            keys=("+", "="),
            enabled=has_scene,
            repeats=True,
        ),
        ActionSpec(
            "zoom out",
            "Zoom out",
            sends(ZoomBy(1 / _ZOOM_STEP)),
            keys=("-",),
            enabled=has_scene,
            repeats=True,
        ),
        ActionSpec(
            "actual size",
            "Actual pixels",
            sends(ZoomToActualSize()),
            keys=("0",),
            enabled=has_scene,
        ),
    ],
)
PANNING = ActionGroup(
    Menu.VIEW,
    [
        ActionSpec(
            "left", "Pan or wipe left", sends(MoveSideways(-1)), keys=("Left",), repeats=True
        ),
        ActionSpec(
            "right", "Pan or wipe right", sends(MoveSideways(1)), keys=("Right",), repeats=True
        ),
        ActionSpec(
            "pan up",
            "Pan up",
            sends(Pan(down=-1)),
            keys=("Shift+Up",),
            enabled=has_scene,
            repeats=True,
        ),
        ActionSpec(
            "pan down",
            "Pan down",
            sends(Pan(down=1)),
            keys=("Shift+Down",),
            enabled=has_scene,
            repeats=True,
        ),
    ],
    in_menu_bar=False,
)
THUMBNAILS = ActionGroup(
    Menu.VIEW,
    [
        ActionSpec(
            "crop",
            "Crop thumbnails to the change",
            lambda session: session.update(crop_thumbnails=not session.state.crop_thumbnails),
            keys=("Shift+G",),
            checked=lambda session: session.state.crop_thumbnails,
            button_text="Crop to the change",
        ),
        ActionSpec(
            "larger thumbnails",
            "Larger thumbnails",
            partial(_resize_thumbnails, factor=1.25),
            keys=("Ctrl+Up",),
        ),
        ActionSpec(
            "smaller thumbnails",
            "Smaller thumbnails",
            partial(_resize_thumbnails, factor=0.8),
            keys=("Ctrl+Down",),
        ),
    ],
)
THEMES = ActionGroup(Menu.VIEW, [_theme_action(name) for name in ("light", "dark", "system")])

GROUPS = (VIEW_CHOICE, LAYOUTS, ZOOM, PANNING, THUMBNAILS, THEMES)
