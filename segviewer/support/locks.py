"""Locks on open files. The system ends them with their process, so none is ever left behind."""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_BUSY = (errno.EACCES, errno.EAGAIN)
_RETRY_S = 0.005

if sys.platform == "win32":
    import msvcrt

    # A Windows lock bars reading too, so it covers one byte far beyond the content.
    _FAR_BYTE = 2**31 - 2

    def _set_lock(descriptor: int, held: bool) -> None:
        position = os.lseek(descriptor, 0, os.SEEK_CUR)
        os.lseek(descriptor, _FAR_BYTE, os.SEEK_SET)
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK if held else msvcrt.LK_UNLCK, 1)
        finally:
            os.lseek(descriptor, position, os.SEEK_SET)

else:
    import fcntl

    def _set_lock(descriptor: int, held: bool) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if held else fcntl.LOCK_UN)


@contextmanager
def locked(descriptor: int, patience_s: float = 0) -> Iterator[bool | None]:
    """Yields True with the lock, False if another keeps it, and None where there are no locks."""
    held = _acquire(descriptor, time.monotonic() + patience_s)
    try:
        yield held
    finally:
        if held:
            with suppress(OSError):
                _set_lock(descriptor, False)


def _acquire(descriptor: int, deadline: float) -> bool | None:
    while True:
        try:
            _set_lock(descriptor, True)
        except OSError as error:
            if error.errno not in _BUSY:
                return None
            if time.monotonic() >= deadline:
                return False
            time.sleep(_RETRY_S)
        else:
            return True
