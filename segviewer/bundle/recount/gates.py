"""Gate outcomes by the rules of format 1, amended by the `gate_rules` of later formats."""

from collections.abc import Iterable, Iterator, Sequence, Sized

from segviewer.bundle.columns import Array
from segviewer.bundle.documents import Json
from segviewer.bundle.recount.cases import empty_tally
from segviewer.bundle.recount.formulas import column_mean
from segviewer.bundle.recount.means import class_figures, class_name, pooled
from segviewer.bundle.recount.rules import POOLED, TIE, Cases, Records, Tally, among


def gates_section(records: Records) -> Json:
    outcomes = []
    for stated in records.spec["gates"]:
        gate = records.rules.gate_defaults | stated
        outcome = {"gate": gate, "checks": list(_checks(records, gate))}
        for amend in records.rules.gate_rules:
            amend(records, outcome)
        outcome["verdict"] = _overall(check["verdict"] for check in outcome["checks"])
        outcomes.append(outcome)
    return {"gates": outcomes, "gate_verdict": _overall(each["verdict"] for each in outcomes)}


def gate_stages(gate: Json) -> list[str]:
    return list(gate["compare"] or gate["parity"] or [gate["stage"]])


def gate_tallies(records: Records, gate: Json) -> list[Tally]:
    """One tally, or two for a gain. Empty while a stage that the gate names does not exist."""
    stages = gate_stages(gate)
    if not set(stages) <= set(records.spec["stages"]):
        return []
    if gate["parity"]:
        return [records.tallies.get((stages[0], stages[1])) or empty_tally(len(records.cases))]
    return [records.tallies[stage] for stage in stages]


def is_by_class(records: Records, gate: Json) -> bool:
    return bool(gate["by"] == "class" and records.spec["class_metrics"])


def gate_slices(records: Records, gate: Json) -> Sequence[tuple[str | None, Cases]]:
    """The name and the cases of each check, for a gate that is not by class."""
    if gate["by"]:
        return records.rules.gate_groups(records, gate["by"], records.headline)
    return [(None, records.headline)]


def _overall(verdicts: Iterable[str]) -> str:
    found = set(verdicts)
    if "FAIL" in found:
        return "FAIL"
    return "PASS" if found == {"PASS"} else "INCOMPLETE"


def _checks(records: Records, gate: Json) -> Iterator[Json]:
    def check(name: str | None, value: float | None, covered: Sized, cases: Cases) -> Json:
        if value is None or len(covered) < len(cases) or records.spec["subset"]:
            verdict = "INCOMPLETE"
        else:
            verdict = "PASS" if meets_limits(gate, value) else "FAIL"
        coverage = {"cases": len(covered), "cases_total": len(cases)}
        return {"slice": name, "value": value, **coverage, "verdict": verdict}

    def scored(cases: Cases) -> Array:
        return among(cases, tallies[0].scored & tallies[-1].scored)

    tallies = gate_tallies(records, gate)
    if not tallies:
        yield check(None, None, [], records.headline)
    elif is_by_class(records, gate):
        covered = scored(records.headline)
        for name, value in _class_values(records, gate, tallies, covered.tolist()):
            yield check(name, value, covered, records.headline)
    else:
        for slice_name, cases in gate_slices(records, gate):
            covered = scored(cases)
            yield check(slice_name, _value(records, gate, tallies, covered), covered, cases)


def meets_limits(gate: Json, value: float) -> bool:
    lowest = gate["min_gain"] if gate["compare"] else gate["min"]
    high_enough = lowest is None or value >= lowest - TIE
    low_enough = gate["max"] is None or value <= gate["max"] + TIE
    return high_enough and low_enough


def _value_or_gain(records: Records, figure: str, values: Sequence[float | None]) -> float | None:
    before, after = values[0], values[-1]
    if len(values) == 1 or after is None:
        return after
    return None if before is None else (after - before) * records.sign(figure)


def _value(records: Records, gate: Json, tallies: Sequence[Tally], cases: Array) -> float | None:
    figure = gate["metric"]
    if figure in records.aggregates:
        scored = tallies[0].scored_cases & tallies[-1].scored_cases
        compute = records.aggregates[figure].compute
        values = [compute(records, tally, cases.tolist(), scored)[0] for tally in tallies]
    elif figure.startswith(POOLED):
        metrics = [figure.removeprefix(POOLED)]
        values = [pooled(records, tally, metrics, cases)[figure] for tally in tallies]
    else:
        defined = among(cases, tallies[0].has_score(figure) & tallies[-1].has_score(figure))
        if not len(defined):
            return None
        values = [column_mean(tally.scores[figure][defined]) for tally in tallies]
    return _value_or_gain(records, figure, values)


def _class_values(
    records: Records, gate: Json, tallies: Sequence[Tally], cases: Cases
) -> Iterator[tuple[str, float | None]]:
    metric = gate["metric"].removeprefix(POOLED)
    if metric == "miou":
        metric = "iou"  # One class's part of mIoU is its IoU.
    sides = [class_figures(records, tally, cases) for tally in tallies]
    for label in sides[-1]:
        # A class with no reference object has no AP.
        if label in sides[0] and (
            metric not in records.aggregates or sides[-1][label][metric] is not None
        ):
            values = [side[label][metric] for side in sides]
            yield class_name(records, label), _value_or_gain(records, metric, values)
