"""Keeps what opening learns from pixels, so that opening again decodes nothing.

The store is lent by the caller, since the cache is this package's peer.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

import msgspec

from segviewer.cache.keys import cache_key
from segviewer.support.version import __version__

Value = TypeVar("Value")


class Store(Protocol):
    def record(self, key: bytes) -> bytes | None: ...
    def put_record(self, key: bytes, value: bytes) -> None: ...


_store: ContextVar[Store | None] = ContextVar("store", default=None)


@contextmanager
def remembering(store: Store) -> Iterator[None]:
    token = _store.set(store)
    try:
        yield
    finally:
        _store.reset(token)


def remembered(inputs: Callable[[], object], schema: Any, make: Callable[[], Value]) -> Value:
    """`inputs` gives plain values that determine what `make` does."""
    store = _store.get()
    if store is None:
        return make()
    key = cache_key(__version__, inputs())
    if stored := store.record(key):
        return msgspec.msgpack.decode(stored, type=schema)
    value = make()
    store.put_record(key, msgspec.msgpack.encode(value))
    return value
