"""The pixel work on two stages and their reference together, which runs in workers."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from segviewer.engine.processes import stop_if_unwanted
from segviewer.model.config import REFERENCE
from segviewer.model.counter import Counter, Measurement
from segviewer.model.results import CaseCounts
from segviewer.model.review import Pair
from segviewer.tasks.explaining import ChangeLayers
from segviewer.tasks.kind import LayerKind


@dataclass(frozen=True)
class PairCounter:
    """A counter of changes, with the two stages that it compares."""

    pair: Pair
    counter: Counter

    @property
    def key(self) -> Hashable:
        return self.pair, self.counter.id, self.counter.constants

    @property
    def sources(self) -> tuple[str, ...]:
        return *self.pair, REFERENCE

    def run(self, kind: LayerKind[Any], layers: Mapping[str, Any]) -> Measurement:
        inputs = ChangeLayers(kind, *(layers[name] for name in self.sources))
        return self.counter.run(inputs, kind.protocol)


class ChangeJob(NamedTuple):
    """One case, with its packed layers by source and the numbers of the counters to run."""

    case: int
    blobs: dict[str, bytes]
    numbers: list[int]


Found = dict[int, Measurement]
"""What the counters found in one case, by their number."""


@dataclass(frozen=True)
class ChangeWorker:
    """Runs counters on batches of cached cases. It is sent to workers."""

    kind: LayerKind[Any]
    counters: Sequence[PairCounter]

    def __call__(self, batch: list[ChangeJob]) -> list[tuple[int, Found]]:
        outcomes = []
        for job in batch:
            stop_if_unwanted()
            layers = {name: self.kind.unpack(blob) for name, blob in job.blobs.items()}
            found = {number: self.counters[number].run(self.kind, layers) for number in job.numbers}
            outcomes.append((job.case, found))
        return outcomes


class ChangeTally:
    """Collects what counters of changes find during a scoring run that has no cache.

    Counting afterwards would have to read every file again.
    """

    def __init__(self, counters: Sequence[PairCounter], cases: int) -> None:
        self.counters = tuple(counters)
        self.counts = {each.key: _no_counts(each.counter, cases) for each in counters}

    def add(self, case: int, found: Found) -> None:
        for number, measurement in found.items():
            counts = self.counts[self.counters[number].key]
            counts.counted[case] = True
            for name, column in counts.columns.items():
                column[case] = measurement.counts[name]


def _no_counts(counter: Counter, cases: int) -> CaseCounts:
    columns = {count.name: np.zeros(cases, count.type) for count in counter.counts}
    return CaseCounts(np.zeros(cases, np.bool_), columns)
