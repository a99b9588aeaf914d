"""The review journal: what it keeps, and what it makes of files that others wrote."""

import errno
import json
import os
import threading

import filelock
import msgspec
import pytest

from segviewer.model.review import Reviewer
from segviewer.model.staleness import is_stale, mask_hashes
from segviewer.review import jsonl
from segviewer.review.journal import JOURNAL_NAME, Journal
from segviewer.review.records import new_record
from segviewer.support.errors import InputError
from tests.corpora import CASES, rectangle, save
from tests.engine.probes import opened, scored

PAIR = ("raw", "test")
FIRST, SECOND = Reviewer("first"), Reviewer("second")


def verdict(case_id, word, reviewer=FIRST, **fields):
    return new_record(reviewer, "verdict", PAIR, case_id=case_id, verdict=word, **fields)


def line(record, **changes):
    return json.dumps(msgspec.to_builtins(record) | changes).encode() + b"\n"


def verdicts(journal):
    return {review.case_id: review.verdict for review in journal.refresh().reviews()}


@pytest.fixture
def path(tmp_path):
    return tmp_path / JOURNAL_NAME


@pytest.fixture
def window(path):
    """Opens the journal, as one more window would."""
    return lambda: Journal(path, path.parent / "home" / JOURNAL_NAME)


def test_each_part_of_a_review_survives_reopening(window):
    journal, note = window(), 'two\nlines\u2028 "quoted" é'
    journal.append(verdict("a", "worse"))
    journal.append(new_record(FIRST, "note", PAIR, case_id="a", text=note))
    journal.append(new_record(FIRST, "tags", PAIR, case_id="a", tags=["hole"]))
    journal.append(new_record(FIRST, "pin", PAIR, case_id="a", pinned=True))
    journal.append(verdict("a", "same"))

    (kept,) = window().refresh().reviews()
    assert (kept.verdict, kept.note, kept.tags, kept.pinned) == ("same", note, ("hole",), True)


def test_reading_creates_no_file(window, tmp_path):
    assert verdicts(window()) == {}
    assert list(tmp_path.iterdir()) == []


def test_model_and_person_of_one_name_stay_apart(window):
    journal = window()
    journal.append(verdict("a", "worse"))
    ledger = journal.append(verdict("a", "better", Reviewer("first", "model")))
    found = {review.reviewer.kind: review.verdict for review in ledger.reviews()}
    assert found == {"human": "worse", "model": "better"}


def test_line_torn_anywhere_costs_only_itself(window, path):
    kept, torn = line(verdict("a", "worse")), line(verdict("b", "same", tags=["é"]))
    for length in range(1, len(torn) - 1, 7):
        path.write_bytes(kept + torn[:length])
        window().append(verdict("c", "better"))
        reopened = window()

        assert verdicts(reopened) == {"a": "worse", "c": "better"}
        assert reopened.unreadable_lines == 1
        assert path.read_bytes().startswith(kept + torn[:length])


def test_line_that_is_still_being_written_is_read_when_it_is_whole(window, path):
    journal, whole = window(), line(verdict("a", "worse"))
    path.write_bytes(whole[:30])
    assert verdicts(journal) == {}
    path.write_bytes(whole)
    assert (verdicts(journal), journal.unreadable_lines) == ({"a": "worse"}, 0)


def test_file_saved_by_an_editor_is_read(window, path):
    lines = line(verdict("a", "worse")).strip(), line(verdict("b", "same")).strip()
    path.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join(lines))
    assert verdicts(window()) == {"a": "worse", "b": "same"}


@pytest.mark.parametrize("others", [0, 1, 5])
def test_file_rewritten_while_open_is_read_again(window, path, others):
    journal = window()
    journal.append(verdict("a", "worse"))
    journal.append(verdict("b", "worse"))
    path.write_bytes(b"".join(line(verdict(f"pulled {n}", "same")) for n in range(others)))
    journal.append(verdict("c", "better"))

    assert {"c", *(f"pulled {n}" for n in range(others))} <= verdicts(journal).keys()
    assert journal.unreadable_lines == 0


def test_two_windows_see_each_other_and_the_last_word_wins(window):
    one, other = window(), window()
    one.append(verdict("a", "worse"))
    other.append(new_record(FIRST, "note", PAIR, case_id="a", text="kept"))
    other.append(verdict("a", "same"))

    assert one.refresh() == other.refresh() == window().refresh()
    assert [(each.verdict, each.note) for each in one.ledger.reviews()] == [("same", "kept")]


@pytest.mark.parametrize(
    "time", ["2999-01-01T00:00:00Z", "2999-01-01T00:00:00-08:00", "2999-01-01 00:00"]
)
def test_last_word_wins_over_a_clock_that_was_ahead(window, path, time):
    path.write_bytes(line(verdict("a", "worse"), time=time))
    journal = window()
    journal.append(verdict("a", "better"))
    assert verdicts(journal) == verdicts(window()) == {"a": "better"}


def test_append_waits_for_another_writer(window, path, monkeypatch):
    journal = window()
    with path.open("ab") as other:
        filelock.lock_descriptor(other.fileno())
        with monkeypatch.context() as patch, pytest.raises(InputError, match="not saved"):
            patch.setattr(jsonl, "_LOCK_TIMEOUT_S", 0)
            journal.append(verdict("a", "worse"))
        writer = threading.Thread(target=journal.append, args=[verdict("b", "same")])
        writer.start()
    writer.join()
    assert verdicts(window()) == {"b": "same"}


