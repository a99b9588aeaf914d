"""An append-only file of JSON lines that survives crashes and several writers."""

import errno
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from segviewer.support.atomic import sync_directory
from segviewer.support.errors import InputError, os_reason

_LOCK_TIMEOUT_S = 2.0
_LOCK_POLL_S = 0.005
_OVERLAP_BYTES = 512


class NotWritable(InputError):
    """Writing is forbidden there, as opposed to failing for now."""


def append_lines(path: Path, lines: list[bytes], *, skip_existing: bool = False) -> int:
    """Appends lines, and returns how many once they are on disk. It never creates a folder.

    With `skip_existing`, a line that the file already holds is not written again, even if
    another process is appending the same lines at this moment.
    """
    try:
        is_new = not path.exists()
        with open(path, "a+b", buffering=0) as file:
            # On Windows and NFS, appending is a seek and a write, which another writer can split.
            with _locked(file):
                if skip_existing:
                    file.seek(0)
                    existing = set(_lines(file.read()))
                    lines = [line for line in lines if line not in existing]
                _write_lines(file, lines)
            os.fsync(file.fileno())
        if is_new:
            sync_directory(path.parent)
    except OSError as error:
        raise write_error(path, error) from error
    return len(lines)


def write_error(path: Path, error: OSError) -> InputError:
    cause = f"{path} cannot be written: {os_reason(error)}. This change was not saved."
    remedy = "Free some space or mend the permissions, then repeat it."
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return NotWritable(cause, remedy)
    return InputError(cause, remedy)


def _write_lines(file: IO[bytes], lines: list[bytes]) -> None:
    if not lines:
        return
    # Every write starts a new line, so that a line torn by anyone's crash spoils nothing else.
    data = b"\n" + b"\n".join(lines) + b"\n"
    if file.write(data) != len(data):
        raise OSError(errno.ENOSPC, "No space left on device")


@contextmanager
def _locked(file: IO[bytes]) -> Iterator[None]:
    """The journal itself is locked, so that no lock file is left in the corpus."""
    import filelock

    deadline = time.monotonic() + _LOCK_TIMEOUT_S
    # A file system that has no locks must still take reviews.
    with suppress(OSError):
        while not filelock.lock_descriptor(file.fileno(), blocking=False):
            if time.monotonic() >= deadline:
                raise InputError(
                    f"Another program keeps {file.name} locked. This change was not saved.",
                    "Close that program, then repeat the change.",
                )
            time.sleep(_LOCK_POLL_S)
    try:
        yield
    finally:
        with suppress(OSError):
            filelock.unlock_descriptor(file.fileno())


def read_lines(path: Path, offset: int = 0) -> tuple[list[bytes], int]:
    """The lines after `offset`, and the offset at which to read on."""
    data = _read_from(path, offset)
    return _lines(data), offset + data.rfind(b"\n") + 1


class TailReader:
    """Reads what is new in a file. It starts over if an editor or git has rewritten the file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offset = 0
        # The last bytes that were read. If they are no longer there, the file was rewritten.
        self._overlap = b""

    def read(self) -> tuple[list[bytes], list[bytes]]:
        """The new lines, and apart from them a last line that may still be on its way."""
        data = _read_from(self.path, self._offset - len(self._overlap))
        if not data.startswith(self._overlap):
            self._offset, self._overlap = 0, b""
            data = _read_from(self.path, 0)
        start, end = len(self._overlap), data.rfind(b"\n") + 1
        self._offset += end - start
        self._overlap = data[:end][-_OVERLAP_BYTES:]
        return _lines(data[start:end]), _lines(data[end:])


def _read_from(path: Path, offset: int) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(offset)
            try:
                return file.read()
            except PermissionError:
                # On Windows a writer's lock also blocks readers, until its line is written.
                with _locked(file):
                    return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return b""
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {os_reason(error)}.", "Mend its permissions; it is untouched."
        ) from error


def _lines(data: bytes) -> list[bytes]:
    lines = (line.strip().removeprefix(b"\xef\xbb\xbf") for line in data.split(b"\n"))
    return [line for line in lines if line]
