"""A segment: one immutable HDF5 file of named, typed datasets.

HDF5 can crash on a failed write or a damaged file, so it only ever sees memory: a segment is
built in a buffer, and is parsed only once its bytes match the checksum in its name.

h5py is imported on first use, since a new corpus can show its first photo without it.
"""

import hashlib
import io
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from segviewer.cache.columns import Rows
from segviewer.support.drafts import draft_path

if TYPE_CHECKING:
    import h5py

CHECKSUM_DIGITS = 32


def _checksum(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()[:CHECKSUM_DIGITS]


def segment_path(directory: Path, table: str, checksum: str) -> Path:
    return directory / f"{table}-{checksum}.h5"


def checksum_of(path: Path) -> str:
    """The checksum that a segment's name states."""
    return path.stem[-CHECKSUM_DIGITS:]


def write_segment(directory: Path, table: str, rows: Rows, attributes: Mapping[str, str]) -> Path:
    """Publishes a segment by a rename, and returns its path."""
    import h5py

    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        file.attrs.update(attributes)
        for name, column in rows.items():
            if column.dtype.kind == "S":
                column = column.view(h5py.string_dtype("utf-8", column.itemsize))
            file.create_dataset(name, data=column, track_times=False)
    content = buffer.getvalue()
    path = segment_path(directory, table, _checksum(content))
    draft = draft_path(path)
    try:
        # No fsync is needed: a file that a power cut tears fails its checksum and is made again.
        draft.write_bytes(content)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    return path


def read_segment(path: Path, *, without: Collection[str] = ()) -> Rows | None:
    """A segment's datasets, or None if it is gone or damaged.

    A damaged segment is removed, so that its work is done again.
    """
    import h5py

    try:
        content = path.read_bytes()
        if _checksum(content) != checksum_of(path):
            path.unlink()
            return None
        with h5py.File(io.BytesIO(content), "r") as file:
            return _datasets(file, "", without)
    except OSError:
        return None


def _datasets(group: "h5py.Group", prefix: str, without: Collection[str]) -> Rows:
    rows: Rows = {}
    for name in group:
        if prefix + name in without:
            continue
        member = group[name]
        if isinstance(member, Mapping):
            rows |= _datasets(member, f"{prefix}{name}/", without)
        else:
            rows[prefix + name] = member[()]
    return rows
