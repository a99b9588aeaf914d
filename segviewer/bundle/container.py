"""A bundle's files, in a folder, a zip or a pack. No name can reach outside it."""

import hashlib
import io
import lzma
import os
import shutil
import stat
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, Self, TypeVar, cast

import msgspec

from segviewer.bundle.members import (
    FolderMember,
    Member,
    PackMember,
    ReopenedFile,
    Rewritten,
    Version,
    ZipMember,
    version_of,
)
from segviewer.bundle.schema import CHECKSUMS, SPECIFICATION, Checksums, Mismatch, to_json
from segviewer.cache.pack_file import PackFile, PackFileWriter, is_pack_file
from segviewer.support.drafts import is_draft_name
from segviewer.support.errors import InputError, os_reason

Document = TypeVar("Document")

LARGEST_FILE_BYTES = 2 << 30
_LITTER = (".ds_store", "thumbs.db", "ehthumbs.db", "desktop.ini", ".directory")
_GIT_FOLDER = ".git"
_BROKEN_ZIP = (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError)
_UNREADABLE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, *_BROKEN_ZIP)


def is_safe_name(name: str) -> bool:
    parts = name.split("/")
    return not any(part in ("", ".", "..") for part in parts) and not set(name) & set("\\:\0")


def is_litter(name: str) -> bool:
    """Whether macOS, Windows or KDE adds such a file when a folder is opened or zipped."""
    parts = name.split("/")
    return "__MACOSX" in parts or parts[-1].lower() in _LITTER or parts[-1].startswith("._")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        reason = os_reason(error) if isinstance(error, OSError) else str(error)
        raise Mismatch(name, f"it cannot be read ({reason})") from error


@contextmanager
def parsing(name: str) -> Iterator[None]:
    """Turns a failure to decode a JSON document into a `Mismatch` of its file."""
    try:
        yield
    except (msgspec.DecodeError, ValueError, RecursionError, InputError) as error:
        raise Mismatch(name, f"it is not valid ({error})") from error


class Reader(ABC):
    """The files of a bundle.

    `names` are the plain files, and `unsafe` are links, duplicates and escaping paths. `litter`
    is what file managers add, and `repository_files` what Git adds; neither is ever read.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.names: set[str] = set()
        self.unsafe: list[str] = []
        self.litter: list[str] = []
        self.repository_files: list[str] = []
        self._version = version_of(path.stat())

    @abstractmethod
    def member(self, name: str) -> Member:
        """One of `names`, for `read_member`. It can be asked for after closing."""

    @abstractmethod
    def _open(self, name: str) -> IO[bytes]: ...

    def close(self) -> None:
        """Only a pack's reader holds anything open."""
        return

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        if name not in self.names:
            raise Mismatch(name, "it is missing")
        with _reading(name), self._open(name) as file:
            yield file

    def read(self, name: str) -> bytes:
        # A zip's file that is read in one piece is in memory twice.
        content = io.BytesIO()
        with self.open(name) as file:
            shutil.copyfileobj(file, content)
        return content.getvalue()

    def sha256(self, name: str) -> str:
        with self.open(name) as file:
            return hashlib.file_digest(cast(io.BufferedIOBase, file), "sha256").hexdigest()

    def document(self, name: str, schema: type[Document]) -> Document:
        with parsing(name):
            return msgspec.json.decode(self.read(name), type=schema)


class _FolderReader(Reader):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        pending = [""]
        while pending:
            prefix = pending.pop()
            with os.scandir(path / prefix) as entries:
                for entry in entries:
                    if not prefix and entry.name == _GIT_FOLDER:
                        self.repository_files.append(entry.name)
                    elif is_litter(prefix + entry.name) or is_draft_name(entry.name):
                        self.litter.append(prefix + entry.name)
                    elif entry.is_dir(follow_symlinks=False):
                        pending.append(f"{prefix}{entry.name}/")
                    elif entry.is_file(follow_symlinks=False):
                        self.names.add(prefix + entry.name)
                    else:
                        self.unsafe.append(prefix + entry.name)

    def member(self, name: str) -> Member:
        return FolderMember(name, str(self.path))

    def _open(self, name: str) -> IO[bytes]:
        return open(os.path.join(self.path, name), "rb")


class _ZipReader(Reader):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        # Files are mostly read in the order in which they lie, and most are small.
        self._zip = zipfile.ZipFile(io.BufferedReader(ReopenedFile(str(path), self._version)))
        # Zipping a folder puts its name in front, and macOS adds a shadow tree beside it.
        marks = [
            n for n in self._zip.namelist() if n.rpartition("/")[2] in (CHECKSUMS, SPECIFICATION)
        ]
        self._prefix = "".join(min(marks, key=len, default="").rpartition("/")[:2])
        for entry in self._zip.infolist():
            name = entry.filename.removeprefix(self._prefix)
            if (
                not is_safe_name(entry.filename.removesuffix("/"))
                or stat.S_ISLNK(entry.external_attr >> 16)
                or entry.file_size > LARGEST_FILE_BYTES
                or name in self.names
            ):
                self.unsafe.append(entry.filename)
            elif is_litter(name):
                self.litter.append(name)
            elif not entry.is_dir():
                self.names.add(name)

    def _entry(self, name: str) -> zipfile.ZipInfo:
        try:
            return self._zip.getinfo(self._prefix + name)
        except KeyError:
            return self._zip.getinfo(name)

    def member(self, name: str) -> Member:
        return ZipMember(name, self._zip, self._entry(name))

    def _open(self, name: str) -> IO[bytes]:
        return self._zip.open(self._entry(name))


