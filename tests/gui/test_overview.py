"""The Overview: the answer first, and every figure leads to its cases."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolButton, QToolTip

from segviewer.gui.theme import theme
from segviewer.render import colors
from tests.corpora import CASES, REFERENCE, rectangle, save
from tests.gui.driver import pixels_of, plain


def shows(widget, color):
    return (pixels_of(widget.grab().toImage()) == colors.rgb(color)).all(axis=2).any()


def test_the_answer_the_plots_and_the_next_step_fit_on_the_first_screen(app, corpus, cli):
    card = app.press("M").overview.answer
    said = " ".join(cli("score", corpus).out.split())
    assert said.startswith(f"{plain(card.headline)} {plain(card.rest)}")
    for plot in (app.plot("95% interval"), app.plot("IoU lost")):
        assert plot.mapTo(app.window, plot.rect().bottomLeft()).y() < 690
    assert shows(app.plot("IoU lost"), theme().good) and shows(app.plot("IoU lost"), theme().bad)
    assert app.click(card.next_step).listed == ["much-worse", "worse"] and app.canvas.isVisible()


def test_a_kind_is_explained_on_hover_and_opens_its_cases_coloured_by_kind(app):
    plot = app.press("M").plot("IoU lost")
    worst = plot.position_of(0, 7).toPoint()
    QTest.mouseMove(plot.viewport(), worst + QPoint(1, 0))
    QTest.mouseMove(plot.viewport(), worst)
    assert "px broken" in QToolTip.text()
    app.click(plot.viewport(), worst)
    assert app.listed == ["much-worse", "worse"] and app.session.look.by_kind
    assert app.go("worse").color_at(48, 20) == colors.rgb(colors.KIND_COLORS["spill"])
    assert plain(app.facts.kinds) == "Why IoU changed pp ■ Spill -13.33 ■ Edge outside -6.67"


def test_an_interval_and_a_thumbnail_open_their_cases(app):
    plot = app.press("M").plot("95% interval")
    app.click(plot.viewport(), plot.position_of(0, 1).toPoint())
    assert app.session.state.query.describe() == "iou declined"
    buttons = app.press("M").overview.findChildren(QToolButton)
    gain = next(each for each in buttons if each.text().startswith("better "))
    assert shows(gain, colors.GOOD)
    assert app.click(gain).shown == "better" and app.session.look.view == "change"


def test_plots_and_tables_are_copied_and_saved(app, tmp_path):
    plot = app.press("M").plot("IoU lost")
    plot.customContextMenuRequested.emit(QPoint())
    app.click_item("Copy the picture")
    assert np.array_equal(
        pixels_of(QApplication.clipboard().image()), pixels_of(plot.grab().toImage())
    )
    plot.customContextMenuRequested.emit(QPoint())
    app.click_item("Save the picture").choose_file(tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    card = app.cards["Outline precision and recall"]
    for name, start in (("Markdown", "| Figure"), ("LaTeX", r"\begin{tab"), ("CSV", "Figure,raw")):
        app.click(card.copy_button).click_item(name)
        assert QApplication.clipboard().text().startswith(start)
    app.press("Return", "Shift+M").click_item("CSV")
    assert QApplication.clipboard().text().splitlines()[1].startswith(",much-worse,")


@pytest.fixture
def five(launch, corpus):
    """Three more stages, of which `epoch_100` is perfect."""
    for stage, grown in (("epoch_20", 6), ("epoch_60", 3), ("epoch_100", 0)):
        for case_id in CASES:
            box = (*REFERENCE[:2], REFERENCE[2] + grown, REFERENCE[3])
            save(corpus / stage / f"{case_id}.png", rectangle(*box))
    stages = ("raw", "test", "epoch_20", "epoch_60", "epoch_100")
    listed = "".join(f'{stage} = "{stage}"\n' for stage in stages)
    (corpus / "segviewer.toml").write_text(f"[stages]\n{listed}")
    return launch(corpus)


def test_the_best_of_five_stages_is_named_and_one_click_away(five):
    card = five.press("M").cards["All stages against raw"]
    assert card.table.lead.startswith("epoch_100 has the best Boundary F1")
    card.grid.linkActivated.emit("0")
    assert five.settle().session.pair == ("raw", "epoch_100")
    assert plain(five.facts.scores).startswith("raw → epoch_100")


def test_opening_the_details_by_key_brings_them_into_view(five):
    assert five.press("M").overview.fold.visibleRegion().isEmpty()
    assert not five.press("Right").overview.details.visibleRegion().isEmpty()


def test_without_a_reference_the_pair_shown_leads_and_no_reference_can_be_wrong(five):
    titles = [title for title in five.menu("no reference").press("M").cards if "Agreement" in title]
    assert titles[0] == "Agreement of {1} with {0}".format(*five.session.pair)
    assert five.press("Return", ";").session.reviews.ledger.reviews() == []
    assert not five.window.window_actions["reference_wrong"].isEnabled()


def test_every_stage_has_its_own_colour_and_legend_entry(five):
    plot = five.press("M", "Right").plot("tolerance")
    stages = five.session.corpus.stages
    assert [label.text for _, label in plot.legend.items] == stages
    assert plot.sceneRect().contains(plot.legend.sceneBoundingRect())
    assert all(shows(plot, color) for color in theme().stage_colors(stages).values())


def test_the_grid_shows_every_stage_with_one_zoom_and_a_score(five):
    grid = five.go("worse").press("A", "D", "D").grid
    assert list(grid.cells) == ["reference", *five.session.corpus.stages]

    def leaks():
        frame = pixels_of(grid.grab().toImage())
        found = {}
        for name, cell in grid.cells.items():
            picture = frame[cell.top() : cell.bottom(), cell.left() : cell.right()]
            found[name] = int(((picture[..., 0] > 170) & (picture[..., 2] < 70)).sum())
        return found

    before = leaks()
    assert before["epoch_100"] == 0 < before["epoch_60"] < before["epoch_20"] == before["test"]
    after = five.press("-") and leaks()
    assert after["test"] == after["epoch_20"] < before["test"]
    assert grid.captions()["epoch_100"][0] == "best · BF1 1.000  0.00 pp"
    five.click(grid, grid.cells["epoch_60"].center())
    assert five.session.pair == ("raw", "epoch_60")
    five.press("Right", "L")
    assert five.session.reviews.ledger.reviews()[0].stages == ("raw", "epoch_100")


def test_the_list_is_sorted_by_disagreement_or_by_an_attribute(five):
    assert five.press("O", "D").listed[:2] == ["much-worse", "better"]
    assert five.window.queue.cases.model().index(0, 5).data().endswith("%")
    five.press("O").click_item("By baseline_score")
    assert five.listed[0] == "better" and "size small" in plain(five.about)
    five.press("Ctrl+F").click_item("touches_frame", "no")
    assert five.session.state.query.describe() == "touches_frame = no"


def test_the_starter_set_is_offered_in_points_and_stricter_limits_survive(app, corpus):
    dialog = app.press("Ctrl+G").dialog
    first, second, _ = app.click(dialog.starter) and dialog.rows
    assert (first.confident.isChecked(), second.low.text(), second.case_drop.text()) == (
        True,
        "-0.5",
        "10",
    )
    app.fill(second.declined, "25").click(dialog.save)
    saved = (corpus / "segviewer.toml").read_text()
    assert all(each in saved for each in ('"-0.5pp"', '"10pp"', '"25%"', "confident = true"))
    app.click(app.press("Ctrl+G").dialog.save)
    assert (corpus / "segviewer.toml").read_text() == saved and "FAIL" in app.headline


def test_a_sweep_is_previewed_and_replayed_and_its_settings_are_remembered(app, corpus):
    dialog = app.press("Ctrl+R").dialog
    dialog.refiner.setEditText("cleanup")
    app.pick(dialog.source, "raw").fill(dialog.sweep, "radius=1,9").click(dialog.try_out)
    captions = [each.text() for each in dialog.previews.captions if each.isVisible()]
    assert [text.partition(":")[0] for text in captions] == ["cleanup-radius-1", "cleanup-radius-9"]
    assert shows(dialog.previews.pictures[1], colors.BAD) and not list(corpus.glob("cleanup*"))
    assert "All stages against raw" in app.click(dialog.start).cards
    again = app.press("Ctrl+R").dialog
    assert (again.source.value, again.sweep.text()) == ("raw", "radius=1,9")
    sources = app.press("Esc", "Ctrl+I").dialog
    sources.table.selectRow(sources.table.rowCount() - 1)
    sources._remove()
    assert "is a replay" in sources.error.text()
