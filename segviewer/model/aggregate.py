"""Figures that are functions of many cases, such as a pooled IoU or an average precision."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import numpy as np

from segviewer.model.counter import Counter
from segviewer.model.metric import SHARE
from segviewer.model.protocol import ScoringProtocol
from segviewer.pixels import Array

if TYPE_CHECKING:
    from segviewer.model.results import Results, StageScores

T = TypeVar("T")
Formula = Callable[[Array], Array]
"""Turns a matrix with one row per resample into one value per row, or NaN where it has none."""


class Term(NamedTuple):
    """A quantity that adds up over cases. `cases` holds case indices, and may repeat one."""

    cases: Array
    values: Array


@dataclass(frozen=True)
class Sums:
    """A figure that follows from totals. The formula gets one column per term."""

    terms: Sequence[Term]
    formula: Formula


@dataclass(frozen=True)
class Weighted:
    """Any other figure. The formula gets how often each of `cases` was drawn, one column each."""

    cases: Array
    formula: Formula


Resampler = Sums | Weighted


@dataclass(frozen=True)
class Estimate:
    """An aggregate's value on some cases, and the way to recompute it on a resample of them."""

    value: float | None
    covered: int | None = None
    """How many cases, pairs or objects stand behind the value, if that is worth reporting."""
    resampler: Callable[[], Resampler] | None = None
    """Called only when an interval is wanted. Without it, a change has no interval."""
    outcomes: Array | None = None
    """For a share of successes: 1 or 0 for each thing counted, in the same order in any stage."""
    failing: Array | None = None
    """For a share of successes: marks the cases that pull it down."""
    behind: Array | None = None
    """For a count: marks the cases that add to it."""

    @classmethod
    def of_sums(
        cls, terms: Sequence[Term], formula: Formula, *, covered: int | None = None
    ) -> "Estimate":
        """Prefer this where it fits: all such figures are resampled in one matrix product."""
        totals = np.array([[math.fsum(term.values.tolist()) for term in terms]])
        return cls(_only_value(formula(totals)), covered, lambda: Sums(terms, formula))

    @classmethod
    def of_weights(
        cls, cases: Array, formula: Formula, *, covered: int | None = None
    ) -> "Estimate":
        """Do whatever does not depend on the weights, such as sorting, before calling this."""
        value = _only_value(formula(np.ones((1, len(cases)))))
        return cls(value, covered, lambda: Weighted(cases, formula))


def _only_value(values: Array) -> float | None:
    value = float(values[0])
    return None if math.isnan(value) else value


def ratio(totals: Array) -> Array:
    """A formula: the first total over the second, or NaN where the second is zero."""
    undefined = np.full(len(totals), np.nan)
    quotients: Array = np.divide(totals[:, 0], totals[:, 1], out=undefined, where=totals[:, 1] > 0)
    return quotients


def mean_terms(cases: Array, values: Array) -> list[Term]:
    """The terms whose `ratio` is the mean of the values."""
    return [Term(cases, values), Term(cases, np.broadcast_to(1.0, len(cases)))]


@dataclass(frozen=True, eq=False)
class Sample:
    """One stage on some cases: all that an aggregate is computed from."""

    results: "Results"
    stage: str
    chosen: Array
    """Marks the cases that were asked for, such as those of one slice."""
    scored: Array
    """Marks the cases of the whole corpus that every compared stage has scored."""
    _shared: dict[object, Any] = field(default_factory=dict)

    @property
    def scores(self) -> "StageScores":
        return self.results.stages[self.stage]

    @cached_property
    def mask(self) -> Array:
        """Marks the cases that count: those that are chosen and scored."""
        mask: Array = self.chosen & self.scored
        return mask

    @cached_property
    def cases(self) -> Array:
        """The indices of the cases that count."""
        return np.flatnonzero(self.mask)

    def count(self, name: str) -> Array:
        """One count of each of `cases`."""
        if not len(self.cases):
            # A stage that has no scored case has no columns of counts.
            return np.zeros(0, np.int64)
        column: Array = self.scores.whole.counts[name][self.cases]
        return column

    def shared(self, prepare: Callable[["Sample"], T]) -> T:
        """Calls `prepare` once for this sample, however many aggregates need its result."""
        if prepare not in self._shared:
            self._shared[prepare] = prepare(self)
        return cast(T, self._shared[prepare])


@dataclass(frozen=True)
class Family:
    """Aggregates that are shown together, in tables of their own."""

    title: str
    subject: str = "Cases"
    """What the cases are called in the titles of breakdowns."""
    note: Callable[[ScoringProtocol], str] | None = None
    breakdown_tags: tuple[str, ...] = ()
    """The tags that break these figures down without being asked."""
    intervention_metric: str | None = None
    """If set, each comparison counts the changed cases that this metric calls helped or harmed."""
    is_detail: bool = False
    """Whether its figures break another down, so that the answer need not name them."""
    needs_scores: bool = False
    """Whether many corpora cannot have its figures, so that those with no value are not shown."""


@dataclass(frozen=True)
class Aggregate:
    """A figure of many cases, which unlike a `Metric` has no value for one case.

    A scorer that lists it gets the figure for each stage and slice, its paired change with an
    interval, gates on its id, and its place in scoreboards and bundles.
    """

    id: str
    label: str
    definition: str
    estimate: Callable[[Sample], Estimate]
    family: Family
    higher_is_better: bool = True
    unit: str = SHARE
    case_metric: str | None = None
    """The metric that says how each case does on this figure, if there is one."""
    counters: tuple[Counter, ...] = ()
    """The counters that it reads, besides those of the scorer's metrics."""
    by_class: Callable[[Sample], dict[int, float]] | None = None
    """Its value for each class that has one."""
    is_in_answer: bool = False
    """Whether the answer always states its change. It states any other only if clearly worse."""

    @property
    def short(self) -> str:
        """The heading of a narrow column."""
        return self.label

    @property
    def sign(self) -> int:
        """Turns a change into a gain."""
        return 1 if self.higher_is_better else -1


def by_family(aggregates: Iterable[Aggregate]) -> dict[Family, list[Aggregate]]:
    """Groups aggregates as they are shown, keeping their order."""
    families: dict[Family, list[Aggregate]] = {}
    for aggregate in aggregates:
        families.setdefault(aggregate.family, []).append(aggregate)
    return families
