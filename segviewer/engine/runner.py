"""Runs batches of work here, on all cores, or on a cluster, through one executor interface."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TypeVar

from segviewer.engine.cluster import cluster_pool, require_dask
from segviewer.engine.processes import (
    SPAWN,
    keep_freed_memory,
    prepare_worker,
    stop_if_unwanted,
    worker_count,
)
from segviewer.support.errors import InputError

Batch = TypeVar("Batch")
Outcome = TypeVar("Outcome")
Pool = AbstractContextManager[tuple[Executor, int]]
"""Gives an executor, and the number of batches that it can work on at once."""

# About what it costs to start workers: shorter work is finished sooner without them.
_WORTH_WORKERS_S = 0.8
_HEARTBEAT_S = 0.1


@dataclass(frozen=True)
class Runner:
    """Says where work runs: in this process, in local workers, or on a Dask cluster."""

    jobs: int | None = None
    """The number of processes. None takes all cores, once the work proves long enough."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then do all the work."""

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"{self.jobs} is not a number of jobs.", "Give 1 or more.")
        if self.scheduler is not None:
            if not self.scheduler.strip():
                raise InputError("The scheduler's address is empty.", "Give tcp://HOST:PORT.")
            require_dask()

    def map(
        self,
        work: Callable[[Batch], Outcome],
        batches: Iterable[Batch],
        *,
        expected: int,
        heartbeat: Callable[[], None],
    ) -> Generator[Outcome, None, None]:
        """Yields outcomes in order. `heartbeat` is called while waiting, and may raise to stop.

        `expected` is the most batches there can be. Close the iterator to end the workers.
        """
        batches = iter(batches)
        keep_freed_memory()
        spent = 0.0
        for done, batch in enumerate(batches):
            remaining_s = spent / max(done, 1) * (expected - done)
            if pool := self._pool(batches=expected, remaining_s=remaining_s):
                yield from _spread(work, chain([batch], batches), pool, heartbeat)
                return
            started = time.perf_counter()
            outcome = work(batch)
            spent += time.perf_counter() - started
            yield outcome

    def _pool(self, *, batches: int, remaining_s: float) -> Pool | None:
        """Where to send the remaining batches, or None to go on in this process."""
        if self.scheduler:
            return cluster_pool(self.scheduler)
        was_asked = self.jobs is not None and batches > 1
        if (was_asked or remaining_s > _WORTH_WORKERS_S) and self._workers > 1:
            return _local_pool(self._workers)
        return None

    @cached_property
    def _workers(self) -> int:
        return worker_count(self.jobs)


def _spread(
    work: Callable[[Batch], Outcome],
    batches: Iterator[Batch],
    pool: Pool,
    heartbeat: Callable[[], None],
) -> Iterator[Outcome]:
    with pool as (executor, slots):
        running: deque[Future[Outcome]] = deque()
        for batch in batches:
            running.append(executor.submit(_if_wanted, work, batch))
            # A bounded queue keeps memory level however large the corpus is.
            while len(running) > 4 * slots or (running and running[0].done()):
                yield _outcome(running.popleft(), heartbeat)
        while running:
            yield _outcome(running.popleft(), heartbeat)


def _if_wanted(work: Callable[[Batch], Outcome], batch: Batch) -> Outcome:
    stop_if_unwanted()
    return work(batch)


def _outcome(future: Future[Outcome], heartbeat: Callable[[], None]) -> Outcome:
    while not wait([future], _HEARTBEAT_S).done:
        heartbeat()
    return future.result()


@contextmanager
def _local_pool(workers: int) -> Iterator[tuple[Executor, int]]:
    wanted, wanting = SPAWN.Pipe(duplex=False)
    pool = ProcessPoolExecutor(workers, SPAWN, initializer=prepare_worker, initargs=(wanted,))
    try:
        yield pool, workers
    except BrokenProcessPool as error:
        raise InputError(
            "A worker process died, perhaps for lack of memory.",
            "Run it again, which resumes; if it recurs, use `--jobs 1`.",
        ) from error
    finally:
        wanting.close()
        pool.shutdown(cancel_futures=True)
        wanted.close()
