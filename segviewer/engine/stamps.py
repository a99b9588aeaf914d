"""File stamps, which tell without reading a file whether it may have changed."""

import hashlib
import os
import struct
import time

from segviewer.model.case import Locator
from segviewer.model.files import UnreadableFile, fetch, unreadable
from segviewer.support.errors import InputError


def _times_are_trusted() -> bool:
    """Only POSIX has a change time that programs cannot set back, and NFS may report an old one."""
    return os.name == "posix" and not os.environ.get("SEGVIEWER_HASH_FILES")


TIMES_ARE_TRUSTED = _times_are_trusted()
"""Where they are not, a file's bytes are hashed at every opening."""
STAMP_FIELDS = ("changed_ns", "modified_ns", "size", "inode")
"""The four 64-bit words of a stamp. Where the bytes are hashed, their SHA-256 fills them."""

PendingStamp = bytes | str | Locator
"""A finished stamp, or the path whose times will make one, or the locator whose bytes will."""

_STAMP = struct.Struct("<4Q")
NO_STAMP = b"\xff" * _STAMP.size
"""No file has it, because none is that large."""
_WORD = 2**64 - 1
_CLOCK_TICK_S = 0.02
_COARSE_CLOCK_TICK_S = 2.0
_ATTEMPTS = 3


def stamp_of(locator: Locator) -> bytes:
    """A stamp differs whenever the bytes do, even after a rewrite of the same size and date."""
    return _finished(pending_stamp(locator))


def pending_stamp(locator: Locator) -> PendingStamp:
    """The least that a worker needs to take a stamp. Bytes in memory are quicker hashed here."""
    if locator.path and TIMES_ARE_TRUSTED:
        return locator.path
    return locator if locator.content is None else hashlib.sha256(locator.content).digest()


def finished_stamps(batch: list[PendingStamp]) -> bytes:
    """The stamps, one after another, with `NO_STAMP` for a file that cannot be read."""
    stamps = []
    for pending in batch:
        try:
            stamps.append(_finished(pending))
        except InputError:
            stamps.append(NO_STAMP)
    return b"".join(stamps)


def _finished(pending: PendingStamp) -> bytes:
    if isinstance(pending, bytes):
        return pending
    if isinstance(pending, Locator):
        return hashlib.sha256(fetch(pending)).digest()
    try:
        status = os.stat(pending)
    except OSError as error:
        raise unreadable(error) from error
    return _STAMP.pack(
        status.st_ctime_ns & _WORD, status.st_mtime_ns & _WORD, status.st_size, status.st_ino
    )


def fetch_stamped(locator: Locator) -> tuple[bytes, bytes]:
    """The bytes, with a stamp that no other version of the file can have."""
    if not (locator.path and TIMES_ARE_TRUSTED):
        data = fetch(locator)
        return data, hashlib.sha256(data).digest()
    for _ in range(_ATTEMPTS):
        stamp = stamp_of(locator)
        _wait_for_clock_tick(changed_ns=_STAMP.unpack(stamp)[0])
        data = fetch(locator)
        if stamp_of(locator) == stamp:
            return data, stamp
    raise UnreadableFile("It keeps changing while it is read.", "Wait until it is written.")


def _wait_for_clock_tick(changed_ns: int) -> None:
    """A second write within one tick of the file system's clock would keep the same stamp."""
    has_fractions = changed_ns % 10**9 != 0
    tick = _CLOCK_TICK_S if has_fractions else _COARSE_CLOCK_TICK_S
    age = (time.time_ns() - changed_ns) / 1e9
    if -tick < age < tick:
        time.sleep(tick - age)
