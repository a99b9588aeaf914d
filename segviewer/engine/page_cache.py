"""Tells Linux which files are about to be read, and which it need not keep in memory."""

import math
import mmap
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from segviewer.model.case import Locator

FILES_AT_ONCE = 64
"""They stay open meanwhile, so they must be far fewer than a process may open."""
_READ_AHEAD_BYTES = 1 << 20
"""The system reads the rest of a larger file ahead by itself."""
_MOST_MEMORY_KEPT = 0.5
"""The share of the machine's memory that a corpus's files may fill."""


@contextmanager
def read_ahead(locators: Iterable[Locator], *, share: float) -> Iterator[None]:
    """Wraps the reading of some files, which belong to that `share` of a corpus's cases.

    The files are requested together, since waiting for the disk once for each small file takes as
    long as scoring it. Those of a corpus too large for memory are released afterwards, or they
    would push out everything else, even the entries of the files still to be read.
    """
    if sys.platform != "linux":
        yield
        return
    paths = dict.fromkeys(each.path for each in locators if each.content is None and not each.fetch)
    with ExitStack() as stack:
        requested, pages = [], 0
        for path in paths:
            # Reading the file reports any failure, as a problem of its own case.
            with suppress(OSError):
                descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
                stack.callback(os.close, descriptor)
                os.posix_fadvise(descriptor, 0, _READ_AHEAD_BYTES, os.POSIX_FADV_WILLNEED)
                pages += math.ceil(os.lseek(descriptor, 0, os.SEEK_END) / mmap.PAGESIZE)
                requested.append(descriptor)
        yield
        if pages > share * _MOST_MEMORY_KEPT * os.sysconf("SC_PHYS_PAGES"):
            for descriptor in requested:
                os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
