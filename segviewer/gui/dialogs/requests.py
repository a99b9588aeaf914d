"""Meets the commands that need a dialog, a file or the clipboard."""

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication, QWidget

from segviewer.gui.dialogs.base import TextDialog, ask_for_path
from segviewer.gui.state.session import Session
from segviewer.gui.state.verdicts import toggle_reason
from segviewer.gui.widgets import to_image
from segviewer.model.config import CONFIG_NAME
from segviewer.pixels import Array
from segviewer.pixels.codec import picture_to_png
from segviewer.render.captioned import captioned
from segviewer.render.paint import paint
from segviewer.support.atomic import write_atomic
from segviewer.support.errors import InputError, os_reason
from segviewer.support.progress import Progress
from segviewer.workspace.places import demo_home
from segviewer.workspace.snapshot import caption_lines, command_lines

# Imported when first opened, which keeps them out of the time to the first photo.
_DIALOGS = {
    "export": ("export", "ExportDialog"),
    "examples": ("examples", "ExamplesDialog"),
    "gates": ("gates", "GatesDialog"),
    "problems": ("problems", "ProblemsDialog"),
    "replay": ("replay", "ReplayDialog"),
    "range": ("score_range", "RangeDialog"),
    "audit": ("audit", "AuditDialog"),
    "parity": ("parity", "ParityDialog"),
    "help": ("help", "HelpDialog"),
    "about": ("help", "AboutDialog"),
}
_DEMO_CASES = 50


class Requests(QObject):
    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self._refused: Path | None = None
        session.asked.connect(self._on_asked)
        session.loader.refused.connect(self._note_refusal)

    def _note_refusal(self, path: Path, _: object) -> None:
        self._refused = path

    def _on_asked(self, what: str, name: Any) -> None:
        if what == "demo":
            self._session.background.run(
                "corpus", _written_demo, self._session.loader.open, title="Drawing the demo"
            )
        elif what == "copy view":
            self._picture(self._copy)
        elif what == "dialog" and name in _DIALOGS:
            module, kind = _DIALOGS[name]
            getattr(import_module(f"segviewer.gui.dialogs.{module}"), kind)(
                self._window, self._session
            ).open()
        elif what == "dialog":
            self._simple_dialog(name)

    def _simple_dialog(self, name: str) -> None:
        window, session = self._window, self._session
        start = session.corpus.root.parent if session.is_open else Path.cwd()
        if name == "open":
            ask_for_path(window, "Open a corpus or a bundle", start, session.loader.open)
        elif name == "open file":
            ask_for_path(
                window,
                "Open a file",
                start,
                session.loader.open,
                kinds="Corpora, bundles and packs (*.toml *.zip *.h5)",
            )
        elif name == "import" and (
            known := session.corpus.config_path if session.is_open else self._refused
        ):
            self._edit_sources(known)
        elif name == "import":
            ask_for_path(window, "The folder to import", start, self._edit_sources)
        elif name == "save view":
            stem = re.sub(r"[^\w.-]+", "-", session.state.case_id or "")[:80]
            ask_for_path(
                window,
                "Save the view",
                start / f"{stem}-{session.look.view}.png",
                self.save_view,
                kinds="PNG (*.png)",
                saving=True,
            )
        elif name == "save filter":
            self._ask(
                "Save this filter",
                "Its name in the filter menu:",
                "",
                lambda text: session.save_filter(text, session.state.query),
            )
        elif name == "new reason":
            self._ask(
                "New reason tag",
                "A word or two for what went wrong:",
                "",
                lambda text: toggle_reason(session, text),
            )
        elif name == "reviewer":
            self._ask(
                "Reviewer",
                "The name recorded with your verdicts from now on:",
                session.reviews.reviewer.name,
                self._rename,
            )

    def _ask(self, title: str, question: str, text: str, given: Callable[[str], object]) -> None:
        TextDialog(self._window, self._session, title, question, text, given).open()

    def _rename(self, name: str) -> None:
        self._session.prefer(reviewer=name)
        self._session.reviews.rename(name)

    def _edit_sources(self, path: Path) -> None:
        from segviewer.gui.dialogs.sources import SourcesDialog

        config_path = path if path.suffix.lower() == ".toml" else path / CONFIG_NAME
        SourcesDialog(self._window, self._session, config_path.absolute()).open()

    def _picture(
        self, use: Callable[[Array], object], write: Callable[[Array], object] | None = None
    ) -> None:
        session = self._session
        scene, look, blind, corpus = session.scene, session.look, session.blind, session.corpus
        viewport, density = session.viewport, session.density
        assert scene is not None

        def draw(_: Progress) -> Array:
            frame = paint(scene, look, viewport, density)
            lines = caption_lines(scene, look, with_scores=not blind)
            lines += command_lines(corpus, scene.pixels.case_id)
            picture = captioned(frame.without_counts() if blind else frame, lines, density)
            if write:
                write(picture)
            return picture

        session.background.run("pictures", draw, use)

    def _copy(self, picture: Array) -> None:
        QApplication.clipboard().setImage(to_image(picture).copy())
        self._session.status_message.emit("Copied the view, with its legend.")

    def save_view(self, path: Path) -> None:
        def write(picture: Array) -> None:
            try:
                write_atomic(path, picture_to_png(picture))
            except OSError as error:
                raise InputError(
                    f"{path} cannot be written: {os_reason(error)}.", "Choose another place."
                ) from error

        self._picture(lambda _: self._session.status_message.emit(f"Saved {path}"), write)


def _written_demo(progress: Progress) -> Path:
    from segviewer.demo import is_demo, write_demo

    directory = demo_home("mask", _DEMO_CASES)
    if not is_demo(directory, cases=_DEMO_CASES, task="mask"):
        write_demo(directory, cases=_DEMO_CASES, progress=progress)
    return directory
