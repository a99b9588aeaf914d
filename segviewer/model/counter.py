"""Counters: the pixel work that metrics are computed from."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import Enum

import msgspec

from segviewer.model.protocol import ScoringProtocol
from segviewer.pixels import Array

Number = int | float
NumberType = type[int] | type[float]
Counts = dict[str, Number]
Rows = tuple[tuple[Number, ...], ...]


class Pooling(Enum):
    """How the values of one count in many cases become one value."""

    SUM = "sum"
    MAX = "max"

    def pool(self, values: Sequence[Number]) -> Number:
        """Pools plain numbers. A sum is exact for integers and correctly rounded for floats."""
        if self is Pooling.MAX:
            return max(values, default=0)
        if all(isinstance(value, int) for value in values):
            return sum(values)
        return math.fsum(values)


@dataclass(frozen=True)
class Count:
    """The declaration of one number that a counter gives, or of one column of a table."""

    name: str
    type: NumberType = int
    pooling: Pooling = Pooling.SUM


def integers(*names: str) -> tuple[Count, ...]:
    """Declares whole-number counts that are summed over cases."""
    return tuple(Count(name) for name in names)


def floats(*names: str) -> tuple[Count, ...]:
    """Declares floating-point counts that are summed over cases."""
    return tuple(Count(name, float) for name in names)


@dataclass(frozen=True)
class Table:
    """The declaration of a small table that has any number of rows in each case."""

    name: str
    columns: tuple[Count, ...]


CONFUSION = Table("confusion", integers("reference", "predicted", "pixels"))
"""The pixels of each pair of classes that occurs."""


class Measurement(msgspec.Struct, frozen=True, omit_defaults=True):
    """What one or more counters found for one prediction."""

    counts: Counts
    """The counts of the whole picture."""
    classes: dict[int, Counts] = {}
    """The counts of each class that is present."""
    tables: dict[str, Rows] = {}
    """The rows of each table, with values in the order of its columns."""

    def rows(self, table: Table) -> Rows:
        """The rows of a table. An empty table need not be listed in `tables`."""
        return self.tables.get(table.name, ())

    @staticmethod
    def merged(parts: Iterable["Measurement"]) -> "Measurement":
        """Joins what several counters found for the same prediction."""
        merged = Measurement({}, {}, {})
        for part in parts:
            merged.counts.update(part.counts)
            merged.tables.update(part.tables)
            for class_id, counts in part.classes.items():
                merged.classes.setdefault(class_id, {}).update(counts)
        return merged


@dataclass(frozen=True)
class CounterSpec:
    """The names and types of what one piece of pixel work yields, and what that depends on.

    A counter runs only if a wanted metric needs it, and its result is cached by itself. The names
    of its counts and tables must differ from those of the other counters of its scorer.
    """

    id: str
    _: KW_ONLY
    counts: tuple[Count, ...] = ()
    class_counts: tuple[Count, ...] = ()
    tables: tuple[Table, ...] = ()
    revision: int = 1
    """Raise it whenever a result can change, so that cached results are not reused."""
    settings: tuple[str, ...] = ()
    """The fields of the protocol that the result depends on. `count` is given no others."""
    constants: object = None
    """Plain values that were built into `count` and that the result depends on."""
    reads_files: bool = False
    """Whether the result depends on the files' stored values, beyond the layers read from them."""

    def key(self, protocol: ScoringProtocol) -> object:
        """All that the result depends on apart from the layers, as plain values."""
        return self.id, self.revision, self._arguments(protocol), self.constants

    def _arguments(self, protocol: ScoringProtocol) -> dict[str, object]:
        return {name: getattr(protocol, name) for name in self.settings}


@dataclass(frozen=True)
class Counter(CounterSpec):
    """Pixel work on one prediction."""

    count: Callable[..., Measurement]
    """Takes the scorer's inputs, and each of `settings` as a keyword argument."""

    def run(self, inputs: object, protocol: ScoringProtocol) -> Measurement:
        """Counts one prediction under the protocol's settings."""
        return self.count(inputs, **self._arguments(protocol))


@dataclass(frozen=True)
class BatchCounter(CounterSpec):
    """Pixel work on many cases at once. It has no class counts and no tables."""

    count: Callable[..., Array]
    """Takes the inputs of all the cases, and each of `settings` as a keyword argument."""

    def run(self, batch: object, protocol: ScoringProtocol) -> Array:
        """Gives a row for each case, with a column for each of `counts`."""
        return self.count(batch, **self._arguments(protocol))
