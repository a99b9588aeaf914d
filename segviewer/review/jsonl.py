"""An append-only file of JSON lines that survives crashes and several writers."""

import errno
import os
from pathlib import Path

from segviewer.support.atomic import sync_directory
from segviewer.support.errors import InputError, os_reason
from segviewer.support.locks import locked

_LOCK_PATIENCE_S = 2.0
_LANDMARK_BYTES = 512


class NotWritable(InputError):
    """Writing is forbidden there, as opposed to failing for now."""


def append_lines(path: Path, lines: list[bytes]) -> None:
    """Returns only once the lines are on disk."""
    # Every write starts a new line, so that a line torn by anyone's crash spoils nothing else.
    data = b"\n" + b"\n".join(lines) + b"\n"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        is_new = not path.exists()
        with open(path, "ab", buffering=0) as file:
            # On Windows and NFS, appending is a seek and a write, which another writer can split.
            with locked(file.fileno(), _LOCK_PATIENCE_S) as held:
                if held is False:
                    raise OSError(errno.EBUSY, "Another program keeps it locked")
                if file.write(data) != len(data):
                    raise OSError(errno.ENOSPC, "No space left on device")
            os.fsync(file.fileno())
        if is_new:
            sync_directory(path.parent)
    except OSError as error:
        is_forbidden = error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)
        raise (NotWritable if is_forbidden else InputError)(
            f"{path} cannot be written: {os_reason(error)}. This change was not saved.",
            "Free some space or mend the permissions, then repeat it.",
        ) from error


def read_lines(path: Path, offset: int = 0) -> tuple[list[bytes], int]:
    """The lines after `offset`, and the offset at which to read on."""
    data = _read_from(path, offset)
    return _lines(data), offset + data.rfind(b"\n") + 1


class Follower:
    """Reads what is new in a file. It starts over if an editor or git has rewritten the file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offset = 0
        self._landmark = b""

    def read(self) -> tuple[list[bytes], list[bytes]]:
        """The new lines, and apart from them a last line that may still be on its way."""
        data = _read_from(self.path, self._offset - len(self._landmark))
        if not data.startswith(self._landmark):
            self._offset, self._landmark = 0, b""
            data = _read_from(self.path, 0)
        start, end = len(self._landmark), data.rfind(b"\n") + 1
        self._offset += end - start
        self._landmark = data[:end][-_LANDMARK_BYTES:]
        return _lines(data[start:end]), _lines(data[end:])


def _read_from(path: Path, offset: int) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(offset)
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
