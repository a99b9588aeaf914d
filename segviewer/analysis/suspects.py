"""Cases whose reference may be wrong: the stages agree with each other, but not with it."""

import numpy as np

from segviewer.model.results import Results
from segviewer.pixels import Array
from segviewer.tasks import task_type

_SMALLEST_ERROR = 0.3


def overlap_metric(results: Results) -> str | None:
    """The metric that says how well a stage covers the reference, if the task has one."""
    metric_id = task_type(results.task).scorer.overlap_metric
    return metric_id if metric_id in results.figures else None


def suspect_references(results: Results, disagreement: Array) -> list[int]:
    """The cases where even the best stage is far off, by twice as much as the stages differ."""
    metric_id = overlap_metric(results)
    if metric_id is None:
        return []
    error = 1 - np.fmax.reduce([results.column(stage, metric_id) for stage in results.stages])
    cases: list[int] = np.flatnonzero(
        (error >= _SMALLEST_ERROR) & (disagreement <= error / 2)
    ).tolist()
    return cases
