"""Runs a refiner in supervised processes, so that whatever it does costs at most one case.

An executor cannot do this: it can neither stop one call nor outlive one worker. pebble's pool can,
but it has no time limit for loading the refiner, and does not say how a loading worker ended.
"""

import faulthandler
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from multiprocessing.connection import Connection, wait

from segviewer.engine.processes import SPAWN, prepare_worker, worker_count
from segviewer.engine.runner import Runner
from segviewer.replay.call import FIX_REFINER, Job, Recipe, Refined, load_refiner, refine
from segviewer.support.errors import InputError

# Importing a framework and loading its weights is not charged to the first case.
LOADING_LIMIT_S = 600.0
_HEARTBEAT_S = 0.1
_ORPHAN_GRACE_S = 30.0
_EXIT_WAIT_S = 2.0
_CLUSTER_BATCH = 16
_CLUSTER_BATCH_PIXELS = 16_000_000
_starting = threading.Lock()


def run_refiner(
    recipe: Recipe, jobs: Iterable[Job], runner: Runner, heartbeat: Callable[[], None], most: int
) -> Generator[Refined, None, None]:
    """Yields an answer to each of at most `most` jobs, in any order. Close it to end the workers.

    `heartbeat` is called while waiting, and may raise to stop.
    """
    if runner.scheduler:
        work = partial(_refine_batch, recipe)
        answers = runner.map(work, _batches(jobs), expected=most, heartbeat=heartbeat)
        with closing(answers):
            for batch in answers:
                yield from batch
    else:
        workers = min(worker_count(runner.jobs), most)
        yield from _supervise(recipe, iter(jobs), max(workers, 1), heartbeat)


def _batches(jobs: Iterable[Job]) -> Iterator[list[Job]]:
    batch: list[Job] = []
    for job in jobs:
        batch.append(job)
        pixels = sum(queued.parent.size for queued in batch)
        if len(batch) == _CLUSTER_BATCH or pixels > _CLUSTER_BATCH_PIXELS:
            yield batch
            batch = []
    if batch:
        yield batch


def _refine_batch(recipe: Recipe, batch: list[Job]) -> list[Refined]:
    """On a cluster's worker, which supervises a process of its own and so survives the refiner."""
    return list(_supervise(recipe, iter(batch), 1, lambda: None))


def _supervise(
    recipe: Recipe, jobs: Iterator[Job], most: int, heartbeat: Callable[[], None]
) -> Generator[Refined, None, None]:
    workers: list[_Worker] = []
    waiting = next(jobs, None)
    try:
        while waiting or any(worker.case_id is not None for worker in workers):
            for worker in workers:
                if waiting and worker.is_idle:
                    worker.submit(waiting)
                    waiting = next(jobs, None)
            while waiting and len(workers) < most:
                workers.append(_Worker(recipe))
            wait([worker.pipe for worker in workers], _HEARTBEAT_S)
            for worker in list(workers):
                answer = worker.poll()
                if worker.pipe.closed:
                    workers.remove(worker)
                if answer:
                    yield answer
            heartbeat()
    finally:
        for worker in workers:
            worker.stop()


class _Worker:
    """One process with at most one case, so that it is known which case ended it."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._is_loaded = False
        self._deadline = time.monotonic() + LOADING_LIMIT_S
        self.case_id: str | None = None
        self.pipe, theirs = SPAWN.Pipe()
        self._process = SPAWN.Process(target=_serve, args=(theirs, recipe), daemon=False)
        # A cluster's workers are daemons, which may have no children for fear of orphans.
        # Ours end with their parent.
        with _starting, closing(theirs):
            this = multiprocessing.current_process()
            was_daemon, this.daemon = this.daemon, False
            try:
                self._process.start()
            finally:
                this.daemon = was_daemon

    @property
    def is_idle(self) -> bool:
        return self._is_loaded and self.case_id is None

    def submit(self, job: Job) -> None:
        self.case_id = job.case_id
        # If it has just died, `poll` finds that out.
        with suppress(OSError):
            self.pipe.send(job)
        self._deadline = time.monotonic() + self._recipe.timeout_s

    def poll(self) -> Refined | None:
        """The answer, if it is ready. Raises InputError if the refiner cannot be loaded."""
        is_alive, is_late = self._process.is_alive(), time.monotonic() > self._deadline
        try:
            if self.pipe.poll():
                return self._receive(self.pipe.recv())
        except (EOFError, OSError):
            self._process.join(_EXIT_WAIT_S)
            is_alive = False
        if not is_alive:
            return self._fail(_describe_exit(self._process.exitcode), FIX_REFINER)
        if is_late and not self.is_idle:
            limit = self._recipe.timeout_s if self._is_loaded else LOADING_LIMIT_S
            remedy = "Mend the refiner or allow it more time, and replay it under a new name."
            return self._fail(f"was stopped at the time limit of {limit:g} s", remedy)
        return None

    def _receive(self, message: Refined | InputError | None) -> Refined | None:
        if isinstance(message, InputError):
            raise message
        self._is_loaded, self.case_id = True, None
        return message

    def _fail(self, how: str, remedy: str) -> Refined | None:
        self.stop()
        if not self._is_loaded:
            refiner = self._recipe.refiner
            raise InputError(
                f"{refiner.name} {how} while {refiner.source_path} was loaded.",
                "Check that the file can be imported.",
            )
        if self.case_id is None:
            return None
        return Refined(self.case_id, error=(f"The refiner {how}.", remedy))

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def _describe_exit(code: int | None) -> str:
    if code is None:
        return "closed its connection"
    if code >= 0:
        return f"ended its process with exit code {code}"
    names = {member.value: member.name for member in signal.Signals}
    return f"crashed ({names.get(-code, f'signal {-code}')})"


def _serve(pipe: Connection, recipe: Recipe) -> None:
    prepare_worker()
    _print_to_stderr()
    try:
        function = load_refiner(recipe)
    except InputError as error:
        pipe.send(error)
        return
    with open(os.devnull, "w") as nowhere, suppress(EOFError, OSError):
        pipe.send(None)
        while True:
            job = pipe.recv()
            # If the parent is killed while the refiner hangs in compiled code, no Python thread
            # can end this process. This timer needs none.
            limit = recipe.timeout_s + _ORPHAN_GRACE_S
            faulthandler.dump_traceback_later(limit, exit=True, file=nowhere)
            refined = refine(function, recipe, job)
            faulthandler.cancel_dump_traceback_later()
            pipe.send(refined)


def _print_to_stderr() -> None:
    """Standard output is for results, whatever a refiner or its libraries print."""
    with suppress(OSError):
        os.dup2(2, 1)
    sys.stdout = sys.stderr
