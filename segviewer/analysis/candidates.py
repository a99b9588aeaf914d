"""Every stage against one baseline, in one table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from segviewer.analysis.answer import unchanged_text
from segviewer.analysis.bootstrap import resample
from segviewer.analysis.changes import compare
from segviewer.analysis.estimates import estimates
from segviewer.analysis.gates import decide_all, overall
from segviewer.analysis.lead import lead_of
from segviewer.analysis.means import stage_means
from segviewer.analysis.query import Query
from segviewer.analysis.tables import (
    VERDICT_TONES,
    Cell,
    Table,
    change_cell,
    coverage_cell,
    headline_query,
    interval_cell,
)
from segviewer.model.aggregate import Aggregate, Resampler, Sums, mean_terms, ratio
from segviewer.model.comparison import Comparison
from segviewer.model.gate import Gate, Verdict
from segviewer.model.metric import TIE, Metric
from segviewer.model.results import Results
from segviewer.model.text import NO_VALUE, score_text

_LONGEST_DESCRIPTION = 70


@dataclass(frozen=True)
class Candidate:
    """One stage. The baseline itself has no comparison and no verdict."""

    stage: str
    value: float | None
    comparison: Comparison | None
    verdict: Verdict | None
    first_share: float | None
    """How often it is best when photos are resampled. None if it lacks cases that others have."""


def describe_stage(about: str, facts: Mapping[str, object]) -> str:
    """A replayed stage's refiner and parameters, or else the user's own words."""
    replay = facts.get("replay")
    if isinstance(replay, dict) and isinstance(replay.get("parameters"), dict):
        settings = ", ".join(f"{key}={value}" for key, value in replay["parameters"].items())
        about = f"{replay.get('refiner')} on {replay.get('parent')}: {settings}".rstrip(": ")
    return about if len(about) <= _LONGEST_DESCRIPTION else f"{about[: _LONGEST_DESCRIPTION - 1]}…"


def first_shares(results: Results, figure: Metric | Aggregate) -> dict[str, float]:
    """Only stages that cover every scored case compete, and tied ones share the place."""
    scored = {name: scores.scored & results.headline for name, scores in results.stages.items()}
    cases = np.logical_or.reduce(list(scored.values()))
    rivals = [stage for stage in results.stages if np.array_equal(scored[stage], cases)]
    resamplers: dict[str, Resampler] = {}
    for stage in rivals:
        if isinstance(figure, Aggregate):
            ((estimate,),) = estimates(results, [figure], [stage], cases)
            if estimate.resampler:
                resamplers[stage] = estimate.resampler()
        else:
            scores = results.column(stage, figure.id)
            defined = np.flatnonzero(cases & ~np.isnan(scores))
            resamplers[stage] = Sums(mean_terms(defined, scores[defined]), ratio)
    if len(resamplers) < 2 or not cases.any():
        return {}
    gains = np.array(resample([*resamplers.values()], results.groups, cases, memo=results.memo))
    gains = gains[:, ~np.isnan(gains).any(axis=0)] * figure.sign
    if not gains.size:
        return {}
    is_first = gains >= gains.max(axis=0) - TIE
    shares = (is_first / is_first.sum(axis=0)).mean(axis=1)
    return dict(zip(resamplers, shares.tolist(), strict=True))


def candidate_gates(gates: Sequence[Gate], stage: str) -> list[Gate]:
    """The gates as they would be with this stage in place of the tested one."""
    return [gate.testing(stage) for gate in gates]


def rank_candidates(results: Results, baseline: str, gates: Sequence[Gate]) -> list[Candidate]:
    """Best first. A stage that lacks cases comes after those that have them all."""
    figure = lead_of(results).figure
    shares = first_shares(results, figure)
    found = []
    for stage in results.stages:
        comparison, verdict = None, None
        if stage != baseline:
            comparison = compare(results, (baseline, stage), only=[figure.id])
            own = [gate for gate in candidate_gates(gates, stage) if not gate.parity]
            verdict = overall(each.verdict for each in decide_all(results, own)) if own else None
        value = stage_means(results, stage)[figure.id]
        found.append(Candidate(stage, value, comparison, verdict, shares.get(stage)))

    def place(candidate: Candidate) -> tuple[bool, bool, float]:
        is_unranked = bool(shares) and candidate.first_share is None
        return is_unranked, candidate.value is None, -(candidate.value or 0) * figure.sign

    return sorted(found, key=place)


def candidates_table(
    results: Results, baseline: str, gates: Sequence[Gate], descriptions: Mapping[str, str]
) -> Table:
    figure, ranked = lead_of(results).figure, rank_candidates(results, baseline, gates)
    rows = [_cells(results, baseline, each, descriptions.get(each.stage, "")) for each in ranked]
    header = [name for name in rows[0] if any(row[name].text for row in rows)]
    note = (
        "First in: how often the stage is best when photos are resampled; tied stages share it. "
        "The best of many looks better than it is, so confirm it on new data."
    )
    cells = [[row[name] for name in header] for row in rows]
    words = " ".join([_best_words(ranked, figure), *_unchanged_words(results, ranked)])
    return Table(f"All stages against {baseline}", header, cells, words, note)


def _cells(results: Results, baseline: str, candidate: Candidate, about: str) -> dict[str, Cell]:
    """By heading. A column that is blank for every stage is left out."""
    figure, stage, comparison = lead_of(results).figure, candidate.stage, candidate.comparison
    means, scope = stage_means(results, stage), headline_query(results)
    name, change, interval = Cell(stage), Cell("baseline"), Cell("")
    if comparison:
        name = Cell(stage, query=Query(), pair=(baseline, stage))
        change = change_cell(comparison[figure.id], figure)
        interval = interval_cell(comparison[figure.id], figure.unit, comparison.groups)
    share, verdict = candidate.first_share, candidate.verdict or ""
    return {
        "Stage": name,
        "Cases": coverage_cell(stage, cases=means.cases, total=means.cases_total, scope=scope),
        figure.label: Cell(score_text(candidate.value, figure.unit)),
        "Change": change,
        "95% interval": interval,
        "First in": Cell(NO_VALUE if share is None else f"{share:.0%}"),
        "Gates": Cell(verdict, VERDICT_TONES.get(verdict, "")),
        "Made by": Cell(about),
    }


def _unchanged_words(results: Results, ranked: Sequence[Candidate]) -> Iterator[str]:
    """Names each stage whose masks are those of an earlier one."""
    values = {each.stage: each.value for each in ranked}
    stages, only = list(results.stages), [lead_of(results).figure.id]
    for number, stage in enumerate(stages):
        for earlier in (each for each in stages[:number] if values[each] == values[stage]):
            comparison = compare(results, (earlier, stage), only=only)
            if comparison.cases and not comparison.changed:
                yield unchanged_text((earlier, stage), comparison.cases)
                break


def _best_words(ranked: Sequence[Candidate], figure: Metric | Aggregate) -> str:
    best = ranked[0]
    if best.value is None:
        return f"No stage has a value of {figure.label}."
    tied = [
        each.stage
        for each in ranked
        if each.value is not None and abs(each.value - best.value) <= TIE
    ]
    if len(tied) > 1:
        return f"{', '.join(tied[:-1])} and {tied[-1]} tie for the best {figure.label}."
    text = f"{best.stage} has the best {figure.label}"
    if best.first_share is not None:
        text += f", and comes first in {best.first_share:.0%} of resamples"
    return f"{text}."
