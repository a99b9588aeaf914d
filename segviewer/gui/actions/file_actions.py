"""Opening, reloading, scoring and closing a corpus."""

import os
from pathlib import Path

from segviewer.gui.actions.base import ActionGroup, ActionSpec, Menu
from segviewer.gui.actions.conditions import always, is_editable
from segviewer.gui.dialogs.base import ask_for_path
from segviewer.gui.state.session import Session
from segviewer.model.candidates import UndecidedSources
from segviewer.model.config import CONFIG_NAME
from segviewer.support.progress import Progress
from segviewer.workspace.places import demo_home

_DEMO_CASES = 50


def start_folder(session: Session) -> Path:
    """The folder in which file dialogs open."""
    return session.corpus.root.parent if session.is_open else Path.cwd()


def _open_folder(session: Session) -> None:
    title = "Open a corpus or a bundle"
    ask_for_path(session.window, title, start_folder(session), session.loader.open)


def _open_file(session: Session) -> None:
    kinds = "Corpora, bundles and packs (*.toml *.zip *.h5)"
    start = start_folder(session)
    ask_for_path(session.window, "Open a file", start, session.loader.open, kinds=kinds)


def _write_demo(progress: Progress) -> Path:
    from segviewer.demo import is_demo, write_demo

    directory = demo_home("mask", _DEMO_CASES)
    if not is_demo(directory, cases=_DEMO_CASES, task="mask"):
        write_demo(directory, cases=_DEMO_CASES, progress=progress)
    return directory


def _open_demo(session: Session) -> None:
    session.background.run("corpus", _write_demo, session.loader.open, title="Drawing the demo")


def open_sources_dialog(
    session: Session, path: Path, question: UndecidedSources | None = None
) -> None:
    """Opens the Sources dialog on a folder or a configuration file."""
    from segviewer.gui.dialogs.sources import SourcesDialog

    config_path = path if path.suffix.lower() == ".toml" else path / CONFIG_NAME
    SourcesDialog(session.window, session, Path(os.path.abspath(config_path)), question).open()


def _edit_sources(session: Session) -> None:
    known = session.corpus.config_path if session.is_open else session.loader.refused_path
    if known:
        open_sources_dialog(session, known)
        return
    ask_for_path(
        session.window,
        "The folder to import",
        start_folder(session),
        lambda path: open_sources_dialog(session, path),
    )


def _can_load(session: Session) -> bool:
    return session.is_open and not session.loader.busy


def _score(session: Session) -> None:
    if session.loader.results is None:
        session.loader.score()
    else:
        session.loader.reload()


OPENING = ActionGroup(
    Menu.FILE,
    [
        ActionSpec(
            "open",
            "Open folder…",
            _open_folder,
            keys=("Ctrl+O",),
            enabled=always,
            icon="open",
            button_text="Open",
        ),
        ActionSpec(
            "open file",
            "Open file…",
            _open_file,
            keys=("Ctrl+Shift+O",),
            enabled=always,
            hint="A segviewer.toml, a zipped bundle or a pack",
        ),
        ActionSpec("demo", "Open the demo", _open_demo, enabled=always, icon="demo"),
        ActionSpec(
            "import",
            "Sources…",
            _edit_sources,
            keys=("Ctrl+I",),
            enabled=lambda session: not session.is_open or is_editable(session),
            icon="import",
            hint="See and correct how each source is read, or add a stage",
        ),
    ],
)
SCORING = ActionGroup(
    Menu.FILE,
    [
        ActionSpec(
            "reload",
            "Reload",
            lambda session: session.loader.reload(),
            keys=("F5",),
            enabled=_can_load,
            icon="reload",
            hint="Pick up files that changed",
        ),
        ActionSpec(
            "score",
            "Score",
            _score,
            keys=("Ctrl+Return",),
            enabled=_can_load,
            icon="score",
            hint="Score whatever is new or changed",
        ),
        ActionSpec(
            "cancel",
            "Cancel running work",
            lambda session: session.background.cancel_visible_jobs(),
            keys=("Ctrl+.",),
            enabled=lambda session: bool(session.background.visible_jobs),
            icon="close",
        ),
    ],
)
CLOSING = ActionGroup(
    Menu.FILE,
    [
        ActionSpec(
            "close", "Close corpus", lambda session: session.loader.close(), keys=("Ctrl+W",)
        ),
        ActionSpec(
            "quit", "Quit", lambda session: session.window.close(), keys=("Ctrl+Q",), enabled=always
        ),
    ],
)
