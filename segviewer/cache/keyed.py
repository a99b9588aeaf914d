"""The rows of a table that one run needs: those it found, and those it added."""

from collections.abc import Mapping

import numpy as np

from segviewer.cache.columns import Rows, concatenate, take
from segviewer.cache.index import KeyIndex
from segviewer.cache.table import Table
from segviewer.pixels import Array

KEY = "key"
LABELS = ("stage", "case_id")
"""These columns are for people who inspect the cache. The key alone identifies a row."""
_MOST_UNSAVED_ROWS = 100_000


class KeyedRows:
    """Rows that are identified by their `key` column. Without a table, nothing is stored."""

    def __init__(self, table: Table | None, *, empty: Rows) -> None:
        """`empty` has the columns to keep in memory, with no rows."""
        self._table = table
        self._empty = empty
        self._parts: list[Rows] = []
        self._unsaved: list[Rows] = []
        self._has_grown = False

    def look_up(self, wanted: KeyIndex) -> Array:
        """Reads the rows of the wanted keys, and says for each key whether it has one."""
        found = np.zeros(len(wanted), np.bool_)
        if self._table and len(wanted):
            for rows in self._table.scan(without=LABELS):
                positions, matches = wanted.match(rows[KEY])
                found[positions] = True
                is_used = np.zeros(len(rows[KEY]), np.bool_)
                is_used[matches] = True
                self._keep(take(rows, np.flatnonzero(is_used)))
        return found

    def add(self, rows: Rows) -> None:
        """Adds rows, which must have a key and labels. They are written by the next `save`."""
        self._keep(rows)
        self._unsaved.append(rows)
        if sum(len(part[KEY]) for part in self._unsaved) >= _MOST_UNSAVED_ROWS:
            self.save()

    def save(self) -> None:
        if self._table and self._unsaved:
            self._table.append(concatenate(self._unsaved))
            self._has_grown = True
        self._unsaved = []

    def finish(self, wanted: KeyIndex, spans: Mapping[str, slice]) -> dict[str, Rows]:
        """For each span of the wanted keys, a row for each key in order.

        Every wanted key must have been found or added.
        """
        self.save()
        if self._table and self._has_grown:
            self._table.compact()
        order = np.full(len(wanted), -1)
        start = 0
        for part in self._parts:
            keys = part.pop(KEY)
            positions, matches = wanted.match(keys)
            order[positions] = start + matches
            start += len(keys)
        if (order < 0).any():
            raise LookupError("A row that was neither found nor computed is wanted.")
        rows = concatenate([self._empty, *self._parts])
        self._parts = []
        return {name: take(rows, order[span]) for name, span in spans.items()}

    def _keep(self, rows: Rows) -> None:
        self._parts.append({name: rows[name] for name in (KEY, *self._empty)})
