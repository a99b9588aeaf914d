"""Matches two sets of rows by their keys, with no Python object for a row."""

import numpy as np

from segviewer.pixels import Array

_MIXER = np.uint64(0x9E3779B97F4A7C15)


class KeyIndex:
    """An index of keys, each a row of bytes whose length is a multiple of eight."""

    def __init__(self, keys: Array) -> None:
        self._words = _words(keys)
        hashes = _hashes(self._words)
        self._order = np.argsort(hashes)
        self._hashes = hashes[self._order]

    def __len__(self) -> int:
        return len(self._order)

    def match(self, keys: Array) -> tuple[Array, Array]:
        """Pairs each indexed key with one equal row of `keys`, where there is one.

        Returns the positions in the index, and for each of them the row of `keys`.
        """
        words = _words(keys)
        hashes, rows = np.unique(_hashes(words), return_index=True)
        starts = np.searchsorted(self._hashes, hashes, side="left")
        counts = np.searchsorted(self._hashes, hashes, side="right") - starts
        steps = np.repeat(starts + counts - np.cumsum(counts), counts)
        positions = self._order[steps + np.arange(len(steps))]
        rows = np.repeat(rows, counts)
        # The hashes only propose pairs. The keys themselves decide.
        is_equal = (self._words[positions] == words[rows]).all(axis=1)
        return positions[is_equal], rows[is_equal]


def _words(keys: Array) -> Array:
    return np.ascontiguousarray(keys).view(np.uint64)


def _hashes(words: Array) -> Array:
    hashes = np.zeros(len(words), np.uint64)
    for column in words.T:
        hashes ^= column
        hashes *= _MIXER
        hashes ^= hashes >> np.uint64(32)
    return hashes
