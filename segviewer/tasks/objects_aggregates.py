"""The figures of many photos of objects: pooled PQ and F1, and the errors by cause."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from segviewer.metrics.average_precision import mean_over_classes
from segviewer.model.aggregate import Aggregate, Estimate, Family, Sample, Term
from segviewer.model.counter import Table
from segviewer.model.objects import PREDICTIONS, REFERENCES, Expected, Predicted, outcome_words
from segviewer.pixels import Array

UNIT = "objects"
_COUNTS = ("objects_matched", "objects_false", "objects_missed", "matched_iou")

_Quality = Callable[[Array, Array, Array], Array]
"""Takes the matched objects, the objects that count against them, and the sum of IoUs."""


def _class_terms(sample: Sample) -> list[Term]:
    scores = sample.scores
    return [
        Term(scores.class_case[rows], scores.per_class.counts[name][rows])
        for rows in scores.class_rows(sample.mask).values()
        for name in _COUNTS
    ]


def _class_mean(quality: _Quality, sample: Sample) -> Estimate:
    def formula(totals: Array) -> Array:
        matched, false, missed, ious = totals.reshape(len(totals), -1, len(_COUNTS)).T
        objects = matched + (false + missed) / 2
        values = quality(matched, np.maximum(objects, 0.5), ious)
        return mean_over_classes(np.where(objects > 0, values, np.nan))

    terms = sample.shared(_class_terms)
    if not terms:
        return Estimate(None, covered=len(sample.cases))
    return Estimate.of_sums(terms, formula, covered=len(sample.cases))


def _pooled_f1(sample: Sample) -> Estimate:
    def formula(totals: Array) -> Array:
        matched, false, missed = totals.T
        objects = 2 * matched + false + missed
        return np.where(objects > 0, 2 * matched / np.maximum(objects, 1), 1.0)

    if not len(sample.cases):
        return Estimate(None, covered=0)
    terms = [Term(sample.cases, sample.count(name)) for name in _COUNTS[:3]]
    return Estimate.of_sums(terms, formula, covered=len(sample.cases))


_POOLED = Family(
    title="Objects, pooled over photos",
    subject="Objects",
    note=lambda _: "PQ, SQ and RQ are computed for each class, and then averaged over the classes.",
)
POOLED_AGGREGATES = (
    Aggregate(
        id="pooled_pq",
        label="Pooled PQ",
        definition="Panoptic quality of each class from summed counts, averaged over the classes",
        estimate=partial(_class_mean, lambda matched, objects, ious: ious / objects),
        family=_POOLED,
        case_metric="pq",
        is_in_answer=True,
    ),
    Aggregate(
        id="pooled_sq",
        label="Pooled SQ",
        definition="Mean IoU of each class's matched objects, or 0, averaged over the classes",
        estimate=partial(_class_mean, lambda matched, _, ious: ious / np.maximum(matched, 1)),
        family=_POOLED,
    ),
    Aggregate(
        id="pooled_rq",
        label="Pooled RQ",
        definition="Object F1 of each class from summed counts, averaged over the classes",
        estimate=partial(_class_mean, lambda matched, objects, _: matched / objects),
        family=_POOLED,
    ),
    Aggregate(
        id="pooled_object_f1",
        label="Pooled object F1",
        definition="Object F1 from counts summed over the photos and classes",
        estimate=_pooled_f1,
        family=_POOLED,
        case_metric="object_f1",
    ),
)


def _total(table: Table, column: str, value: int, sample: Sample) -> Estimate:
    if not len(sample.cases):
        return Estimate(None, covered=0)
    rows = sample.scores.tables[table.name]
    by_case = np.bincount(rows.case[rows.columns[column] == value], minlength=len(sample.results))
    terms = [Term(sample.cases, by_case[sample.cases])]
    estimate = Estimate.of_sums(terms, lambda totals: totals[:, 0], covered=len(sample.cases))
    return replace(estimate, behind=(by_case > 0) & sample.mask)


_FALSE = Family(title="False objects by cause", subject="Objects", is_detail=True)
_MISSED = Family(title="Missed objects by cause", subject="Objects", is_detail=True)
_REGROUPED = Family(title="Splits and merges", subject="Objects", is_detail=True)
_FALSE_CAUSES = {
    Predicted.POOR_OVERLAP: "whose best IoU in their class is from 0.1 up to 0.5",
    Predicted.WRONG_CLASS: "with an IoU of 0.5 or more with an object of another class",
    Predicted.DUPLICATE: "with an IoU of 0.5 or more with an object that is already matched",
    Predicted.BACKGROUND: "with an IoU under 0.1 with every object",
    Predicted.OTHER: "that no other cause fits",
}
_MISSED_CAUSES = {
    Expected.LOW_SCORE: "that a result under min_score would match",
    Expected.POOR_OVERLAP: "on which a prediction of their class has an IoU of 0.1 or more",
    Expected.WRONG_CLASS: "on which a prediction of another class has an IoU of 0.5 or more",
    Expected.UNDETECTED: "that no other cause fits",
}


def _count(
    name: str, label: str, definition: str, estimate: Callable[[Sample], Estimate], family: Family
) -> Aggregate:
    return Aggregate(name, label, definition, estimate, family, higher_is_better=False, unit=UNIT)


CAUSE_AGGREGATES = (
    *(
        _count(
            f"false_{cause.name.lower()}",
            f"False: {outcome_words(cause)}",
            f"The number of false objects {words}",
            partial(_total, PREDICTIONS, "outcome", cause),
            _FALSE,
        )
        for cause, words in _FALSE_CAUSES.items()
    ),
    *(
        _count(
            f"missed_{cause.name.lower()}",
            f"Missed: {outcome_words(cause)}",
            f"The number of missed objects {words}",
            partial(_total, REFERENCES, "outcome", cause),
            _MISSED,
        )
        for cause, words in _MISSED_CAUSES.items()
    ),
    _count(
        "splits",
        "Splits",
        "The number of reference objects that hold most of two or more predictions",
        partial(_total, REFERENCES, "is_split", 1),
        _REGROUPED,
    ),
    _count(
        "merges",
        "Merges",
        "The number of predictions that hold most of two or more reference objects",
        partial(_total, PREDICTIONS, "is_merge", 1),
        _REGROUPED,
    ),
)
