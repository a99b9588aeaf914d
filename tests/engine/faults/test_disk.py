"""Full disks, damaged caches and folders that cannot be written."""

import os
import random
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from segviewer.model.review import Reviewer
from segviewer.review.records import new_record
from tests.corpora import write_corpus
from tests.engine.faults.children import PATIENCE_S, child, command, posix_only
from tests.engine.probes import everything, files_in, opened, scored, uncached, watch_work

pytestmark = pytest.mark.slow

NO_ROOM = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"


def note(text):
    return new_record(Reviewer("first"), "note", ("raw", "test"), case_id=text[:5], text=text)


@posix_only
def test_full_disk_costs_the_cache_but_no_score(corpus, cli, private_home):
    with command(NO_ROOM, "score", corpus, "--json") as process:
        out, err = process.communicate(timeout=PATIENCE_S)

    assert process.returncode == 0 and "cannot be written" in err and "Traceback" not in err
    assert not [path for path in private_home.rglob("*") if path.suffix in (".h5", ".draft")]
    assert out == cli("score", corpus, "--json").out


@posix_only
@pytest.mark.parametrize("name", ["bundle", "bundle.zip"])
def test_full_disk_leaves_the_previous_bundle_as_it_was(corpus, cli, tmp_path, name):
    out = tmp_path / "out"
    cli("export", corpus, "--out", out / name)
    before = files_in(out)
    with command(NO_ROOM, "export", corpus, "--out", out / name, "--masks", "--force") as process:
        err = process.communicate(timeout=PATIENCE_S)[1]

    assert process.returncode == 2 and "Traceback" not in err
    assert f"{out / name} cannot be written" in err
    assert files_in(out) == before and os.listdir(out) == [name]


@posix_only
def test_full_disk_refuses_a_review_and_keeps_the_others(corpus):
    journal = opened(corpus).journal
    journal.append(note("first"))
    script = f"""
        from pathlib import Path
        from segviewer.support.errors import InputError
        from tests.engine.faults.test_disk import note, opened
        journal = opened(Path(sys.argv[1])).journal
        {NO_ROOM}
        for text in ("torn" * 1000, "none"):
            try:
                journal.append(note(text))
            except InputError as error:
                print(error.cause, len(journal.refresh().reviews()))
    """
    with child(script, corpus) as process:
        out, err = process.communicate(timeout=PATIENCE_S)
    assert out.count("This change was not saved. 1") == 2, err

    journal.append(note("later"))
    assert [each.note for each in opened(corpus).ledger().reviews()] == ["first", "later"]


def test_cache_that_cannot_be_made_costs_no_score(corpus, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SEGVIEWER_CACHE", str(tmp_path / "file"))
    evaluation = opened(corpus)
    results = evaluation.score()

    assert everything(results) == everything(uncached(corpus))
    assert "cannot be written" in evaluation.measurer.cache.trouble
    assert set(evaluation.load("same", ["raw"], results).layers) == {"reference", "raw"}
    assert everything(evaluation.score()) == everything(results)


def flipped(content, rng):
    at = rng.randrange(len(content))
    return content[:at] + bytes([content[at] ^ 1 << rng.randrange(8)]) + content[at + 1 :]


DAMAGE = {
    "truncated": lambda content, rng: content[: rng.randrange(len(content))],
    "bit flipped": flipped,
    "zeroed": lambda content, rng: bytes(len(content)),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("kind", ["layers-raw-*", "pixels-index-*", "pixels-[0-9a-f]*"])
def test_damaged_layers_are_read_again(corpus, private_home, monkeypatch, kind, damage):
    rng, expected = random.Random(0), everything(uncached(corpus, tolerance=4))
    work = watch_work(monkeypatch)
    for _ in range(2):
        shutil.rmtree(private_home / "cache", ignore_errors=True)
        scored(corpus)
        (segment,) = private_home.rglob(f"{kind}.h5")
        segment.write_bytes(DAMAGE[damage](segment.read_bytes(), rng))

        work.read.clear()
        assert everything(scored(corpus, tolerance=4)) == expected
        assert work.read
        work.read.clear()
        scored(corpus, tolerance=5)
        assert not work.read


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(("kind", "is_counted"), [("counts", True), ("scores-iou", False)])
def test_damaged_scores_are_computed_again(
    corpus, private_home, monkeypatch, kind, is_counted, damage
):
    expected = everything(scored(corpus))
    (segment,) = private_home.rglob(f"{kind}-*.h5")
    intact = segment.read_bytes()
    segment.write_bytes(DAMAGE[damage](intact, random.Random(0)))
    work = watch_work(monkeypatch)

    assert everything(scored(corpus)) == expected
    assert (work.read, bool(work.measured)) == ([], is_counted)
    assert segment.read_bytes() == intact


def test_cache_removed_while_open_is_made_again(corpus, private_home):
    scored(corpus)
    evaluation = opened(corpus)
    results = evaluation.score()
    shutil.rmtree(private_home / "cache")

    assert set(evaluation.load("same", ["raw"], results).layers) == {"reference", "raw"}
    evaluation.close()
    assert evaluation.measurer.cache.trouble is None
    assert everything(scored(corpus, tolerance=4)) == everything(uncached(corpus, tolerance=4))


@contextmanager
def open_folder():
    """Unlike pytest's own folders, another user can enter it."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)
        yield Path(name)


@posix_only
def test_read_only_corpus_is_scored_exported_and_reviewed(monkeypatch, tmp_path):
    script = """
        from pathlib import Path
        from tests.engine.faults.test_disk import note, opened
        corpus, rehearsal, out = map(Path, sys.argv[1:])
        # Imports everything first: Python and the checkout may be closed to other users.
        from segviewer.support import resources
        import shutil
        package = out.parent / "package"
        shutil.copytree(resources.resource_path(""), package / "_resources")
        resources._PACKAGE = package
        assert exit_code(["export", str(rehearsal), "--out", str(rehearsal / "bundle")]) == 0
        os.environ["SEGVIEWER_CACHE"] = str(out.parent / "cache")
        if os.geteuid() == 0:
            os.setuid(65534)
        journal = opened(corpus).journal
        journal.append(note("saved"))
        assert not journal.is_beside_corpus
        sys.exit(exit_code(["export", str(corpus), "--out", str(out)]))
    """
    with open_folder() as folder:
        corpus = write_corpus(folder / "corpus")
        monkeypatch.setenv("SEGVIEWER_HOME", str(folder / "home"))
        before = files_in(corpus)
        for path in (*corpus.rglob("*"), corpus):
            path.chmod(0o555 if path.is_dir() else 0o444)
        with child(script, corpus, write_corpus(tmp_path / "rehearsal"), folder / "out") as process:
            err = process.communicate(timeout=PATIENCE_S)[1]

        assert process.returncode == 0, err
        assert files_in(corpus) == before
        assert [each.note for each in opened(corpus).ledger().reviews()] == ["saved"]
        assert (folder / "out" / "per-case.csv").is_file()
