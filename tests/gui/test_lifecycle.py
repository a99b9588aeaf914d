"""Starting, reopening, failing and closing."""

import multiprocessing
import sys
import threading

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QLabel, QPushButton

from segviewer.cache.blobs import BlobStore
from segviewer.cache.folder import SegmentFolder
from segviewer.engine import stamps
from segviewer.engine.case_work import CaseWorker
from segviewer.gui.actions import file_actions
from segviewer.gui.application import report_errors_in
from segviewer.gui.error_log import log_path
from segviewer.gui.panels import canvas
from segviewer.gui.theme import DARK, LIGHT
from segviewer.render.colors import ROLE_COLORS, rgb
from tests.corpora import CASES, rectangle, save, write_corpus
from tests.gui.driver import pixels_of, plain


def test_the_start_screen_opens_a_dropped_folder_and_remembers_it(launch, corpus):
    app = launch()
    assert app.window.start.isVisible() and not app.press("J", "Down", "D").session.is_open
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(corpus))])
    how = (
        Qt.DropAction.CopyAction,
        dropped,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.NoModifier,
    )
    app.window.dropEvent(QDropEvent(QPointF(), *how))
    assert app.settle().shown == "much-worse"
    assert app.press("Ctrl+W").window.start.isVisible()
    app.dispose()
    app = launch()
    [recent] = [
        each
        for each in app.window.start.findChildren(QPushButton)
        if each.text().startswith("corpus")
    ]
    assert app.click(recent).canvas.isVisible()


def test_the_open_dialogs_take_a_folder_and_a_file(launch, corpus):
    (corpus / "other.toml").write_text('name = "from a file"')
    app = launch()
    for key, path, name in (
        ("Ctrl+O", corpus, "corpus"),
        ("Ctrl+Shift+O", corpus / "other.toml", "from a file"),
    ):
        app.press(key).choose_file(path)
        assert app.settle().window.windowTitle() == f"{name} — segviewer"


def test_the_demo_button_draws_and_opens_the_demo(launch, monkeypatch):
    monkeypatch.setattr(file_actions, "_DEMO_CASES", 2)
    app = launch()
    app.click(app.window.start.demo)
    assert len(app.listed) == 2 and app.session.scene.pixels.photo is not None
    assert "synthetic" in app.window.status.text.text().lower()


def test_a_folder_that_is_no_corpus_says_why(launch, tmp_path):
    app = launch(tmp_path)
    assert "holds no masks" in app.banners and app.window.start.isVisible()
    assert app.press("Esc").banners == ""


def test_it_reopens_at_the_same_case_view_and_filter(launch, corpus):
    app = launch(corpus).press("Ctrl+F", "I", "Down", "D", "S", "Z")
    app.press("Ctrl+Q")
    assert not app.window.isVisible()
    app = launch(corpus)
    assert (app.shown, app.listed) == ("better", ["slightly-better", "better"])
    assert (app.session.look.view, app.session.look.layout, app.session.state.zoom_locked) == (
        "change",
        "side",
        True,
    )


def test_a_remembered_place_that_no_longer_exists_is_dropped(launch, corpus):
    launch(corpus).go("same").dispose()
    for path in corpus.glob("*/same.png"):
        path.unlink()
    (corpus / "test").rename(corpus / "later")
    app = launch(corpus)
    assert (app.shown, app.session.pair) == ("much-worse", ("raw", "later"))


def test_both_themes_reach_the_screen(app):
    for name, colors in (("light", LIGHT), ("dark", DARK)):
        app.menu(f"theme.{name}").press("0")
        assert tuple(app.frame()[2, 2]) == rgb(colors.canvas)
        assert tuple(pixels_of(app.window.top_bar.grab().toImage())[1, 1]) == rgb(colors.panel)


def test_the_canvas_keeps_most_of_a_small_window(app):
    assert app.window.size().toTuple() == (1280, 720)
    assert app.canvas.width() > 0.6 * 1280


def test_markup_in_ids_and_tags_stays_text(launch, tmp_path):
    case_id = "<img src=x><b>&amp;"
    if sys.platform == "win32":
        pytest.skip("Windows has no such file names")
    for folder in ("reference", "raw", "<i>test"):
        save(tmp_path / "markup" / folder / f"{case_id}.png", rectangle(5, 5, 20 + len(folder), 30))
    (tmp_path / "markup" / "cases.csv").write_text(f"case_id,kind\n{case_id},<h1>big</h1>\n")
    app = launch(tmp_path / "markup")
    assert "kind <h1>big</h1>" in plain(app.about)
    assert "<h1>big</h1>" in plain(app.press("M", "Right").cards["By kind: means"].grid)
    for each in app.window.findChildren(QLabel):
        assert each.textFormat() != Qt.TextFormat.AutoText or "<" not in each.text()
        assert "<img" not in each.toolTip()


