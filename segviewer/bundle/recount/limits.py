"""Format 2's further rules of gates: intervals, single cases, and unmatched COCO results."""

from segviewer.bundle.documents import Json
from segviewer.bundle.recount.coverage import case_metric
from segviewer.bundle.recount.gates import gate_slices, gate_tallies, is_by_class
from segviewer.bundle.recount.paired import interval_of
from segviewer.bundle.recount.precision import FIGURES as AP_FIGURES
from segviewer.bundle.recount.rules import TIE, Cases, Records, among

_NO_FIGURES = {"lowest_gain": None, "largest_drop": None, "declined_share": None}


def apply_stricter_limits(records: Records, outcome: Json) -> None:
    gate, checks = outcome["gate"], outcome["checks"]
    for check in checks:
        check.update(_NO_FIGURES)
    if not gate["compare"] or not gate_tallies(records, gate) or is_by_class(records, gate):
        return
    for check, (_, cases) in zip(checks, gate_slices(records, gate), strict=True):
        holds = _limit_cases(records, gate, check, cases)
        if gate["confident"]:
            low, high = interval_of(records, gate["compare"], cases, gate["metric"])
            if low is not None and high is not None:
                check["lowest_gain"] = low if records.sign(gate["metric"]) > 0 else -high
                holds &= round(check["lowest_gain"], 10) >= gate["min_gain"] - TIE
        if check["verdict"] != "PASS":
            continue
        if not holds:
            check["verdict"] = "FAIL"
        elif gate["confident"] and check["lowest_gain"] is None:
            check["verdict"] = "INCOMPLETE"


def _limit_cases(records: Records, gate: Json, check: Json, cases: Cases) -> bool:
    """Fills in the check's figures of single cases, and says whether they are within the limits."""
    metric = case_metric(records, gate["metric"])
    if metric is None:
        return True
    before, after = gate_tallies(records, gate)
    defined = among(cases, before.has_score(metric) & after.has_score(metric))
    drops = before.scores[metric][defined] - after.scores[metric][defined]
    losses = (drops * records.sign(metric)).tolist()
    holds = True
    if losses and gate["max_case_drop"] is not None:
        check["largest_drop"] = max([0.0, *losses])
        holds &= check["largest_drop"] <= gate["max_case_drop"] + TIE
    if losses and gate["max_declined"] is not None:
        check["declined_share"] = sum(loss > TIE for loss in losses) / len(losses)
        holds &= check["declined_share"] <= gate["max_declined"] + TIE
    return holds


def guard_against_padding(records: Records, outcome: Json) -> None:
    """More unmatched results leave a gain undecided, unless a gate on AP would show their cost."""
    gate = outcome["gate"]
    if not gate["compare"] or records.spec["protocol"]["unmatched"] == "ignore":
        return
    if gate["metric"] in (*AP_FIGURES, "unmatched_results"):
        return
    for other in records.spec["gates"]:
        stages = other.get("compare") or other.get("parity") or [other.get("stage")]
        if other["metric"] in AP_FIGURES and stages[-1] == gate["compare"][1]:
            return
    photos = [(records.detections or {}).get(stage, []) for stage in gate["compare"]]
    before, after = (sum(photo["unmatched"] for photo in side) for side in photos)
    if after > before:
        for check in outcome["checks"]:
            check["verdict"] = "INCOMPLETE"
