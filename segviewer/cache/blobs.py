"""Strings of bytes that are looked up one at a time, such as a layer's pixels."""

import threading
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from segviewer.cache.columns import BytesGroup, bytes_group, digest_column
from segviewer.cache.folder import SegmentFolder
from segviewer.cache.keys import KEY_BYTES
from segviewer.cache.segment import CHECKSUM_DIGITS, checksum_of, read_segment, segment_path
from segviewer.cache.table import Table
from segviewer.pixels import Array

SEGMENT_BYTES = 2 << 20
_OPEN_SEGMENTS = 8


_Segment = dict[bytes, bytes]


class _Run(NamedTuple):
    """Part of the index: sorted key prefixes, each with the number of the segment that has it."""

    prefixes: Array
    segments: Array


class BlobStore:
    """Blobs by key, in segments named `NAME-*.h5`. It is safe to share between threads.

    The table `NAME-index` says which segment holds a key. It is read at the first look-up.
    """

    def __init__(self, folder: SegmentFolder, name: str) -> None:
        self._folder = folder
        self._name = name
        self._index_table = Table(folder, f"{name}-index")
        self._lock = threading.RLock()
        self._index: _Index | None = None
        self._pending: dict[bytes, bytes] = {}
        self._pending_bytes = 0
        self._has_grown = False
        self._open: LRUCache[str, _Segment] = LRUCache(_OPEN_SEGMENTS)
        self._latest: _Segment = {}

    def get(self, key: bytes) -> bytes | None:
        with self._lock:
            if key in self._pending:
                return self._pending[key]
            # Neighbouring cases are in one segment, and a search of the index is slower.
            if blob := self._latest.get(key):
                return blob
            for _, checksum in self._loaded_index().find([key]):
                segment = self._segment(checksum)
                if segment and key in segment:
                    self._latest = segment
                    return segment[key]
        return None

    def put(self, key: bytes, value: bytes) -> None:
        with self._lock:
            self._pending[key] = value
            self._pending_bytes += len(key) + len(value)
            if self._pending_bytes >= SEGMENT_BYTES:
                self.save()

    def save(self) -> None:
        """Writes the blobs that are still only in memory."""
        with self._lock:
            self._write_pending()

    def flush(self) -> None:
        """Saves, and tidies the index. Call it when no more blobs are expected for a while."""
        with self._lock:
            self.save()
            if self._has_grown:
                self._has_grown = False
                self._index_table.compact()

    def _write_pending(self) -> None:
        blobs, self._pending, self._pending_bytes = self._pending, {}, 0
        for key in self._already_stored(list(blobs)):
            del blobs[key]
        if not blobs:
            return
        keys = digest_column(blobs, KEY_BYTES)
        rows = {"key": keys} | bytes_group("value", list(blobs.values()))
        if path := self._folder.write(self._name, rows, {}):
            checksum = bytes.fromhex(checksum_of(path))
            segments = digest_column([checksum] * len(blobs), CHECKSUM_DIGITS // 2)
            self._index_table.append({"key": keys, "segment": segments})
            self._loaded_index().add(keys, segments)
            self._has_grown = True

    def _already_stored(self, keys: list[bytes]) -> set[bytes]:
        if not keys:
            return set()
        found = self._loaded_index().find(keys)
        existing = {
            checksum
            for checksum in {checksum for _, checksum in found}
            if segment_path(self._folder.directory, self._name, checksum).exists()
        }
        return {key for key, checksum in found if checksum in existing}

    def _loaded_index(self) -> "_Index":
        if self._index is None:
            self._index = _Index()
            for rows in self._index_table.scan():
                self._index.add(rows["key"], rows["segment"])
        return self._index

    def _segment(self, checksum: str) -> _Segment | None:
        if checksum not in self._open:
            rows = read_segment(segment_path(self._folder.directory, self._name, checksum))
            if rows is None:
                return None
            keys = rows["key"].view(f"V{KEY_BYTES}").ravel().tolist()
            self._open[checksum] = dict(zip(keys, BytesGroup(rows, "value").all(), strict=True))
        return self._open[checksum]


class _Index:
    """Says which segments may hold a key, in twelve bytes of memory for each blob."""

    def __init__(self) -> None:
        self._runs: list[_Run] = []
        self._checksums: list[str] = []

    def add(self, keys: Array, segments: Array) -> None:
        is_first = np.ones(len(keys), np.bool_)
        is_first[1:] = (segments[1:] != segments[:-1]).any(axis=1)
        numbers = (len(self._checksums) - 1 + np.cumsum(is_first)).astype(np.int32)
        self._checksums += [checksum.tobytes().hex() for checksum in segments[is_first]]
        prefixes = _prefixes(keys)
        # Runs of like size are merged, so that look-ups and merging both stay logarithmic.
        while self._runs and len(self._runs[-1].prefixes) <= 2 * len(prefixes):
            earlier = self._runs.pop()
            prefixes = np.concatenate([earlier.prefixes, prefixes])
            numbers = np.concatenate([earlier.segments, numbers])
        order = np.argsort(prefixes)
        self._runs.append(_Run(prefixes[order], numbers[order]))

    def find(self, keys: list[bytes]) -> list[tuple[bytes, str]]:
        """Pairs of a key and the checksum of a segment. A key may be in several, or in none."""
        prefixes = _prefixes(digest_column(keys, KEY_BYTES))
        found = []
        for run in self._runs:
            starts = run.prefixes.searchsorted(prefixes, side="left")
            ends = run.prefixes.searchsorted(prefixes, side="right")
            for at in (starts < ends).nonzero()[0].tolist():
                numbers = run.segments[starts[at] : ends[at]].tolist()
                found += [(keys[at], self._checksums[number]) for number in numbers]
        return found


def _prefixes(keys: Array) -> Array:
    return keys.view("<u8")[:, 0]
