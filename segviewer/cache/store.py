"""A crash-safe store of bytes by key, shared by any number of processes.

Small *records* are all held in memory. Large *blobs* are read a segment at a time, found through
a record that is written after them. Files never change once named, so there is nothing to lock.
"""

import os
import struct
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from segviewer.cache.index import SegmentIndex
from segviewer.cache.location import CORPUS_NOTE
from segviewer.cache.segment import Segment, read_segment, write_segment
from segviewer.support.atomic import write_atomic
from segviewer.support.errors import os_reason

SEGMENT_BYTES = 2 << 20
_FLUSH_EVERY_S = 5.0
_OPEN_BLOB_SEGMENTS = 8
_MOST_SMALL_SEGMENTS = 32
_ABANDONED_AFTER_S = 3600
_CHECKSUM = "[0-9a-f]" * 32
_POINTER = struct.Struct("<16sI")


class Cache:
    def __init__(self, directory: Path, kind: str = "records") -> None:
        """Stores of different kinds share a folder, and neither loads the other's records."""
        self.directory, self._kind = directory, kind
        self.corpus: Path | None = None
        """Noted beside the segments, for `segviewer cache` to show."""
        self.trouble: str | None = None
        """Why the last write failed. Work goes on without the cache."""
        self._lock = threading.RLock()
        self._indexes: list[SegmentIndex] | None = None
        self._records: dict[bytes, bytes] = {}
        self._blobs: dict[bytes, bytes] = {}
        self._pending_bytes = 0
        self._flushed_at = time.monotonic()
        self._open_blobs: OrderedDict[bytes, Segment] = OrderedDict()

    @property
    def is_loaded(self) -> bool:
        """Whether a look-up would be quick; the first one reads every record."""
        return self._indexes is not None

    @property
    def is_empty(self) -> bool:
        with self._lock:
            return not self._records and not any(index.segments for index in self._loaded())

    def record(self, key: bytes) -> bytes | None:
        with self._lock:
            for index in self._loaded():
                if found := index.values(key):
                    return found[0]
            return self._records.get(key)

    def put_record(self, key: bytes, value: bytes) -> None:
        with self._lock:
            self._records[key] = value
            self._grew(value)

    def blob(self, key: bytes) -> bytes | None:
        with self._lock:
            if key in self._blobs:
                return self._blobs[key]
            for pointer in self._stored(key):
                checksum, row = _POINTER.unpack(pointer)
                if segment := self._blob_segment(checksum):
                    return segment.value(row)
        return None

    def put_blob(self, key: bytes, value: bytes) -> None:
        with self._lock:
            homes = (self._blob_path(pointer[:16]) for pointer in self._stored(key))
            if key not in self._blobs and not any(home.exists() for home in homes):
                self._blobs[key] = value
                self._grew(value)

    def flush(self) -> None:
        with self._lock:
            records, blobs = self._records, self._blobs
            self._records, self._blobs = {}, {}
            self._pending_bytes, self._flushed_at = 0, time.monotonic()
            if not records and not blobs:
                return
            indexes = self._loaded()
            try:
                self.directory.mkdir(parents=True, exist_ok=True)
                if self.corpus and not (self.directory / CORPUS_NOTE).exists():
                    write_atomic(self.directory / CORPUS_NOTE, os.fsencode(self.corpus))
                if blobs:
                    path = write_segment(self.directory, "blobs", Segment.of(blobs))
                    checksum = bytes.fromhex(path.stem.removeprefix("blobs-"))
                    records |= {key: _POINTER.pack(checksum, row) for row, key in enumerate(blobs)}
                write_segment(self.directory, self._kind, Segment.of(records))
            except OSError as error:
                self.trouble = (
                    f"The cache in {self.directory} cannot be written: {os_reason(error)}. "
                    "Results are not affected. Free some space, or set SEGVIEWER_CACHE."
                )
            self._add(indexes, Segment.of(records))

    def _grew(self, value: bytes) -> None:
        self._pending_bytes += len(value) + 24
        overdue = time.monotonic() - self._flushed_at > _FLUSH_EVERY_S
        if self._pending_bytes >= SEGMENT_BYTES or (overdue and len(self._records) > 100):
            self.flush()

    @staticmethod
    def _add(indexes: list[SegmentIndex], segment: Segment) -> None:
        """Merges like a binary counter, so that look-ups and merging both stay logarithmic."""
        segments = [segment]
        while indexes and len(indexes[-1].segments) <= len(segments):
            segments = indexes.pop().segments + segments
        indexes.append(SegmentIndex(segments))

    def _stored(self, key: bytes) -> Iterator[bytes]:
        for index in self._loaded():
            yield from index.values(key)

    def _loaded(self) -> list[SegmentIndex]:
        if self._indexes is None:
            paths = sorted(self.directory.glob(f"{self._kind}-{_CHECKSUM}.h5"))
            found = {path: segment for path in paths if (segment := read_segment(path))}
            self._indexes = [SegmentIndex(list(found.values()))]
            with suppress(OSError):
                self._tidy(found)
        return self._indexes

    def _tidy(self, found: dict[Path, Segment]) -> None:
        """Joins the small segments that short runs leave, and removes killed runs' drafts."""
        small = [path for path, segment in found.items() if len(segment.data) < 32 << 10]
        if len(small) > _MOST_SMALL_SEGMENTS:
            small = small[: 2 * _MOST_SMALL_SEGMENTS]
            entries = {key: value for path in small for key, value in found[path].entries().items()}
            joined = write_segment(self.directory, self._kind, Segment.of(entries))
            for path in set(small) - {joined}:
                path.unlink(missing_ok=True)
        for draft in self.directory.glob(".*.h5.*.draft"):
            if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_S:
                draft.unlink()

    def _blob_path(self, checksum: bytes) -> Path:
        return self.directory / f"blobs-{checksum.hex()}.h5"

    def _blob_segment(self, checksum: bytes) -> Segment | None:
        segment = self._open_blobs.pop(checksum, None) or read_segment(self._blob_path(checksum))
        if segment:
            self._open_blobs[checksum] = segment
            if len(self._open_blobs) > _OPEN_BLOB_SEGMENTS:
                self._open_blobs.popitem(last=False)
        return segment
