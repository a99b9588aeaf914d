"""A review applies only to a case that was on screen when its key was pressed."""

import os
import subprocess
from shutil import which

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication

from segviewer.gui.panels import canvas

needs_keyboard = pytest.mark.skipif(
    not which("xdotool") or not which("Xvfb"), reason="needs Xvfb and xdotool"
)


def reviewed(app):
    return {review.case_id for review in app.session.evaluation.ledger().reviews()}


def queue_keys(app, *keys):
    """Leaves key presses waiting, as a stalled window finds them."""
    for key in keys:
        for kind in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease):
            event = QKeyEvent(kind, QKeySequence(key)[0].key(), Qt.KeyboardModifier.NoModifier)
            QApplication.postEvent(app.window.windowHandle(), event)


def type_while_stalled(display, *keys):
    """Real key presses, which wait in the queue because the caller blocks the GUI thread."""
    subprocess.run(["xdotool", "key", *keys], env=os.environ | {"DISPLAY": display}, check=True)


@pytest.mark.parametrize("page", ["Esc", "G"])
@pytest.mark.parametrize("keys", ["J J J", "J P", "K Down L"])
def test_keys_that_outrun_the_painting_review_only_the_case_seen(app, page, keys):
    queue_keys(app.press(page), *keys.split())
    assert reviewed(app.settle()) == {"much-worse"}
    assert "; no " in app.window.status.text.text()
    following = app.shown
    assert reviewed(app.press("J")) == {"much-worse", following}


def test_a_button_clicked_faster_than_the_painting_gives_one_verdict(app):
    button = app.window.window_actions["worse"].associatedObjects()[0]
    for _ in range(3):
        app.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
    assert reviewed(app.settle()) == {"much-worse"}


def test_a_case_behind_another_page_is_not_on_screen(app):
    app.press("M", "P")
    queue_keys(app, "Esc", "J")
    assert reviewed(app.settle()) == set()


@needs_keyboard
def test_real_keys_pressed_during_a_stall_give_one_verdict(app, display):
    app.qtbot.waitUntil(lambda: QApplication.activeWindow() is app.window)
    type_while_stalled(display, "j", "j", "j", "z")
    app.qtbot.waitUntil(lambda: app.session.state.zoom_locked)
    assert reviewed(app.settle()) == {"much-worse"}


@needs_keyboard
def test_a_real_key_pressed_while_the_next_case_is_painted_is_not_for_it(app, display):
    app.qtbot.waitUntil(lambda: QApplication.activeWindow() is app.window)
    paint = canvas.paint_cached

    def slow_paint(*arguments):
        monkeypatch.undo()
        type_while_stalled(display, "j", "z")
        return paint(*arguments)

    monkeypatch = pytest.MonkeyPatch()
    monkeypatch.setattr(canvas, "paint_cached", slow_paint)
    app.tap("J")
    app.qtbot.waitUntil(lambda: app.session.state.zoom_locked)
    assert reviewed(app.settle()) == {"much-worse"}
