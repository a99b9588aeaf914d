"""The command line: parse, call, print, exit."""

import multiprocessing
import os

from segviewer.support.garbage import collect_garbage_rarely


def main() -> None:
    multiprocessing.freeze_support()
    collect_garbage_rarely()
    # Workers fill the cores. OpenBLAS's own threads would slow each start, and then compete.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imported only now: a frozen program's workers pass through the line above and never return.
    from segviewer.cli.app import run

    run()
