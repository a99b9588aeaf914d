"""The interface through which code keeps a slow result between runs."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

Value = TypeVar("Value")


class Memo(Protocol):
    def remember(
        self, inputs: Callable[[], object], schema: Any, make: Callable[[], Value]
    ) -> Value:
        """The result of `make`, of type `schema`. `inputs` gives plain values that determine it."""
        ...
