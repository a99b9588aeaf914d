"""`kill -9` and Ctrl+C, each at a chosen moment."""

import os
import signal

import pytest

import segviewer
from segviewer.review.journal import Journal
from tests.benchmarks.corpora import write_scaled_corpus
from tests.engine.faults.children import (
    PATIENCE_S,
    child,
    command,
    have_ended,
    kill,
    posix_only,
    wait_for_line,
    wait_until,
    workers_of,
)
from tests.engine.probes import everything, files_in, scored, uncached, watch_work

pytestmark = pytest.mark.slow

CASES = 60
PAUSE_AT_A_SEGMENT = """
    import itertools
    from segviewer.engine import collecting
    collecting.SAVE_EVERY_CASES, count = 8, itertools.count(1)
    before(os, "replace", pause, lambda _, path: "{kind}" in path.name and next(count) == 3)
"""


@pytest.fixture
def many(tmp_path):
    return write_scaled_corpus(tmp_path / "many", CASES)


@pytest.mark.parametrize(("kind", "jobs"), [("pixels", 1), ("counts", 2)])
def test_killed_import_resumes_and_leaves_no_worker(many, monkeypatch, kind, jobs):
    with command(PAUSE_AT_A_SEGMENT.format(kind=kind), "score", many, "--jobs", jobs) as process:
        wait_for_line(process)
        workers = workers_of(process)
        kill(process)
    assert len(workers) >= jobs or jobs == 1
    wait_until(lambda: have_ended(workers))
    work = watch_work(monkeypatch)
    results = scored(many)

    assert 0 < len(work.read) < 4 * CASES
    assert everything(results) == everything(uncached(many))


@posix_only
@pytest.mark.parametrize(
    "preparation",
    [
        PAUSE_AT_A_SEGMENT.format(kind="counts"),
        "from segviewer.engine import runner; before(runner, '_outcome', pause)",
    ],
    ids=["at work", "while workers start"],
)
def test_ctrl_c_stops_quietly_and_leaves_no_worker(many, private_home, preparation):
    with command(preparation, "score", many, "--jobs", 2) as process:
        wait_for_line(process)
        workers = workers_of(process)
        # A terminal signals the whole group, which here is the child's own.
        os.killpg(process.pid, signal.SIGINT)
        errors = process.communicate(timeout=PATIENCE_S)[1]

    assert process.returncode == 130 and len(workers) >= 2
    assert "Stopped." in errors and "Traceback" not in errors and "Warning" not in errors
    wait_until(lambda: have_ended(workers))
    assert not list(private_home.rglob("*.draft"))
    assert everything(scored(many)) == everything(uncached(many))


PAUSE_WHILE_WRITING = """
    from segviewer.bundle import container
    for writer in (container.FolderWriter, container.ZipWriter):
        before(writer, "seal", pause)
"""


@pytest.mark.parametrize("name", ["bundle", "bundle.zip"])
def test_killed_export_publishes_nothing_and_its_draft_is_cleared(corpus, cli, tmp_path, name):
    out = tmp_path / "out"
    with command(PAUSE_WHILE_WRITING, "export", corpus, "--out", out / name) as process:
        wait_for_line(process)
        assert cli("export", corpus, "--out", out / "meanwhile").code == 0
        assert len(list(out.glob(".*.draft"))) == 1
        kill(process)
    assert not (out / name).exists()

    assert cli("export", corpus, "--out", out / "later").code == 0
    assert sorted(os.listdir(out)) == ["later", "meanwhile"]


def test_export_killed_between_its_two_renames_loses_no_bundle(corpus, cli, tmp_path):
    bundle = tmp_path / "out" / "bundle"
    cli("export", corpus, "--out", bundle)
    original = files_in(bundle)
    preparation = "before(os, 'rename', pause, lambda source, _: source.suffix == '.draft')"
    with command(preparation, "export", corpus, "--out", bundle, "--force", "--masks") as process:
        wait_for_line(process)
        kill(process)

    assert cli("export", corpus, "--out", bundle).code == 2
    assert files_in(bundle) == original and segviewer.verify(bundle).ok
    assert os.listdir(bundle.parent) == ["bundle"]


REVIEWING = """
    from pathlib import Path
    from segviewer.model.review import Reviewer
    from segviewer.review.journal import Journal
    from segviewer.review.records import new_record
    journal = Journal(Path(sys.argv[1]), Path(sys.argv[1]))
    print("ready", flush=True)
    sys.stdin.readline()
    for number in range(5000):
        fields = {"case_id": str(number), "text": "long " * 2000}
        journal.append(new_record(Reviewer(sys.argv[2]), "note", ("raw", "test"), **fields))
        print(number, flush=True)
"""


def test_two_reviewers_killed_while_writing_lose_nothing_that_was_saved(tmp_path):
    path, saved = tmp_path / "reviews.jsonl", set()
    with child(REVIEWING, path, "one") as one, child(REVIEWING, path, "other") as other:
        writers = {"one": one, "other": other}
        for process in writers.values():
            wait_for_line(process, "ready")
        for process in writers.values():
            print(file=process.stdin, flush=True)
        for process in writers.values():
            wait_for_line(process, "30")
        for name, process in writers.items():
            kill(process)
            saved |= {
                (name, str(number)) for number in [*range(31), *process.stdout.read().split()]
            }

    journal = Journal(path, path)
    assert saved <= {(each.reviewer.name, each.case_id) for each in journal.refresh().reviews()}
    assert journal.unreadable_lines <= len(writers)
