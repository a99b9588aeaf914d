"""One immutable HDF5 file of flat datasets: keys, offsets and data.

HDF5 can crash on a failed write or a damaged file, so it only ever sees memory: segments are
built in a buffer, and are parsed only once their bytes match the checksum in their name.
"""

import hashlib
import io
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from segviewer.pixels import Array
from segviewer.support.atomic import write_atomic


@dataclass(frozen=True)
class Segment:
    keys: Array
    """A row of two 64-bit halves for each entry."""
    offsets: Array
    data: bytes

    @classmethod
    def of(cls, entries: Mapping[bytes, bytes]) -> "Segment":
        keys = np.frombuffer(b"".join(entries), "<u8").reshape(-1, 2)
        offsets = np.cumsum([0, *map(len, entries.values())], dtype=np.int64)
        return cls(keys, offsets, b"".join(entries.values()))

    def value(self, row: int) -> bytes:
        return self.data[self.offsets[row] : self.offsets[row + 1]]

    def entries(self) -> dict[bytes, bytes]:
        return {key.tobytes(): self.value(row) for row, key in enumerate(self.keys)}


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def write_segment(directory: Path, kind: str, segment: Segment) -> Path:
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        data = np.frombuffer(segment.data, np.uint8)
        for name, values in (("keys", segment.keys), ("offsets", segment.offsets), ("data", data)):
            file.create_dataset(name, data=values, track_times=False)
    content = buffer.getvalue()
    path = directory / f"{kind}-{_checksum(content)}.h5"
    write_atomic(path, content)
    return path


def read_segment(path: Path) -> Segment | None:
    """None if it is gone or damaged; a damaged one is removed, so that its work is redone."""
    try:
        content = path.read_bytes()
        if not path.stem.endswith(_checksum(content)):
            path.unlink()
            return None
        with h5py.File(io.BytesIO(content), "r") as file:
            return Segment(file["keys"][()], file["offsets"][()], file["data"][()].tobytes())
    except OSError:
        return None
