"""Format 2's rule for gates: only full coverage, by sources that are not in doubt, decides."""

import numpy as np

from segviewer.bundle.columns import Array
from segviewer.bundle.documents import Json
from segviewer.bundle.recount.gates import (
    gate_slices,
    gate_stages,
    gate_tallies,
    is_by_class,
    meets_limits,
)
from segviewer.bundle.recount.rules import POOLED, Records, among


def require_full_coverage(records: Records, outcome: Json) -> None:
    """Counts again the cases behind each check, and decides it again."""
    gate, checks = outcome["gate"], outcome["checks"]
    tallies = gate_tallies(records, gate)
    if not tallies:
        return
    stages, sources = gate_stages(gate), _sources(records, gate)
    is_trivial = len(stages) == 2 and stages[0] == stages[1]
    can_decide = not (records.spec["subset"] or is_trivial or _is_in_doubt(records, sources))
    sound = tallies[0].scored & tallies[-1].scored & ~_has_errors(records, sources)
    valued = sound
    if is_by_class(records, gate):
        slices = [records.headline] * len(checks)
    else:
        slices = [cases for _, cases in gate_slices(records, gate)]
        if metric := case_metric(records, gate["metric"]):
            valued = sound & tallies[0].has_score(metric) & tallies[-1].has_score(metric)
    enough = sound if gate["skip_undefined"] else valued
    for check, cases in zip(checks, slices, strict=True):
        check["cases"] = len(among(cases, valued))
        check["verdict"] = "INCOMPLETE"
        if can_decide and check["value"] is not None and not len(among(cases, ~enough)):
            check["verdict"] = "PASS" if meets_limits(gate, check["value"]) else "FAIL"


def _sources(records: Records, gate: Json) -> set[str]:
    sources = set(gate_stages(gate))
    if not gate["parity"]:
        sources |= {"reference", "trimaps"}
    if gate["by"] and not is_by_class(records, gate):
        sources.add("cases")
    return sources


def case_metric(records: Records, figure: str) -> str | None:
    if figure in records.aggregates:
        return records.aggregates[figure].case_metric
    return figure.removeprefix(POOLED)


def _is_in_doubt(records: Records, sources: set[str]) -> bool:
    """Whether a source is suspect, or has an error that names none of the cases."""
    case_ids = set(records.case_ids)
    stages_choose_cases = records.spec["protocol"]["only_predicted"]
    for problem in records.problems:
        is_used = problem["source"] in sources
        is_lost = problem["severity"] == "error" and problem["case_id"] not in case_ids
        if is_used and (problem["suspect"] or is_lost):
            return True
        if is_lost and stages_choose_cases and problem["source"] != "images":
            return True
    return False


def _has_errors(records: Records, sources: set[str]) -> Array:
    named = {
        problem["case_id"]
        for problem in records.problems
        if problem["severity"] == "error" and problem["source"] in sources
    }
    return np.array([case_id in named for case_id in records.case_ids], np.bool_)
