"""Reads the bytes that a locator points to."""

import os

from segviewer.model.case import Locator
from segviewer.pixels.limits import check_bytes
from segviewer.support.errors import InputError, os_reason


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


def unreadable(error: OSError) -> UnreadableFile:
    return UnreadableFile(
        f"It cannot be read: {os_reason(error)}.", "Put it back, or check its permissions."
    )
