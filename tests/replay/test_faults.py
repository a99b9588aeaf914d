"""Whatever a refiner does costs one case, and whatever stops a replay costs none."""

import multiprocessing
import subprocess
import sys
import time

import pytest

from segviewer.engine.runner import Runner
from segviewer.replay.corpus import open_corpus
from segviewer.replay.execution import replay
from segviewer.replay.request import ReplayRequest
from segviewer.support.errors import Cancelled, InputError
from segviewer.workspace.evaluation import open_evaluation
from tests.corpora import rectangle, save

pytestmark = pytest.mark.slow

DYING = """
    if number == 0:
        os._exit(3)
    if number == 2:
        import faulthandler
        faulthandler._sigsegv()
    if number == 4:
        time.sleep(600)
    return mask
"""


def errors_of(evaluation):
    problems = evaluation.score().problems
    return {p.case_id: p.cause for p in problems if (p.source, p.severity) == ("new", "error")}


def calls(tmp_path):
    path = tmp_path / "calls"
    return [int(line) for line in path.read_text().split()] if path.exists() else []


def stop_after(cases):
    def progress(activity, done, total):
        if activity == "Refining" and done == cases:
            raise Cancelled

    return progress


def check_deaths(corpus, name, runner):
    request = ReplayRequest("raw", name, "new", timeout_s=2)
    outcome = replay(open_evaluation(corpus, runner=runner), request)
    errors = errors_of(open_evaluation(corpus))
    assert [problem.case_id for problem in outcome.problems] == list(errors)
    assert list(errors) == ["better", "perfect", "slightly-better"]
    assert "exit code 3" in errors["better"]
    assert "SIGSEGV" in errors["perfect"] or sys.platform == "win32"
    assert "time limit of 2 s" in errors["slightly-better"]


def test_an_exit_a_crash_and_a_hang_cost_one_case_each(corpus, refiner):
    before = set(multiprocessing.active_children())
    check_deaths(corpus, refiner(DYING), Runner(2))
    assert set(multiprocessing.active_children()) <= before


def test_a_cluster_worker_outlives_them_too(corpus, refiner):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        process = cluster.workers[0].pid
        guard = f"    assert os.getppid() == {process} or sys.platform == 'win32'"
        check_deaths(corpus, refiner(guard + DYING), Runner(scheduler=cluster.scheduler_address))
        assert cluster.workers[0].pid == process


def test_errors_and_wrong_answers_are_reported_in_the_refiners_own_words(
    corpus, refiner, run_replay
):
    name = refiner(
        """
        if number == 0:
            raise ValueError("no edge found")
        if number == 1:
            sys.exit("giving up")
        return {2: mask.T, 3: mask * 0.7, 4: None, 5: mask * np.uint8(255)}[number]
        """
    )
    done = run_replay(name)
    assert done.code == 0 and "1 of 6" in done.out and "no edge found" in done.err
    assert list(errors_of(open_evaluation(corpus)).values()) == [
        "The refiner raised ValueError at line 15: no edge found.",
        "The refiner raised SystemExit at line 17: giving up.",
        "The refiner returned shape (64, 48), not (48, 64).",
        "The refiner returned float64 values from 0 to 0.7.",
        "The refiner returned None, not an array of numbers.",
    ]
    assert run_replay(name, "--strict").code == 2


def test_printing_and_changing_the_inputs_cost_nothing(corpus, refiner, capfd):
    name = refiner(
        """
        print("chatter")
        os.write(1, b"native noise")
        assert mask.dtype == bool and photo.shape == (48, 64, 3) and photo[0, 0, 0] == 100
        kept = mask.copy()
        photo[:], mask[:] = 0, False
        return kept
        """
    )
    outcome = replay(open_evaluation(corpus, runner=Runner(1)), ReplayRequest("raw", name, "new"))
    results, printed = outcome.evaluation.score(), capfd.readouterr()
    assert results.identity("new") == results.identity("raw")
    assert printed.out == "" and "chatter" in printed.err and "native noise" in printed.err


