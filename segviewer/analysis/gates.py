"""Decides gates. Anything short of full, undoubted coverage is INCOMPLETE, never a pass."""

from collections.abc import Iterable, Sequence

import numpy as np

from segviewer.analysis.doubts import Doubt, cases_with_errors, doubts_about
from segviewer.analysis.gate_subjects import (
    Subject,
    class_figure_id,
    is_by_class,
    misses,
    subject_of,
)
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
from segviewer.tasks.detections import AP_IDS, UNMATCHED_RESULTS


def gate_figures(
    task: Task, declared: Sequence[Aggregate], *, parity: bool, by: str | None
) -> dict[str, Metric | Aggregate]:
    """The metrics and aggregates that such a gate may name. `declared` are the corpus's own."""
    if parity:
        task, declared = parity_task(task), ()
    offered: list[Metric | Aggregate] = [*task.metrics, *with_pooled(task.metrics, declared)]
    if by == BY_CLASS and task.class_metrics:
        offered = [*task.class_metrics, *(each for each in declared if each.by_class)]
    return {figure.id: figure for figure in offered}


def check_gate(gate: Gate, task: Task, declared: Sequence[Aggregate], tags: Sequence[str]) -> None:
    """A stage that does not exist is no error: gates may be set before it is made."""
    known = gate_figures(task, declared, parity=bool(gate.parity), by=gate.by)
    by_class = gate.by == BY_CLASS and bool(task.class_metrics)
    figure = known.get(class_figure_id(gate, task.metrics) if by_class else gate.metric)
    if figure is None:
        if gate.metric.removeprefix(POOLED) in task.scorer.optional_ids and not by_class:
            raise InputError(
                f"A gate uses {gate.metric}, which is computed only on request.",
                "Add it to `metrics` under [protocol].",
            )
        raise unknown_name("metric for this gate", gate.metric, list(known))
    if gate.by and not by_class:
        resolve_tag(gate.by, tags)
    if by_class and (gate.confident or gate.limits_cases):
        raise InputError(
            "`confident`, `max_case_drop` and `max_declined` do not apply to a gate by class.",
            "Put them in a second gate, with no `by`.",
        )
    if gate.limits_cases and isinstance(figure, Aggregate) and not figure.case_metric:
        raise InputError(
            f"{gate.metric} has no value for a single case, so no case can decline in it.",
            f"Put `max_case_drop` and `max_declined` in a gate on {task.lead_metric}.",
        )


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
    if gate.by and not is_by_class(results, gate):
        sources.append(CASE_TABLE)
    return sources


def gate_doubts(results: Results, gate: Gate) -> list[Doubt]:
    """The doubts that make every check of a gate INCOMPLETE."""
    return doubts_about(results, gate_sources(results, gate))


def unguarded_results(results: Results, gate: Gate, gates: Sequence[Gate]) -> int:
    """How many more unmatched results the later stage has, if no gate or setting accounts for them.

    They lower no score of single annotations, so padding a model's results would look like a gain.
    """
    if not gate.compare or not results.detections or results.protocol.unmatched == "ignore":
        return 0
    if gate.metric in (*AP_IDS, UNMATCHED_RESULTS):
        return 0
    if any(each.metric in AP_IDS and each.tested_stage == gate.tested_stage for each in gates):
        return 0
    before, after = (
        sum(photo.unmatched for photo in results.detections.get(stage, ()))
        for stage in gate.compare
    )
    return max(after - before, 0)


def decide_all(results: Results, gates: Sequence[Gate]) -> tuple[GateResult, ...]:
    return tuple(decide(results, gate, gates) for gate in gates)


def decide(results: Results, gate: Gate, gates: Sequence[Gate] = ()) -> GateResult:
    """`gates` are all the gates of the corpus, since one can account for what another misses."""
    subject = subject_of(results, gate)
    if subject is None:
        total = int(np.count_nonzero(results.headline))
        return GateResult(gate, "INCOMPLETE", (GateCheck(None, None, 0, total, "INCOMPLETE"),))
    # A subset could be picked to pass, and a stage always matches itself.
    is_void = results.subset or gate.compares_with_itself
    can_decide = not (
        is_void or gate_doubts(results, gate) or unguarded_results(results, gate, gates)
    )
    covered = subject.scored & ~cases_with_errors(results, gate_sources(results, gate))
    checks = []
    for name, value, chosen in subject.values():
        expected = chosen
        if gate.skip_undefined:
            expected = chosen & ~(covered & subject.undefined)
        cases = int(np.count_nonzero(chosen & covered & ~subject.undefined))
        extras = _stricter_figures(subject, chosen)
        verdict: Verdict = "INCOMPLETE"
        if can_decide and value is not None and cases == np.count_nonzero(expected):
            verdict = _verdict(gate, value, *extras)
        checks.append(
            GateCheck(name, value, cases, int(np.count_nonzero(chosen)), verdict, *extras)
        )
    return GateResult(gate, overall(check.verdict for check in checks), tuple(checks))


def _stricter_figures(
    subject: Subject, chosen: Array
) -> tuple[float | None, float | None, float | None]:
    """The lowest gain, the largest drop and the share that declined, where the gate limits them."""
    gate, largest_drop, declined_share = subject.gate, None, None
    gains = subject.case_values[chosen & ~subject.undefined] if gate.limits_cases else np.zeros(0)
    if len(gains) and gate.max_case_drop is not None:
        largest_drop = max(0.0, -float(gains.min()))
    if len(gains) and gate.max_declined is not None:
        declined_share = int(np.count_nonzero(gains < -TIE)) / len(gains)
    return subject.lowest_gain(chosen) if gate.confident else None, largest_drop, declined_share


def _verdict(
    gate: Gate,
    value: float,
    lowest_gain: float | None,
    largest_drop: float | None,
    declined_share: float | None,
) -> Verdict:
    limited = (largest_drop, gate.max_case_drop), (declined_share, gate.max_declined)
    if misses(gate, value) or (lowest_gain is not None and misses(gate, lowest_gain)):
        return "FAIL"
    if any(found is not None and found > (limit or 0) + TIE for found, limit in limited):
        return "FAIL"
    return "INCOMPLETE" if gate.confident and lowest_gain is None else "PASS"


def cases_missing_limit(results: Results, gate: Gate) -> Array:
    """Marks the cases that would miss the gate's limit if it applied to each alone."""
    subject = subject_of(results, gate)
    if subject is None:
        return np.zeros(len(results), np.bool_)
    return subject.cases_missing_limit()
