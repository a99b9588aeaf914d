"""Named files inside one HDF5 file of flat datasets: `data`, `offsets` and `names`.

HDF5 can crash on a failed write or a damaged file. So it only lays out its own structures, in
memory; Python streams the data to the place that it chose, and reads it back by the positions in
the user block. Any HDF5 reader can open the file, but this one never parses HDF5.
"""

import hashlib
import io
import os
import struct
from array import array
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from segviewer.support.errors import InputError

PACK_FORMAT = 1
PACK_SUFFIX = ".h5"

_MAGIC = b"\x89segviewer-pack\n"
_USER_BLOCK_BYTES = 512
_HEADER_BYTES = _USER_BLOCK_BYTES - 32
"""The header's own SHA-256 fills the rest of the user block."""
_HEADER = struct.Struct("<16s8Q32s")
_ALIGNMENT = 4096
_SHA256_CHUNK = 1 << 20


class _Header(NamedTuple):
    magic: bytes
    format: int
    file_bytes: int
    data_at: int
    data_bytes: int
    offsets_at: int
    files: int
    names_at: int
    names_bytes: int
    structure_sha256: bytes
    """Of everything after the user block except `data`, whose files have their own checksums."""


class _WriteLog(io.RawIOBase):
    """A file that only notes what is written where, so that unwritten space costs nothing."""

    def __init__(self) -> None:
        self.writes: list[tuple[int, bytes]] = []
        self.size = self._at = 0

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self.size)[whence]
        return self._at

    def write(self, data: Any) -> int:
        self.writes.append((self._at, bytes(data)))
        self._at += len(data)
        self.size = max(self.size, self._at)
        return len(data)

    def truncate(self, size: int | None = None) -> int:
        self.size = self._at if size is None else size
        return self.size


def _lay_out(data_bytes: int, offsets: Iterable[int], names: bytes) -> tuple[_WriteLog, list[int]]:
    """The HDF5 file without its data, and where each of the three datasets starts."""
    import h5py  # Only a writer needs it, and every corpus is tested for being a pack.

    layout = _WriteLog()
    unwritten = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    unwritten.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    unwritten.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
    with h5py.File(layout, "w", userblock_size=_USER_BLOCK_BYTES) as file:
        # It comes first, and is too large to share a block, so its place never depends on its size.
        shape = (max(data_bytes, _ALIGNMENT),)
        datasets = [file.create_dataset("data", shape, "u1", dcpl=unwritten, track_times=False)]
        index = {"offsets": np.array(offsets, "<i8"), "names": np.frombuffer(names, np.uint8)}
        datasets += [file.create_dataset(k, data=v, track_times=False) for k, v in index.items()]
        file.attrs["format"] = PACK_FORMAT
        return layout, [dataset.id.get_offset() for dataset in datasets]


def _structure_sha256(file: IO[bytes], data_at: int, data_bytes: int) -> bytes:
    file.seek(_USER_BLOCK_BYTES)
    digest = hashlib.sha256(file.read(data_at - _USER_BLOCK_BYTES))
    file.seek(data_at + data_bytes)
    while chunk := file.read(_SHA256_CHUNK):
        digest.update(chunk)
    return digest.digest()


class PackFileWriter:
    """Writes named files into a new pack, which is not valid until `finish` has run."""

    def __init__(self, path: Path) -> None:
        self._data_at = _lay_out(0, [0], b"\0")[1][0]
        self._names, self._offsets = bytearray(), array("q", [0])
        self._file = path.open("w+b")
        self._file.seek(self._data_at)

    def add(self, name: str, chunks: Iterable[bytes]) -> None:
        self._file.writelines(chunks)
        self._names += name.encode() + b"\0"
        self._offsets.append(self._file.tell() - self._data_at)

    def finish(self) -> None:
        file, data_bytes = self._file, self._offsets[-1]
        layout, (data_at, offsets_at, names_at) = _lay_out(
            data_bytes, self._offsets, bytes(self._names)
        )
        overlaps = any(
            at < data_at + data_bytes and at + len(data) > data_at for at, data in layout.writes
        )
        if overlaps or data_at != self._data_at:
            raise InputError(
                "The installed HDF5 lays out files in a way that packs cannot use.",
                "Install another release of h5py, and please report it.",
            )
        for at, data in layout.writes:
            file.seek(at)
            file.write(data)
        file.truncate(layout.size)
        header = _Header(
            magic=_MAGIC,
            format=PACK_FORMAT,
            file_bytes=layout.size,
            data_at=data_at,
            data_bytes=data_bytes,
            offsets_at=offsets_at,
            files=len(self._offsets) - 1,
            names_at=names_at,
            names_bytes=len(self._names),
            structure_sha256=_structure_sha256(file, data_at, data_bytes),
        )
        block = _HEADER.pack(*header).ljust(_HEADER_BYTES, b"\0")
        file.seek(0)
        file.write(block + hashlib.sha256(block).digest())
        file.flush()
        os.fsync(file.fileno())

    def close(self) -> None:
        self._file.close()


