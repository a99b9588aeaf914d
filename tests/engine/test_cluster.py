"""A real Dask scheduler and real worker processes, all on the loopback address."""

import pickle
import socket
import sys
import time
from contextlib import ExitStack, contextmanager

import cv2
import psutil
import pytest

from segviewer.engine import cluster
from segviewer.engine.collecting import Collector
from segviewer.engine.runner import Runner
from segviewer.support.errors import Cancelled, InputError
from tests.benchmarks.corpora import write_scaled_corpus
from tests.engine.faults.children import child, kill, wait_for_line
from tests.engine.probes import files_in, uncached_export, watch_work
from tests.objects import write_pets

pytestmark = pytest.mark.slow

pytest.importorskip("distributed")

SCHEDULER = """
    import asyncio, logging, distributed
    logging.disable()
    # It must manage without segviewer.
    for name in [name for name in sys.modules if name.startswith("segviewer")]:
        sys.modules[name] = None

    async def main():
        async with distributed.Scheduler(
            host="127.0.0.1", port=0, dashboard=False, dashboard_address="127.0.0.1:0"
        ) as scheduler:
            scheduler.http_server.stop()
            print(scheduler.address, flush=True)
            await scheduler.finished()

    asyncio.run(main())
"""
WORKER = """
    import asyncio, logging, distributed
    logging.disable()
    exec(sys.argv[2])

    async def main():
        async with distributed.Worker(
            sys.argv[1], host="127.0.0.1", nthreads=1, memory_limit=0,
            dashboard=False, dashboard_address="127.0.0.1:0",
        ) as worker:
            worker.http_server.stop()
            print("ready", flush=True)
            await worker.finished()

    asyncio.run(main())
"""
DIE_AT_THE_THIRD_CASE = """
import itertools, psutil
from segviewer.engine.case_work import CaseWorker
count = itertools.count(1)
before(CaseWorker, "_measure", psutil.Process().kill, lambda *_: next(count) == 3)
"""
STALL_AFTER_THE_FIRST_CASE = """
from segviewer.engine.case_work import CaseWorker
before(CaseWorker, "_measure", pause, lambda _, job, *pixels: job.index > 0)
"""


def listens_at(process):
    connections = psutil.Process(process.pid).net_connections()
    return {each.laddr.ip for each in connections if each.status == psutil.CONN_LISTEN}


@contextmanager
def running_scheduler():
    with child(SCHEDULER) as process:
        address = process.stdout.readline().strip()
        assert address.startswith("tcp://127.0.0.1:"), process.stderr.read()
        assert listens_at(process) == {"127.0.0.1"}
        yield address, process


@pytest.fixture(scope="module")
def address():
    with running_scheduler() as (address, _):
        yield address


@contextmanager
def workers(address, *preparations):
    with ExitStack() as stack:
        started = [stack.enter_context(child(WORKER, address, code)) for code in preparations]
        for process in started:
            wait_for_line(process, "ready")
            assert listens_at(process) == {"127.0.0.1"}
        yield started


def test_bundle_is_the_same_though_a_worker_is_killed(address, cli, tmp_path, monkeypatch):
    corpus = write_scaled_corpus(tmp_path / "many", 72)
    (corpus / "raw" / "case-000005.png").write_bytes(b"broken")
    expected = uncached_export(cli, monkeypatch, corpus, tmp_path / "local", "--masks")
    work = watch_work(monkeypatch)
    with workers(address, "", DIE_AT_THE_THIRD_CASE) as (survivor, victim):
        run = cli("export", corpus, "--out", tmp_path / "out", "--masks", "--scheduler", address)
        assert run.code == 0, run.err
        assert victim.poll() and survivor.poll() is None

    assert files_in(tmp_path / "out") == expected
    assert cli("score", corpus).code == 0
    assert work.measured == []


