"""Verdicts, notes, pins and blind audits."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from shutil import which

import pytest
from PySide6.QtWidgets import QLabel

import segviewer
from segviewer.analysis.sampling import sides_swapped
from segviewer.render.colors import ROLE_COLORS
from segviewer.review import journal
from segviewer.support.errors import InputError
from tests.corpora import CASES, rectangle, save
from tests.gui.driver import plain


def records(corpus):
    path = corpus / "segviewer-reviews.jsonl"
    lines = path.read_text().splitlines() if path.exists() else []
    return [json.loads(line) for line in lines if line]


def verdicts(corpus):
    return {each["case_id"]: each["verdict"] for each in records(corpus) if "verdict" in each}


def marks(app):
    model = app.window.queue.cases.model()
    return "".join(model.index(row, 0).data() or "." for row in range(model.rowCount()))


def test_each_verdict_key_saves_and_advances(app, corpus):
    order = app.listed
    app.press("J", "K", "L", ";", "U")
    assert verdicts(corpus) == dict(
        zip(order, ("worse", "same", "better", "reference_wrong", "unsure"), strict=False)
    )
    assert (app.shown, marks(app)) == (order[5], "▼=▲≠?.")
    assert app.window.queue.count.text() == "5 of 6 reviewed"
    assert app.window.status.saving.text() == "saved"
    first = records(corpus)[0]
    assert (first["reviewer"], first["reviewer_kind"], first["stages"]) == (
        "reviewer A",
        "model",
        ["raw", "test"],
    )
    assert "Done" in app.press("L").window.status.text.text()


def test_advancing_skips_what_is_reviewed_and_wraps_round(app):
    order = app.listed
    assert app.press("Down", "K", "Home", "J").shown == order[2]
    assert app.press("End", "L").shown == order[2]


def test_undo_restores_the_earlier_verdict_and_goes_back(app):
    app.press("J", "Up", "L")
    assert marks(app) == "▲....."
    assert (marks(app.press("Ctrl+Z")), app.shown) == ("▼.....", "much-worse")
    assert marks(app.press("Ctrl+Z", "Ctrl+Z")) == "......"


def test_no_key_fires_while_typing_a_note(app, corpus):
    app.press("N").type("jkl 123 <b>sw</b>").press("Down", "Ctrl+E", "Return")
    assert app.dialog is None and app.shown == "much-worse"
    assert [(each["action"], each["text"]) for each in records(corpus)][-1] == (
        "note",
        "jkl 123 <b>sw</b>",
    )
    assert not verdicts(corpus)
    assert app.press("Down").verdict.note.toPlainText() == ""
    assert app.press("Up").verdict.note.toPlainText() == "jkl 123 <b>sw</b>"


def test_an_unfinished_note_stays_with_its_case_on_moving_or_closing(app, corpus):
    app.press("N").type("first").go("same").type("second").dispose()
    assert {each["case_id"]: each["text"] for each in records(corpus)} == {
        "much-worse": "first",
        "same": "second",
    }


def test_tags_pins_and_names_reach_the_bundle(app, corpus, tmp_path):
    app.menu("reviewer").type("reviewer B").press("Return")
    app.press("T", "2", "T", "N").type("=halo").press("Return", "P", "J")
    segviewer.open(corpus).export(tmp_path / "bundle")
    [row] = csv.DictReader((tmp_path / "bundle" / "reviews.csv").read_text().splitlines())
    assert (row["verdict"], row["tags"], row["pinned"]) == ("worse", "leak; =halo", "true")
    assert (row["reviewer"], row["reviewer_kind"]) == ("reviewer B", "model")


def test_reload_makes_only_the_changed_mask_stale(app, corpus):
    app.press(*"KKKKKK")
    save(corpus / "test" / "same.png", rectangle(10, 10, 44, 38))
    save(corpus / "test" / "worse.png", rectangle(*CASES["worse"]["test"]) // 255)
    app.press("F5")
    assert marks(app).count("=") == 5 and marks(app)[app.listed.index("same")] == "↻"
    assert app.press("Home", "K").shown == "same"
    assert "Stale" in app.verdict.remarks.text()
    assert app.bounds_of(ROLE_COLORS["test"])[0] == 10


def test_two_windows_lose_nothing_and_show_their_agreement(launch, corpus):
    first, second = launch(corpus), launch(corpus, reviewer="reviewer B")
    for ours, theirs in ("JJ", "JK", "KK", "LL"):
        first.press(ours)
        second.press(theirs)
    assert len(records(corpus)) == 8
    first.qtbot.waitUntil(lambda: len(first.session.reviews.ledger.reviews()) == 8)
    assert "reviewer B (model): same" in first.go("worse").verdict.remarks.text()
    assert [cell.text for cell in first.press("M").cards["Agreement"].table.rows[0][2:]] == [
        "3 of 4 (75%)",
        "0.64",
    ]


def test_a_verdict_that_cannot_be_saved_says_so_and_goes_back(app, monkeypatch):
    def full(path, lines, **options):
        raise InputError("The disk is full.", "Free some space.")

    monkeypatch.setattr(journal, "append_lines", full)
    app.press("J")
    assert "The disk is full." in app.banners and app.window.status.saving.text() == "NOT SAVED"
    assert (marks(app), app.shown) == ("......", "much-worse")


def test_a_verdict_on_a_corpus_that_was_renamed_is_refused(app, corpus):
    moved = corpus.rename(corpus.with_name("moved"))
    app.press("J")
    assert "was moved" in app.banners and app.window.status.saving.text() == "NOT SAVED"
    assert not corpus.exists() and not verdicts(moved)


def test_a_case_that_is_still_loading_gets_no_verdict(app, corpus):
    app.session.loader.pending_changed.emit()  # Empties the prefetched scenes.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(app.session._feed, "_load", lambda *_: None)
        app.press("End", "J")
    assert not verdicts(corpus) and "still loading" in app.window.status.text.text()


def test_a_read_only_corpus_says_where_reviews_go(launch, corpus, monkeypatch, private_home):
    allowed = os.access
    monkeypatch.setattr(
        os, "access", lambda path, mode: str(corpus) not in str(path) and allowed(path, mode)
    )
    app = launch(corpus).press("J")
    assert "read-only" in app.banners and not records(corpus)
    assert verdicts(next(private_home.rglob("segviewer-reviews.jsonl")).parent) == {
        "much-worse": "worse"
    }


def test_a_blind_audit_hides_names_and_scores_and_unshuffles_verdicts(app, corpus):
    dialog = app.press("Ctrl+B").dialog
    app.pick(dialog.tag, "track").press("Return")
    assert {sides_swapped(0, case_id) for case_id in app.listed} == {True, False}
    for case_id in app.listed:
        assert app.shown == case_id
        labels = app.window.centralWidget().findChildren(QLabel)
        words = " ".join(plain(each) for each in labels if each.isVisible()).split()
        assert not {"raw", "test", "pp"} & set(words) and {"A", "B"} <= set(words)
        second = "raw" if sides_swapped(0, case_id) else "test"
        assert app.press("1", "3").bounds_of(ROLE_COLORS["test"]) == CASES[case_id][second]
        app.press("1", "3", "L")
    assert app.press("M", "G", "Ctrl+E").canvas.isVisible() and app.dialog is None
    assert marks(app) == "✓" * 6
    assert verdicts(corpus) == {c: "worse" if sides_swapped(0, c) else "better" for c in CASES}
    assert all(each["blind"] for each in records(corpus))
    assert "pp" in app.press("Ctrl+Shift+B").headline


@pytest.mark.skipif(not which("xdotool") or not which("Xvfb"), reason="needs Xvfb and xdotool")
def test_verdicts_from_a_real_keyboard_survive_kill_9(corpus, display, qapp, launch):
    env = os.environ | {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb"}
    command = [
        sys.executable,
        "-m",
        "segviewer",
        corpus,
        "--reviewer",
        "reviewer A",
        "--reviewer-kind",
        "model",
    ]
    process = subprocess.Popen(command, env=env)
    try:
        find = [
            "xdotool",
            "search",
            "--sync",
            "--onlyvisible",
            "--name",
            "^corpus ",
            "windowfocus",
            "--sync",
        ]
        subprocess.run(find, env=env, check=True, timeout=60)
        deadline = time.monotonic() + 60
        while len(verdicts(corpus)) < 3 and time.monotonic() < deadline:
            subprocess.run(["xdotool", "key", "j", "sleep", "0.2"], env=env, check=True)
    finally:
        process.send_signal(signal.SIGKILL)
        process.wait()
    saved = len(verdicts(corpus))
    assert saved >= 3
    with (corpus / "segviewer-reviews.jsonl").open("a") as file:
        file.write('{"format":1,"id":"torn')
    app = launch(corpus)
    assert marks(app).count("▼") == saved and "1 line" in app.banners
    assert marks(app.go(app.listed[marks(app).index(".")]).press("L")).count("▲") == 1


def test_no_verdict_is_given_on_what_is_not_in_view(launch, corpus):
    (corpus / "test" / "same.png").unlink()
    app = launch(corpus).press("M", "J", "Esc", "/").type("zzz").press("Return", "J")
    app.press("Backspace").go("same").press("L")
    assert not verdicts(corpus) and "no mask" in app.window.status.text.text()


def test_a_verdict_waits_for_swapped_stages_to_be_drawn(app, corpus):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(app.session._feed, "_load", lambda *_: None)
        app.session.update(pair=("test", "raw"))
        assert not verdicts(app.press("J") and corpus)


def test_a_note_begun_while_a_case_loads_belongs_to_that_case(app, corpus):
    app.press("N").type("old").press("Return")
    app.session.loader.pending_changed.emit()  # Empties the prefetched scenes.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(app.session._feed, "_load", lambda *_: None)
        app.press("End", "N").type("new").press("Return")
    notes = {each["case_id"]: each["text"] for each in records(corpus)}
    assert notes == {"much-worse": "old", "better": "new"}


def test_a_blind_audit_hides_and_keeps_earlier_work_and_survives_reopening(launch, corpus):
    app = launch(corpus, compare=(("raw", "test"),))
    app.press("N").type("test spills").press("Return", "T", "2", "J", "Ctrl+B", "Return")
    assert app.session.reviews.review("much-worse").verdict == "worse"
    app.dispose()
    app = launch(corpus, compare=(("raw", "test"),)).go("much-worse")
    assert app.session.state.is_blind and app.verdict.note.toPlainText() == ""
    assert "leak" not in app.verdict.tags.text()
    app.press("N").type("B is off").press("Return", "T", "4", "K").go("much-worse")
    assert (app.verdict.note.toPlainText(), app.verdict.tags.text()) == (
        "B is off",
        "hole",
    )
    app.press("Ctrl+Shift+B").go("much-worse")
    sides = "A was test, B was raw" if sides_swapped(0, "much-worse") else "A was raw, B was test"
    assert app.verdict.note.toPlainText() == f"test spills\n[blind: {sides}] B is off"
    assert app.verdict.tags.text() == "leak, hole"
    app.press("Ctrl+B", "Return").go("much-worse").press("J")
    assert verdicts(corpus) == {"much-worse": "same"}
