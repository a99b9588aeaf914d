"""What the engine tells Linux about the files that it reads."""

import os
import sys

import psutil
import pytest

from segviewer.engine import page_cache, scoring
from tests.benchmarks.corpora import write_scaled_corpus
from tests.corpora import CASES, rectangle, save
from tests.engine.probes import everything, opened, scored, uncached, watch_work

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux is given advice.")


def watch_advice(monkeypatch):
    """From now on, lists each file's inode with the advice and the number of files read so far."""
    work, given, advise = watch_work(monkeypatch), [], os.posix_fadvise

    def watched(descriptor, start, length, advice):
        given.append((os.fstat(descriptor).st_ino, advice, len(work.read)))
        advise(descriptor, start, length, advice)

    monkeypatch.setattr(os, "posix_fadvise", watched)
    return given


def test_just_the_files_to_be_read_are_requested_beforehand(corpus, monkeypatch):
    scored(corpus)
    changed = [corpus / "raw" / "worse.png", corpus / "test" / "worse.png"]
    for file in changed:
        save(file, rectangle(1, 2, 30, 31))
    given = watch_advice(monkeypatch)
    scored(corpus)

    assert given == [(file.stat().st_ino, os.POSIX_FADV_WILLNEED, 0) for file in changed]


@pytest.mark.parametrize(("spare_pages", "is_released"), [(0, False), (-1, True)])
def test_files_are_released_once_read_if_they_exceed_half_of_memory(
    corpus, monkeypatch, spare_pages, is_released
):
    expected = everything(uncached(corpus))
    files = list(corpus.glob("*/*.png"))
    assert len(files) == 4 * len(CASES)
    assert max(file.stat().st_size for file in files) <= os.sysconf("SC_PAGESIZE")
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 2 * len(files) + spare_pages}.get)
    given = watch_advice(monkeypatch)

    assert everything(scored(corpus)) == expected
    read_at_request = {inode: read for inode, advice, read in given[::-1]}
    released = {inode: read for inode, advice, read in given if advice == os.POSIX_FADV_DONTNEED}
    assert released.keys() == {file.stat().st_ino for file in files if is_released}
    assert all(read > read_at_request[inode] for inode, read in released.items())


def test_few_files_are_open_at_once_and_none_stays_open(tmp_path, monkeypatch):
    corpus, counts = write_scaled_corpus(tmp_path / "many", 40), []
    monkeypatch.setattr(scoring, "_batch_size", lambda cases: cases)
    monkeypatch.setattr(os, "posix_fadvise", lambda *_: counts.append(len(open_files(corpus))))
    scored(corpus)

    assert (len(counts), max(counts)) == (160, page_cache.FILES_AT_ONCE)
    assert open_files(corpus) == []


def open_files(folder):
    return [file for file in psutil.Process().open_files() if file.path.startswith(str(folder))]


def test_file_that_vanished_after_listing_is_a_problem_of_its_case(corpus):
    evaluation = opened(corpus)
    (corpus / "test" / "worse.png").unlink()
    (problem,) = evaluation.score().problems

    assert (problem.case_id, problem.file) == ("worse", "test/worse.png")
    assert "cannot be read" in problem.cause
