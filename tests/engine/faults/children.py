"""Child processes for tests to harm. Each is ended by its own id when the test is over."""

import os
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).resolve().parents[3]
PATIENCE_S = 60
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")

_PRELUDE = """
import os, signal, sys, time
from segviewer.cli.app import exit_code

# A test run in the background would pass on its deafness to Ctrl+C.
signal.signal(signal.SIGINT, signal.default_int_handler)

def pause():
    print("paused", flush=True)
    # A signal that comes just before a sleep is handled only after it, so each is short.
    for _ in range(2400):
        time.sleep(0.05)

def before(owner, name, action, when=lambda *arguments: True):
    original = getattr(owner, name)
    def patched(*arguments, **named):
        if when(*arguments):
            action()
        return original(*arguments, **named)
    setattr(owner, name, patched)
"""


@contextmanager
def child(script, *arguments):
    """Runs `script` in a process group of its own, with the functions of the prelude."""
    with subprocess.Popen(
        [sys.executable, "-c", _PRELUDE + textwrap.dedent(script), *map(str, arguments)],
        cwd=ROOT,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                for worker in workers_of(process):
                    with suppress(psutil.Error):
                        worker.kill()
                process.kill()


def command(preparation, *arguments):
    """Runs `segviewer` with these arguments, after the code in `preparation`."""
    script = textwrap.dedent(preparation) + "\nsys.exit(exit_code(sys.argv[1:]))"
    return child(script, *arguments)


def wait_for_line(process, expected="paused"):
    while (line := process.stdout.readline()) and line.strip() != expected:
        pass
    assert line, process.stderr.read()


def kill(process):
    process.kill()
    process.wait()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def workers_of(process):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(process.pid).children(recursive=True)
    return []


def have_ended(workers):
    for worker in workers:
        with suppress(psutil.NoSuchProcess):
            if worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE:
                return False
    return True
