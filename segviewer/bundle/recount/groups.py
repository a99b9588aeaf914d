"""Means of means: over groups, and over the objects of videos."""

from collections import Counter
from collections.abc import Callable, Container, Mapping
from functools import partial

from segviewer.bundle.documents import Json
from segviewer.bundle.recount.formulas import outline_f1, ratio
from segviewer.bundle.recount.rules import AggregateFormula, Cases, Parts, Records, Tally, among
from segviewer.bundle.recount.slices import natural_order
from segviewer.bundle.recount.summed import summed

Scores = tuple[Mapping[int, float], Mapping[int, object]]
"""Each case's score, and whose it is."""
_Scorer = Callable[[Records, Tally, Cases, Container[int]], Scores]


def _two_level(
    scorer: _Scorer, higher_is_better: bool, case_metric: str | None
) -> AggregateFormula:
    def parts(records: Records, tally: Tally, cases: Cases, scored: Container[int]) -> Parts:
        scores, owners = scorer(records, tally, cases, scored)
        sizes = Counter(owners.values())
        shares = {case: 1 / sizes[owner] for case, owner in owners.items()}
        weighted = {case: scores[case] * share for case, share in shares.items()}
        return Parts([weighted, shares], lambda sums: ratio(sums[0], sums[1]))

    def items(records: Records, tally: Tally, cases: Cases, scored: Container[int]) -> int:
        return len(set(scorer(records, tally, cases, scored)[1].values()))

    return summed(parts, higher_is_better=higher_is_better, case_metric=case_metric, items=items)


def grouped(metric: str, higher_is_better: bool) -> AggregateFormula:
    def scorer(records: Records, tally: Tally, cases: Cases, scored: Container[int]) -> Scores:
        kept = [case for case in among(cases, tally.has_score(metric)).tolist() if case in scored]
        scores = dict(zip(kept, tally.scores[metric][kept].tolist(), strict=True))
        return scores, dict(zip(kept, records.photos[kept].tolist(), strict=True))

    return _two_level(scorer, higher_is_better, metric)


def _inner_frames(records: Records, tally: Tally) -> set[int]:
    if "inner frames" not in tally.prepared:
        places = list(zip(records.tags["sequence"], records.tags["image_id"], strict=True))
        frames: dict[str, set[str]] = {}
        for sequence, frame in places:
            frames.setdefault(sequence, set()).add(frame)
        ends = {
            (sequence, pick(names, key=natural_order))
            for sequence, names in frames.items()
            for pick in (min, max)
        }
        tally.prepared["inner frames"] = {c for c, place in enumerate(places) if place not in ends}
    inner: set[int] = tally.prepared["inner frames"]
    return inner


def _over_objects(
    score: Callable[[Json], float],
    records: Records,
    tally: Tally,
    cases: Cases,
    scored: Container[int],
) -> Scores:
    inner = set() if records.spec["subset"] else _inner_frames(records, tally)
    kept = [case for case in cases if case in scored and case in inner]
    scores = dict(zip(kept, map(score, tally.rows(kept)), strict=True))
    return scores, {case: records.tags["object"][case] for case in kept}


def _j(counts: Json) -> float:
    return counts["j_intersection"] / counts["j_union"] if counts["j_union"] else 1.0


def _f(counts: Json) -> float:
    return outline_f1(counts, "f_")


VIDEO_FIGURES = {
    name: _two_level(partial(_over_objects, score), True, None)
    for name, score in (("jf_mean", lambda c: (_j(c) + _f(c)) / 2), ("j_mean", _j), ("f_mean", _f))
}
