"""File stamps, which tell without reading a file whether it may have changed."""

import hashlib
import os
import time

from segviewer.model.case import Locator
from segviewer.model.files import UnreadableFile, fetch, unreadable

# Only POSIX has a change time that programs cannot set back; elsewhere the bytes are hashed.
TIMES_ARE_TRUSTED = os.name == "posix"
_CLOCK_TICK_S = 0.02
_COARSE_CLOCK_TICK_S = 2.0
_ATTEMPTS = 3

Stamp = tuple[int, ...] | bytes


def stamp_of(locator: Locator) -> Stamp:
    """Differs whenever the bytes do, even after a rewrite of the same size and date."""
    if not (locator.path and TIMES_ARE_TRUSTED):
        return hashlib.sha256(fetch(locator)).digest()
    try:
        status = os.stat(locator.path)
    except OSError as error:
        raise unreadable(error) from error
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino


def fetch_stamped(locator: Locator) -> tuple[bytes, Stamp]:
    """The bytes, with a stamp that no other version of the file can have."""
    if not (locator.path and TIMES_ARE_TRUSTED):
        data = fetch(locator)
        return data, hashlib.sha256(data).digest()
    for _ in range(_ATTEMPTS):
        stamp = stamp_of(locator)
        _outwait_clock_tick(stamp[0])
        data = fetch(locator)
        if stamp_of(locator) == stamp:
            return data, stamp
    raise UnreadableFile("It keeps changing while it is read.", "Wait until it is written.")


def _outwait_clock_tick(changed_ns: int) -> None:
    """A second write within one tick of the file system's clock would keep the same stamp."""
    tick = _CLOCK_TICK_S if changed_ns % 10**9 else _COARSE_CLOCK_TICK_S
    age = (time.time_ns() - changed_ns) / 1e9
    if -tick < age < tick:
        time.sleep(tick - age)
