"""The command line: parse, call, print, exit."""

import multiprocessing

from segviewer.support.garbage import collect_garbage_rarely


def main() -> None:
    multiprocessing.freeze_support()
    collect_garbage_rarely()
    # Imported only now: a frozen program's workers pass through the line above and never return.
    from segviewer.cli.app import run

    run()
