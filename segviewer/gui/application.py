"""Starts Qt and runs the window until it closes."""

import gc
import getpass
import signal
import sys
from pathlib import Path
from types import TracebackType
from typing import Literal

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication

from segviewer.engine.runner import Runner
from segviewer.gui.error_log import as_input_error
from segviewer.gui.state.persistence import Preferences, load_json, preferences_path
from segviewer.gui.window import MainWindow
from segviewer.model.review import Reviewer
from segviewer.support.version import __version__
from segviewer.workspace.settings import Settings

# While a job runs, drawing waits this long for the interpreter after each array operation.
THREAD_SWITCH_S = 0.0003
_FULL_COLLECTION_EVERY = 120


class GuiThreadCollector(QObject):
    """Collects garbage on a timer: a Qt object freed by a background thread crashes Qt."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.disable()
        self._ticks = 0
        # It also gives Python a turn, without which Ctrl+C would wait for the next event.
        timer = QTimer(self, interval=500)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        self._ticks += 1
        gc.collect(1 if self._ticks % _FULL_COLLECTION_EVERY else 2)


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):
        return "reviewer"


def open_window(
    corpus: Path | None,
    settings: Settings,
    runner: Runner,
    reviewer: str | None = None,
    reviewer_kind: Literal["human", "model"] = "human",
) -> MainWindow:
    preferences = load_json(preferences_path(), Preferences)
    name = reviewer or preferences.reviewer or _login_name()
    window = MainWindow(runner, Reviewer(name, reviewer_kind), preferences)
    if corpus:
        window.session.loader.open(corpus, settings)
    window.show()
    return window


def start_qt() -> QApplication:
    application = QApplication(["segviewer"])
    application.setApplicationVersion(__version__)
    application.setDesktopFileName("segviewer")
    sys.setswitchinterval(THREAD_SWITCH_S)
    GuiThreadCollector(application)
    return application


def report_errors_in(window: MainWindow) -> None:
    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        # Queued, since the error may have come in the middle of painting.
        described = as_input_error(error)
        QTimer.singleShot(0, window, lambda: window.banners.show_error(described))

    sys.excepthook = report


def run_window(
    corpus: Path | None,
    settings: Settings,
    runner: Runner,
    reviewer: str | None = None,
    reviewer_kind: Literal["human", "model"] = "human",
) -> int:
    application = start_qt()
    window = open_window(corpus, settings, runner, reviewer, reviewer_kind)
    report_errors_in(window)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close_now))
    return application.exec()
