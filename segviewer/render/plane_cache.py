"""Keeps what was computed for drawing one case, within a limit in bytes."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

LIMIT_BYTES = 128_000_000
_Value = TypeVar("_Value")


class PlaneCache:
    """Values are dropped only by `trim`, so that no frame has to compute anything twice.

    Several threads may use it. At worst, two of them compute the same value.
    """

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}
        self._used: set[Hashable] = set()

    def get(self, key: Hashable, compute: Callable[[], _Value]) -> _Value:
        self._used.add(key)
        try:
            value: _Value = self._values[key]
        except KeyError:
            value = self._values[key] = compute()
        return value

    @property
    def nbytes(self) -> int:
        return sum(map(_size, list(self._values.values())))

    def trim(self) -> None:
        """Drops the oldest values over the limit, except those used since the last call."""
        used, self._used = self._used, set()
        excess = self.nbytes - LIMIT_BYTES
        for key, value in list(self._values.items()):
            if excess > 0 and key not in used and _size(value):
                self._values.pop(key, None)
                excess -= _size(value)


def _size(value: object) -> int:
    return getattr(value, "nbytes", 0)
