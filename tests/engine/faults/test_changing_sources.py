"""Files that change under an open corpus, and several processes on one."""

import os
from contextlib import ExitStack

import numpy as np
import pytest

from segviewer.engine import stamps
from segviewer.support.errors import InputError
from segviewer.support.progress import no_progress
from segviewer.tasks.mask import MaskKind
from segviewer.workspace.exports import ExportOptions, export
from tests.benchmarks.corpora import write_scaled_corpus
from tests.corpora import CASES, REFERENCE, rectangle, save
from tests.engine.faults.children import PATIENCE_S, command, wait_for_line
from tests.engine.probes import files_in, iou, opened, scored, uncached_export, watch_work

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("times_are_trusted", [True, False])
def test_rewrite_with_the_same_size_and_time_is_noticed(corpus, monkeypatch, times_are_trusted):
    monkeypatch.setattr(stamps, "TIMES_ARE_TRUSTED", times_are_trusted and os.name == "posix")
    (corpus / "test" / "same.png").unlink()
    path = save(corpus / "test" / "same.bmp", rectangle(*REFERENCE))
    before, evaluation = path.stat(), opened(corpus)
    assert iou(evaluation.score(), "same", "test") == 1

    for right in (32, 26, 38):
        save(path, rectangle(20, 10, right, 38))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert (path.stat().st_size, path.stat().st_ino) == (before.st_size, before.st_ino)
        assert iou(evaluation.score(), "same", "test") == (right - 20) / 24


@pytest.mark.parametrize("remedy", ["hash", "clear"])
def test_remedies_notice_a_change_while_stat_gives_old_answers(corpus, cli, monkeypatch, remedy):
    """As on NFS, which may answer from a cache that is a minute old."""
    if remedy == "hash":
        monkeypatch.setenv("SEGVIEWER_HASH_FILES", "1")
        monkeypatch.setattr(stamps, "TIMES_ARE_TRUSTED", stamps._times_are_trusted())
    path, stat = corpus / "test" / "same.png", os.stat
    assert iou(scored(corpus), "same", "test") != 6 / 24
    old = stat(path)
    save(path, rectangle(20, 10, 26, 38))
    monkeypatch.setattr(
        os, "stat", lambda name, **named: old if str(name) == str(path) else stat(name, **named)
    )
    if remedy == "clear":
        cli("cache", "--clear", corpus)
    assert iou(scored(corpus), "same", "test") == 6 / 24


def test_file_removed_after_opening_is_a_problem_until_it_is_back(corpus):
    scored(corpus)
    evaluation, path = opened(corpus), corpus / "test" / "worse.png"
    path.rename(corpus / ".aside")
    results = evaluation.score()
    assert iou(results, "worse", "test") is None
    assert [problem.file for problem in results.problems] == ["test/worse.png"]

    (corpus / ".aside").rename(path)
    assert iou(evaluation.score(), "worse", "test") == 24 / 30


CHANGES = {"changed": lambda path: save(path, rectangle(0, 0, 5, 5)), "removed": os.unlink}


@pytest.mark.parametrize("change", CHANGES)
def test_what_is_shown_and_exported_is_what_was_scored(corpus, tmp_path, change):
    evaluation = opened(corpus)
    results = evaluation.score()
    CHANGES[change](corpus / "test" / "worse.png")

    shown = evaluation.load("worse", ["test"], results).layers["test"]
    assert np.array_equal(shown * 255, rectangle(*CASES["worse"]["test"]))
    assert export(evaluation, results, tmp_path / "out", ExportOptions(masks=True), no_progress).ok


@pytest.mark.parametrize("change", CHANGES)
def test_mask_that_no_longer_fits_its_score_is_withheld(corpus, cli, tmp_path, change):
    evaluation = opened(corpus)
    results = evaluation.score()
    cli("cache", "--clear")
    CHANGES[change](corpus / "test" / "worse.png")

    pixels = evaluation.load("worse", ["raw", "test"], results)
    assert set(pixels.layers) == {"reference", "raw"}
    assert [problem.file for problem in pixels.problems] == ["test/worse.png"]
    with pytest.raises(InputError, match="worse"):
        export(evaluation, results, tmp_path / "out", ExportOptions(masks=True), no_progress)
    assert os.listdir(tmp_path) == ["corpus"]


@pytest.mark.parametrize("change", CHANGES)
def test_parity_never_mixes_two_versions_of_a_file(corpus, monkeypatch, change):
    evaluation = opened(corpus, thresholds={"raw": 0.5, "test": 0.5}).parity(("raw", "test"))
    interpret, pending = MaskKind.read, [corpus / "raw" / "better.png"]

    def interpret_then_change(*arguments, **named):
        while pending:
            CHANGES[change](pending.pop())
        return interpret(*arguments, **named)

    monkeypatch.setattr(MaskKind, "read", interpret_then_change)
    results = evaluation.score()

    assert results.stage("test").scored.tolist() == [case != "better" for case in results.case_ids]
    assert [problem.case_id for problem in results.problems] == ["better"]


TOGETHER = """
    import segviewer.cli.bundles
    from segviewer.engine import collecting
    collecting.SAVE_EVERY_CASES = 4
    print("ready", flush=True)
    sys.stdin.readline()
"""


def test_three_processes_on_one_corpus_export_the_same_bytes(cli, tmp_path, monkeypatch):
    corpus = write_scaled_corpus(tmp_path / "many", 40)
    outs = [tmp_path / "out" / str(number) for number in range(3)]
    with ExitStack() as stack:
        processes = [
            stack.enter_context(command(TOGETHER, "export", corpus, "--out", out, "--jobs", 1))
            for out in outs
        ]
        for process in processes:
            wait_for_line(process, "ready")
        for process in processes:
            print(file=process.stdin, flush=True)
        for process in processes:
            err = process.communicate(timeout=PATIENCE_S)[1]
            assert process.returncode == 0 and "warning" not in err, err

    expected = uncached_export(cli, monkeypatch, corpus, tmp_path / "alone")
    assert all(files_in(out) == expected for out in outs)
    work = watch_work(monkeypatch)
    scored(corpus)
    assert work.read == []
