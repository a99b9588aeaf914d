"""The command line: parse, call, print, exit."""

import multiprocessing
import os

from segviewer.support.garbage import collect_garbage_rarely


def prepare_process() -> None:
    """Tunes a process that segviewer owns. It must run before NumPy is imported."""
    collect_garbage_rarely()
    # Workers fill the cores. OpenBLAS's own threads would slow each start, and then compete.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def main() -> None:
    multiprocessing.freeze_support()
    prepare_process()
    # Imported only now: a frozen program's workers never return from `freeze_support`.
    from segviewer.cli.app import run

    run()
