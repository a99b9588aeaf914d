"""The figures of referring segmentation, where each case is a command."""

from collections.abc import Container, Sequence

from segviewer.bundle.documents import Json
from segviewer.bundle.recount.formulas import average, ratio
from segviewer.bundle.recount.rules import TIE, Cases, Records, Tally, among

Figure = tuple[float | None, int]


def _share(outcomes: Sequence[float]) -> Figure:
    return average(map(float, outcomes)), len(outcomes)


def giou(records: Records, tally: Tally, cases: Cases, scored: Container[int]) -> Figure:
    return _share([tally.scores["iou"][case] for case in cases if case in scored])


def ciou(records: Records, tally: Tally, cases: Cases, scored: Container[int]) -> Figure:
    rows = tally.rows(case for case in cases if case in scored)
    if not rows:
        return None, 0
    shared = sum(row["tp"] for row in rows)
    union = shared + sum(row["fp"] + row["fn"] for row in rows)
    return ratio(shared, union, 1.0), len(rows)


def n_acc(records: Records, tally: Tally, cases: Cases, scored: Container[int]) -> Figure:
    rows = tally.rows(case for case in cases if case in scored)
    return _share([row["fp"] == 0 for row in rows if row["tp"] + row["fn"] == 0])


def t_acc(records: Records, tally: Tally, cases: Cases, scored: Container[int]) -> Figure:
    rows = tally.rows(case for case in cases if case in scored)
    return _share([row["tp"] + row["fp"] > 0 for row in rows if row["tp"] + row["fn"] > 0])


def paired_correct(records: Records, tally: Tally, cases: Cases, scored: Container[int]) -> Figure:
    """Over the pairs that reach into `cases`, unless they would bring a held-out case along."""
    if "pair" not in records.tags:
        return None, 0
    names = {records.tags["pair"][case] for case in cases} - {""}
    pairs: dict[str, list[int]] = {name: [] for name in names}
    for case, name in enumerate(records.tags["pair"]):
        if name in pairs:
            pairs[name].append(case)
    allowed, limit = {*records.headline, *cases}, records.spec["protocol"]["pair_iou"]
    outcomes = []
    for members in pairs.values():
        if len(members) > 1 and all(case in allowed and case in scored for case in members):
            outcomes.append(min(tally.scores["iou"][case] for case in members) >= limit)
    return _share(outcomes)


def interventions_section(records: Records) -> Json:
    """It stands beside the referring figures, and is absent without them."""
    pairs = records.spec["comparisons"]
    if "paired_correct" not in records.aggregates or not pairs:
        return {}
    return {"interventions": [_interventions(records, *pair) for pair in pairs]}


def _interventions(records: Records, from_stage: str, to_stage: str) -> Json:
    before, after = records.tallies[from_stage], records.tallies[to_stage]
    paired = among(records.headline, before.scored & after.scored)
    touched = among(paired, records.changed(from_stage, to_stage))
    gains = (after.scores["iou"][touched] - before.scores["iou"][touched]).tolist()
    harmful = sum(gain < -TIE for gain in gains)
    return {
        "from_stage": from_stage,
        "to_stage": to_stage,
        "cases": len(paired),
        "touched": len(touched),
        "touched_share": ratio(len(touched), len(paired)),
        "helpful": sum(gain > TIE for gain in gains),
        "harmful": harmful,
        "harmful_share": ratio(harmful, len(touched)),
    }
