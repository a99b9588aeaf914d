"""The command line: parse, call, print, exit."""

import multiprocessing


def main() -> None:
    multiprocessing.freeze_support()
    # Imported only now: a frozen program's workers pass through the line above and never return.
    from segviewer.cli.app import run

    run()
