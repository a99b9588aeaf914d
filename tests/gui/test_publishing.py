"""From the examples to a figure, a report or a pack."""

import shutil

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

import segviewer
from segviewer.pixels.geometry import Box
from tests.bundle.handling import document
from tests.gui.driver import pixels_of


def test_a_pinned_best_case_can_be_stepped_back_to(app):
    dialog = app.go("better").press("P", "Ctrl+L").dialog
    assert app.click(dialog.cards[0].later) and dialog.cards[0].case_id == "slightly-better"
    assert app.click(dialog.cards[0].earlier) and dialog.cards[0].case_id == "better"


def test_a_figure_is_composed_and_its_zoom_boxes_are_kept(app, tmp_path):
    dialog = app.click(app.press("Ctrl+L").dialog.figure).dialog
    first = pixels_of(dialog.preview.pixmap().toImage())
    assert [case_id for case_id, _ in dialog.rows.entries] == ["better", "perfect", "much-worse"]
    editor = dialog.editor

    def at(x, y):
        return QPoint(*map(round, editor.viewport().to_screen(x, y)))

    (proposed,) = editor.boxes
    inside = at(proposed.left + 1, proposed.top + 1)
    QTest.mouseClick(editor, Qt.MouseButton.RightButton, pos=inside)
    app.settle().drag(editor, at(4, 4), at(24, 20)).drag(editor, at(10, 10), at(20, 14))
    assert app.session.reviews.ledger.zooms == {"better": (Box(14, 8, 34, 24),)}
    app.click(dialog.rows.down).click(dialog.columns.remove).click(dialog.columns.add)
    app.click_item("Errors of test")
    dialog.columns.view.item(0).setText("Ground truth")
    dialog.rows.view.setCurrentRow(2)
    app.click(dialog.rows.remove)
    assert "No regression is shown" in dialog.warning.text()
    assert pixels_of(dialog.preview.pixmap().toImage()).shape != first.shape
    app.click(dialog.save).choose_file(tmp_path / "figure.svg")
    assert "Ground truth" in (tmp_path / "figure.svg").read_text("utf-8")
    caption = (tmp_path / "figure.caption.txt").read_text("utf-8")
    assert "Row 1: perfect" in caption and "chosen by the author" in caption
    app.fill(dialog.width_field, "wide")
    QTest.keyClick(dialog.width_field, Qt.Key.Key_Return)
    assert "is not a width" in dialog.error.text() and not dialog.save.isEnabled()


def test_the_export_takes_the_author_s_words_and_stages_and_the_examples(launch, corpus, tmp_path):
    shutil.copytree(corpus / "test", corpus / "third")
    app = launch(corpus)
    dialog = app.click(app.press("Ctrl+L").dialog.export).dialog
    app.fill(dialog.words.conclusion, "Ship <it>.").fill(dialog.words.scope, "Six rectangles")
    dialog.words.stages.item(2).setCheckState(Qt.CheckState.Unchecked)
    app.fill(dialog.path, str(tmp_path / "bundle")).click(dialog.start)
    spec = document(tmp_path / "bundle/specification.json")
    assert (spec["stages"], spec["contents"]["visuals"]) == (["raw", "test"], "picks")
    assert spec["limitations"] == ["Left out of this report: 1 other stage of the corpus."]
    assert "Ship &lt;it&gt;." in (tmp_path / "bundle/report.html").read_text("utf-8")
    assert 'scope = "Six rectangles"' in (corpus / "segviewer.toml").read_text()


def test_the_export_offers_a_pack(app, tmp_path):
    dialog = app.press("Ctrl+E").dialog
    app.fill(dialog.path, str(tmp_path / "all")).click(dialog.packed)
    assert "Every photo" in dialog.leaving.text()
    app.click(dialog.start)
    assert segviewer.verify(tmp_path / "all.h5").levels["pixels"].status == "passed"
