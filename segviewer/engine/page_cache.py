"""Tells Linux which files a batch is about to read, and which it need not keep in memory."""

import math
import mmap
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from segviewer.model.case import Locator

_READ_AHEAD_BYTES = 1 << 20
"""The system reads the rest of a larger file ahead by itself."""
_TO_THE_END = 0
_MOST_MEMORY_KEPT = 0.5
"""The share of the machine's memory that a corpus's files may fill."""


@contextmanager
def reading(locators: Iterable[Locator], *, batches: float) -> Iterator[None]:
    """Wraps the reading of one batch, in a corpus that has about that many `batches` like it.

    The files are requested together, since waiting for the disk once for each small file takes as
    long as scoring it. Those of a corpus too large for memory are released afterwards, or they
    would push out everything else, even the folders' own entries.
    """
    if sys.platform != "linux":
        yield
        return
    paths = dict.fromkeys(each.path for each in locators if each.content is None and not each.fetch)
    pages = sum(_advise(path, os.POSIX_FADV_WILLNEED, _READ_AHEAD_BYTES) for path in paths)
    yield
    if pages * batches > _MOST_MEMORY_KEPT * os.sysconf("SC_PHYS_PAGES"):
        for path in paths:
            _advise(path, os.POSIX_FADV_DONTNEED, _TO_THE_END)


def _advise(path: str, advice: int, length: int) -> int:
    """Advises on the first `length` bytes of a file, and returns the file's size in pages."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            os.posix_fadvise(descriptor, 0, length, advice)
            size = os.lseek(descriptor, 0, os.SEEK_END)
        finally:
            os.close(descriptor)
    except OSError:
        # Reading the file reports it, as a problem of its own case.
        return 0
    return math.ceil(size / mmap.PAGESIZE)
