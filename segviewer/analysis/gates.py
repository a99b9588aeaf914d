"""Decides gates. Anything short of full, undoubted coverage is INCOMPLETE, never a pass."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from segviewer.analysis.changes import gains
from segviewer.analysis.doubts import Doubt, cases_with_errors, doubts_about
from segviewer.analysis.estimates import difference, estimates, scored_in_all
from segviewer.analysis.means import class_figures, mean, paired_class_figures
from segviewer.analysis.slices import resolve_tag
from segviewer.model.aggregate import Aggregate
from segviewer.model.config import CASE_TABLE, REFERENCE, TRIMAPS
from segviewer.model.gate import BY_CLASS, Gate, GateCheck, GateResult, Verdict
from segviewer.model.metric import POOLED, TIE, Metric
from segviewer.model.pooling import with_pooled
from segviewer.model.results import Results, unknown_name
from segviewer.pixels import Array
from segviewer.support.errors import InputError
from segviewer.tasks import parity_task
from segviewer.tasks.base import Task


def gate_metrics(task: Task, *, parity: bool, by: str | None) -> list[str]:
    """The ids of the metrics and aggregates that such a gate may name."""
    task = parity_task(task) if parity else task
    if by == BY_CLASS and task.class_metrics:
        return [metric.id for metric in task.class_metrics]
    aggregates = with_pooled(task.metrics, task.scorer.aggregates)
    return [metric.id for metric in task.metrics] + [aggregate.id for aggregate in aggregates]


def check_gate(gate: Gate, task: Task, tags: Sequence[str]) -> None:
    """A stage that does not exist is no error: gates may be set before it is made."""
    known = gate_metrics(task, parity=bool(gate.parity), by=gate.by)
    by_class = gate.by == BY_CLASS and bool(task.class_metrics)
    if (_class_metric_id(gate, task.metrics) if by_class else gate.metric) not in known:
        optional = [metric.id for metric in task.scorer.optional_metrics]
        if gate.metric.removeprefix(POOLED) in optional:
            raise InputError(
                f"A gate uses {gate.metric}, which is computed only on request.",
                "Add it to `metrics` under [protocol].",
            )
        raise unknown_name("metric for this gate", gate.metric, known)
    if gate.by and not by_class:
        resolve_tag(gate.by, tags)


def overall(verdicts: Iterable[Verdict]) -> Verdict:
    """Any FAIL fails. Having nothing to check is not a pass."""
    found = set(verdicts)
    if "FAIL" in found:
        return "FAIL"
    return "PASS" if found == {"PASS"} else "INCOMPLETE"


def gate_sources(results: Results, gate: Gate) -> list[str]:
    """The sources that a gate's value is made from."""
    sources = list(gate.stages)
    if not gate.parity:
        sources += [REFERENCE, TRIMAPS]
    if gate.by and not _is_by_class(results, gate):
        sources.append(CASE_TABLE)
    return sources


def gate_doubts(results: Results, gate: Gate) -> list[Doubt]:
    """The doubts that make every check of a gate INCOMPLETE."""
    return doubts_about(results, gate_sources(results, gate))


def decide(results: Results, gate: Gate) -> GateResult:
    subject = _subject(results, gate)
    if subject is None:
        total = int(np.count_nonzero(results.headline))
        return GateResult(gate, "INCOMPLETE", (GateCheck(None, None, 0, total, "INCOMPLETE"),))
    # A subset could be picked to pass, and a stage always matches itself.
    can_decide = not (results.subset or gate.compares_with_itself or gate_doubts(results, gate))
    covered = subject.scored & ~cases_with_errors(results, gate_sources(results, gate))
    checks = []
    for name, value, chosen in subject.values():
        expected = chosen
        if gate.skip_undefined:
            expected = chosen & ~(covered & subject.undefined)
        cases = int(np.count_nonzero(chosen & covered & ~subject.undefined))
        verdict: Verdict = "INCOMPLETE"
        if can_decide and value is not None and cases == np.count_nonzero(expected):
            verdict = "FAIL" if _misses(gate, value) else "PASS"
        checks.append(GateCheck(name, value, cases, int(np.count_nonzero(chosen)), verdict))
    return GateResult(gate, overall(check.verdict for check in checks), tuple(checks))


