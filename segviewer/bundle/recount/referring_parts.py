"""The referring figures as sums over cases, for their paired changes in format 2."""

from collections.abc import Container, Mapping

from segviewer.bundle.recount.formulas import ratio
from segviewer.bundle.recount.resampling import mean_parts
from segviewer.bundle.recount.rules import Cases, Parts, Records, Tally


def _counts(tally: Tally, cases: Cases, scored: Container[int]) -> dict[int, dict[str, int]]:
    kept = [case for case in cases if case in scored]
    return dict(zip(kept, tally.rows(kept), strict=True))


def _share(successes: Mapping[int, bool]) -> Parts:
    outcomes = {case: float(success) for case, success in successes.items()}
    mean = mean_parts(outcomes)
    return Parts(mean.columns, mean.finish, outcomes=list(outcomes.values()))


def giou(records: Records, tally: Tally, cases: Cases, scored: Container[int]) -> Parts:
    return mean_parts({case: tally.scores["iou"][case] for case in cases if case in scored})


def ciou(records: Records, tally: Tally, cases: Cases, scored: Container[int]) -> Parts:
    rows = _counts(tally, cases, scored)
    shared = {case: row["tp"] for case, row in rows.items()}
    union = {case: row["tp"] + row["fp"] + row["fn"] for case, row in rows.items()}
    return Parts([shared, union], lambda sums: ratio(sums[0], sums[1], 1.0))


def n_acc(records: Records, tally: Tally, cases: Cases, scored: Container[int]) -> Parts:
    rows = _counts(tally, cases, scored).items()
    return _share({case: row["fp"] == 0 for case, row in rows if row["tp"] + row["fn"] == 0})


def t_acc(records: Records, tally: Tally, cases: Cases, scored: Container[int]) -> Parts:
    rows = _counts(tally, cases, scored).items()
    return _share({case: row["tp"] + row["fp"] > 0 for case, row in rows if row["tp"] + row["fn"]})


def paired_correct(records: Records, tally: Tally, cases: Cases, scored: Container[int]) -> Parts:
    """Each pair is drawn with the first of its members among `cases`."""
    names = records.tags.get("pair")
    if names is None:
        return _share({})
    members: dict[str, list[int]] = {}
    for case, name in enumerate(names):
        members.setdefault(name, []).append(case)
    members.pop("", None)
    allowed, limit = {*records.headline, *cases}, records.spec["protocol"]["pair_iou"]
    successes = {}
    for case in cases:
        pair = members.pop(names[case], [])
        if len(pair) > 1 and all(member in allowed and member in scored for member in pair):
            successes[case] = min(tally.scores["iou"][member] for member in pair) >= limit
    return _share(successes)
