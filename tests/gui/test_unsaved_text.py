"""What the user typed outlives a save that fails."""

from types import SimpleNamespace

import pytest

from segviewer.review import journal
from segviewer.support.errors import InputError
from tests.corpora import write_corpus


@pytest.fixture
def disk(monkeypatch):
    disk = SimpleNamespace(is_full=True)
    append = journal.append_lines

    def append_if_room(*arguments, **options):
        if disk.is_full:
            raise InputError("The disk is full.", "Free some space.")
        return append(*arguments, **options)

    monkeypatch.setattr(journal, "append_lines", append_if_room)
    return disk


def stored(app):
    reviews = app.session.evaluation.ledger().reviews()
    return {review.case_id: (review.note, review.tags) for review in reviews}


def note(app):
    return app.verdict.note.toPlainText()


def test_a_note_and_a_new_tag_stay_and_are_saved_once_there_is_room(app, disk):
    app.press("N").type("thin legs").press("Return", "T", "N").type("halo").press("Return")
    assert "The disk is full." in app.banners and stored(app) == {}
    assert note(app.press("Down")) == "" and note(app.press("Up")) == "thin legs"
    assert (app.verdict.tags.text(), app.window.status.saving.text()) == ("halo", "NOT SAVED")
    disk.is_full = False
    app.qtbot.waitUntil(lambda: app.window.status.saving.text() == "saved")
    assert stored(app) == {"much-worse": ("thin legs", ("halo",))}


def test_a_newer_note_is_never_replaced_by_one_that_had_failed(app, disk):
    app.press("N").type("old").press("Return")
    disk.is_full = False
    app.press("N").type(" and new").press("Return")
    assert app.session.reviews.flush() == []
    assert stored(app) == {"much-worse": ("old and new", ())}


def test_another_save_does_not_hide_that_a_note_is_unsaved(app, disk, monkeypatch):
    monkeypatch.setattr(app.session.reviews, "retry_unsaved", lambda: None)
    app.press("N").type("kept").press("Return")
    disk.is_full = False
    assert app.press("J").window.status.saving.text() == "NOT SAVED"
    assert note(app.press("Home")) == "kept"


def test_a_heading_and_a_credit_stay(app, disk):
    card = app.press("Ctrl+L").dialog.cards[0]
    app.fill(card.heading, "Edges snap").fill(card.credits["photo_title"], "A box").press("Esc")
    card = app.press("Ctrl+L").dialog.cards[0]
    assert (card.heading.text(), card.credits["photo_title"].text()) == ("Edges snap", "A box")


def test_an_unsaved_note_outlives_its_corpus_and_stays_out_of_the_next(app, corpus, disk, tmp_path):
    app.press("N").type("kept")
    app.session.loader.open(write_corpus(tmp_path / "other"))
    assert note(app.settle().go("much-worse")) == ""
    app.session.loader.open(corpus)
    assert note(app.settle().go("much-worse")) == "kept"


@pytest.mark.parametrize("room_is_made", [False, True])
def test_closing_with_an_unsaved_note_warns_first(launch, corpus, disk, room_is_made):
    app = launch(corpus).press("N").type("still typing")
    app.window.close()
    assert app.settle().window.isVisible() and "Closing again discards it" in app.banners
    assert note(app) == "still typing"
    disk.is_full = not room_is_made
    assert not app.press("Esc", "Ctrl+Q").window.isVisible()
    assert stored(app) == ({"much-worse": ("still typing", ())} if room_is_made else {})
