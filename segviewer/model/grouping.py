"""The `grouped_` aggregates, in which every sequence, patient or site weighs the same."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from segviewer.model.aggregate import Aggregate, Estimate, Family, Sample, Term, ratio
from segviewer.model.metric import Metric
from segviewer.pixels import Array

GROUPED = "grouped_"
FEW_GROUPS = 10
"""An interval that resamples fewer groups or photos says so."""

_FAMILY = Family(
    title="Means over groups",
    subject="Groups",
    note=lambda _: "The mean of the groups' means: every group weighs the same, whatever its size.",
    is_detail=True,
)


def mean_of_means(cases: Array, values: Array, owners: Array) -> Estimate:
    """The mean over owners of each owner's mean. An owner must lie within one resampled group."""
    distinct, positions, sizes = np.unique(owners, return_inverse=True, return_counts=True)
    shares = 1 / sizes[positions]
    terms = [Term(cases, values * shares), Term(cases, shares)]
    return Estimate.of_sums(terms, ratio, covered=len(distinct))


def _estimate(metric_id: str, sample: Sample) -> Estimate:
    scores = sample.results.column(sample.stage, metric_id)
    cases = sample.cases[~np.isnan(scores[sample.cases])]
    return mean_of_means(cases, scores[cases], sample.results.groups[cases])


def grouped_aggregates(metrics: Iterable[Metric]) -> tuple[Aggregate, ...]:
    return tuple(
        Aggregate(
            id=GROUPED + metric.id,
            label=f"Grouped {metric.label}",
            definition=f"The mean over groups of each group's mean {metric.id}",
            estimate=partial(_estimate, metric.id),
            family=_FAMILY,
            higher_is_better=metric.higher_is_better,
            unit=metric.unit,
            case_metric=metric.id,
        )
        for metric in metrics
    )
