"""Metrics: the scores that follow from a case's counts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from segviewer.model.counter import Counter
from segviewer.model.counter import Counts as Counts
from segviewer.model.counter import Measurement as Measurement
from segviewer.pixels import Array

TIE = 1e-12
SHARE = "share"
POOLED = "pooled_"

Formula = Callable[[Measurement], float | None]


@dataclass(frozen=True)
class CountArrays:
    """Pooled counts with one row for each resample. Class arrays have a column for each class."""

    counts: dict[str, Array]
    class_ids: list[int]
    class_counts: dict[str, Array]
    class_present: Array
    """Whether a case with the class was drawn. An absent class is not the same as an empty one."""


ArrayFormula = Callable[[CountArrays], Array]


@dataclass(frozen=True, kw_only=True)
class Metric:
    """A formula on the counts of one or more counters. An id yields the same number for ever."""

    id: str
    label: str
    short: str
    """The heading of a narrow column."""
    definition: str
    higher_is_better: bool
    counters: tuple[Counter, ...]
    """The counters whose results `formula` reads."""
    formula: Formula
    """Gives None where the case has no score."""
    unit: str = SHARE
    """A share runs from 0 to 1, and its changes are shown in percentage points."""
    pools: bool = False
    """Whether the formula also holds for counts pooled over cases."""
    array_formula: ArrayFormula | None = None
    """The same as `formula`, for all resamples at once. It only makes intervals quicker."""
    class_metric_id: str | None = None
    """The class metric that this one is the mean of, if that has another id."""
    is_detail: bool = False
    """Whether it is one part of another metric. The answer names it only if it is clearly worse."""
    presence_counts: tuple[str, ...] = ()
    """The counts that are all zero where both the prediction and the reference are empty."""
    headline_figures: tuple[str, ...] = ()
    """The aggregates that the field reports in place of this metric's mean."""

    @property
    def sign(self) -> int:
        """Turns a change into a gain."""
        return 1 if self.higher_is_better else -1

    def scores(self, measurements: Iterable[Measurement]) -> Array:
        """The score of each measurement, with NaN where it has none."""
        return np.array(list(map(self.formula, measurements)), np.float64)


class _NeedsCounters(Protocol):
    @property
    def counters(self) -> tuple[Counter, ...]: ...


def counters_of(metrics: Iterable[_NeedsCounters]) -> tuple[Counter, ...]:
    """The counters that metrics or aggregates need, each once, in order of first use."""
    by_id = {counter.id: counter for metric in metrics for counter in metric.counters}
    return tuple(by_id.values())


def count_as_score(name: str) -> Formula:
    """The formula of a metric whose score is one of the counts."""
    return lambda measured: float(measured.counts[name])
