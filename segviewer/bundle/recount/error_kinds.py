"""The kinds of error: their check against each case's counts, and their totals."""

from collections.abc import Iterator

import numpy as np

from segviewer.bundle.columns import Array, KindColumns, Pair
from segviewer.bundle.documents import Json
from segviewer.bundle.recount.formulas import column_mean
from segviewer.bundle.recount.rules import Records, among

_EXTRA = ("edge_outside", "spill", "island", "filled_gap")
_KINDS = (*_EXTRA, "edge_inside", "missing_part", "missed_piece", "hole")


def faults(records: Records) -> Iterator[str]:
    cases = records.cases
    expected: dict[Pair, Array] = {}
    if any(metric["id"] == "outline_recall" for metric in records.spec["metrics"]):
        for first, second in records.spec["comparisons"]:
            if {first, second} <= cases.stages.keys():
                expected[first, second] = cases.stages[first].scored & cases.stages[second].scored
    nowhere = np.zeros(len(cases), np.bool_)
    for pair in sorted(expected.keys() | cases.error_kinds.keys()):
        kinds, wanted = cases.error_kinds.get(pair), expected.get(pair, nowhere)
        fault = "its kinds of error are not those of the comparisons"
        for case in np.flatnonzero(wanted != (kinds.counted if kinds else nowhere)).tolist():
            yield f"case {cases.case_ids[case]}: {fault}"
        if kinds is None or not wanted.any():
            continue
        fault = f"its kinds of error from {' to '.join(pair)} contradict its counts"
        is_wrong = wanted & kinds.counted & ~_adds_up(records, pair, kinds)
        for case in np.flatnonzero(is_wrong).tolist():
            yield f"case {cases.case_ids[case]}: {fault}"


@np.errstate(all="ignore")
def _adds_up(records: Records, pair: Pair, kinds: KindColumns) -> Array:
    """Marks the cases whose kinds lead from the earlier stage's errors to the later one's."""
    before, after = (records.tallies[stage].counts for stage in pair)
    holds = np.full(len(kinds.counted), len(kinds.fixed) == len(_KINDS))
    for column in (*kinds.fixed, *kinds.broken):
        holds &= column >= 0
    for name, part in (("fp", slice(len(_EXTRA))), ("fn", slice(len(_EXTRA), None))):
        # As floats, so that edited counts cannot wrap around to the right sum.
        fixed = np.sum(kinds.fixed[part], axis=0, dtype=np.float64)
        broken = np.sum(kinds.broken[part], axis=0, dtype=np.float64)
        holds &= (fixed <= before[name]) & (before[name] - fixed + broken == after[name])
    return holds


def section(records: Records) -> Json:
    found: list[Json] = []
    for pair, kinds in sorted(records.cases.error_kinds.items()):
        found += _totals(records, pair, kinds)
    return {"error_kinds": found} if found else {}


def _totals(records: Records, pair: Pair, kinds: KindColumns) -> Iterator[Json]:
    cases = among(records.headline, kinds.counted)
    if not len(cases):
        return
    before, after = (records.tallies[stage].counts for stage in pair)
    old_union, new_union = (
        (side["tp"] + side["fp"] + side["fn"])[cases] for side in (before, after)
    )
    old_iou = np.where(old_union > 0, before["tp"][cases] / np.maximum(old_union, 1), 1.0)
    for kind, all_fixed, all_broken in zip(_KINDS, kinds.fixed, kinds.broken, strict=True):
        fixed, broken = all_fixed[cases], all_broken[cases]
        shares = (fixed - broken) / np.maximum(new_union, 1) * (old_iou if kind in _EXTRA else 1)
        # With nothing left in either mask, the whole gain comes from the islands that went.
        shares = np.where(new_union > 0, shares, 1 - old_iou if kind == "island" else 0.0)
        yield {
            "from_stage": pair[0],
            "to_stage": pair[1],
            "kind": kind,
            "fixed_px": sum(fixed.tolist()),
            "broken_px": sum(broken.tolist()),
            "iou_delta": column_mean(shares),
        }
