"""What a gate measures: a metric's mean, an aggregate, or one figure for each class."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from segviewer.analysis.changes import compare, gains
from segviewer.analysis.estimates import difference, estimates, scored_in_all
from segviewer.analysis.means import class_figures, mean, paired_class_figures
from segviewer.analysis.slices import resolve_tag
from segviewer.model.aggregate import Aggregate
from segviewer.model.comparison import ClassFigures
from segviewer.model.gate import BY_CLASS, Gate
from segviewer.model.metric import POOLED, TIE, Metric
from segviewer.model.results import Results
from segviewer.pixels import Array


def misses(gate: Gate, value: float | Array) -> Array:
    lowest = gate.min_gain if gate.compare else gate.min
    below = np.less(value, -np.inf if lowest is None else lowest - TIE)
    above = np.greater(value, np.inf if gate.max is None else gate.max + TIE)
    missing: Array = below | above
    return missing


def is_by_class(results: Results, gate: Gate) -> bool:
    return gate.by == BY_CLASS and bool(results.class_metrics)


def class_figure_id(gate: Gate, metrics: Sequence[Metric]) -> str:
    """The class metric that a gate by class names. One class's part of mIoU is its IoU."""
    for metric in metrics:
        names = (metric.id, metric.class_metric_id)
        if gate.metric in metric.headline_figures and not metric.class_metric_id:
            return metric.id
        if metric.class_metric_id and gate.metric.removeprefix(POOLED) in names:
            return metric.class_metric_id
    return gate.metric


def _gain(before: float | None, after: float | None, sign: int) -> float | None:
    delta = difference(before, after)
    return None if delta is None else delta * sign


Measured = tuple[str | None, float | None, Array]
"""The name of a slice or class, the gate's value there, and a mask of its cases."""


@dataclass(frozen=True, eq=False)
class Subject:
    """What a gate measures: here, a metric's mean. For parity, `results` are the pair's own."""

    results: Results
    stages: tuple[str, ...]
    gate: Gate
    case_metric: str | None

    @cached_property
    def scored(self) -> Array:
        return scored_in_all(self.results, self.stages)

    @cached_property
    def case_values(self) -> Array:
        """Each case's score or gain; NaN where it has none."""
        if self.case_metric is None:
            return np.full(len(self.results), np.nan)
        if self.gate.compare:
            return gains(self.results, self.gate.compare, self.case_metric)
        return self.results.column(self.stages[0], self.case_metric)

    @cached_property
    def undefined(self) -> Array:
        """Marks the cases that add nothing to the value, such as those with no unknown band."""
        if self.case_metric is None:
            return np.zeros(len(self.results), np.bool_)
        return np.isnan(self.case_values)

    def value(self, chosen: Array) -> float | None:
        return mean(self.case_values[chosen])

    def lowest_gain(self, chosen: Array) -> float | None:
        """The worse end of the gain's 95% interval."""
        assert self.gate.compare
        figure = self.results.figures[self.gate.metric]
        change = compare(self.results, self.gate.compare, chosen, only=[figure.id])[figure.id]
        if change.ci_low is None or change.ci_high is None:
            return None
        return change.ci_low if figure.higher_is_better else 0.0 - change.ci_high

    def values(self) -> Iterator[Measured]:
        headline, tags = self.results.headline, self.results.tags
        if self.gate.by is None:
            yield None, self.value(headline), headline
            return
        column = tags[resolve_tag(self.gate.by, list(tags))]
        for name, chosen in column.categories.groups(headline):
            yield name, self.value(chosen), chosen

    def cases_missing_limit(self) -> Array:
        missing = misses(self.gate, self.case_values)
        if self.gate.max_case_drop is not None:
            missing |= self.case_values < -self.gate.max_case_drop - TIE
        return missing


@dataclass(frozen=True, eq=False)
class _AggregateSubject(Subject):
    """A gate on an aggregate."""

    aggregate: Aggregate

    def value(self, chosen: Array) -> float | None:
        (sides,) = estimates(self.results, [self.aggregate], self.stages, chosen & self.scored)
        if self.gate.compare:
            return _gain(sides[0].value, sides[1].value, self.aggregate.sign)
        return sides[0].value

    def cases_missing_limit(self) -> Array:
        everything = np.ones(len(self.results), np.bool_)
        failed = []
        for stage in self.stages:
            ((estimate,),) = estimates(self.results, [self.aggregate], [stage], everything)
            if estimate.failing is None:
                return super().cases_missing_limit()
            failed.append(estimate.failing)
        # A failing case scores 0, so it gained 0 if it failed before too, and otherwise -1.
        value = failed[0] - 1.0 if self.gate.compare else 0.0
        missing: Array = failed[-1] & misses(self.gate, value)
        return missing


@dataclass(frozen=True, eq=False)
class _ClassSubject(Subject):
    """A gate with one check for each class."""

    metric: Metric | Aggregate

    def values(self) -> Iterator[Measured]:
        results, metric = self.results, self.metric
        if not self.gate.compare:
            for figures in class_figures(results, self.stages[0]):
                if self._applies_to(figures):
                    yield figures.name, figures.values[metric.id], results.headline
            return
        for _, before, after in paired_class_figures(results, *self.gate.compare):
            if before and after and self._applies_to(after):
                gain = _gain(before.values[metric.id], after.values[metric.id], metric.sign)
                yield after.name, gain, results.headline

    def _applies_to(self, figures: ClassFigures) -> bool:
        """A class with no reference object has no AP."""
        return isinstance(self.metric, Metric) or figures.values[self.metric.id] is not None

    def cases_missing_limit(self) -> Array:
        results, metric = self.results, self.metric
        missing = np.zeros(len(results), np.bool_)
        if isinstance(metric, Aggregate):
            return missing
        for class_id in np.unique(results.stages[self.stages[-1]].class_id).tolist():
            columns = [results.class_column(stage, metric.id, class_id) for stage in self.stages]
            values = (columns[1] - columns[0]) * metric.sign if self.gate.compare else columns[0]
            missing |= misses(self.gate, values)
        return missing


def subject_of(results: Results, gate: Gate) -> Subject | None:
    """None if a stage of the gate does not exist yet."""
    stages, corpus_metrics = gate.stages, results.metrics
    if gate.parity:
        if gate.parity not in results.parities:
            return None
        results, stages = results.parities[gate.parity], gate.parity[1:]
    if not all(stage in results.stages for stage in stages):
        return None
    if is_by_class(results, gate):
        metric_id = class_figure_id(gate, corpus_metrics)
        offered: list[Metric | Aggregate] = [*results.class_metrics, *results.class_aggregates]
        metric = next(each for each in offered if each.id == metric_id)
        return _ClassSubject(results, stages, gate, case_metric=None, metric=metric)
    for aggregate in results.aggregates:
        if aggregate.id == gate.metric:
            return _AggregateSubject(results, stages, gate, aggregate.case_metric, aggregate)
    return Subject(results, stages, gate, case_metric=gate.metric)
