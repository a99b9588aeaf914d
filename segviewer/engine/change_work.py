"""The pixel work on two stages and their reference together, which runs in workers."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from segviewer.engine.processes import stop_if_unwanted
from segviewer.model.config import REFERENCE
from segviewer.model.counter import BatchCounter
from segviewer.model.results import CaseCounts
from segviewer.model.review import Pair
from segviewer.pixels import Array
from segviewer.tasks.explaining import ChangeLayers
from segviewer.tasks.kind import LayerKind


@dataclass(frozen=True)
class PairCounter:
    """A counter of changes, with the two stages that it compares."""

    pair: Pair
    counter: BatchCounter

    @property
    def key(self) -> Hashable:
        return self.pair, self.counter.id, self.counter.constants

    @property
    def sources(self) -> tuple[str, ...]:
        return *self.pair, REFERENCE


class Found(NamedTuple):
    """What one counter found in some cases."""

    number: int
    """The position of the counter among all that were asked for."""
    cases: list[int]
    counts: Array
    """A row for each case, and a column for each of the counter's counts."""


class ChangeBatch(NamedTuple):
    """Cases that need the same counters, which are given by their numbers."""

    numbers: Sequence[int]
    cases: list[int]
    blobs: Mapping[str, list[bytes]]
    """By source, the packed layer of each case."""


@dataclass(frozen=True)
class ChangeWorker:
    """Runs counters on batches of cases. It is sent to workers."""

    kind: LayerKind[Any]
    counters: Sequence[PairCounter]

    def __call__(self, batch: ChangeBatch) -> list[Found]:
        found = []
        for number in batch.numbers:
            stop_if_unwanted()
            wanted = self.counters[number]
            layers = ChangeLayers(self.kind, *(batch.blobs[name] for name in wanted.sources))
            found.append(Found(number, batch.cases, wanted.counter.run(layers, self.kind.protocol)))
        return found

    def possible(self, scored_stages: set[str]) -> tuple[int, ...]:
        """The numbers of the counters that can run on a case with these stages."""
        pairs = enumerate(each.pair for each in self.counters)
        return tuple(number for number, pair in pairs if scored_stages.issuperset(pair))

    def sources(self, numbers: Iterable[int]) -> list[str]:
        """Those that some of the counters need."""
        return sorted({name for number in numbers for name in self.counters[number].sources})


class ChangeTally:
    """Collects what counters of changes find during a scoring run that has no cache.

    Counting afterwards would have to read every file again.
    """

    def __init__(self, counters: Sequence[PairCounter], cases: int) -> None:
        self.counters = tuple(counters)
        self.counts = {each.key: _no_counts(each.counter, cases) for each in counters}

    def add(self, all_found: Iterable[Found]) -> None:
        for found in all_found:
            counts = self.counts[self.counters[found.number].key]
            cases = np.array(found.cases)
            counts.counted[cases] = True
            for column, values in zip(counts.columns.values(), found.counts.T, strict=True):
                column[cases] = values


def _no_counts(counter: BatchCounter, cases: int) -> CaseCounts:
    columns = {count.name: np.zeros(cases, count.type) for count in counter.counts}
    return CaseCounts(np.zeros(cases, np.bool_), columns)
