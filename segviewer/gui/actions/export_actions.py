"""Exporting a bundle, and copying or saving the view."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication

from segviewer.gui.actions.base import ActionGroup, ActionSpec, Menu
from segviewer.gui.actions.conditions import has_journal, has_scene, is_scored
from segviewer.gui.actions.file_actions import start_folder
from segviewer.gui.dialogs.base import ask_for_path
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import to_image
from segviewer.pixels import Array
from segviewer.pixels.codec import picture_to_png
from segviewer.render.captioned import captioned
from segviewer.render.paint import paint
from segviewer.support.atomic import write_atomic
from segviewer.support.errors import InputError, os_reason
from segviewer.support.progress import Progress
from segviewer.workspace.snapshot import caption_lines, command_lines


def export_bundle(session: Session, *, with_examples: bool = False) -> None:
    from segviewer.gui.dialogs.export import ExportDialog

    ExportDialog(session.window, session, with_examples=with_examples).open()


def compose_figure(session: Session) -> None:
    from segviewer.gui.dialogs.figure import FigureDialog

    FigureDialog(session.window, session).open()


def _can_publish(session: Session) -> bool:
    if not has_journal(session):
        return False
    return session.corpus.has_reference or session.evaluation.has_no_reference_by_choice


def _can_draw_figure(session: Session) -> bool:
    if not is_scored(session) or session.evaluation.parity_of:
        return False
    return session.evaluation.has_answer and session.evaluation.has_all_masks


def _view_painter(session: Session) -> Callable[[Progress], Array]:
    """A job that paints the present view with its legend."""
    scene, look, corpus = session.scene, session.look, session.corpus
    viewport, density = session.camera.viewport, session.camera.density
    assert scene is not None

    def draw(_: Progress) -> Array:
        lines = caption_lines(scene, look) + command_lines(corpus, scene.pixels.case_id)
        return captioned(paint(scene, look, viewport, density), lines, density)

    return draw


def _copy_view(session: Session) -> None:
    def copy(picture: Array) -> None:
        QApplication.clipboard().setImage(to_image(picture).copy())
        session.status_message.emit("Copied the view, with its legend.")

    session.background.run("pictures", _view_painter(session), copy)


def _ask_where_to_save_view(session: Session) -> None:
    stem = re.sub(r"[^\w.-]+", "-", session.state.case_id or "")[:80]
    start = start_folder(session) / f"{stem}-{session.look.view}.png"
    save = partial(_save_view, session)
    ask_for_path(session.window, "Save the view", start, save, kinds="PNG (*.png)", saving=True)


def _save_view(session: Session, path: Path) -> None:
    draw = _view_painter(session)

    def write(progress: Progress) -> None:
        try:
            write_atomic(path, picture_to_png(draw(progress)))
        except OSError as error:
            cause = f"{path} cannot be written: {os_reason(error)}."
            raise InputError(cause, "Choose another place.") from error

    session.background.run(
        "pictures", write, lambda _: session.status_message.emit(f"Saved {path}")
    )


EXPORTING = ActionGroup(
    Menu.FILE,
    [
        ActionSpec(
            "export",
            "Export…",
            export_bundle,
            keys=("Ctrl+E",),
            enabled=_can_publish,
            button_text="Export",
            hint="Write a verified bundle",
        ),
        ActionSpec(
            "figure",
            "Compose a figure…",
            compose_figure,
            keys=("Ctrl+Shift+F",),
            enabled=_can_draw_figure,
            hint="Cases by stages, for a paper",
        ),
        ActionSpec(
            "copy view",
            "Copy view",
            _copy_view,
            keys=("Ctrl+C",),
            enabled=has_scene,
            icon="copy",
            hint="With its legend",
        ),
        ActionSpec(
            "save view", "Save view…", _ask_where_to_save_view, keys=("Ctrl+S",), enabled=has_scene
        ),
    ],
)
