"""The window gives figures and names of the pair shown, and of no other."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QToolButton

from segviewer.gui.panels.headline import gate_parts
from segviewer.model.gate import Gate, GateResult
from tests.corpora import CASES, REFERENCE, rectangle, save, write_corpus
from tests.gui.driver import plain

GATED = '[[gate]]\nmetric = "iou"\ncompare = ["raw", "test"]\nmin_gain = 0.5\n'


@pytest.fixture
def app(launch, tmp_path):
    corpus = write_corpus(tmp_path / "gated", GATED)
    for case_id in CASES:
        save(corpus / "tuned" / f"{case_id}.png", rectangle(*REFERENCE))
    return launch(corpus)


def headings(app):
    cases = app.window.queue.cases
    shown = [column for column in range(2, 5) if not cases.isColumnHidden(column)]
    return [cases.model().headerData(column, Qt.Orientation.Horizontal) for column in shown]


def test_the_top_bar_and_the_list_follow_the_pair(app):
    assert app.headline.startswith("FAIL: 1 of 1 gate") and headings(app) == ["test", "Δ pp ▾"]
    app.window.top_bar.test.setFocus()
    assert app.press("Down", "Esc").session.pair == ("raw", "tuned")
    assert app.headline.startswith("no gate on this pair") and "FAIL" not in app.headline
    assert headings(app) == ["tuned", "Δ pp ▾"]
    app.press("O")
    assert QApplication.activePopupWidget().actions()[1].text() == "By &the score of tuned"
    assert headings(app.press("T")) == ["tuned ▾", "Δ pp"]
    assert app.press("Ctrl+Tab").session.pair == ("raw", "test")
    assert app.headline.startswith("FAIL: 1 of 1 gate")


def test_a_filter_on_a_score_names_the_stage_that_it_reads(app):
    app.pick(app.window.top_bar.test, "tuned").press("O", "1", "Ctrl+F", "R").type("1").press(
        "Return"
    )
    chips = [chip.text() for chip in app.window.queue.findChildren(QToolButton) if chip.isVisible()]
    assert "1 ≤ iou tuned  ×" in chips


def test_the_last_pairs_scores_go_while_the_next_pair_loads(app):
    assert "raw test" in plain(app.facts.scores)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(app.session._feed, "_load", lambda *_: None)
        assert app.press("Ctrl+Tab").session.pair == ("test", "tuned")
        assert plain(app.facts.scores) == ""


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        (("raw", "test"), ["FAIL: 1 of 2 gates", "1 gate on other stages"]),
        (("test", "raw"), ["PASS: 1 of 1 gate", "2 gates on other stages"]),
        (("raw", "tuned"), ["PASS: 1 of 1 gate on raw", "2 gates on other stages"]),
        (("tuned", "copy"), ["INCOMPLETE: 1 of 1 gate", "2 gates on other stages"]),
        (("test", "tuned"), ["no gate on this pair"]),
    ],
)
def test_each_kind_of_gate_belongs_to_the_stages_that_it_names(pair, expected):
    outcomes = [
        GateResult(Gate("iou", compare=("raw", "test"), min_gain=0), "FAIL", ()),
        GateResult(Gate("iou", stage="raw", min=0), "PASS", ()),
        GateResult(Gate("flipped", parity=("copy", "tuned"), max=0), "INCOMPLETE", ()),
    ]
    assert [part.text for part in gate_parts(outcomes, pair)] == expected
