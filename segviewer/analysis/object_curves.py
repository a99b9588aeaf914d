"""Precision against recall at an IoU of 0.5, for stages whose objects have scores."""

from dataclasses import dataclass

import numpy as np

from segviewer.metrics.average_precision import RECALL_POINTS
from segviewer.model.objects import PREDICTIONS, REFERENCES, Expected
from segviewer.model.results import Results
from segviewer.pixels import Array


@dataclass(frozen=True)
class Curve:
    """At each of `RECALL_POINTS`, the best precision from there on, and the score that gets there.

    A recall that is never reached has a precision of 0 and a score of NaN.
    """

    precision: Array
    scores: Array


def class_curves(results: Results, stage: str) -> dict[int, Curve]:
    """By class of the reference. It is empty unless every object has a score."""
    tables = results.stage(stage).tables
    if PREDICTIONS.name not in tables:
        return {}
    predicted, expected = tables[PREDICTIONS.name], tables[REFERENCES.name]
    columns = predicted.columns
    if not len(predicted.case) or not columns["has_score"].all():
        return {}
    # The lowest bit stands for objects of any size at an IoU of 0.5.
    counts = results.headline[predicted.case] & (columns["ap_ignored"] & 1 == 0)
    rows = np.flatnonzero(counts)[np.argsort(-columns["score"][counts], kind="stable")]
    is_object = results.headline[expected.case] & results.stage(stage).scored[expected.case]
    is_object &= expected.columns["outcome"] != Expected.CROWD
    classes, sizes = np.unique(expected.columns["class_id"][is_object], return_counts=True)
    curves = {}
    for class_id, objects in zip(classes.tolist(), sizes.tolist(), strict=True):
        own = rows[columns["class_id"][rows] == class_id]
        curves[class_id] = _curve(columns["ap_hits"][own] & 1, columns["score"][own], objects)
    return curves


def _curve(hits: Array, scores: Array, objects: int) -> Curve:
    found = np.cumsum(hits)
    precision = found / np.arange(1, len(hits) + 1)
    best = np.maximum.accumulate(precision[::-1])[::-1]
    reached = np.searchsorted(found / objects, RECALL_POINTS)
    return Curve(np.append(best, 0)[reached], np.append(scores, np.nan)[reached])


def mean_curve(curves: dict[int, Curve]) -> Curve:
    """The mean over classes, whose own mean is AP50."""
    precision = np.mean([curve.precision for curve in curves.values()], axis=0)
    return Curve(precision, np.full(len(RECALL_POINTS), np.nan))
