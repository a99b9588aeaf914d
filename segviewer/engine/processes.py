"""Worker processes that are safe under Qt, in unguarded scripts, and when their parent dies.

loky's workers also leave the script alone, but they start as `python -m`, which a frozen build
cannot run.
"""

import multiprocessing
import os
import signal
import sys
import threading
import types
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from multiprocessing.context import SpawnContext, SpawnProcess

import cv2

from segviewer.support.allocator import keep_freed_memory
from segviewer.support.errors import Cancelled
from segviewer.support.garbage import collect_garbage_rarely

_MOST_WORKERS_ON_WINDOWS = 61
"""Windows cannot wait on more processes at once."""

_THREAD_SWITCH_S = 0.0002

_starting = threading.Lock()
_cancelled = threading.Event()


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """A child inherits this, and so survives a Ctrl+C that comes while it is still importing."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class _Process(SpawnProcess):
    def start(self) -> None:
        # A spawned child runs the parent's script again, which a script with no `__main__` guard
        # does not survive. Workers need nothing from it, so it is hidden while they start.
        with _starting, _interrupts_deferred():
            script = sys.modules["__main__"]
            sys.modules["__main__"] = types.ModuleType("__main__")
            try:
                super().start()
            finally:
                sys.modules["__main__"] = script


class _Context(SpawnContext):
    Process = _Process


SPAWN = _Context()


def available_cores() -> int:
    """The cores that this process may use, within its affinity and its container's CPU limit."""
    # Imported here because most runs start no worker.
    from loky import cpu_count

    return int(cpu_count())


def worker_count(jobs: int | None) -> int:
    """The number of workers to start for `--jobs`, where None stands for all cores."""
    wanted = jobs or available_cores()
    if sys.platform == "win32":
        return min(wanted, _MOST_WORKERS_ON_WINDOWS)
    return wanted


def use_one_thread() -> None:
    """Workers already fill every core, so OpenCV's own threads would only compete with them."""
    cv2.setNumThreads(1)


@contextmanager
def working_beside_workers() -> Iterator[None]:
    """Lets this process work as a worker does, without holding up the real ones.

    Their results come through a pipe in small parts, and after each part the thread that reads
    them has to wait for the interpreter.
    """
    interval, threads = sys.getswitchinterval(), cv2.getNumThreads()
    sys.setswitchinterval(min(interval, _THREAD_SWITCH_S))
    use_one_thread()
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        cv2.setNumThreads(threads)


def prepare_worker(wanted: Connection | None = None, inherited: Connection | None = None) -> None:
    """Runs first in each worker. The parent closes the other end of `wanted` to cancel.

    A forked worker has `inherited` its own copy of that end, which would keep the pipe open.
    """
    if inherited:
        inherited.close()
    # Ctrl+C reaches the whole process group; the parent decides what stops.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    use_one_thread()
    keep_freed_memory()
    collect_garbage_rarely()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if wanted:
        threading.Thread(target=_notice_cancelling, args=(wanted,), daemon=True).start()


def stop_if_unwanted() -> None:
    """Called between cases. Killing a worker instead could leave half a result in its pipe."""
    if _cancelled.is_set():
        raise Cancelled


def _notice_cancelling(wanted: Connection) -> None:
    wait([wanted])
    _cancelled.set()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
