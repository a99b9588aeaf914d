"""Why IoU changed: the share of each kind of error, for one case or for a corpus."""

import math
from collections.abc import Sequence
from itertools import compress

import msgspec
import numpy as np

from segviewer.analysis.query import Query
from segviewer.analysis.tables import Cell, Table, Tone
from segviewer.metrics.sums import exact_sum
from segviewer.model.error_kinds import BROKEN_COUNTS, FIXED_COUNTS, KINDS, iou_deltas
from segviewer.model.metric import TIE
from segviewer.model.results import CaseCounts, Results
from segviewer.model.review import Pair
from segviewer.model.text import change_text
from segviewer.pixels import Array

_SMALLEST_SHARE_NAMED = 0.15


class KindChange(msgspec.Struct, frozen=True):
    """One kind over some cases. Pixels are summed, and `iou_delta` is the mean over the cases."""

    kind: str
    fixed_px: int
    broken_px: int
    iou_delta: float


def _matrix(counts: CaseCounts, names: Sequence[str]) -> Array:
    return np.column_stack([counts.columns[name] for name in names])


def case_deltas(counts: CaseCounts) -> Array:
    """A row for each case and a column for each kind. A row adds up to the case's change in IoU."""
    return iou_deltas(
        _matrix(counts, FIXED_COUNTS),
        _matrix(counts, BROKEN_COUNTS),
        overlap=counts.columns["earlier_overlap"],
        union=counts.columns["earlier_union"],
    )


def holding_cases(counts: CaseCounts) -> Array:
    """Marks the cases in which the explained class is in the reference or in either stage."""
    marked: Array = counts.columns["earlier_union"] + _matrix(counts, BROKEN_COUNTS).sum(axis=1) > 0
    return marked


def kind_changes(counts: CaseCounts, chosen: Array) -> list[KindChange]:
    """One entry for each kind; none if no chosen case was counted."""
    chosen = chosen & counts.counted
    if not chosen.any():
        return []
    deltas = case_deltas(counts)[chosen]
    return [
        KindChange(
            kind=kind.id,
            fixed_px=int(counts.columns[FIXED_COUNTS[at]][chosen].sum()),
            broken_px=int(counts.columns[BROKEN_COUNTS[at]][chosen].sum()),
            iou_delta=exact_sum(deltas[:, at]) / len(deltas),
        )
        for at, kind in enumerate(KINDS)
    ]


def kinds_words(changes: Sequence[KindChange], subject: str = "Mean IoU") -> str:
    """Names the largest gains and losses."""
    total = math.fsum(change.iou_delta for change in changes)
    moved = sum(abs(change.iou_delta) for change in changes)
    text = f"{subject} changed by {change_text(total)}."
    for sign, verb in ((1, "gained most from less"), (-1, "lost most to more")):
        ranked = sorted(zip(changes, KINDS, strict=True), key=lambda e: -sign * e[0].iou_delta)
        named = [
            f"{kind.label.lower()} ({change_text(change.iou_delta)})"
            for place, (change, kind) in enumerate(ranked[:2])
            if sign * change.iou_delta > (moved * _SMALLEST_SHARE_NAMED / 2 if place else TIE)
        ]
        if named:
            text += f" It {verb} {' and '.join(named)}."
    return text


def kind_query(results: Results, counts: CaseCounts, chosen: Array, position: int) -> Query | None:
    """Finds the cases in which a kind moved IoU the way that it did overall."""
    return _query(results, _chosen_deltas(counts, chosen)[:, position], position)


def _chosen_deltas(counts: CaseCounts, chosen: Array) -> Array:
    deltas: Array = case_deltas(counts) * (chosen & counts.counted)[:, None]
    return deltas


def _query(results: Results, deltas: Array, position: int) -> Query | None:
    sign = 1 if deltas.sum() >= 0 else -1
    case_ids = tuple(compress(results.case_ids, (deltas * sign > TIE).tolist()))
    words = f"{'less' if sign > 0 else 'more'} {KINDS[position].label.lower()}"
    return Query(case_ids=case_ids, chosen_as=words) if case_ids else None


def kinds_table(
    results: Results, pair: Pair, counts: CaseCounts, chosen: Array, subject: str = "Mean IoU"
) -> Table:
    changes = kind_changes(counts, chosen)
    deltas = _chosen_deltas(counts, chosen)
    rows = []
    for at in sorted(range(len(changes)), key=lambda at: -changes[at].iou_delta):
        kind, change = KINDS[at], changes[at]
        name = Cell(kind.label, query=_query(results, deltas[:, at], at), pair=pair)
        tone: Tone = "good" if change.iou_delta > TIE else "bad" if change.iou_delta < -TIE else ""
        size = Cell(change_text(change.iou_delta), tone)
        rows.append([name, Cell(kind.meaning), size])
    return Table(
        title=f"Why: {' → '.join(pair)} by kind of error",
        header=["Kind", "What it is", "Change in IoU"],
        rows=rows,
        lead=kinds_words(changes, subject) if changes else "",
        note="The kinds add up exactly to the change. A gain means less of that error.",
        text_columns=2,
    )
