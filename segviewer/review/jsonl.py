"""An append-only file of JSON lines that survives crashes and several writers."""

import os
from pathlib import Path

from segviewer.support.atomic import sync_directory
from segviewer.support.errors import InputError, os_reason


def append_lines(path: Path, lines: list[bytes]) -> None:
    """Returns only once the lines are on disk."""
    # Every write starts a new line, so that a line torn by anyone's crash spoils nothing else.
    # One appending write is never interleaved with another's, so no lock can be left behind.
    data = b"\n" + b"\n".join(lines) + b"\n"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        is_new = not path.exists()
        with open(path, "ab", buffering=0) as file:
            if file.write(data) != len(data):
                raise OSError(28, "No space left on device")
            os.fsync(file.fileno())
        if is_new:
            sync_directory(path.parent)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {os_reason(error)}. This change was not saved.",
            "Free some space or mend the permissions, then repeat it.",
        ) from error


def read_lines(path: Path, offset: int = 0) -> tuple[list[bytes], int]:
    """The lines after `offset`, and the offset at which to read on."""
    try:
        with open(path, "rb") as file:
            file.seek(offset)
            data = file.read()
    except FileNotFoundError:
        return [], offset
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {os_reason(error)}.", "Mend its permissions; it is untouched."
        ) from error
    # A last line with no end may still be on its way, so it is read again next time.
    finished = data.rfind(b"\n") + 1
    lines = (line.strip().removeprefix(b"\xef\xbb\xbf") for line in data.split(b"\n"))
    return [line for line in lines if line], offset + finished
