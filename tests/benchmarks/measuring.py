"""Times whole `segviewer` processes."""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

SAMPLE_EVERY_S = 0.05
SAMPLES_PER_SEARCH = 20


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    peak_bytes: int
    """Of the process and its workers together."""
    disk_bytes: int
    """Read from the disk, because the system did not keep the warmed files in memory."""


@contextmanager
def empty_home():
    """A folder for the cache, the user's data and any output."""
    with tempfile.TemporaryDirectory(prefix="segviewer-bench-") as folder:
        yield Path(folder)


def warmed(corpus):
    """Reads every file, so that no run is timed with the disk and another without."""
    for folder, _, names in os.walk(corpus):
        for name in names:
            Path(folder, name).read_bytes()
    return corpus


def listing_seconds(corpus):
    """The time that one thread needs to list a corpus and stat every file in it."""
    started, folders = time.perf_counter(), [corpus]
    while folders:
        with os.scandir(folders.pop()) as entries:
            for entry in entries:
                if entry.is_dir():
                    folders.append(entry.path)
                else:
                    entry.stat()
    return time.perf_counter() - started


def reopening_row(work, corpus, reopen, start_up, repeats):
    """`reopen` and `start_up` time the same work on `corpus` and on a few cached cases."""
    runs = [(listing_seconds(corpus), reopen(), start_up()) for _ in range(repeats)]
    listing_s, reopening_s, start_up_s = map(statistics.median, zip(*runs, strict=True))
    ratio = (reopening_s - start_up_s) / listing_s
    measured = (
        f"{ratio:.1f}× ({reopening_s:.1f} s, of which start-up {start_up_s:.1f} s; "
        f"listing needs {listing_s:.2f} s)"
    )
    target = "at most 4× the time to list and stat the files, plus start-up"
    return work, measured, target, ratio <= 4


def cost_of(home, *arguments):
    return cost_of_python(home, "-m", "segviewer", *arguments)


def cost_of_python(home, *arguments):
    env = os.environ | {
        "SEGVIEWER_CACHE": str(home / "cache"),
        "SEGVIEWER_HOME": str(home / "data"),
    }
    command = [sys.executable, *map(str, arguments)]
    totals, ended = [0], threading.Event()
    used, read, started = _children_seconds(), _children_disk_bytes(), time.perf_counter()
    process = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    sampler = threading.Thread(target=_sample, args=(process.pid, totals, ended), daemon=True)
    sampler.start()
    errors = process.communicate()[1]
    seconds = time.perf_counter() - started
    ended.set()
    sampler.join()
    if process.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{errors.decode()[-2000:]}")
    return Cost(seconds, _children_seconds() - used, max(totals), _children_disk_bytes() - read)


def _children_seconds():
    times = os.times()
    return times.children_user + times.children_system


def _children_disk_bytes():
    if sys.platform != "linux":
        return 0
    import resource

    return 512 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock


def _sample(pid, totals, ended):
    parent, workers = psutil.Process(pid), []
    while not ended.wait(SAMPLE_EVERY_S):
        total = 0
        with suppress(psutil.Error):
            # Finding children reads every process, which would itself slow the work.
            workers = workers if len(totals) % SAMPLES_PER_SEARCH else parent.children(True)
        for process in (parent, *workers):
            with suppress(psutil.Error):
                total += process.memory_info().rss
        totals.append(total)
