"""Reads one file of a bundle by its position. A list of all files would cost each worker 200 MB."""

import os
import struct
import zipfile
from typing import IO, Literal, NamedTuple

# A zip entry's own header ends with the lengths of the name and extra field that follow it.
_LOCAL_HEADER = struct.Struct("<26xHH")

Version = tuple[int, int]


class Address(NamedTuple):
    name: str
    container: Literal["folder", "zip", "pack"]
    version: Version = (0, 0)
    """Of the zip or pack in which the position holds."""
    start: int = 0
    size: int = 0
    stored_size: int = 0
    compression: int = zipfile.ZIP_STORED
    crc: int = 0


def version_of(status: os.stat_result) -> Version:
    return status.st_size, status.st_mtime_ns


def read_at(bundle: str, address: Address) -> bytes | None:
    """None if the bundle has been written again since the address was taken."""
    if address.container == "folder":
        with open(os.path.join(bundle, address.name), "rb") as file:
            return file.read()
    with open(bundle, "rb") as file:
        if version_of(os.fstat(file.fileno())) != address.version:
            return None
        file.seek(address.start)
        return file.read(address.size) if address.container == "pack" else _unzipped(file, address)


def _unzipped(file: IO[bytes], address: Address) -> bytes:
    header = file.read(_LOCAL_HEADER.size)
    if len(header) < _LOCAL_HEADER.size:
        raise zipfile.BadZipFile("its header is cut short")
    file.seek(sum(_LOCAL_HEADER.unpack(header)), os.SEEK_CUR)
    entry = zipfile.ZipInfo(address.name)
    entry.file_size, entry.compress_size = address.size, address.stored_size
    entry.compress_type, entry.CRC = address.compression, address.crc
    with zipfile.ZipExtFile(file, "r", entry) as content:
        return content.read()
