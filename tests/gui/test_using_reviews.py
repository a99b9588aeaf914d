"""Finding reviews again, setting wrong references aside, and auditing with no reference."""

import shutil

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import segviewer
from segviewer.render import colors
from tests.bundle.handling import rows
from tests.corpora import CASES, rectangle, save
from tests.gui.driver import plain


def add_stage(corpus, name="third", like="test"):
    shutil.copytree(corpus / like, corpus / name)
    return corpus


def test_reasons_and_notes_are_searched_counted_and_negated(app):
    app.press("T", "2", "N").type("Tail spills").press("Return", "J", "T", "2", "K")
    assert app.press("/").type("tail").listed == ["much-worse"]
    app.press("Return", "Backspace", "Ctrl+F").click_item("Reason", "leak (2)")
    assert app.listed == ["much-worse", "worse"]
    assert len(app.press("Ctrl+F").click_item("Negate", "reason: leak").listed) == 4
    app.press("Backspace", "Ctrl+F", "V", "W", "Ctrl+F", "V", "S")
    assert app.listed == ["much-worse", "worse"]
    cards = app.press("M").cards
    assert [cell.text for cell in cards["Reasons: raw → test"].table.rows[0]] == ["leak", *"2011"]
    assert "Verdicts against Boundary F1" in cards


def test_a_wrong_reference_holds_for_every_pair_until_it_changes(launch, corpus):
    app = launch(add_stage(corpus)).go("worse").press(";", "F6")
    assert app.session.pair == ("test", "third")
    assert app.press("Ctrl+F", "V", "F").listed == ["worse"]
    assert "Without the 1 case whose reference" in plain(app.press("F6", "M").overview.answer.rest)
    save(corpus / "reference/worse.png", rectangle(20, 10, 50, 38))
    assert app.press("F5").listed == [] and "Without" not in plain(app.overview.answer.rest)


def test_wrong_references_are_excluded_listed_for_relabelling_and_exported(app, corpus, tmp_path):
    app.press("T", "1", "N").type("=cut off").press("Return", ";", ";", ";")
    app.menu("relabel").choose_file(tmp_path / "relabel")
    with (tmp_path / "relabel/relabel.csv").open(encoding="utf-8-sig") as file:
        listed = file.read().splitlines()
    assert len(listed) == 4 and len(list((tmp_path / "relabel").glob("*.png"))) == 3
    assert f"{corpus / 'reference' / 'much-worse.png'},boundary,'=cut off" in listed[1]
    app.press("Ctrl+K").type("exclude").press("Return", "Return")
    assert "3 excluded" in app.headline
    exclusion = 'much-worse = "The reference is wrong: boundary"'
    assert exclusion in (corpus / "segviewer.toml").read_text()
    app.go("much-worse").press("Shift+M").click_item("Include again")
    assert "2 excluded" in app.headline
    assert segviewer.open(corpus).score().means("test").cases == 4


def test_queues_of_suspects_and_of_cases_judged_worse_before(launch, corpus):
    save(corpus / "reference/same.png", rectangle(2, 2, 20, 12))
    app = launch(add_stage(corpus)).go("worse").press("J", "F6")
    assert app.menu("worse before").listed == ["worse"]
    assert app.press("Backspace").menu("suspects").listed == ["same"]
    assert app.press("Backspace").menu("by disagreement").listed[0] == "much-worse"


def test_several_cases_are_copied_tagged_pinned_and_excluded_by_mouse(app, corpus):
    cases = app.window.queue.cases
    for row, modifier in (
        (0, Qt.KeyboardModifier.NoModifier),
        (2, Qt.KeyboardModifier.ControlModifier),
    ):
        place = cases.visualRect(cases.model().index(row, 1)).center()
        QTest.mouseClick(cases.viewport(), Qt.MouseButton.LeftButton, modifier, place)
    chosen = [app.settle().listed[0], app.listed[2]]

    def menu(*texts):
        cases.customContextMenuRequested.emit(place)
        return app.click_item(*texts)

    menu("Copy the 2 ids")
    assert QApplication.clipboard().text().split() == chosen
    reviews = menu("Tag", "hole") and menu("Pin").session.reviews.ledger.reviews()
    assert [(r.case_id, r.tags, r.pinned) for r in reviews] == [
        (c, ("hole",), True) for c in chosen
    ]
    dialog = menu("Exclude").dialog
    assert "has no reason" in app.click(dialog.save).dialog.error.text()
    assert "2 excluded" in app.fill(dialog.shared, "Blurred.").click(dialog.save).headline


