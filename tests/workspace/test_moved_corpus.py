"""A corpus that is moved while it is open: every change is saved with the rest, or refused."""

import shutil

import pytest

from segviewer.model.review import Reviewer
from segviewer.replay.execution import replay
from segviewer.replay.request import ReplayRequest
from segviewer.review.records import new_record
from segviewer.support.errors import InputError
from tests.corpora import write_corpus
from tests.engine.probes import files_in, opened

GATE = '[[gate]]\nmetric = "iou"\ncompare = ["raw", "test"]\nmin_gain = -1.0\n'


def verdict(case_id):
    pair = ("raw", "test")
    return new_record(Reviewer("first"), "verdict", pair, case_id=case_id, verdict="worse")


def judged(path):
    return sorted(review.case_id for review in opened(path).ledger().reviews())


@pytest.mark.parametrize("successor", ["nothing", "an empty folder", "a copy"])
def test_nothing_is_saved_where_the_corpus_was(tmp_path, successor):
    corpus = write_corpus(tmp_path / "corpus", GATE)
    evaluation = opened(corpus)
    results = evaluation.score()
    evaluation.journal.append(verdict("same"))
    moved = corpus.rename(tmp_path / "moved")
    if successor == "an empty folder":
        corpus.mkdir()
    elif successor == "a copy":
        shutil.copytree(moved, corpus)
    before = files_in(tmp_path)

    for change in (
        lambda: evaluation.journal.append(verdict("worse")),
        lambda: evaluation.journal.merge([verdict("worse")]),
        lambda: evaluation.register_gates(results),
    ):
        with pytest.raises(InputError, match=r"was moved.*not saved"):
            change()
    assert files_in(tmp_path) == before
    assert corpus.exists() == (successor != "nothing")

    shutil.rmtree(corpus, ignore_errors=True)
    moved.rename(corpus)
    evaluation.journal.append(verdict("worse"))
    assert judged(corpus) == ["same", "worse"]


def test_renamed_pack_takes_no_verdict_under_its_old_name(corpus, cli, tmp_path):
    pack = tmp_path / "old.h5"
    assert cli("pack", corpus, "--out", pack).code == 0
    evaluation = opened(pack)
    pack.rename(tmp_path / "new.h5")
    with pytest.raises(InputError, match="was moved"):
        evaluation.journal.append(verdict("worse"))
    assert not list(tmp_path.glob("*.jsonl"))


def test_reloading_keeps_the_journal_unless_the_folder_was_replaced(corpus, tmp_path):
    evaluation = opened(corpus)
    assert evaluation.reloaded().journal is evaluation.journal

    shutil.copytree(corpus.rename(tmp_path / "moved"), corpus)
    evaluation.reloaded().journal.append(verdict("worse"))
    assert judged(corpus) == ["worse"]


def test_replay_does_not_make_the_old_folder_again(corpus, tmp_path):
    def move_midway(activity, done, total):
        if activity == "Refining" and done == 1 and corpus.exists():
            corpus.rename(tmp_path / "moved")

    with pytest.raises(InputError, match="was moved"):
        replay(opened(corpus), ReplayRequest("raw", "cleanup", "new"), move_midway)
    assert not corpus.exists()
