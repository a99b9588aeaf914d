"""Layers, views and zoom, judged by the pixels on the screen."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QFocusEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from segviewer.render import colors
from segviewer.render.colors import ROLE_COLORS, rgb
from tests.corpora import CASES, REFERENCE, rectangle, save
from tests.gui.driver import pixels_of, plain

PHOTO = (100, 100, 100)
BETTER = {**CASES["better"], "reference": REFERENCE}
OUTLINE_KEYS = {"raw": "1", "test": "2", "reference": "3"}
FILL_KEYS = {"raw": "Shift+1", "test": "Shift+2", "reference": "Shift+3"}


def mixed(under, color, share):
    return pytest.approx(np.array(under) * (1 - share) + np.array(rgb(color)) * share, abs=1.5)


@pytest.fixture
def bare(app):
    """The case `better`, whole, with every layer off."""
    return app.go("better").press("F", "1", "2", "3", "Shift+Q")


@pytest.mark.parametrize("role", OUTLINE_KEYS)
def test_each_outline_toggles_alone_and_follows_pixel_edges(bare, role):
    assert [bare.bounds_of(color) for color in ROLE_COLORS.values()] == [None] * 3
    bare.press(OUTLINE_KEYS[role])
    for each, color in ROLE_COLORS.items():
        assert bare.bounds_of(color) == (BETTER[role] if each == role else None)
    assert bare.color_at(30, 20) == PHOTO
    assert bare.layers.boxes[f"outline.{role}"].isChecked()
    bare.click(bare.layers.boxes[f"outline.{role}"])
    assert bare.bounds_of(ROLE_COLORS[role]) is None


@pytest.mark.parametrize("role", OUTLINE_KEYS)
def test_each_fill_toggles_alone_and_covers_exactly_its_pixels(bare, role):
    bare.press(FILL_KEYS[role])
    left, top, right, bottom = BETTER[role]
    for inside in ((left, top), (right - 1, bottom - 1)):
        assert bare.color_at(*inside) == mixed(PHOTO, ROLE_COLORS[role], 0.4)
    for outside in ((left - 1, top), (left, top - 1), (right, bottom - 1), (right - 1, bottom)):
        assert bare.color_at(*outside) == PHOTO
    bare.press(FILL_KEYS[role])
    assert bare.color_at(left, top) == PHOTO


def test_brackets_and_the_slider_set_the_opacity(bare):
    bare.press("Shift+2", "]", "]")
    assert bare.color_at(30, 20) == mixed(PHOTO, ROLE_COLORS["test"], 0.6)
    assert bare.press("[").color_at(30, 20) == mixed(PHOTO, ROLE_COLORS["test"], 0.5)
    bare.layers.opacity.setValue(100)
    assert bare.color_at(30, 20) == rgb(ROLE_COLORS["test"])


def test_holding_space_shows_raw_in_cell_rect_test(bare):
    bare.press("2").hold("Space")
    assert bare.color_at(15, 20) == PHOTO
    assert bare.bounds_of(ROLE_COLORS["test"]) is None
    assert bare.bounds_of(ROLE_COLORS["raw"])[2:] == BETTER["raw"][2:]
    bare.release("Space")
    assert bare.bounds_of(ROLE_COLORS["test"]) == BETTER["test"]


def test_holding_q_shows_the_photo_alone_until_focus_is_lost(app):
    app.go("better").hold("Q")
    assert [app.bounds_of(color) for color in ROLE_COLORS.values()] == [None] * 3
    QApplication.sendEvent(app.window.windowHandle(), QFocusEvent(QEvent.Type.FocusOut))
    assert app.settle().bounds_of(ROLE_COLORS["raw"]) == BETTER["raw"]


def test_d_cycles_through_change_error_and_boundary(app):
    app.go("better").press("F", "D")
    assert app.color_at(15, 20) == rgb(colors.GOOD)
    assert app.go("worse").press("F").bounds_of(colors.BAD) == (44, 10, 50, 38)
    dimmed = app.color_at(30, 20)
    app.press("D")
    assert app.color_at(46, 20) == mixed(dimmed, colors.LEAKED, 0.72)
    assert app.go("better").press("F").color_at(43, 20)[2] > 180
    app.go("worse").press("F", "D")
    assert app.color_at(49, 20) == rgb(colors.BAD)
    assert app.color_at(43, 20) == rgb(colors.UNMATCHED_REFERENCE)
    assert app.color_at(45, 10) == rgb(colors.GOOD)
    assert app.color_at(46, 10) == rgb(colors.BAD)
    assert app.press("D").session.look.view == "layers"
    assert app.press("Shift+D").session.look.view == "boundary"


def test_the_wipe_shows_raw_on_its_left_and_moves_with_arrows_and_drags(bare):
    bare.press("Shift+2", "W")
    assert bare.color_at(25, 20) == mixed(PHOTO, ROLE_COLORS["raw"], 0.4)
    assert bare.color_at(35, 20) == mixed(PHOTO, ROLE_COLORS["test"], 0.4)
    assert bare.press("Right", "Right").color_at(35, 20) == mixed(PHOTO, ROLE_COLORS["raw"], 0.4)
    assert bare.press("Left", "Left").color_at(35, 20) == mixed(PHOTO, ROLE_COLORS["test"], 0.4)
    QTest.mousePress(bare.canvas, Qt.MouseButton.LeftButton, pos=bare.canvas.rect().center())
    QTest.mouseMove(bare.canvas, bare.on_screen(22, 20))
    QTest.mouseRelease(bare.canvas, Qt.MouseButton.LeftButton, pos=bare.on_screen(22, 20))
    assert bare.color_at(25, 20) == mixed(PHOTO, ROLE_COLORS["test"], 0.4)


def test_side_by_side_shares_one_zoom(bare):
    bare.press("Shift+2", "S", "+")
    assert bare.color_at(15, 20, pane=0) == mixed(PHOTO, ROLE_COLORS["raw"], 0.4)
    assert bare.color_at(15, 20, pane=1) == PHOTO
    assert bare.color_at(42, 20, pane=1) == mixed(PHOTO, ROLE_COLORS["test"], 0.4)


def test_a_case_opens_on_its_target_unless_the_zoom_is_locked(app):
    on_target = app.go("perfect").session.camera.viewport.scale
    whole = app.press("F").session.camera.viewport.scale
    assert whole == pytest.approx(app.canvas.height() / 48) and on_target > whole
    assert app.press("F").session.camera.viewport.scale == on_target
    locked = app.press("+", "+", "-", "Z").session.camera.viewport
    assert locked.scale == pytest.approx(on_target * 1.5)
    assert app.press("Down").session.camera.viewport == locked
    assert app.press("Z", "Up").session.camera.viewport.scale == on_target
    assert app.press("0").session.camera.viewport.scale == 1


def test_keys_wheel_and_drag_pan_and_zoom(app):
    start = app.go("perfect").press("+", "+").session.camera.viewport
    assert app.press("Right").session.camera.viewport.centre_x > start.centre_x
    assert app.press("Shift+Down").session.camera.viewport.centre_y > start.centre_y
    assert app.press("Left", "Shift+Up").session.camera.viewport.top == pytest.approx(start.top)
    at = QPointF(300, 200)
    still = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(app.canvas, QWheelEvent(at, at, QPoint(), QPoint(0, 120), *still, False))
    zoomed = app.session.camera.viewport
    assert zoomed.scale > start.scale
    assert zoomed.to_image(300, 200) == pytest.approx(start.to_image(300, 200))
    QTest.mousePress(app.canvas, Qt.MouseButton.LeftButton, pos=QPoint(300, 200))
    QTest.mouseMove(app.canvas, QPoint(340, 230))
    QTest.mouseRelease(app.canvas, Qt.MouseButton.LeftButton, pos=QPoint(340, 230))
    assert app.session.camera.viewport.to_image(340, 230) == pytest.approx(
        zoomed.to_image(300, 200)
    )


def test_e_visits_the_changes_from_the_largest_and_x_the_worst_error(launch, tmp_path):
    size = 400, 300
    reference = rectangle(50, 50, 350, 250, size)
    test = reference.copy()
    test[60:64, 60:64] = test[200:210, 300:310] = 0
    for folder, mask in (("reference", reference), ("raw", reference), ("test", test)):
        save(tmp_path / "holes" / folder / "a.png", mask)
    app = launch(tmp_path / "holes")

    def centre():
        return app.session.camera.viewport.centre_x, app.session.camera.viewport.centre_y

    assert [app.press(key) and centre() for key in ("E", "E", "E", "Shift+E", "X")] == [
        (305, 205), (62, 62), (305, 205), (62, 62), (305, 205),
    ]  # fmt: skip
    app.click(app.strip, QPoint(200, 30))
    assert centre() == (62, 62)


def test_the_readout_gives_each_layer_under_the_pointer(app):
    app.go("better").press("F")
    assert (
        app.point_at(19.9, 12.5)
        == "x 19  y 12    raw 1    test 0    reference 0    RGB 100 100 100"
    )


def test_the_scores_shown_are_those_of_the_case_shown(app):
    assert "IoU 1.000 0.800 -20.00" in plain(app.go("worse").facts.scores)
    assert "Leakage 0.111 0.111 0.00" in plain(app.go("same").facts.scores)


def test_holding_an_arrow_never_puts_a_mask_on_another_photo(app):
    app.press("Z", "F", "1", "3")
    by_photo = {100 + 10 * number: case for number, case in enumerate(CASES.values())}
    for key in ["Down"] * 5 + ["Up"] * 5 + ["End", "Home"] * 3:
        app.session.loader.pending_changed.emit()  # Empties the prefetched scenes.
        app.tap(key)
        QApplication.processEvents()
        assert app.bounds_of(ROLE_COLORS["test"]) == by_photo[app.color_at(2, 2)[2] * 2]["test"]
    assert app.settle().shown == app.listed[0]


def test_a_copied_or_saved_view_is_the_canvas_with_a_legend_below(app, tmp_path):
    app.go("worse").press("D", "Ctrl+C")
    copied, screen = pixels_of(QApplication.clipboard().image()), app.frame()
    assert np.array_equal(copied[: len(screen) - 40, 200:-200], screen[:-40, 200:-200])
    assert (copied[len(screen) :] == rgb(colors.BAD)).all(axis=2).any()
    app.press("Ctrl+S").choose_file(tmp_path / "view.png")
    assert np.array_equal(np.asarray(Image.open(tmp_path / "view.png")), copied)


def test_a_snapshot_is_what_the_window_shows(app, corpus, cli, tmp_path):
    screen = app.go("better").frame()
    size = f"{screen.shape[1]}x{screen.shape[0]}"
    out = tmp_path / "better.png"
    assert cli("snapshot", corpus, "--case", "better", "--size", size, "--out", out).code == 0
    # The locator and the legend are the window's own.
    assert np.array_equal(np.asarray(Image.open(out))[100 : len(screen) - 40], screen[100:-40])
    assert cli("snapshot", corpus, "--case", "better", "--out", out).code == 2
    assert "no case named" in cli("snapshot", corpus, "--case", "x", "--out", out, "--force").err


def test_any_two_stages_can_play_raw_and_test(launch, corpus):
    for case_id in CASES:
        save(corpus / "third" / f"{case_id}.png", rectangle(*CASES[case_id]["test"]))
    app = launch(corpus).go("better").press("F", "3", "Ctrl+Tab")
    assert app.session.pair == ("test", "third")
    assert "third changed nothing" in app.headline
    app.pick(app.window.top_bar.test, "raw")
    assert app.bounds_of(ROLE_COLORS["test"]) == BETTER["raw"]
