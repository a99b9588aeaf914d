"""The queue, filters, gallery and Summary page."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QToolButton

from segviewer.analysis.query import Query
from segviewer.gui.overview.plots import Plot
from segviewer.render.colors import ROLE_COLORS, rgb
from tests.corpora import rectangle, save
from tests.gui.driver import pixels_of, plain

WORST_FIRST = ["much-worse", "worse", "perfect", "same", "slightly-better", "better"]


def test_the_queue_opens_on_the_worst_case_and_keys_move_through_it(app):
    assert (app.listed, app.shown) == (WORST_FIRST, "much-worse")
    keys = ("Down", "Down", "Up", "End", "Down", "Home", "PgDown", "PgUp")
    assert [WORST_FIRST.index(app.press(key).shown) for key in keys] == [1, 2, 1, 5, 5, 0, 5, 0]


def test_the_top_bar_gives_the_answer_in_words_whatever_the_list_shows(app):
    answer = "No clear change: Boundary F1 -0.42 pp · 2 of 6 cases got worse · only 6 photos"
    assert app.headline == answer and app.press("O", "3").headline == answer
    assert not app.window.top_bar.score.isVisible()
    app.click(app.window.top_bar.headline)
    assert app.overview.isVisible()


def test_sorting_by_menu_and_header(app):
    assert app.press("O", "N").listed == sorted(WORST_FIRST)
    assert app.press("O", "R").listed == sorted(WORST_FIRST, reverse=True)
    app.press("O", "T", "O", "3")
    assert app.session.metric.id == "leakage"
    assert app.listed[:2] == ["much-worse", "worse"] and app.shown == "much-worse"
    header = app.window.queue.cases.horizontalHeader()
    app.click(header.viewport(), QPoint(header.sectionViewportPosition(3) + 9, 5))
    assert app.listed[-2:] == ["worse", "much-worse"]


def test_search_looks_in_ids_and_tags_and_fires_no_keys(app):
    app.press("/").type("SURF sl")
    assert app.listed == ["slightly-better"] and app.session.look.layout == "single"
    app.type("zzz").press("Return")
    assert app.listed == []
    assert app.bounds_of(ROLE_COLORS["test"]) is None
    assert app.press("Backspace").listed == WORST_FIRST


def test_filters_add_up_and_each_can_be_removed(app):
    assert app.press("Ctrl+F", "D").listed == ["much-worse", "worse"]
    app.press("Ctrl+F")
    track = next(each for each in app.window.queue.menu.actions() if each.text() == "track")
    app.window.queue.menu.close()
    track.menu().actions()[1].trigger()
    assert app.settle().listed == ["worse"] and app.shown == "worse"
    chips = [
        each
        for each in app.window.queue.findChildren(QToolButton)
        if "×" in each.text() and each.isVisible()
    ]
    assert [chip.text() for chip in chips] == ["track = surface  ×", "boundary_f1 declined  ×"]
    assert app.click(chips[1]).listed == ["worse", "same", "slightly-better"]


def test_a_score_range_is_typed_in_points(app):
    dialog = app.press("Ctrl+F", "R").dialog
    app.pick(dialog.metric_choice, "iou").pick(dialog.column, "change")
    app.fill(dialog.low, "-25").fill(dialog.high, "x").press("Return")
    assert "not a number" in dialog.error.text()
    assert app.fill(dialog.high, "-1").press("Return").listed == ["worse"]


def test_filtering_by_verdict_and_by_problems(launch, corpus):
    (corpus / "test" / "same.png").write_bytes(b"not a picture")
    app = launch(corpus).press("J", "L")
    assert app.press("Ctrl+F", "V", "W").listed == ["much-worse"]
    assert app.press("Backspace", "Ctrl+F", "P").listed == ["same"]
    assert "not an image" in plain(app.facts.warnings)
    assert "covers 5 of 6" in app.headline


def test_named_filters_outlive_the_window(launch, corpus):
    app = (
        launch(corpus)
        .press("Ctrl+F", "I", "Ctrl+F", "S")
        .type("wins & <b>")
        .press("Return", "Backspace")
    )
    app.dispose()
    app = launch(corpus).press("Ctrl+F")
    saved = next(each for each in app.window.queue.menu.actions() if "wins" in each.text())
    assert saved.text() == "★ wins && <b>"
    app.window.queue.menu.close()
    saved.trigger()
    assert app.settle().listed == ["slightly-better", "better"]


def test_a_bar_over_the_list_filters_it(app):
    assert app.click(app.window.queue.histogram, QPoint(2, 10)).listed == ["much-worse"]
    assert app.click(app.window.queue.histogram, QPoint(2, 10)).listed == WORST_FIRST


def test_the_gallery_draws_only_what_is_in_sight_and_shares_the_selection(launch, tmp_path):
    for number in range(80):
        for folder, right in (("reference", 30), ("raw", 30), ("test", 31 + number % 20)):
            save(tmp_path / "many" / folder / f"{number}.png", rectangle(10, 10, right, 30))
    app = launch(tmp_path / "many").press("G")
    gallery = app.window.pages["gallery"].gallery
    assert 0 < len(gallery.thumbnails) <= 20
    whole = pixels_of(gallery.thumbnails[app.shown].pixmap.toImage())
    assert (whole == rgb(ROLE_COLORS["test"])).all(axis=2).any()
    assert app.press("Right", "Down").shown == app.listed[5]
    app.press("Shift+G")
    assert (pixels_of(gallery.thumbnails[app.listed[0]].pixmap.toImage()) != whole).any()
    app.press("End")
    assert app.listed[-1] in gallery.thumbnails and len(gallery.thumbnails) < 45
    app.click(gallery.viewport(), gallery.cell_rect(78).center()).press("Return")
    assert app.canvas.isVisible() and app.shown == app.listed[78]


def test_a_count_on_the_summary_leads_to_its_cases(app):
    cards = app.press("M", "Right").cards
    assert {"raw → test", "Means over cases", "By track: raw → test"} <= set(cards)
    card = cards["raw → test"]
    declined = Query(outcome=("iou", "declined"))
    card.grid.linkActivated.emit(str([cell.query for cell in card.links].index(declined)))
    assert app.settle().listed == ["much-worse", "worse"] and app.canvas.isVisible()
    assert any(title.startswith("Only the filtered") for title in app.press("M").cards)
    assert app.press("PgDown").window.pages["summary"].area.verticalScrollBar().value() > 0
    assert app.press("Esc").canvas.isVisible()


@pytest.mark.parametrize(
    ("plot", "point", "cases"), [(0, None, ["worse"]), (1, (1, 1), ["perfect"])]
)
def test_a_bar_or_point_leads_to_its_cases(app, plot, point, cases):
    if plot == 0:
        point = (
            app.session.presentation.values("change")[
                app.session.loader.loaded.index.index_of["worse"]
            ]
            * 100,
            0.5,
        )
    drawn = app.press("M", "Right").overview.details.findChildren(Plot)
    assert len(drawn) == 3
    QTest.mouseClick(
        drawn[plot].viewport(),
        Qt.MouseButton.LeftButton,
        pos=drawn[plot].position_of(*point).toPoint(),
    )
    assert app.settle().listed == cases


def test_changing_the_tolerance_rescores(app):
    summary = app.press("M", "Right").overview.details
    app.fill(summary.tolerance, "wide").press("Return")
    assert "not a boundary tolerance" in app.banners
    app.fill(summary.tolerance, "20").press("Return")
    assert app.headline.startswith("No clear change: Boundary F1 0.00 pp")
    assert app.window.status.tolerance.text() == "tolerance 20 px"


def test_a_click_on_a_score_lists_by_it(app):
    scores = app.facts.scores
    app.click(scores, QPoint(6, scores.height() * 3 // 14))
    assert app.session.metric.id == "iou"
