"""Worker processes that are safe under Qt, in unguarded scripts, and when their parent dies."""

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
import numpy as np

from segviewer.support.errors import Cancelled

_starting = threading.Lock()
_unwanted = threading.Event()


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
    Process = _Process  # type: ignore[assignment]


SPAWN = _Context()


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    # Windows cannot wait on more than 61 workers.
    return min(os.cpu_count() or 1, 61)


def keep_freed_memory() -> None:
    """Makes glibc reuse picture-sized blocks, instead of faulting in new pages for each.

    It sizes its reserve by the largest block freed so far. Other allocators are not affected.
    """
    np.empty(24 << 20, np.uint8)


def prepare_worker(wanted: Connection | None = None) -> None:
    """Runs first in each worker. The parent closes the other end of `wanted` to cancel."""
    # Ctrl+C reaches the whole process group; the parent decides what stops.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(1)
    keep_freed_memory()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if wanted:
        threading.Thread(target=_notice_cancelling, args=(wanted,), daemon=True).start()


def stop_if_unwanted() -> None:
    """Called between cases. Killing a worker instead could leave half a result in its pipe."""
    if _unwanted.is_set():
        raise Cancelled


def _notice_cancelling(wanted: Connection) -> None:
    wait([wanted])
    _unwanted.set()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