def test_bundle_of_objects_is_the_same_as_a_local_one(address, cli, tmp_path, monkeypatch):
    corpus = write_pets(tmp_path / "pets")
    expected = uncached_export(cli, monkeypatch, corpus, tmp_path / "local", "--masks")
    work = watch_work(monkeypatch)
    with workers(address, ""):
        run = cli("export", corpus, "--out", tmp_path / "out", "--masks", "--scheduler", address)

    assert run.code == 0, run.err
    assert files_in(tmp_path / "out") == expected
    assert work.measured == []


def test_errors_and_cancelling_pass_through_and_leave_the_cluster_usable(address):
    def run(work, batches, heartbeat=lambda: None):
        runner = Runner(scheduler=address)
        return list(runner.map(work, batches, expected=len(batches), heartbeat=heartbeat))

    def cancel():
        raise Cancelled

    with workers(address, ""):
        with pytest.raises(ValueError, match="seven"):
            run(int, ["7", "seven"])
        with pytest.raises(Cancelled):
            run(time.sleep, [0.2] * 1000, cancel)
        # Dask would take such a tuple for a task, and run it.
        assert run(tuple, [(abs, -1), (abs, -1)]) == [(abs, -1), (abs, -1)]


BLIND = """
from segviewer.engine import stamps
stamp_of, access = stamps.stamp_of, os.access
stamps.stamp_of = lambda at: stamp_of(type(at)(at.label, at.path + ".absent"))
os.access = lambda path, mode: access(f"{path}.absent" if str(path).endswith("png") else path, mode)
"""


@pytest.mark.parametrize(
    ("preparation", "words"),
    [
        ("import segviewer.engine.cluster as c; c.__version__ = '0.0.1'", "has segviewer 0.0.1"),
        ("import cv2; cv2.__version__ = '3.0'", "has OpenCV 3.0"),
        ("sys.modules['segviewer.engine.cluster'] = None", "lack a module"),
        (BLIND, "workers cannot read"),
    ],
    ids=["other version", "another OpenCV", "no segviewer", "other files"],
)
def test_unfit_worker_is_an_error_in_two_lines(address, corpus, cli, preparation, words):
    with workers(address, preparation):
        run = cli("score", corpus, "--scheduler", address)
    assert (run.code, run.out) == (2, "")
    assert words in run.err.splitlines()[-2]


def test_lost_scheduler_is_an_error_and_finished_work_is_kept(corpus, cli, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_S", 2)
    remember = Collector.add
    with running_scheduler() as (address, scheduler), workers(address, STALL_AFTER_THE_FIRST_CASE):

        def kill_then_remember(*arguments):
            kill(scheduler)
            remember(*arguments)

        monkeypatch.setattr(Collector, "add", kill_then_remember)
        run = cli("score", corpus, "--scheduler", address)
    assert run.code == 2 and f"scheduler at {address} was lost" in run.err

    work = watch_work(monkeypatch)
    assert cli("score", corpus, "--jobs", 1).code == 0
    assert len(work.read) == 4 * 5


def test_address_that_does_not_answer_is_an_error(corpus, cli, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as deaf:
        # Bound and not listening: the port is ours, and refuses connections.
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        run = cli("score", corpus, "--scheduler", address)
    assert run.code == 2 and f"No Dask scheduler answers at {address}." in run.err


def test_empty_address_starts_no_cluster(corpus, cli):
    run = cli("score", corpus, "--scheduler", "")
    assert run.code == 2 and "address is empty" in run.err


def test_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match="`cluster` extra"):
        Runner(scheduler="never-contacted")


def test_standalone_build_says_that_it_takes_no_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    with pytest.raises(InputError, match="standalone build cannot take the `cluster` extra"):
        Runner(scheduler="never-contacted")


def test_a_worker_runs_opencv_on_one_thread():
    before = cv2.getNumThreads()
    cv2.setNumThreads(4)
    try:
        answer = cluster._run({}, pickle.dumps((cv2.getNumThreads, (), {})))
    finally:
        cv2.setNumThreads(before)
    assert pickle.loads(answer) == 1
