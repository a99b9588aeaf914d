"""`Workspace.show()`: the window in a program of the user's."""

import gc
import signal
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

import segviewer
from segviewer import InputError
from segviewer.gui.window import MainWindow
from tests.corpora import HEIGHT, REFERENCE, WIDTH, rectangle
from tests.gui.driver import Driver

PHOTO = (10, 120, 200)


@pytest.fixture(autouse=True)
def display_is_known(qapp, monkeypatch):
    """The tests' Qt is already connected, to a screen that the environment does not name."""
    monkeypatch.setenv("QT_QPA_PLATFORM", qapp.platformName() + "-connected")


def arrays():
    return segviewer.from_arrays(
        {"a": rectangle(*REFERENCE)},
        {"old": [rectangle(14, 6, 40, 34)], "new": [rectangle(*REFERENCE)]},
        images=[np.full((HEIGHT, WIDTH, 3), PHOTO)],
    )


def shown_windows():
    widgets = QApplication.topLevelWidgets()
    return [widget for widget in widgets if isinstance(widget, MainWindow) and widget.isVisible()]


def process_state():
    return gc.isenabled(), sys.getswitchinterval(), sys.excepthook, signal.getsignal(signal.SIGINT)


def show_and_use(workspace, qtbot, use):
    """Runs `use` on the window while `show` waits, and returns what it returned."""
    outcome = []

    def visit():
        (window,) = shown_windows()
        try:
            qtbot.waitExposed(window)
            window.activateWindow()
            outcome.append(use(Driver(window, qtbot).settle()))
        finally:
            window.close()

    QTimer.singleShot(0, visit)
    workspace.show()
    return outcome[0]


def test_show_waits_keeps_verdicts_and_leaves_the_process_as_it_was(qtbot, tmp_path):
    def judge(app):
        picture = app.window.grab().toImage()
        app.press("L")
        return picture.pixelColor(picture.rect().center()).getRgb()[:3]

    before, workspace = process_state(), arrays()
    assert show_and_use(workspace, qtbot, judge) == PHOTO
    assert process_state() == before and not shown_windows()

    # The same arrays find their reviews again, and so does an export.
    reviews = show_and_use(arrays(), qtbot, lambda app: app.session.evaluation.ledger().reviews())
    assert [review.verdict for review in reviews] == ["better"]
    workspace.export(tmp_path / "bundle")
    assert '"better"' in (tmp_path / "bundle" / "per-case.json").read_text()


def test_show_returns_at_once_under_ipythons_event_loop(qtbot, monkeypatch):
    shell = SimpleNamespace(active_eventloop="qt")
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    before = process_state()
    arrays().show()
    gc.collect()

    (window,) = shown_windows()
    assert Driver(window, qtbot).settle().session.results.case_ids == ["a"]
    window.close()
    qtbot.waitUntil(lambda: process_state() == before)


def test_show_refuses_another_thread():
    errors = []

    def show():
        with pytest.raises(InputError, match="main thread") as raised:
            arrays().show()
        errors.append(raised.value)

    thread = threading.Thread(target=show)
    thread.start()
    thread.join()
    assert errors