class _PackReader(Reader):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._pack = PackFile(path)
        self._places: dict[str, tuple[int, int]] = {}
        for name, start, end in self._pack.entries:
            if not is_safe_name(name) or end - start > LARGEST_FILE_BYTES or name in self._places:
                self.unsafe.append(name)
            else:
                self._places[name] = start, end
        self.names.update(self._places)

    def member(self, name: str) -> Member:
        start, end = self._places[name]
        return PackMember(name, str(self.path), self._version, start, end - start)

    def _open(self, name: str) -> IO[bytes]:
        return self._pack.open(*self._places[name])

    def close(self) -> None:
        self._pack.close()


def open_reader(path: Path) -> Reader:
    remedy = "Give a folder or a .zip that `segviewer export` wrote, or a pack."
    try:
        kind = _FolderReader if path.is_dir() else _PackReader if is_pack_file(path) else _ZipReader
        reader = kind(path)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {os_reason(error)}.", remedy) from error
    except _BROKEN_ZIP as error:
        raise InputError(f"{path} is not a folder or an intact zip.", remedy) from error
    if not reader.names & {CHECKSUMS, SPECIFICATION}:
        reader.close()
        raise InputError(f"{path} is not a bundle: it has no {CHECKSUMS}.", remedy)
    return reader


def read_member(bundle: str, member: Member) -> bytes:
    """The content of a file, from the bundle as it is now if that has been replaced."""
    with _reading(member.name):
        try:
            return member.read()
        except Rewritten:
            reader = _listed_again(bundle, version_of(os.stat(bundle)))
        if member.name not in reader.names:
            raise Mismatch(member.name, "it is missing")
        return reader.member(member.name).read()


@lru_cache(1)
def _listed_again(bundle: str, version: Version) -> Reader:
    """Once for each `version` of a bundle that is rewritten while open, not for each file."""
    with open_reader(Path(bundle)) as reader:
        return reader


class Writer(ABC):
    """Notes each file's checksum as it is written."""

    is_one_file = True
    """Such a bundle cannot be read if a file in it has more than `LARGEST_FILE_BYTES`."""

    def __init__(self) -> None:
        self.checksums: dict[str, str] = {}

    @abstractmethod
    def _store(self, name: str, chunks: Iterable[bytes]) -> None: ...

    def close(self) -> None:
        """Folders hold nothing open."""
        return

    def write(self, name: str, content: bytes | Iterable[bytes]) -> None:
        digest = hashlib.sha256()

        def hashed() -> Iterator[bytes]:
            size = 0
            for chunk in [content] if isinstance(content, bytes) else content:
                size += len(chunk)
                # zipfile's own limit is one byte lower, and its error gives no remedy.
                if self.is_one_file and size >= LARGEST_FILE_BYTES:
                    raise InputError(
                        f"{name} would be over the limit of 2 GiB for a file in a zip or a pack.",
                        "Export to a folder, or export subsets with --where.",
                    )
                digest.update(chunk)
                yield chunk

        self._store(name, hashed())
        self.checksums[name] = digest.hexdigest()

    def seal(self) -> None:
        self._store(CHECKSUMS, [to_json(Checksums("sha256", self.checksums))])


class FolderWriter(Writer):
    is_one_file = False

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def _store(self, name: str, chunks: Iterable[bytes]) -> None:
        target = self._path / name
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as file:
            file.writelines(chunks)


class PackWriter(Writer):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._pack = PackFileWriter(path)

    def _store(self, name: str, chunks: Iterable[bytes]) -> None:
        self._pack.add(name, chunks)

    def seal(self) -> None:
        super().seal()
        self._pack.finish()

    def close(self) -> None:
        self._pack.close()


class ZipWriter(Writer):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._zip = zipfile.ZipFile(path, "w")

    def _store(self, name: str, chunks: Iterable[bytes]) -> None:
        # The default date is 1980, and the system is fixed, so that exports are byte-identical.
        entry = zipfile.ZipInfo(name)
        entry.create_system, entry.external_attr = 3, (stat.S_IFREG | 0o644) << 16
        packed = name.endswith((".png", ".jpg"))
        entry.compress_type = zipfile.ZIP_STORED if packed else zipfile.ZIP_DEFLATED
        with self._zip.open(entry, "w") as file:
            for chunk in chunks:
                file.write(chunk)

    def close(self) -> None:
        self._zip.close()