def is_pack_file(path: Path) -> bool:
    """Whether a file starts or is named like a pack, so that a damaged one is reported as one."""
    if not path.is_file():
        return False
    with suppress(OSError), path.open("rb") as file:
        if file.read(len(_MAGIC)) == _MAGIC:
            return True
    return path.suffix.lower() == PACK_SUFFIX


class _FileSlice(io.RawIOBase):
    """Part of a file, read as if it were the whole."""

    def __init__(self, file: IO[bytes], start: int, end: int) -> None:
        self._file, self._at, self._end = file, start, end

    def readable(self) -> bool:
        return True

    def readall(self) -> bytes:
        return self._next(self._end - self._at)

    def readinto(self, buffer: Any) -> int:
        data = self._next(min(len(buffer), self._end - self._at))
        buffer[: len(data)] = data
        return len(data)

    def _next(self, size: int) -> bytes:
        self._file.seek(self._at)
        data = self._file.read(size)
        self._at += len(data)
        return data


class PackFile:
    """An open pack, for one thread. Its structure is checked here, its files by their reader."""

    def __init__(self, path: Path) -> None:
        self._path, self._file = path, path.open("rb")
        try:
            self.entries = self._index(self._header())
            """Each file's name, start and end."""
        except BaseException:
            self.close()
            raise

    def open(self, start: int, end: int) -> IO[bytes]:
        return io.BufferedReader(_FileSlice(self._file, start, end))

    def close(self) -> None:
        self._file.close()

    def _damaged(self, why: str) -> InputError:
        return InputError(
            f"{self._path} is damaged: {why}.", "Copy it again, or run `segviewer pack` again."
        )

    def _header(self) -> _Header:
        block, size = self._file.read(_USER_BLOCK_BYTES), os.fstat(self._file.fileno()).st_size
        if not _MAGIC.startswith(block[: len(_MAGIC)]):
            raise InputError(
                f"{self._path} is not a pack, or its start is damaged.",
                "Give a file that `segviewer pack` wrote.",
            )
        if len(block) < _USER_BLOCK_BYTES:
            raise self._damaged(f"it ends after {size} bytes")
        if hashlib.sha256(block[:_HEADER_BYTES]).digest() != block[_HEADER_BYTES:]:
            raise self._damaged("its header does not match its checksum")
        header = _Header(*_HEADER.unpack_from(block))
        if header.format > PACK_FORMAT:
            raise InputError(
                f"{self._path} has format {header.format}, from a later release.",
                "Upgrade segviewer.",
            )
        if size != header.file_bytes:
            raise self._damaged(f"it has {size:,} bytes, not {header.file_bytes:,}")
        ends = (
            header.data_at + header.data_bytes,
            header.offsets_at + 8 * (header.files + 1),
            header.names_at + header.names_bytes,
        )
        if max(ends) > size or header.data_at < _USER_BLOCK_BYTES:
            raise self._damaged("its header points outside it")
        if header.structure_sha256 != _structure_sha256(
            self._file, header.data_at, header.data_bytes
        ):
            raise self._damaged("its index does not match its checksum")
        return header

    def _index(self, header: _Header) -> list[tuple[str, int, int]]:
        self._file.seek(header.offsets_at)
        offsets = np.frombuffer(self._file.read(8 * (header.files + 1)), "<i8")
        self._file.seek(header.names_at)
        names = self._file.read(header.names_bytes).decode(errors="replace").split("\0")[:-1]
        in_order = offsets[0] == 0 and (offsets[1:] >= offsets[:-1]).all()
        if not in_order or offsets[-1] != header.data_bytes or len(names) != header.files:
            raise self._damaged("its index contradicts itself")
        places = (offsets + header.data_at).tolist()
        return list(zip(names, places, places[1:], strict=False))
