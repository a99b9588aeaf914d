"""Workers, progress and cancelling."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import loky
import pytest

from segviewer.engine import layers, pools, processes, runner, stamps
from segviewer.engine.collecting import Collector
from segviewer.engine.processes import stop_if_unwanted
from segviewer.engine.runner import Runner
from segviewer.support.errors import Cancelled, InputError
from segviewer.support.progress import no_progress
from segviewer.workspace.measurer import Measurer
from tests.benchmarks.corpora import write_scaled_corpus
from tests.engine.probes import everything, opened, scored, uncached, watch_work

CASES = 60


@pytest.fixture
def many(tmp_path):
    return write_scaled_corpus(tmp_path / "many", CASES)


def cancel_at(count):
    def progress(activity, done, total):
        if done >= count:
            raise Cancelled

    return progress


def test_results_are_the_same_for_any_number_of_workers(many, private_home):
    (many / "raw" / "case-000007.png").write_bytes(b"broken")
    expected = everything(uncached(many))
    for jobs in (1, 3):
        shutil.rmtree(private_home / "cache", ignore_errors=True)
        assert everything(scored(many, jobs)) == expected


def test_workers_finish_a_partly_cached_corpus(many):
    scored(many, tolerance=1)
    with pytest.raises(Cancelled):
        scored(many, progress=cancel_at(20))
    assert everything(scored(many, jobs=2)) == everything(uncached(many))


def test_progress_climbs_from_nothing_to_everything(many):
    for least_steps in (10, 2):
        steps = []
        scored(many, progress=lambda *step, steps=steps: steps.append(step))
        done = [step[1] for step in steps]
        assert (steps[0], steps[-1]) == (("Scoring", 0, CASES), ("Scoring", CASES, CASES))
        assert done == sorted(done) and len(set(done)) >= least_steps


def test_cancelling_keeps_the_finished_work(many, monkeypatch):
    with pytest.raises(Cancelled):
        scored(many, progress=cancel_at(20))
    work = watch_work(monkeypatch)
    results = scored(many)

    assert len(work.read) == 4 * (CASES - 20)
    assert everything(results) == everything(uncached(many))


def work_until_unwanted(marker):
    marker.touch()
    for _ in range(3000):
        stop_if_unwanted()
        time.sleep(0.01)
    marker.with_suffix(".finished").touch()


def test_cancelling_stops_batches_that_are_under_way(tmp_path):
    markers = [tmp_path / "first", tmp_path / "second"]

    def heartbeat():
        if markers[0].exists():
            raise Cancelled

    before = set(multiprocessing.active_children())
    with pytest.raises(Cancelled):
        list(Runner(2).map(work_until_unwanted, markers, expected=2, heartbeat=heartbeat))
    assert not list(tmp_path.glob("*.finished"))
    assert set(multiprocessing.active_children()) <= before


def test_dead_worker_is_an_error_with_a_remedy():
    with pytest.raises(InputError, match="worker process died"):
        list(Runner(2).map(os._exit, [1, 1], expected=2, heartbeat=lambda: None))


def process_id(batch):
    return os.getpid()


@pytest.mark.parametrize(("worth_s", "is_spread"), [(3600, False), (0, True)])
def test_only_long_work_starts_workers(monkeypatch, worth_s, is_spread):
    monkeypatch.setattr(processes, "available_cores", lambda: 2)
    monkeypatch.setattr(runner, "_WORTH_WORKERS_S", worth_s)
    ids = list(Runner().map(process_id, range(5), expected=5, heartbeat=lambda: None))
    assert (ids[0], ids[-1] != os.getpid(), len(ids)) == (os.getpid(), is_spread, 5)


def slow_process_id(batch):
    time.sleep(0.05)
    return batch, os.getpid()


def test_this_process_takes_the_place_of_one_worker(monkeypatch):
    monkeypatch.setattr(processes, "available_cores", lambda: 2)
    monkeypatch.setattr(runner, "_WORTH_WORKERS_S", 0)
    outcomes = Runner().map(
        slow_process_id, range(12), expected=12, heartbeat=lambda: None, may_share=True
    )
    batches, ids = zip(*outcomes, strict=True)
    assert batches == tuple(range(12))
    assert len(set(ids[1:])) == 2 and os.getpid() in ids[1:]


FORKING = r"""
import os, sys, time
from segviewer.engine import processes
from segviewer.engine.runner import Runner

def work(batch):
    os.write(1, b"%d\n" % os.getpid())  # One write, so that two lines cannot mix.
    for _ in range(int(sys.argv[1])):
        processes.stop_if_unwanted()
        time.sleep(0.01)

