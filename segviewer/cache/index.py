"""Finds a key among many segments without a Python object per entry."""

import struct

import numpy as np

from segviewer.cache.segment import Segment

_HALVES = struct.Struct("<QQ")


class SegmentIndex:
    """Keys are hashes, so their first bits sort them into buckets of about one entry each."""

    def __init__(self, segments: list[Segment]) -> None:
        self.segments = segments
        keys = np.concatenate([np.empty((0, 2), np.uint64), *(each.keys for each in segments)])
        sizes = [len(each.keys) for each in segments]
        owners = np.repeat(np.arange(len(segments), dtype=np.int32), sizes)
        rows = np.concatenate([np.arange(size, dtype=np.int32) for size in (0, *sizes)])
        order = np.argsort(keys[:, 0])
        bits = max(len(keys).bit_length(), 1)
        self._shift = 64 - bits
        buckets = (keys[:, 0] >> np.uint64(self._shift)).astype(np.int64)
        starts = np.zeros(2**bits + 1, np.int32)
        np.cumsum(np.bincount(buckets, minlength=2**bits), out=starts[1:])
        # Memory views give plain integers, several times faster than indexing arrays.
        self._starts = starts.data
        self._high, self._low = keys[order, 0].data, keys[order, 1].data
        self._owners, self._rows = owners[order].data, rows[order].data

    def values(self, key: bytes) -> list[bytes]:
        high, low = _HALVES.unpack(key)
        bucket, found = high >> self._shift, []
        for at in range(self._starts[bucket], self._starts[bucket + 1]):
            if self._high[at] == high and self._low[at] == low:
                found.append(self.segments[self._owners[at]].value(self._rows[at]))
        return found
