"""Finds a key among many segments without a Python object per entry."""

import struct
from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from segviewer.cache.segment import Segment

_HALVES = struct.Struct("<QQ")


class SegmentIndex:
    def __init__(self, segments: list[Segment]) -> None:
        self.segments = segments
        keys = np.concatenate([np.empty((0, 2), np.uint64), *(each.keys for each in segments)])
        sizes = [len(each.keys) for each in segments]
        owners = np.repeat(np.arange(len(segments), dtype=np.int32), sizes)
        rows = np.concatenate([np.arange(size, dtype=np.int32) for size in (0, *sizes)])
        order = np.argsort(keys[:, 0])
        # Memory views give plain integers, several times faster than indexing arrays.
        self._high, self._low = keys[order, 0].data, keys[order, 1].data
        self._owners, self._rows = owners[order].data, rows[order].data

    def values(self, key: bytes) -> Iterator[bytes]:
        high, low = _HALVES.unpack(key)
        at = bisect_left(self._high, high)
        while at < len(self._high) and self._high[at] == high:
            if self._low[at] == low:
                yield self.segments[self._owners[at]].value(self._rows[at])
            at += 1
