"""Works out each case's scores from its counts, and gathers what the figures need."""

from collections.abc import Mapping, Sequence

import numpy as np

from segviewer.bundle.columns import Array, CaseColumns, ResultColumns, Subject, in_blocks
from segviewer.bundle.documents import Json
from segviewer.bundle.recount.rules import Measured, Records, Rules, Tally

Scores = Mapping[Subject, dict[str, Array]]
"""For each subject, a column for each metric."""


def recounted_scores(rules: Rules, spec: Json, cases: CaseColumns) -> Scores:
    stage_metrics = [metric["id"] for metric in spec["metrics"]]
    scores = {}
    for subject, results in cases.subjects.items():
        metrics = stage_metrics if subject in cases.stages else rules.parity_metrics
        scores[subject] = _scores(rules, spec["protocol"], _tally(results, {}), metrics)
    return scores


def _scores(rules: Rules, protocol: Json, tally: Tally, metrics: Sequence[str]) -> dict[str, Array]:
    scores = {metric: np.full(len(tally.scored), np.nan) for metric in metrics}
    for block in in_blocks(np.flatnonzero(tally.scored)):
        cases = block.tolist()
        measured = [
            Measured(counts, tally.classes.get(case, {}), protocol, tally.tables.get(case))
            for case, counts in zip(cases, tally.rows(cases), strict=True)
        ]
        for metric, column in scores.items():
            column[block] = np.array(list(map(rules.formulas[metric].compute, measured)), float)
    return scores


def records_of(
    rules: Rules,
    spec: Json,
    cases: CaseColumns,
    scores: Scores,
    problems: Sequence[Json] = (),
    detections: Json | None = None,
) -> Records:
    """`scores` are those that `recounted_scores` gives."""
    tallies = {subject: _tally(each, scores[subject]) for subject, each in cases.subjects.items()}
    for stage in cases.stages:
        tallies[stage].detections = (detections or {}).get(stage)
    return Records(rules, spec, list(problems), cases, tallies, detections)


def empty_tally(cases: int) -> Tally:
    return Tally(np.zeros(cases, np.bool_), counts={}, scores={})


def _tally(results: ResultColumns, scores: dict[str, Array]) -> Tally:
    tally = Tally(results.scored, results.counts, scores)
    for case, details in results.details.items():
        if details.classes:
            tally.classes[case] = {each.class_id: each.counts for each in details.classes}
        if details.tables:
            tally.tables[case] = details.tables
    return tally