def test_a_fault_while_painting_leaves_the_window_open_with_a_log(app, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    report_errors_in(app.window)
    with monkeypatch.context() as broken:
        broken.setattr(canvas, "paint_cached", lambda *_: 1 / 0)
        app.press("Down")
    assert "ZeroDivisionError" in app.banners and "Traceback" in log_path().read_text()
    assert app.press("Down", "1", "3").bounds_of(ROLE_COLORS["test"]) == CASES["perfect"]["test"]


@pytest.fixture
def stalled(monkeypatch):
    """Scoring waits at its first case until this event is set."""
    go, measure = threading.Event(), CaseWorker._measure
    monkeypatch.setattr(CaseWorker, "_measure", lambda *given: go.wait(30) and measure(*given))
    yield go
    go.set()


def test_the_window_works_while_scoring_and_scoring_can_be_cancelled(
    launch, corpus, stalled, qtbot
):
    app = launch()
    app.session.loader.open(corpus)
    qtbot.waitUntil(
        lambda: (
            app.window.status.job.isVisible()
            and app.session.scene is not None
            and "Scoring" in app.window.status.activity.text()
        )
    )
    app.tap("Down")
    qtbot.waitUntil(lambda: app.shown == "much-worse")
    app.tap("Ctrl+.")
    stalled.set()
    assert app.settle().headline == "Not scored: press Score"
    assert (
        "2 of 6 cases got worse" in app.press("Ctrl+Return").headline
        and not app.window.status.job.isVisible()
    )


def test_closing_in_the_middle_of_a_job_stops_it_and_keeps_the_verdict(
    launch, corpus, stalled, qtbot
):
    app = launch()
    app.session.loader.open(corpus)
    session = app.session
    qtbot.waitUntil(lambda: session.loader.busy and bool(session.scene))
    qtbot.waitUntil(lambda: session.on_screen.shows(session.scene))
    app.tap("L")
    threading.Timer(0.1, stalled.set).start()
    app.dispose()
    assert not multiprocessing.active_children()
    assert launch(corpus).window.queue.count.text() == "1 of 6 reviewed"


def test_the_gui_thread_reads_no_source_and_no_cache(launch, corpus, monkeypatch):
    threads = set()

    def watch(owner, name):
        original = getattr(owner, name)
        monkeypatch.setattr(
            owner, name, lambda *given: threads.add(threading.current_thread()) or original(*given)
        )

    for owner, name in ((stamps, "fetch"), (BlobStore, "get"), (SegmentFolder, "segments")):
        watch(owner, name)
    launch(corpus).press("Down", "D", "G", "M", "F5")
    assert threads and threading.main_thread() not in threads


def test_a_mask_removed_while_open_still_shows_what_was_scored_until_reload(app, corpus):
    (corpus / "test" / "better.png").unlink()
    assert (
        app.go("better").press("1", "3").bounds_of(ROLE_COLORS["test"]) == CASES["better"]["test"]
    )
    assert app.press("F5").bounds_of(ROLE_COLORS["test"]) is None
    dialog = app.go("same").press("Ctrl+P").dialog
    assert [(each.case_id, each.source) for each in dialog.problems] == [("better", "test")]
    assert app.press("Return").shown == "better"


def test_reviewed_cases_may_vanish_on_reload(app, corpus):
    app.press("J", "J")
    for path in corpus.glob("*/*worse.png"):
        path.unlink()
    assert len(app.press("F5", "Ctrl+Z").listed) == 4 and app.shown in app.listed


def test_a_dialog_does_not_outlive_its_corpus(app, tmp_path):
    assert app.press("Ctrl+G").dialog
    app.session.loader.open(write_corpus(tmp_path / "other"))
    assert app.settle().dialog is None


def test_the_end_of_scoring_leaves_a_begun_case_in_view(launch, corpus, stalled, qtbot):
    app = launch()
    app.session.loader.open(corpus)
    qtbot.waitUntil(lambda: app.session.scene is not None and app.session.loader.busy)
    app.tap("N")
    stalled.set()
    assert app.settle().shown == "better" and app.listed[0] == "much-worse"


def test_an_error_goes_once_it_is_mended(app, corpus):
    (corpus / "segviewer.toml").write_text("name = ")
    assert "not valid TOML" in app.press("F5").banners and app.shown == "much-worse"
    (corpus / "segviewer.toml").write_text('name = "mended"')
    assert app.press("F5").banners == ""


def test_a_remembered_filter_on_a_metric_that_is_gone_is_dropped(launch, corpus):
    app = launch(corpus, metrics=("dice",)).press("O", "7", "Ctrl+F", "D")
    assert app.session.state.query.describe() == "dice declined"
    app.dispose()
    assert launch(corpus).session.state.query.describe() == ""
