"""Precision-recall curves of soft mask stages, for their bundles to record."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from segviewer.model.metric import Counts
from segviewer.model.results import Results
from segviewer.sources.base import Corpus
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress, no_progress
from segviewer.tasks.sweeps import THRESHOLDS, swept_id
from segviewer.workspace.evaluation import Evaluation


def with_curves(
    evaluation: Evaluation, progress: Progress = no_progress, results: Results | None = None
) -> Corpus:
    """Adds `pixel_curve` to the facts of each stage that has a threshold.

    It covers the headline cases of `results`, which may be a subset; by default, of the corpus.
    """
    corpus = evaluation.corpus
    if not corpus.task.kind.is_binary or not corpus.has_reference:
        return corpus
    sources = dict(corpus.sources)
    for stage in corpus.stages:
        source = sources[stage]
        # The sweep would take a stage's own void value for a level.
        if source.spec.threshold is None or source.spec.ignore is not None:
            continue
        results = results or evaluation.score(progress)
        swept = evaluation.measurer.threshold_sweep(corpus, stage, progress)
        _require_same_files(results, swept)
        if curve := _curve(stage, source.spec.threshold, results, swept):
            sources[stage] = replace(source, facts=source.facts | {"pixel_curve": curve})
    return replace(corpus, sources=sources)


def _require_same_files(results: Results, swept: Results) -> None:
    """The sweep reads the files again, and its curve must describe those that were scored."""
    rows = [swept.index_of[case_id] for case_id in results.case_ids]
    for source, column in swept.layers.items():
        scored = results.layers[source]
        differs = (column.source_sha256[rows] != scored.source_sha256).any(axis=1)
        changed = np.flatnonzero(differs & column.present[rows] & scored.present)
        if len(changed):
            raise InputError(
                f"The {source} of {results.case_ids[changed[0]]} changed after it was scored.",
                "Score or reload the corpus, and export again.",
            )


def _curve(stage: str, threshold: float, results: Results, swept: Results) -> dict[str, Any] | None:
    chosen = results.headline & results.stages[stage].scored
    positions = [swept.index_of[results.case_ids[at]] for at in np.flatnonzero(chosen).tolist()]
    in_sweep = np.zeros(len(swept), np.bool_)
    in_sweep[positions] = True
    if not positions or not swept.stages[stage].scored[in_sweep].all():
        return None
    own = results.stages[stage].pooled(chosen).counts
    if not own["tp"] + own["fn"]:
        return None
    totals = swept.stages[stage].pooled(in_sweep).counts
    points = _points(totals)
    recall = [point["recall"] for point in points.values()]
    precision = [point["precision"] for point in points.values()]
    return {
        "cases": len(positions),
        "score_floor": THRESHOLDS[0],
        "ap": average_precision(recall, precision),
        "thresholds": list(points),
        "recall": recall,
        "precision": precision,
        "operating_point": _point(own) | {"threshold": threshold},
    }


def _points(totals: Counts) -> dict[float, dict[str, float]]:
    """By threshold, strictest first, whichever way round the stage is stored."""
    counts = {
        threshold: {name: totals[swept_id(name, threshold)] for name in ("tp", "fp", "fn")}
        for threshold in THRESHOLDS
    }
    predicted = {threshold: found["tp"] + found["fp"] for threshold, found in counts.items()}
    ordered = sorted(THRESHOLDS, key=lambda threshold: (predicted[threshold], -threshold))
    # Where nothing is predicted there is no precision.
    return {threshold: _point(counts[threshold]) for threshold in ordered if predicted[threshold]}


def _point(counts: Counts) -> dict[str, float]:
    found, predicted = counts["tp"], counts["tp"] + counts["fp"]
    return {
        "precision": found / predicted if predicted else 1.0,
        "recall": found / (found + counts["fn"]),
    }


def average_precision(recall: list[float], precision: list[float]) -> float:
    """Each step in recall earns the best precision from there on; recall not reached earns none."""
    steps = zip([0.0, *recall], recall, strict=False)
    return math.fsum((now - last) * max(precision[at:]) for at, (last, now) in enumerate(steps))
