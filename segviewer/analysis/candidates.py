"""Every stage against one baseline, in one table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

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
    figure, scope = lead_of(results).figure, headline_query(results)
    ranked = rank_candidates(results, baseline, gates)
    rows = []
    for candidate in ranked:
        stage, comparison = candidate.stage, candidate.comparison
        means = stage_means(results, stage)
        row = [
            Cell(stage, query=Query(), pair=(baseline, stage)) if comparison else Cell(stage),
            Cell(descriptions.get(stage, "")),
            coverage_cell(stage, cases=means.cases, total=means.cases_total, scope=scope),
            Cell(score_text(candidate.value, figure.unit)),
        ]
        if comparison:
            change = comparison[figure.id]
            row += [
                change_cell(change, figure),
                interval_cell(change, figure.unit, comparison.groups),
            ]
        else:
            row += [Cell("baseline"), Cell("")]
        row.append(
            Cell(NO_VALUE if candidate.first_share is None else f"{candidate.first_share:.0%}")
        )
        if any(each.verdict for each in ranked):
            row.append(
                Cell(candidate.verdict or "", VERDICT_TONES.get(candidate.verdict or "", ""))
            )
        rows.append(row)
    header = [
        "Stage",
        "Made by",
        "Cases",
        figure.label,
        "Change",
        "95% interval",
        "First in",
        "Gates",
    ]
    best = ranked[0]
    lead = f"{best.stage} has the best {figure.label}"
    if best.first_share is not None:
        lead += f", and comes first in {best.first_share:.0%} of resamples"
    note = (
        "First in: how often the stage is best when photos are resampled; tied stages share it. "
        "The best of many looks better than it is, so confirm it on new data."
    )
    title = f"All stages against {baseline}"
    has_descriptions = any(descriptions.values())
    kept = [at for at in range(len(rows[0])) if has_descriptions or header[at] != "Made by"]
    rows = [[row[at] for at in kept] for row in rows]
    return Table(title, [header[at] for at in kept], rows, f"{lead}.", note, 1 + has_descriptions)