def test_two_stages_are_compared_blind_with_no_reference(launch, corpus, tmp_path):
    shutil.rmtree(corpus / "reference")
    app = launch(corpus)
    if app.dialog:
        app.press("Esc")
    app.click_banner()
    assert app.listed[:2] == ["much-worse", "better"] and "no verdicts yet" in app.headline
    assert app.go("worse").bounds_of(colors.ADDED) == (44, 10, 50, 38)
    assert app.go("slightly-better").bounds_of(colors.REMOVED) == (16, 38, 44, 42)
    app.press("Ctrl+B", "Return")
    for _ in CASES:
        is_test_second = app.session.presentation.sides(app.shown)[1] == "test"
        app.press("L" if is_test_second else "J")
    assert "100% prefer test (model, sample)" in app.press("Ctrl+Shift+B").headline
    dialog = app.press("Ctrl+E").dialog
    app.fill(dialog.path, str(tmp_path / "bundle")).click(dialog.start)
    assert dialog.verification.ok and rows(tmp_path / "bundle/preferences.csv")[0]["better"] == "6"


def test_the_reference_is_set_aside_and_taken_back(app):
    assert "differs from raw in 4 of 6" in app.menu("no reference").headline
    assert "Boundary F1" in app.menu("no reference").headline


def test_undo_survives_entering_an_audit(app):
    assert app.press("J", "Ctrl+B", "Return", "Ctrl+Z").session.reviews.ledger.reviews() == []


def test_the_palette_finds_a_case(app):
    assert app.press("Ctrl+K").type("slightly").press("Return").shown == "slightly-better"


def test_the_locator_appears_only_when_zoomed_in_and_the_surround_is_dimmed(app):
    corner = slice(12, 80), slice(-100, -14)
    assert (app.go("better").press("F").color_at(5, 30), app.color_at(30, 20)) == (
        (50, 50, 50),
        (100, 100, 100),
    )
    assert not (app.frame()[corner] == 100).all(axis=2).any()
    assert (app.press("+", "+").frame()[corner] == 100).all(axis=2).mean() > 0.5


def test_the_list_leads_with_the_subject_and_drops_the_shared_start(launch, tmp_path):
    for number in (9, 10):
        for source in ("reference", "test"):
            save(tmp_path / "c" / source / f"set-a-{number}.png", rectangle(5, 5, 20, 30))
    (tmp_path / "c/cases.csv").write_text("case_id,target\nset-a-9,cat\nset-a-10,dog\n")
    model = launch(tmp_path / "c").window.queue.cases.model()
    assert [model.index(row, 1).data() for row in range(2)] == ["cat  9", "dog  10"]


SHIFT, NONE = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.NoModifier
ALT_GR = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier


@pytest.mark.parametrize(
    ("typed", "place", "modifiers", "action"),
    [
        pytest.param("\u041e", 36, NONE, "worse", id="Russian J"),
        pytest.param("\u0394", 32, SHIFT, "previous view", id="Greek Shift+D"),
        pytest.param("À", 11, NONE, "actual size", id="French 0"),
        pytest.param("+", 2, NONE, "outline.raw", id="Czech 1"),
        pytest.param("+", 2, SHIFT, "zoom in", id="Swiss +"),
        pytest.param("[", 9, ALT_GR, "fainter", id="AltGr ["),
        pytest.param("J", 46, NONE, "worse", id="Dvorak J"),
    ],
)
def test_keys_work_on_other_layouts(qapp, monkeypatch, typed, place, modifiers, action):
    from segviewer.gui import keys
    from segviewer.gui.registry import ACTION_GROUPS

    monkeypatch.setattr("sys.platform", "win32")
    specs = [spec for group in ACTION_GROUPS for spec in group.actions]
    by_key = {keys._code(key): spec for spec in specs for key in spec.keys}
    event = QKeyEvent(QEvent.Type.KeyPress, ord(typed), modifiers, place, 0, 0, typed)
    assert keys._action_for(event, by_key).id == action


def test_a_new_source_is_named_counted_and_shown_against_the_baseline(app, corpus):
    folder = shutil.copytree(corpus / "test", corpus / "runs/sam-v2/masks")
    (folder / "same.png").unlink()
    dialog = app.press("Ctrl+I").dialog
    dialog.add_source(folder)
    last = app.settle() and dialog.table.rowCount() - 1
    assert [dialog.table.item(last, at).text() for at in (0, 3)] == ["Stage sam-v2", "5 of 6"]
    assert app.click(dialog.save).session.pair == ("raw", "sam-v2")
