"""The kinds of error: their check against each case's counts, and their totals."""

from array import array
from collections.abc import Iterator

from segviewer.bundle.documents import Json
from segviewer.bundle.entries import CaseEntry, KindsEntry
from segviewer.bundle.recount.formulas import total
from segviewer.bundle.recount.rules import Records

_EXTRA = ("edge_outside", "spill", "island", "filled_gap")
_KINDS = (*_EXTRA, "edge_inside", "missing_part", "missed_piece", "hole")


def add_case(records: Records, case: CaseEntry, number: int) -> Iterator[str]:
    """Keeps the case's kinds in `records`, and says what is wrong with them."""
    expected = []
    if any(metric["id"] == "outline_recall" for metric in records.spec["metrics"]):
        pairs = sorted({tuple(pair) for pair in records.spec["comparisons"]})
        expected = [pair for pair in pairs if set(pair) <= case.stages.keys()]
    if [entry.stages for entry in case.error_kinds] != expected:
        yield "its kinds of error are not those of the comparisons"
        return
    for entry in case.error_kinds:
        before, after = (case.stages[stage].counts for stage in entry.stages)
        if not _adds_up(entry, before, after):
            yield f"its kinds of error from {' to '.join(entry.stages)} contradict its counts"
        else:
            rows = records.error_kinds.setdefault(entry.stages, {})
            rows[number] = array("d", [*entry.fixed, *entry.broken, *_shares(entry, before, after)])


def _adds_up(entry: KindsEntry, before: Json, after: Json) -> bool:
    if (
        not len(entry.fixed) == len(entry.broken) == len(_KINDS)
        or min(entry.fixed + entry.broken) < 0
    ):
        return False
    for name, part in (("fp", slice(len(_EXTRA))), ("fn", slice(len(_EXTRA), None))):
        fixed, broken = sum(entry.fixed[part]), sum(entry.broken[part])
        if fixed > before[name] or before[name] - fixed + broken != after[name]:
            return False
    return True


def _shares(entry: KindsEntry, before: Json, after: Json) -> list[float]:
    old_union, new_union = (side["tp"] + side["fp"] + side["fn"] for side in (before, after))
    old_iou = before["tp"] / old_union if old_union else 1.0
    if not new_union:
        return [1 - old_iou if kind == "island" else 0.0 for kind in _KINDS]
    return [
        (fixed - broken) / new_union * (old_iou if kind in _EXTRA else 1)
        for kind, fixed, broken in zip(_KINDS, entry.fixed, entry.broken, strict=True)
    ]


def section(records: Records) -> Json:
    found = []
    for pair, by_case in sorted(records.error_kinds.items()):
        rows = [by_case[case] for case in records.headline if case in by_case]
        for at, kind in enumerate(_KINDS if rows else ()):
            found.append(
                {
                    "from_stage": pair[0],
                    "to_stage": pair[1],
                    "kind": kind,
                    "fixed_px": sum(int(row[at]) for row in rows),
                    "broken_px": sum(int(row[len(_KINDS) + at]) for row in rows),
                    "iou_delta": total(row[2 * len(_KINDS) + at] for row in rows) / len(rows),
                }
            )
    return {"error_kinds": found} if found else {}
