"""Handles to single files of a bundle, which outlive its reader and can be sent to workers.

None of them keeps the bundle open, since Windows cannot rename or replace an open file.
"""

import io
import os
import zipfile
from dataclasses import dataclass
from typing import Any, Protocol

Version = tuple[int, int]


class Rewritten(OSError):
    """The zip or pack was replaced after it was listed, so its positions no longer hold."""


class Member(Protocol):
    """One file of a bundle."""

    @property
    def name(self) -> str: ...

    def read(self) -> bytes: ...


def version_of(status: os.stat_result) -> Version:
    return status.st_size, status.st_mtime_ns


def _read_range(path: str, version: Version, start: int, size: int) -> bytes:
    with open(path, "rb") as file:
        if version_of(os.fstat(file.fileno())) != version:
            raise Rewritten("it was replaced while it was read")
        file.seek(start)
        return file.read(size)


@dataclass(frozen=True)
class FolderMember:
    name: str
    folder: str

    def read(self) -> bytes:
        with open(os.path.join(self.folder, self.name), "rb") as file:
            return file.read()


@dataclass(frozen=True)
class PackMember:
    name: str
    pack: str
    version: Version
    start: int
    size: int

    def read(self) -> bytes:
        return _read_range(self.pack, self.version, self.start, self.size)


@dataclass(frozen=True)
class ZipMember:
    """A file of a zip. A worker is sent its content, since a vast zip's listing takes 200 MB."""

    name: str
    archive: zipfile.ZipFile
    entry: zipfile.ZipInfo

    def read(self) -> bytes:
        return self.archive.read(self.entry)

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            return _SentMember, (self.name, self.read())
        except Exception as error:  # The worker reports it as a problem of this one case.
            return _SentMember, (self.name, error)


@dataclass(frozen=True)
class _SentMember:
    name: str
    content: bytes | Exception

    def read(self) -> bytes:
        if isinstance(self.content, Exception):
            raise self.content
        return self.content


class ReopenedFile(io.RawIOBase):
    """A file that is opened anew for each read, so that a `ZipFile` on it holds nothing open."""

    def __init__(self, path: str, version: Version) -> None:
        self._path, self._version = path, version
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        size, _ = self._version
        origin = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: size}[whence]
        if origin + offset < 0:
            raise OSError("a position lies before the start of the file")
        self._position = origin + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = _read_range(self._path, self._version, self._position, len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
