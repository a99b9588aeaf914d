"""Rows of a table, held as named arrays.

Most columns have one value for each row. A *nested group* gives each row any number of values:
`lengths/GROUP` says how many, and the columns named `GROUP/...` hold them, row after row.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from segviewer.pixels import Array

Rows = dict[str, Array]

LENGTHS = "lengths/"


def take(rows: Rows, chosen: Array) -> Rows:
    """The rows with the chosen indices, in that order, each with its nested values."""
    nested = {
        name.removeprefix(LENGTHS) + "/": _nested_indices(lengths, chosen)
        for name, lengths in rows.items()
        if name.startswith(LENGTHS)
    }
    taken = {}
    for name, column in rows.items():
        indices = next((nested[group] for group in nested if name.startswith(group)), chosen)
        taken[name] = column.take(indices, axis=0)
    return taken


def _nested_indices(lengths: Array, chosen: Array) -> Array:
    starts = np.cumsum(lengths) - lengths
    return ranges(starts[chosen], lengths[chosen])


def ranges(starts: Array, lengths: Array) -> Array:
    """The indices of several ranges, one after another."""
    shifts: Array = np.repeat(starts + lengths - np.cumsum(lengths), lengths)
    shifts += np.arange(len(shifts))
    return shifts


def concatenate(parts: Sequence[Rows]) -> Rows:
    """Joins one or more sets of rows that have the same columns."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def text_column(texts: Iterable[str]) -> Array:
    """Fixed-width UTF-8, which is far quicker to read than HDF5's variable-length strings."""
    return np.array([text.encode(errors="backslashreplace") for text in texts], np.bytes_)


def digest_column(digests: Iterable[bytes], width: int) -> Array:
    """A row of `width` bytes for each digest. An empty digest becomes zeros."""
    blank = bytes(width)
    joined = b"".join(digest or blank for digest in digests)
    return np.frombuffer(joined, np.uint8).reshape(-1, width)


def bytes_group(group: str, values: Sequence[bytes]) -> Rows:
    """A nested group that holds one string of bytes, of any length, for each row."""
    return {
        LENGTHS + group: np.array([len(value) for value in values], np.int64),
        f"{group}/bytes": np.frombuffer(b"".join(values), np.uint8),
    }


class BytesGroup:
    """Reads the values of a group that `bytes_group` made."""

    def __init__(self, rows: Rows, group: str) -> None:
        self.lengths = rows[LENGTHS + group]
        self._ends = np.cumsum(self.lengths)
        self._bytes = rows[f"{group}/bytes"]

    def __getitem__(self, row: int) -> bytes:
        end = self._ends[row]
        return self._bytes[end - self.lengths[row] : end].tobytes()

    def all(self) -> list[bytes]:
        content = self._bytes.tobytes()
        return [content[start:end] for start, end in pairwise([0, *self._ends.tolist()])]
