"""Shows the window from a user's own program, and leaves that program's process as it was."""

import gc
import signal
import sys
import threading
from collections.abc import Callable

from PySide6.QtCore import QEventLoop, Qt, QThread, QTimer
from PySide6.QtWidgets import QApplication

from segviewer.gui.application import (
    THREAD_SWITCH_S,
    GuiThreadCollector,
    open_window,
    report_errors_in,
)
from segviewer.gui.window import MainWindow
from segviewer.support.errors import InputError
from segviewer.workspace.evaluation import Evaluation
from segviewer.workspace.settings import Settings


class _OpenWindows:
    """Keeps windows alive, and holds the interpreter's settings for as long as any is open."""

    def __init__(self) -> None:
        self._windows: list[MainWindow] = []
        self._gc_was_enabled = True
        self._switch_interval = sys.getswitchinterval()

    def open(self, evaluation: Evaluation, on_closed: Callable[[], None]) -> MainWindow:
        window = open_window(None, Settings(), evaluation.runner)
        if not self._windows:
            self._gc_was_enabled = gc.isenabled()
            self._switch_interval = sys.getswitchinterval()
            sys.setswitchinterval(THREAD_SWITCH_S)
        self._windows.append(window)
        GuiThreadCollector(window)

        def forget() -> None:
            self._forget(window)
            on_closed()

        window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        # Queued, since its children are destroyed after this signal.
        window.destroyed.connect(lambda: QTimer.singleShot(0, forget))
        window.session.loader.show(evaluation)
        return window

    def _forget(self, window: MainWindow) -> None:
        self._windows.remove(window)
        # Here, so that no other thread of the program is left to free a Qt object.
        gc.collect()
        if not self._windows:
            sys.setswitchinterval(self._switch_interval)
            if self._gc_was_enabled:
                gc.enable()


_open_windows = _OpenWindows()


def show_window(evaluation: Evaluation) -> None:
    """Returns at once if the program runs Qt's event loop, and otherwise when the window closes."""
    if threading.current_thread() is not threading.main_thread():
        raise InputError("A window cannot open in this thread.", "Call show() in the main thread.")
    application = QApplication.instance() or QApplication(["segviewer"])
    if not isinstance(application, QApplication):
        raise InputError(
            "This program has started Qt without widgets.", "Create a QApplication in its place."
        )
    if _has_event_loop():
        _open_windows.open(evaluation, on_closed=lambda: None)
    else:
        _run_until_closed(evaluation)


def _has_event_loop() -> bool:
    """IPython's `%gui qt` runs the loop between commands, so Qt itself cannot tell."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    is_hooked = str(getattr(shell, "active_eventloop", None)).startswith("qt")
    return is_hooked or QThread.currentThread().loopLevel() > 0


def _run_until_closed(evaluation: Evaluation) -> None:
    loop = QEventLoop()
    window = _open_windows.open(evaluation, on_closed=loop.quit)
    was_interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal was_interrupted
        was_interrupted = True
        QTimer.singleShot(0, window, window.close_now)

    exception_hook = sys.excepthook
    interrupt_handler = signal.signal(signal.SIGINT, interrupt)
    report_errors_in(window)
    try:
        loop.exec()
    finally:
        sys.excepthook = exception_hook
        signal.signal(signal.SIGINT, interrupt_handler)
    if was_interrupted:
        raise KeyboardInterrupt
