"""Keeps slow results that are no table: what detection learns, overlaps and resampled totals."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from segviewer.cache.blobs import BlobStore
from segviewer.cache.keys import cache_key
from segviewer.cache.revisions import reading_versions

Value = TypeVar("Value")


class Findings:
    """Memoises small results in a store. With no store, every result is computed afresh."""

    def __init__(
        self, store: BlobStore | None = None, scope: object = None, *, saves_at_once: bool = False
    ) -> None:
        self._store = store
        self._scope = scope
        self._saves_at_once = saves_at_once

    def within(self, scope: object) -> "Findings":
        """The same store, for results that also depend on the plain values in `scope`."""
        return Findings(self._store, scope, saves_at_once=self._saves_at_once)

    def remember(
        self, inputs: Callable[[], object], schema: Any, make: Callable[[], Value]
    ) -> Value:
        """The result of `make`, of type `schema`. `inputs` gives plain values that determine it."""
        if self._store is None:
            return make()
        key = cache_key(reading_versions(), self._scope, inputs())
        if stored := self._store.get(key):
            found: Value = msgspec.msgpack.decode(stored, type=schema)
            return found
        value = make()
        self._store.put(key, msgspec.msgpack.encode(value))
        if self._saves_at_once:
            self._store.flush()
        return value

    def flush(self) -> None:
        if self._store:
            self._store.flush()