def test_undo_brings_back_the_earlier_verdict_and_erases_nothing(window, path):
    journal, first, second = window(), verdict("a", "worse"), verdict("a", "better")
    journal.append(first)
    journal.append(second)
    before = path.read_bytes()

    journal.append(new_record(FIRST, "undo", PAIR, text=second.id))
    assert verdicts(journal) == verdicts(window()) == {"a": "worse"}
    journal.append(new_record(FIRST, "undo", PAIR, text=first.id))
    assert verdicts(journal) == verdicts(window()) == {}
    assert path.read_bytes().startswith(before)


def test_records_that_this_release_cannot_read_are_skipped_and_kept(window, path):
    strange = [{"format": 3}, {"action": "wave"}, {"time": "soon"}, {"verdict": "superb"}]
    content = b"".join(line(verdict("a", "worse"), **changes) for changes in strange)
    content += b"\0\0\xff\n" + line(verdict("b", "same"), added_later=1)
    path.write_bytes(content)
    journal = window()
    journal.append(verdict("c", "better"))

    assert verdicts(journal) == {"b": "same", "c": "better"}
    assert journal.unreadable_lines == 5
    assert path.read_bytes().startswith(content)


def test_merge_adds_only_what_is_new_and_keeps_the_order_of_time(window, tmp_path):
    here, laptop = window(), Journal(tmp_path / "laptop.jsonl", tmp_path / "unused")
    here.append(verdict("shared", "same"))
    laptop.merge(here.records)
    laptop.append(verdict("a", "worse"))
    laptop.append(verdict("b", "unsure", SECOND))
    here.append(msgspec.structs.replace(verdict("a", "better"), time="2999-01-01T00:00:00Z"))
    laptop.append(new_record(FIRST, "undo", PAIR, text=here.records[0].id))

    assert (here.merge(laptop.records), here.merge(laptop.records)) == (3, 0)
    assert verdicts(here) == verdicts(window()) == {"a": "better", "b": "unsure"}
    laptop.merge(here.records)
    assert laptop.refresh() == here.refresh()


def test_two_merges_at_once_write_each_record_once(window, path, monkeypatch):
    records = [verdict("a", "worse"), verdict("b", "same")]
    one, other = window(), window()
    write = one._write

    def write_after_the_other(*arguments, **options):
        assert other.merge(records[:1]) == 1
        return write(*arguments, **options)

    monkeypatch.setattr(one, "_write", write_after_the_other)
    assert one.merge(records) == 1
    assert [path.read_text().count(record.id) for record in records] == [1, 1]


def test_file_system_without_locks_takes_reviews(window, monkeypatch):
    def unsupported(descriptor, **options):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(filelock, "lock_descriptor", unsupported)
    window().append(verdict("a", "worse"))
    assert verdicts(window()) == {"a": "worse"}


def test_read_only_corpus_is_reviewed_in_the_users_folder(window, path, monkeypatch):
    window().append(verdict("a", "worse"))
    before = path.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda *_: False)
        journal = window()
    journal.append(verdict("b", "same"))

    assert not journal.is_beside_corpus and path.read_bytes() == before
    assert verdicts(window()) == {"a": "worse", "b": "same"}


def test_corpus_that_turns_read_only_loses_no_verdict(window, path, monkeypatch):
    def refusing_open(file, mode, **options):
        if file == path and mode != "rb":
            raise OSError(errno.EROFS, "Read-only file system")
        return open(file, mode, **options)

    journal = window()
    monkeypatch.setattr(jsonl, "open", refusing_open, raising=False)
    journal.append(verdict("a", "worse"))

    assert not journal.is_beside_corpus and journal.path.is_file()
    assert verdicts(window()) == {"a": "worse"}


def test_unreadable_journal_is_reported_and_not_taken_as_empty(window, path):
    path.mkdir()
    with pytest.raises(InputError, match="cannot be read"):
        window().refresh()


def test_verdict_is_stale_only_where_one_of_its_masks_changed(corpus):
    evaluation = opened(corpus)
    results = evaluation.score()
    for case_id in CASES:
        evaluation.journal.append(
            verdict(case_id, "same", masks=mask_hashes(results, case_id, PAIR))
        )
    for file in ("raw/better", "reference/worse", "images/same", "third/same"):
        save(corpus / f"{file}.png", rectangle(1, 1, 9, 9))
    (corpus / "test" / "much-worse.png").unlink()
    save(corpus / "test" / "perfect.png", rectangle(*CASES["perfect"]["test"]) > 0)
    results = scored(corpus)
    masks = mask_hashes(results, "better", PAIR)
    evaluation.journal.append(new_record(FIRST, "note", PAIR, case_id="better", masks=masks))

    def stale():
        reviews = opened(corpus).ledger().reviews()
        return {review.case_id for review in reviews if is_stale(review, results)}

    assert stale() == {"better", "worse", "much-worse"}
    evaluation.journal.append(verdict("better", "worse", masks=masks))
    assert stale() == {"worse", "much-worse"}
