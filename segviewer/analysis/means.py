"""Means and aggregates of one stage, for the whole picture and by class."""

import math

import numpy as np

from segviewer.analysis.estimates import estimates
from segviewer.model.comparison import ClassFigures, StageMeans
from segviewer.model.metric import Measurement
from segviewer.model.results import Results
from segviewer.pixels import Array


def mean(values: Array) -> float | None:
    """Of the values that are not NaN, summed exactly so that order cannot matter."""
    defined = values[~np.isnan(values)]
    return math.fsum(defined.tolist()) / len(defined) if len(defined) else None


def stage_means(results: Results, stage: str, chosen: Array | None = None) -> StageMeans:
    """Over the chosen cases; by default, all that are not held out."""
    chosen = results.headline if chosen is None else chosen
    scores = results.stage(stage)
    cases = int(np.count_nonzero(chosen & scores.scored))
    columns = {metric.id: scores.whole.scores[metric.id][chosen] for metric in results.metrics}
    values = {metric_id: mean(column) for metric_id, column in columns.items()}
    coverage = {name: int(np.count_nonzero(~np.isnan(column))) for name, column in columns.items()}
    found = estimates(results, results.aggregates, [stage], chosen)
    for aggregate, (estimate,) in zip(results.aggregates, found, strict=True):
        values[aggregate.id] = estimate.value
        if estimate.covered is not None:
            coverage[aggregate.id] = estimate.covered
    return StageMeans(stage, cases, int(np.count_nonzero(chosen)), values, coverage)


def class_figures(results: Results, stage: str, chosen: Array | None = None) -> list[ClassFigures]:
    """Pooled where the metric pools, else the mean over the cases that hold the class."""
    scores = results.stage(stage)
    figures = []
    for class_id, rows in scores.class_rows(results.headline if chosen is None else chosen).items():
        pooled = Measurement(scores.per_class.total(rows))
        values = {}
        for metric in results.class_metrics:
            if metric.pools:
                values[metric.id] = metric.formula(pooled)
            else:
                values[metric.id] = mean(scores.per_class.scores[metric.id][rows])
        name = results.class_name(class_id)
        figures.append(ClassFigures(stage, class_id, name, len(rows), values))
    return figures


def paired_class_figures(
    results: Results, from_stage: str, to_stage: str, chosen: Array | None = None
) -> list[tuple[int, ClassFigures | None, ClassFigures | None]]:
    """Each class before and after, over the cases scored in both stages."""
    both = results.stage(from_stage).scored & results.stage(to_stage).scored
    both = both & (results.headline if chosen is None else chosen)
    before, after = (
        {each.class_id: each for each in class_figures(results, stage, both)}
        for stage in (from_stage, to_stage)
    )
    return [(label, before.get(label), after.get(label)) for label in sorted(before | after)]


def confusion_matrix(results: Results, stage: str, chosen: Array) -> tuple[list[int], Array]:
    """The class ids, and pixels by reference class (rows) and predicted class (columns)."""
    cells = results.stage(stage).confusion
    cells = cells[chosen[cells[:, 0]]]
    ids, positions = np.unique(cells[:, 1:3], return_inverse=True)
    matrix = np.zeros((len(ids), len(ids)), np.int64)
    np.add.at(matrix, tuple(positions.reshape(-1, 2).T), cells[:, 3])
    return ids.tolist(), matrix
