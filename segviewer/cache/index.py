"""Matches two sets of rows by their keys, with no Python object for a row."""

import numpy as np

from segviewer.cache.columns import ranges
from segviewer.pixels import Array

_MIXER = np.uint64(0x9E3779B97F4A7C15)


class KeyIndex:
    """An index of keys, each a row of bytes whose length is a multiple of eight."""

    def __init__(self, keys: Array) -> None:
        self._words = _words(keys)
        self._order, self._hashes, self._starts = _sorted_hashes(self._words)
        self._counts = np.diff(self._starts, append=len(self._order))

    def __len__(self) -> int:
        return len(self._order)

    def match(self, keys: Array) -> tuple[Array, Array]:
        """Pairs each indexed key with one equal row of `keys`, where there is one.

        Returns the positions in the index, and for each of them the row of `keys`.
        """
        if not len(self):
            return self._order, self._order
        words = _words(keys)
        order, hashes, starts = _sorted_hashes(words)
        slots = np.searchsorted(self._hashes, hashes).clip(max=len(self._hashes) - 1)
        is_hit = self._hashes[slots] == hashes
        slots = slots[is_hit]
        counts = self._counts[slots]
        positions = self._order[ranges(self._starts[slots], counts)]
        rows = order[starts[is_hit]].repeat(counts)
        # Rows were mostly saved in the order of the index, so this visits both in sequence.
        by_row = np.argsort(rows)
        positions, rows = positions[by_row], rows[by_row]
        # The hashes only propose pairs. The keys themselves decide.
        differences = self._words.take(positions, axis=0) != words.take(rows, axis=0)
        if not differences.any():
            return positions, rows
        is_equal = ~differences.any(axis=1)
        return positions[is_equal], rows[is_equal]


def _sorted_hashes(words: Array) -> tuple[Array, Array, Array]:
    """The order that sorts rows by hash, the distinct hashes, and where each starts in it."""
    hashes = _hashes(words)
    order = np.argsort(hashes)
    hashes = hashes[order]
    is_first = np.ones(len(hashes), np.bool_)
    is_first[1:] = hashes[1:] != hashes[:-1]
    return order, hashes[is_first], np.flatnonzero(is_first)


def _words(keys: Array) -> Array:
    return np.ascontiguousarray(keys).view(np.uint64)


def _hashes(words: Array) -> Array:
    hashes = np.zeros(len(words), np.uint64)
    for column in words.T:
        hashes ^= column
        hashes *= _MIXER
        hashes ^= hashes >> np.uint64(32)
    return hashes
