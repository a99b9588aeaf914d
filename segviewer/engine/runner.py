"""Runs batches of work here, on all cores, or on a cluster, through one executor interface."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, wait
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import TypeVar

from segviewer.engine.cluster import cluster_pool, require_dask
from segviewer.engine.pools import KeptWorkers, forked_workers, local_pool, spare_workers
from segviewer.engine.processes import (
    stop_if_unwanted,
    worker_count,
    working_beside_workers,
)
from segviewer.pixels import Array
from segviewer.support.allocator import keep_freed_memory
from segviewer.support.errors import InputError

Batch = TypeVar("Batch")
Outcome = TypeVar("Outcome")
Pool = AbstractContextManager[tuple[Executor, int]]
"""Gives an executor, and the number of batches that it can work on at once."""

# About what it costs to start workers: shorter work is finished sooner without them.
_WORTH_WORKERS_S = 0.8
_HEARTBEAT_S = 0.1
_LARGEST_BATCH_CASES = 1000
_BATCH_PX = 8 << 20
_BATCHES_WAITING = 3
"""For each worker, when this process works too and so is slow to send more."""
_BATCHES_AHEAD = 16
"""How far this process may get ahead of workers that are still starting."""


@dataclass(frozen=True)
class Runner:
    """Says where work runs: in this process, in local workers, or on a Dask cluster."""

    jobs: int | None = None
    """The number of processes. None takes all cores, once the work proves long enough."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then do all the work."""
    kept: KeptWorkers | None = field(default=None, compare=False, repr=False)
    is_eager: bool = True
    """Whether a given number of `jobs` starts workers before the work proves long."""

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"{self.jobs} is not a number of jobs.", "Give 1 or more.")
        if self.scheduler is not None:
            if not self.scheduler.strip():
                raise InputError("The scheduler's address is empty.", "Give tcp://HOST:PORT.")
            require_dask()

    def workers_ahead(self) -> AbstractContextManager[None]:
        """Starts the workers that `map` would share its work with. See `forked_workers`."""
        return forked_workers(self._workers - 1 if self._is_free_to_share() else 0)

    @contextmanager
    def keeping_workers(self) -> Iterator["Runner"]:
        """A runner for one thread, whose local workers stay from one `map` to the next."""
        with closing(KeptWorkers()) as kept:
            yield replace(self, kept=kept)

    def end_kept_workers(self) -> None:
        """Frees their memory early. A later `map` starts new ones."""
        if self.kept:
            self.kept.close()

    def local(self) -> "Runner":
        """The runner for work that takes less time than sending it to a cluster would."""
        return replace(self, scheduler=None)

    def for_brief_work(self) -> "Runner":
        """The local runner for work that is usually done sooner than a worker could start."""
        return replace(self.local(), is_eager=False)

    def map(
        self,
        work: Callable[[Batch], Outcome],
        batches: Iterable[Batch],
        *,
        expected: int,
        heartbeat: Callable[[], None],
        may_share: bool = False,
    ) -> Generator[Outcome, None, None]:
        """Yields outcomes in order. `heartbeat` is called while waiting, and may raise to stop.

        `expected` is the most batches there can be. Close the iterator to end the workers.
        With `may_share`, this process may take the place of one worker, which saves starting it.
        """
        batches = iter(batches)
        keep_freed_memory()
        spent = 0.0
        for done, batch in enumerate(batches):
            remaining_s = spent / max(done, 1) * (expected - done)
            if self._wants_workers(batches=expected, remaining_s=remaining_s):
                rest = chain([batch], batches)
                if may_share and self._is_free_to_share():
                    pool = local_pool(self._workers - 1, self.kept)
                    yield from _share(work, rest, pool, heartbeat, expected=expected - done)
                else:
                    yield from _spread(work, rest, self._pool(), heartbeat)
                return
            started = time.perf_counter()
            outcome = work(batch)
            spent += time.perf_counter() - started
            yield outcome

    def _wants_workers(self, *, batches: int, remaining_s: float) -> bool:
        if self.scheduler:
            return True
        is_asked = self.jobs is not None and self.is_eager
        is_ready = is_asked or spare_workers() > 0 or bool(self.kept and self.kept.idle)
        return ((is_ready and batches > 1) or remaining_s > _WORTH_WORKERS_S) and self._workers > 1

    def _is_free_to_share(self) -> bool:
        """The window scores in a background thread, where work would make it stutter."""
        is_main_thread = threading.current_thread() is threading.main_thread()
        return is_main_thread and self.jobs is None and not self.scheduler

    def _pool(self) -> Pool:
        if self.scheduler:
            return cluster_pool(self.scheduler)
        return local_pool(self._workers, self.kept)

    @cached_property
    def _workers(self) -> int:
        return worker_count(self.jobs)


def batch_size_for(sizes: Array) -> int:
    """How many cached cases make a batch, given the width and height of each.

    There are enough batches to share among workers, and each is small enough to be cancelled soon.
    """
    mean_px = int(sizes.prod(axis=1).mean()) if len(sizes) else 0
    return max(1, min(_BATCH_PX // max(mean_px, 1), _LARGEST_BATCH_CASES, len(sizes) // 24))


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


def _share(
    work: Callable[[Batch], Outcome],
    batches: Iterator[Batch],
    pool: Pool,
    heartbeat: Callable[[], None],
    *,
    expected: int,
) -> Iterator[Outcome]:
    """Like `_spread`, but a batch is done here whenever the workers have enough to go on with."""
    with pool as (executor, slots), working_beside_workers():
        running: deque[Future[Outcome]] = deque()
        for number, batch in enumerate(batches):
            # Near the end, a batch that waited for a worker would leave this process idle.
            backlog = slots * max(1, min(_BATCHES_WAITING, expected - number))
            if sum(not future.done() for future in running) < backlog:
                running.append(executor.submit(_if_wanted, work, batch))
            else:
                heartbeat()
                running.append(Future())
                running[-1].set_result(work(batch))
            while len(running) > 4 * slots + _BATCHES_AHEAD or (running and running[0].done()):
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
