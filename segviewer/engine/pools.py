"""Pools of workers on this machine."""

import gc
import multiprocessing
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing.context import BaseContext

from segviewer.engine.processes import SPAWN, prepare_worker
from segviewer.support.errors import InputError


class _Workers:
    """An executor, with the pipe whose closing tells its workers to stop between cases."""

    def __init__(self, number: int, context: BaseContext) -> None:
        self.number = number
        self._wanted, self._wanting = context.Pipe(duplex=False)
        inherited = None if context is SPAWN else self._wanting
        self.executor = ProcessPoolExecutor(
            number, context, initializer=prepare_worker, initargs=(self._wanted, inherited)
        )

    def close(self) -> None:
        self._wanting.close()
        self.executor.shutdown(cancel_futures=True)
        self._wanted.close()


_spare: list[_Workers] = []


@contextmanager
def forked_workers(number: int) -> Iterator[None]:
    """Has workers ready for the next `local_pool` of that size, where forking is safe.

    A fork needs no imports, which saves most of a second. Only a process of segviewer's own may
    ask, before it has used OpenCV or Qt: a fork would lack their threads.
    """
    if sys.platform == "linux" and number and threading.active_count() == 1:
        # A collection would write to every inherited object, and so copy its page.
        gc.freeze()
        _spare.append(_Workers(number, multiprocessing.get_context("fork")))
        # The first task makes the executor fork all of its workers.
        _spare[0].executor.submit(int)
    try:
        yield
    finally:
        while _spare:
            _spare.pop().close()


def spare_workers() -> int:
    """The number of workers that are ready and waiting."""
    return _spare[0].number if _spare else 0


class KeptWorkers:
    """Keeps the workers of one `local_pool` for the next, which saves starting them again."""

    def __init__(self) -> None:
        self.idle: list[_Workers] = []

    def close(self) -> None:
        while self.idle:
            self.idle.pop().close()


@contextmanager
def local_pool(number: int, kept: KeptWorkers | None = None) -> Iterator[tuple[Executor, int]]:
    """Gives an executor and its number of workers, and ends them unless they are to be kept."""
    ready = (kept and kept.idle) or _spare
    workers = ready.pop() if ready and ready[-1].number == number else _Workers(number, SPAWN)
    try:
        yield workers.executor, number
    except BaseException as error:
        # They may still be busy with work that nobody wants.
        workers.close()
        if isinstance(error, BrokenProcessPool):
            raise InputError(
                "A worker process died, perhaps for lack of memory.",
                "Run it again, which resumes; if it recurs, use `--jobs 1`.",
            ) from error
        raise
    if kept:
        kept.idle.append(workers)
    else:
        workers.close()