processes.available_cores = lambda: 2
runner = Runner()
with runner.workers_ahead():
    list(runner.map(work, range(6), expected=6, heartbeat=lambda: None, may_share=True))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Workers are forked only on Linux.")
@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGKILL])
def test_a_forked_worker_ends_with_its_parent(ending):
    steps = "6000" if ending else "2"
    command = [sys.executable, "-c", FORKING, steps]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        ids = set()
        while len(ids) < 2:
            ids.add(int(parent.stdout.readline()))
        assert parent.pid in ids
        if ending:
            parent.send_signal(ending)
        # The pipe closes only once the worker has ended too.
        parent.communicate(timeout=30)
    assert parent.returncode == (-ending if ending else 0)


def test_the_command_gives_the_same_scores_with_forked_workers(many, private_home):
    def printed(*options):
        shutil.rmtree(private_home / "cache", ignore_errors=True)
        command = [sys.executable, "-m", "segviewer", "score", many, "--json", *options]
        return subprocess.run(command, capture_output=True, check=True).stdout

    assert printed() == printed("--jobs", "1")


def test_workers_keep_to_the_cpu_limit_of_a_container(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr(loky.backend.context, "_cpu_count_cgroup", lambda cores: 3)
    assert processes.worker_count(None) == 3
    assert processes.worker_count(8) == 8


def test_windows_gets_no_more_workers_than_it_can_wait_on(monkeypatch):
    sizes = []

    def pool(workers, *arguments, **named):
        sizes.append(workers)
        return ThreadPoolExecutor(1)

    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(pools, "ProcessPoolExecutor", pool)
    assert list(Runner(64).map(abs, [-1, -2], expected=2, heartbeat=lambda: None)) == [1, 2]
    assert sizes == [61]


def test_script_with_no_main_guard_can_use_workers_and_needs_neither_qt_nor_dask(corpus, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, segviewer\n"
        "print(segviewer.open(sys.argv[1], jobs=2).score().means('raw').cases)\n"
        "print({'PySide6', 'distributed'} & set(sys.modules))\n"
    )
    run = subprocess.run([sys.executable, script, corpus], capture_output=True, text=True)
    assert (run.stdout.split(), run.stderr) == (["6", "set()"], "")


def test_kept_workers_serve_the_next_map_and_end_with_their_runner():
    def worker_ids(runner):
        outcomes = runner.map(slow_process_id, range(8), expected=8, heartbeat=lambda: None)
        return {process for _, process in outcomes}

    with Runner(jobs=2).keeping_workers() as runner:
        worker_ids(runner)
        alive = {child.pid for child in multiprocessing.active_children()}
        assert len(alive) == 2 and worker_ids(runner) <= alive
    assert not multiprocessing.active_children()


@pytest.fixture
def started_workers(monkeypatch):
    """The size of each pool that is started from now on. Stamps are taken seven at a time."""
    started, workers = [], pools._Workers

    def watched(number, context):
        started.append(number)
        return workers(number, context)

    monkeypatch.setattr(pools, "_Workers", watched)
    monkeypatch.setattr(processes, "available_cores", lambda: 2)
    monkeypatch.setattr(layers, "_CASES_PER_BATCH", 7)
    return started


@pytest.mark.parametrize("times_are_trusted", [True, False])
@pytest.mark.parametrize("jobs", [None, 2])
def test_stamps_from_workers_find_just_the_changed_files(
    many, monkeypatch, started_workers, jobs, times_are_trusted
):
    monkeypatch.setattr(stamps, "TIMES_ARE_TRUSTED", times_are_trusted)
    scored(many)
    changed, vanished = "test/case-000008.png", "raw/case-000020.png"
    shutil.copyfile(many / "raw/case-000001.png", many / changed)
    (many / "test/case-000015.png").unlink()
    evaluation = opened(many, jobs)
    (many / vanished).unlink()
    expected = everything(Measurer(None, Runner(1)).score(evaluation.corpus, no_progress))
    look_up, found = Collector.look_up, []

    def look_up_in_workers(collector, *arguments):
        with monkeypatch.context() as patch:
            patch.setattr(runner, "_WORTH_WORKERS_S", 0)
            unfinished = look_up(collector, *arguments)
        assert (len(started_workers), multiprocessing.active_children()) == (1, [])
        found.extend(unfinished.tolist())
        return unfinished

    monkeypatch.setattr(Collector, "look_up", look_up_in_workers)
    assert everything(evaluation.score()) == expected
    assert found == [8, 20]


def test_reopening_quickly_starts_no_workers_whatever_the_jobs(many, monkeypatch, started_workers):
    first = scored(many)
    monkeypatch.setattr(runner, "_WORTH_WORKERS_S", 3600)
    assert everything(scored(many, jobs=2)) == everything(first)
    assert started_workers == []
