"""Worker processes that are safe under Qt, in unguarded scripts, and when their parent dies."""

import multiprocessing
import os
import signal
import sys
import threading
import types
from multiprocessing.context import SpawnContext, SpawnProcess

import cv2

_starting = threading.Lock()


class _Process(SpawnProcess):
    def start(self) -> None:
        # A spawned child runs the parent's script again, which a script with no `__main__` guard
        # does not survive. Workers need nothing from it, so it is hidden while they start.
        with _starting:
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


def prepare_worker() -> None:
    """Runs first in each worker."""
    # Ctrl+C reaches the whole process group; the parent decides what stops.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(1)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
