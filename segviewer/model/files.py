"""Reads the bytes that a locator points to."""

import os
import sys

from segviewer.model.case import Locator
from segviewer.pixels.limits import check_bytes
from segviewer.support.errors import InputError, os_reason

_READ_AHEAD_BYTES = 1 << 20
"""The system reads the rest of a larger file ahead by itself."""


class UnreadableFile(InputError):
    """A failure that says nothing of the file's content, and so is never cached."""


def fetch(locator: Locator) -> bytes:
    if locator.content is not None:
        return locator.content
    try:
        if locator.fetch:
            return locator.fetch(locator)
        with open(locator.path, "rb", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            check_bytes(size, f"Its size, {size / 2**30:.1f} GiB,")
            return file.readall()
    except OSError as error:
        raise unreadable(error) from error


def read_ahead(locator: Locator) -> None:
    """Asks the system to start reading a file that `fetch` will soon want, and does not wait."""
    if sys.platform != "linux" or locator.content is not None or locator.fetch:
        return
    try:
        descriptor = os.open(locator.path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            os.posix_fadvise(descriptor, 0, _READ_AHEAD_BYTES, os.POSIX_FADV_WILLNEED)
        finally:
            os.close(descriptor)
    except OSError:
        # `fetch` reports it, as a problem of the file's own case.
        pass


def unreadable(error: OSError) -> UnreadableFile:
    return UnreadableFile(
        f"It cannot be read: {os_reason(error)}.", "Put it back, or check its permissions."
    )
