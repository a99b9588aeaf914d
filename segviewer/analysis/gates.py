"""Decides gates. Anything short of full coverage is INCOMPLETE, never a pass."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from segviewer.analysis.changes import gains
from segviewer.analysis.command_figures import command_figures, figure_changes, figure_ids
from segviewer.analysis.means import class_figures, mean, paired_class_figures, stage_means
from segviewer.analysis.slices import groups, resolve_tag
from segviewer.model.commands import COMMAND_FIGURE_IDS, COMMANDS_TASK
from segviewer.model.gate import BY_CLASS, Gate, GateCheck, GateResult, Verdict
from segviewer.model.metric import POOLED, TIE, Metric
from segviewer.model.results import Results, unknown_name
from segviewer.pixels import Array
from segviewer.support.errors import InputError
from segviewer.tasks import parity_task
from segviewer.tasks.base import Task


def gate_metrics(task: Task, *, parity: bool, by: str | None) -> list[str]:
    """The metric ids that such a gate may name."""
    task = parity_task(task) if parity else task
    if by == BY_CLASS and task.class_metrics:
        return [metric.id for metric in task.class_metrics]
    plain = [metric.id for metric in task.metrics]
    plain += COMMAND_FIGURE_IDS if task.name == COMMANDS_TASK else ()
    return plain + [POOLED + metric.id for metric in task.metrics if metric.pools]


def check_gate(gate: Gate, task: Task, tags: Sequence[str]) -> None:
    """A stage that does not exist is no error: gates may be set before it is made."""
    known = gate_metrics(task, parity=bool(gate.parity), by=gate.by)
    by_class = gate.by == BY_CLASS and bool(task.class_metrics)
    if (_class_metric_id(gate) if by_class else gate.metric) not in known:
        if gate.metric.removeprefix(POOLED) in [
            metric.id for metric in task.scorer.optional_metrics
        ]:
            raise InputError(
                f"A gate uses {gate.metric}, which is computed only on request.",
                "Add it to `metrics` under [protocol].",
            )
        raise unknown_name("metric for this gate", gate.metric, known)
    if gate.by and not by_class:
        resolve_tag(gate.by, tags)


def overall(verdicts: Iterable[Verdict]) -> Verdict:
    """Having nothing to check is not a pass."""
    found = set(verdicts)
    return "FAIL" if "FAIL" in found else "PASS" if found == {"PASS"} else "INCOMPLETE"


def decide(results: Results, gate: Gate) -> GateResult:
    subject, stages = _subject(results, gate)
    if subject is None:
        total = int(np.count_nonzero(results.headline))
        checks: tuple[GateCheck, ...] = (GateCheck(None, None, 0, total, "INCOMPLETE"),)
    else:
        checks = tuple(_checks(subject, stages, gate))
    return GateResult(gate, overall(check.verdict for check in checks), checks)


def _subject(results: Results, gate: Gate) -> tuple[Results | None, tuple[str, ...]]:
    if gate.parity:
        return results.parities.get(gate.parity), gate.parity[1:]
    known = all(stage in results.stages for stage in gate.stages)
    return results if known else None, gate.stages


def _checks(results: Results, stages: tuple[str, ...], gate: Gate) -> Iterator[GateCheck]:
    scored = np.logical_and.reduce([results.stages[stage].scored for stage in stages])

    def check(name: str | None, value: float | None, chosen: Array) -> GateCheck:
        cases, total = int(np.count_nonzero(chosen & scored)), int(np.count_nonzero(chosen))
        # A subset could be picked to pass, so it decides nothing.
        if value is None or cases < total or results.subset:
            return GateCheck(name, value, cases, total, "INCOMPLETE")
        return GateCheck(name, value, cases, total, "FAIL" if _misses(gate, value) else "PASS")

    if gate.by == BY_CLASS and results.class_metrics:
        for name, value in _class_values(results, stages, gate):
            yield check(name, value, results.headline)
    elif gate.by:
        for name, chosen in groups(results, gate.by, results.headline):
            yield check(name, _value(results, stages, gate, chosen & scored), chosen)
    else:
        chosen = results.headline
        yield check(None, _value(results, stages, gate, chosen & scored), chosen)


def _misses(gate: Gate, value: float | Array) -> Array:
    lowest = gate.min_gain if gate.compare else gate.min
    below = np.less(value, -np.inf if lowest is None else lowest - TIE)
    return below | np.greater(value, np.inf if gate.max is None else gate.max + TIE)


def _value(results: Results, stages: tuple[str, ...], gate: Gate, chosen: Array) -> float | None:
    if gate.compare and gate.metric in figure_ids(results):
        return figure_changes(results, gate.compare, chosen)[gate.metric]
    if gate.compare and not gate.metric.startswith(POOLED):
        return mean(gains(results, gate.compare, gate.metric)[chosen])
    figures = [stage_means(results, stage, chosen)[gate.metric] for stage in stages]
    if not gate.compare:
        return figures[0]
    return _gain(results.metric(gate.metric.removeprefix(POOLED)), *figures)


def _gain(metric: Metric, before: float | None, after: float | None) -> float | None:
    return None if before is None or after is None else (after - before) * metric.sign


def _class_metric_id(gate: Gate) -> str:
    """One class's part of mIoU is its IoU."""
    return "iou" if gate.metric.removeprefix(POOLED) in ("iou", "miou") else gate.metric


def _class_values(
    results: Results, stages: tuple[str, ...], gate: Gate
) -> Iterator[tuple[str, float | None]]:
    metric = next(each for each in results.class_metrics if each.id == _class_metric_id(gate))
    if not gate.compare:
        for figures in class_figures(results, stages[0]):
            yield figures.name, figures.values[metric.id]
        return
    for _, before, after in paired_class_figures(results, *gate.compare):
        if before and after:
            yield after.name, _gain(metric, before.values[metric.id], after.values[metric.id])


def _failing_commands(results: Results, stages: tuple[str, ...], gate: Gate) -> Array:
    """A command counts 0 or 1 towards these shares."""
    everything = np.ones(len(results), np.bool_)
    failed = [command_figures(results, stage, everything)[gate.metric].failing for stage in stages]
    if gate.compare:
        return failed[1] & _misses(gate, failed[0] - 1.0)
    return failed[0] & _misses(gate, 0.0)


def cases_missing_limit(results: Results, gate: Gate) -> Array:
    """The cases that would miss the gate's limit if it applied to each alone."""
    subject, stages = _subject(results, gate)
    missing = np.zeros(len(results), np.bool_)
    if subject is None:
        return missing
    if gate.by == BY_CLASS and subject.class_metrics:
        metric = next(m for m in subject.class_metrics if m.id == _class_metric_id(gate))
        for class_id in np.unique(subject.stages[stages[-1]].class_id).tolist():
            columns = [subject.class_column(stage, metric.id, class_id) for stage in stages]
            values = (columns[1] - columns[0]) * metric.sign if gate.compare else columns[0]
            missing |= _misses(gate, values)
        return missing
    metric_id = gate.metric.removeprefix(POOLED)
    if metric_id in figure_ids(subject):
        if metric_id not in ("giou", "ciou"):
            return _failing_commands(subject, stages, gate)
        metric_id = "iou"
    if gate.compare:
        return _misses(gate, gains(subject, gate.compare, metric_id))
    return _misses(gate, subject.column(stages[0], metric_id))
