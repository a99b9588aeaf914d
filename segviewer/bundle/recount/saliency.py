"""The highest mean F-measure over thresholds, from each case's histogram of levels."""

from collections.abc import Container, Sequence

from segviewer.bundle.recount.formulas import ratio
from segviewer.bundle.recount.rules import Cases, Parts, Records, Tally


def _curve(rows: Sequence[Sequence[int]]) -> list[float]:
    by_level = {level: (outside, inside) for level, outside, inside in rows}
    objects = sum(inside for _, inside in by_level.values())
    false = found = 0
    curve = []
    for level in range(255, -1, -1):
        outside, inside = by_level.get(level, (0, 0))
        false, found = false + outside, found + inside
        if found:
            precision, recall = found / (found + false), found / objects
            curve.append(1.3 * precision * recall / (0.3 * precision + recall))
        else:
            curve.append(0.0)
    return curve


def max_f(records: Records, tally: Tally, cases: Cases, scored: Container[int]) -> Parts:
    if "F curves" not in tally.prepared:
        tally.prepared["F curves"] = {c: _curve(t["levels"]) for c, t in tally.tables.items()}
    curves = {case: tally.prepared["F curves"][case] for case in cases if case in scored}
    columns = [{case: curve[at] for case, curve in curves.items()} for at in range(256)]
    return Parts([dict.fromkeys(curves, 1.0), *columns], lambda sums: ratio(max(sums[1:]), sums[0]))
