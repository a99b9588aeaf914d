"""Means and aggregates of one stage, for the whole picture and by class."""

import numpy as np

from segviewer.analysis.estimates import estimates
from segviewer.metrics.sums import exact_sum
from segviewer.model.aggregate import Sample
from segviewer.model.comparison import ClassFigures, StageMeans
from segviewer.model.metric import Measurement
from segviewer.model.results import Results
from segviewer.pixels import Array


def mean(values: Array) -> float | None:
    """Of the values that are not NaN, summed exactly so that order cannot matter."""
    defined = values[~np.isnan(values)]
    return exact_sum(defined) / len(defined) if len(defined) else None


def stage_means(results: Results, stage: str, chosen: Array | None = None) -> StageMeans:
    """Over the chosen cases; by default, the headline's."""
    if chosen is None:
        if ("means", stage) not in results.derived:
            results.derived["means", stage] = stage_means(results, stage, results.headline)
        means: StageMeans = results.derived["means", stage]
        return means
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
    empty = int(np.count_nonzero(chosen & both_empty(results, stage)))
    return StageMeans(stage, cases, int(np.count_nonzero(chosen)), values, coverage, empty)


def both_empty(results: Results, stage: str) -> Array:
    """Marks the cases in which predicting nothing earned a perfect score."""
    scores = results.stage(stage)
    names = [name for metric in results.metrics for name in metric.presence_counts]
    if not names or not scores.scored.any():
        return np.zeros(len(results), np.bool_)
    empty: Array = scores.scored & (sum(scores.whole.counts[name] for name in names) == 0)
    return empty


def class_figures(results: Results, stage: str, chosen: Array | None = None) -> list[ClassFigures]:
    """Pooled where the metric pools, else the mean over the cases that hold the class."""
    scores = results.stage(stage)
    chosen = results.headline if chosen is None else chosen
    sample = Sample(results, stage, chosen, scores.scored)
    by_class = {each.id: each.by_class(sample) for each in results.aggregates if each.by_class}
    figures = []
    for class_id, rows in scores.class_rows(chosen).items():
        pooled = Measurement(scores.per_class.total(rows))
        values = {}
        for metric in results.class_metrics:
            if metric.pools:
                values[metric.id] = metric.formula(pooled)
            else:
                values[metric.id] = mean(scores.per_class.scores[metric.id][rows])
        values |= {figure: found.get(class_id) for figure, found in by_class.items()}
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