def cases_missing_limit(results: Results, gate: Gate) -> Array:
    """Marks the cases that would miss the gate's limit if it applied to each alone."""
    subject = _subject(results, gate)
    if subject is None:
        return np.zeros(len(results), np.bool_)
    return subject.cases_missing_limit()


def _misses(gate: Gate, value: float | Array) -> Array:
    lowest = gate.min_gain if gate.compare else gate.min
    below = np.less(value, -np.inf if lowest is None else lowest - TIE)
    above = np.greater(value, np.inf if gate.max is None else gate.max + TIE)
    missing: Array = below | above
    return missing


def _is_by_class(results: Results, gate: Gate) -> bool:
    return gate.by == BY_CLASS and bool(results.class_metrics)


def _class_metric_id(gate: Gate, metrics: Sequence[Metric]) -> str:
    """The class metric that a gate by class names. One class's part of mIoU is its IoU."""
    for metric in metrics:
        names = (metric.id, metric.class_metric_id)
        if metric.class_metric_id and gate.metric.removeprefix(POOLED) in names:
            return metric.class_metric_id
    return gate.metric


def _gain(before: float | None, after: float | None, sign: int) -> float | None:
    delta = difference(before, after)
    return None if delta is None else delta * sign


Measured = tuple[str | None, float | None, Array]
"""The name of a slice or class, the gate's value there, and a mask of its cases."""


@dataclass(frozen=True, eq=False)
class _Subject:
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

    def values(self) -> Iterator[Measured]:
        headline, tags = self.results.headline, self.results.tags
        if self.gate.by is None:
            yield None, self.value(headline), headline
            return
        column = tags[resolve_tag(self.gate.by, list(tags))]
        for name, chosen in column.categories.groups(headline):
            yield name, self.value(chosen), chosen

    def cases_missing_limit(self) -> Array:
        return _misses(self.gate, self.case_values)


@dataclass(frozen=True, eq=False)
class _AggregateSubject(_Subject):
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
        missing: Array = failed[-1] & _misses(self.gate, value)
        return missing


@dataclass(frozen=True, eq=False)
class _ClassSubject(_Subject):
    """A gate with one check for each class."""

    metric: Metric

    def values(self) -> Iterator[Measured]:
        results, metric = self.results, self.metric
        if not self.gate.compare:
            for figures in class_figures(results, self.stages[0]):
                yield figures.name, figures.values[metric.id], results.headline
            return
        for _, before, after in paired_class_figures(results, *self.gate.compare):
            if before and after:
                gain = _gain(before.values[metric.id], after.values[metric.id], metric.sign)
                yield after.name, gain, results.headline

    def cases_missing_limit(self) -> Array:
        results, metric = self.results, self.metric
        missing = np.zeros(len(results), np.bool_)
        for class_id in np.unique(results.stages[self.stages[-1]].class_id).tolist():
            columns = [results.class_column(stage, metric.id, class_id) for stage in self.stages]
            values = (columns[1] - columns[0]) * metric.sign if self.gate.compare else columns[0]
            missing |= _misses(self.gate, values)
        return missing


def _subject(results: Results, gate: Gate) -> _Subject | None:
    """None if a stage of the gate does not exist yet."""
    stages, corpus_metrics = gate.stages, results.metrics
    if gate.parity:
        if gate.parity not in results.parities:
            return None
        results, stages = results.parities[gate.parity], gate.parity[1:]
    if not all(stage in results.stages for stage in stages):
        return None
    if _is_by_class(results, gate):
        metric_id = _class_metric_id(gate, corpus_metrics)
        metric = next(each for each in results.class_metrics if each.id == metric_id)
        return _ClassSubject(results, stages, gate, case_metric=None, metric=metric)
    for aggregate in results.aggregates:
        if aggregate.id == gate.metric:
            return _AggregateSubject(results, stages, gate, aggregate.case_metric, aggregate)
    return _Subject(results, stages, gate, case_metric=gate.metric)