def test_a_mask_that_changes_after_scoring_never_reaches_the_refiner(corpus, tmp_path, refiner):
    (corpus / "images" / "same.png").unlink()
    (corpus / "raw" / "perfect.png").unlink()
    # With no cache, the file is the only place to get the mask from.
    evaluation = open_evaluation(corpus, runner=Runner(1))
    evaluation.store.cache = None

    def meddle(activity, done, total):
        if activity == "Refining":
            save(corpus / "raw" / "worse.png", rectangle(1, 1, 9, 9))

    outcome = replay(evaluation, ReplayRequest("raw", refiner(), "new"), meddle)
    causes = {problem.case_id: problem.cause for problem in outcome.problems}
    assert calls(tmp_path) == [0, 1, 4]
    assert "no usable mask" in causes["perfect"] and "no usable photo" in causes["same"]
    assert "changed after it was scored" in causes["worse"]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def refine(:", "SyntaxError"),
        ("def refine(photo): pass", "cannot be called"),
        ("import os; os._exit(4)", "exit code 4 while"),
        ("def refine(photo, mask): 1 / 0", "refined no case"),
    ],
)
def test_a_refiner_that_never_works_leaves_nothing(corpus, tmp_path, run_replay, source, words):
    (tmp_path / "bad.py").write_text(source)
    before = set(corpus.iterdir())
    done = run_replay(f"{tmp_path / 'bad.py'}:refine")
    assert done.code == 2 and words in done.err and "bad.py" in done.err
    assert set(corpus.iterdir()) == before


def test_a_cancelled_replay_is_no_stage_and_resumes_only_as_it_began(corpus, tmp_path, refiner):
    request, runner = ReplayRequest("raw", refiner(), "new"), Runner(1)
    with pytest.raises(Cancelled):
        replay(open_evaluation(corpus, runner=runner), request, stop_after(3))
    opened = open_corpus(corpus)
    assert opened.stages == ["raw", "test"] and "new is unfinished" in opened.notes[-1]
    with pytest.raises(InputError, match="another version of the refiner's source"):
        replay(open_evaluation(corpus), ReplayRequest("raw", refiner("return ~mask"), "new"))
    original = (corpus / "raw" / "same.png").read_bytes()
    save(corpus / "raw" / "same.png", rectangle(1, 1, 9, 9))
    refiner()
    with pytest.raises(InputError, match="other masks in its parent"):
        replay(open_evaluation(corpus), request)
    (corpus / "raw" / "same.png").write_bytes(original)
    # As a power cut would leave them.
    draft = corpus / ".new.unfinished-replay"
    (draft / "better.png").write_bytes(b"")
    with (draft / ".journal.jsonl").open("ab") as journal:
        journal.write(b'["same", {"si')
    outcome = replay(open_evaluation(corpus, runner=runner), request)
    assert outcome.resumed == 2 and calls(tmp_path) == [0, 1, 2, 0, 3, 4, 5]
    results = outcome.evaluation.score()
    assert results.identity("new") == results.identity("raw") and not draft.exists()


def test_a_killed_replay_resumes_and_a_running_one_is_not_joined(
    corpus, tmp_path, refiner, run_replay
):
    name = refiner(
        """
        while number == 3 and not (HERE / "go").exists():
            time.sleep(0.02)
        return mask
        """
    )
    command = [sys.executable, "-m", "segviewer", "replay", corpus, "--jobs", "1"]
    command += ["--from", "raw", "--refiner", name, "--as", "new"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            while 3 not in calls(tmp_path):
                assert process.poll() is None
                time.sleep(0.02)
            assert "Another process is replaying" in run_replay(name).err
        finally:
            process.kill()
        # The worker holds this pipe too, so it ends only once no orphan is left.
        process.communicate(timeout=60)
    assert "new" not in open_corpus(corpus).stages
    (tmp_path / "go").touch()
    assert "6 of 6 cases; 3 had been done before" in run_replay(name).out
    assert calls(tmp_path) == [0, 1, 2, 3, 3, 4, 5]
