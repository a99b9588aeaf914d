"""Works out each case's scores from its counts, and gathers what the figures need."""

from collections.abc import Sequence

import numpy as np

from segviewer.bundle.columns import Array, CaseColumns, ResultColumns, in_blocks
from segviewer.bundle.documents import Json
from segviewer.bundle.recount.rules import Measured, Records, Rules, Subject, Tally

_PHOTOS = "images"


def records_of(
    rules: Rules,
    spec: Json,
    cases: CaseColumns,
    problems: list[Json],
    detections: Json | None = None,
) -> Records:
    metrics = [metric["id"] for metric in spec["metrics"]]
    tallies: dict[Subject, Tally] = {}
    for stage, results in cases.stages.items():
        tallies[stage] = _tally(rules, spec["protocol"], results, metrics)
        tallies[stage].detections = (detections or {}).get(stage)
    for pair, results in cases.parities.items():
        tallies[pair] = _tally(rules, spec["protocol"], results, rules.parity_metrics)
    photos = photo_numbers(cases, spec.get("group"))
    return Records(rules, spec, problems, cases, tallies, photos, detections)


def empty_tally(cases: int) -> Tally:
    return Tally(np.zeros(cases, np.bool_), counts={}, scores={})


def _tally(rules: Rules, protocol: Json, results: ResultColumns, metrics: Sequence[str]) -> Tally:
    scores = {metric: np.full(len(results.scored), np.nan) for metric in metrics}
    tally = Tally(results.scored, results.counts, scores)
    for case, details in results.details.items():
        if details.classes:
            tally.classes[case] = {each.class_id: each.counts for each in details.classes}
        if details.tables:
            tally.tables[case] = details.tables
    for block in in_blocks(np.flatnonzero(results.scored)):
        cases = block.tolist()
        measured = [
            Measured(counts, tally.classes.get(case, {}), protocol, tally.tables.get(case))
            for case, counts in zip(cases, tally.rows(cases), strict=True)
        ]
        for metric, column in scores.items():
            column[block] = np.array(list(map(rules.formulas[metric].compute, measured)), float)
    for metric, stated in results.scores.items():
        # They nearly always agree, and a vast corpus has no room for both.
        if metric in scores and np.array_equal(scores[metric], stated, equal_nan=True):
            scores[metric] = stated
    return tally


def photo_numbers(cases: CaseColumns, group: str | None) -> Array:
    """Cases share a number by their group, else by their `image_id`, else by their photo."""
    keys: list[object] = list(range(len(cases)))
    # Each rule overrides the one before.
    if photos := cases.layers.get(_PHOTOS):
        hashes = photos.source_sha256.view("V32").ravel().tolist()
        for case in np.flatnonzero(photos.present).tolist():
            keys[case] = hashes[case]
    for rule, tag in (("id", "image_id"), ("group", group)):
        for case, text in enumerate(cases.tags.get(tag or "", ())):
            if text:
                keys[case] = rule, text
    number_of: dict[object, int] = {}
    return np.array([number_of.setdefault(key, len(number_of)) for key in keys], np.intp)
