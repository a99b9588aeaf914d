"""Format 2's rule for gates: only full coverage, by sources that are not in doubt, decides."""

from segviewer.bundle.documents import Json
from segviewer.bundle.recount.gates import (
    gate_slices,
    gate_stages,
    gate_tallies,
    is_by_class,
    meets_limits,
)
from segviewer.bundle.recount.rules import POOLED, Records


def require_full_coverage(records: Records, outcome: Json) -> None:
    """Counts again the cases behind each check, and decides it again."""
    gate, checks = outcome["gate"], outcome["checks"]
    tallies = gate_tallies(records, gate)
    if not tallies:
        return
    stages, sources = gate_stages(gate), _sources(records, gate)
    is_trivial = len(stages) == 2 and stages[0] == stages[1]
    can_decide = not (records.spec["subset"] or is_trivial or _is_in_doubt(records, sources))
    sound = set(tallies[0].counts) & set(tallies[-1].counts)
    sound -= _cases_with_errors(records, sources)
    valued = set(sound)
    if is_by_class(records, gate):
        slices = [records.headline] * len(checks)
    else:
        slices = [cases for _, cases in gate_slices(records, gate)]
        if metric := case_metric(records, gate["metric"]):
            valued.intersection_update(*(tally.scores.get(metric, ()) for tally in tallies))
    enough = sound if gate["skip_undefined"] else valued
    for check, cases in zip(checks, slices, strict=True):
        check["cases"] = len(valued.intersection(cases))
        check["verdict"] = "INCOMPLETE"
        if can_decide and check["value"] is not None and enough.issuperset(cases):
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


def _cases_with_errors(records: Records, sources: set[str]) -> set[int]:
    named = {
        problem["case_id"]
        for problem in records.problems
        if problem["severity"] == "error" and problem["source"] in sources
    }
    return {case for case, case_id in enumerate(records.case_ids) if case_id in named}
