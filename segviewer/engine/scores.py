"""The scores of all pairs: from the cache where it has them, and else from the counts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from segviewer.cache.columns import LENGTHS, Rows, take
from segviewer.cache.keyed import KEY, KeyedRows
from segviewer.cache.store import Cache
from segviewer.engine.pairs import Pairs, reads_files
from segviewer.engine.tables import score_table
from segviewer.model.counter import Measurement
from segviewer.model.metric import Metric
from segviewer.model.results import StageScores
from segviewer.pixels import Array
from segviewer.tasks.base import Task

_ROWS_AT_ONCE = 50_000


def with_scores(
    stages: Mapping[str, StageScores],
    pairs: Pairs,
    task: Task,
    *,
    cache: Cache | None,
    heartbeat: Callable[[], None],
) -> dict[str, StageScores]:
    """Adds a column for each of the task's metrics to stages that have only counts."""
    whole = [_MetricRows(metric, pairs, task, cache) for metric in task.metrics]
    by_class = [_ClassMetricRows(metric, pairs, task, cache) for metric in task.class_metrics]
    for stage, counts in stages.items():
        _compute_missing(stage, counts, pairs, [*whole, *by_class], heartbeat)
    whole_columns = {rows.metric.id: rows.finish(stages) for rows in whole}
    class_columns = {rows.metric.id: rows.finish(stages) for rows in by_class}
    scored = {}
    for stage, counts in stages.items():
        scores = {metric_id: columns[stage] for metric_id, columns in whole_columns.items()}
        class_scores = {metric_id: columns[stage] for metric_id, columns in class_columns.items()}
        scored[stage] = replace(
            counts,
            whole=replace(counts.whole, scores=scores),
            per_class=replace(counts.per_class, scores=class_scores),
        )
    return scored


def _compute_missing(
    stage: str,
    counts: StageScores,
    pairs: Pairs,
    metrics: Sequence["_MetricRows"],
    heartbeat: Callable[[], None],
) -> None:
    span = pairs.spans[stage]
    is_missing = np.zeros(span.stop - span.start, np.bool_)
    for rows in metrics:
        is_missing |= ~rows.is_cached[span]
    missing = np.flatnonzero(is_missing)
    # A case of many classes has a large measurement, so fewer of those are held at once.
    nested_rows = len(counts.class_case) + sum(len(table.case) for table in counts.tables.values())
    rows_per_case = 1 + nested_rows // max(len(is_missing), 1)
    step = max(_ROWS_AT_ONCE // rows_per_case, 1)
    for start in range(0, len(missing), step):
        heartbeat()
        chunk = missing[start : start + step]
        cases = pairs.cases[stage][chunk]
        measurements = counts.measurements(cases)
        labels = pairs.labels(stage, cases)
        for rows in metrics:
            rows.compute(span.start + chunk, measurements, labels)


class _MetricRows:
    """One metric's score for each pair."""

    _IS_BY_CLASS = False

    def __init__(self, metric: Metric, pairs: Pairs, task: Task, cache: Cache | None) -> None:
        self.metric = metric
        self._pairs = pairs
        counters = metric.counters
        if self._IS_BY_CLASS:
            # Any counter can add a class to a case, and so a row.
            counters += tuple(counter for counter in task.scorer.counters if counter.class_counts)
        self._with_files = reads_files(counters)
        table = score_table(cache, task, metric, counters, by_class=self._IS_BY_CLASS)
        self._rows = KeyedRows(table, empty=self._score_rows([]))
        self.is_cached = self._rows.look_up(pairs.index(with_files=self._with_files))

    def compute(self, positions: Array, measurements: Sequence[Measurement], labels: Rows) -> None:
        """Scores those of the given pairs that are not cached."""
        needed = np.flatnonzero(~self.is_cached[positions])
        if len(needed):
            keys = self._pairs.keys(with_files=self._with_files)[positions[needed]]
            scores = self._score_rows([measurements[at] for at in needed.tolist()])
            self._rows.add({KEY: keys} | take(labels, needed) | scores)

    def finish(self, stages: Mapping[str, StageScores]) -> dict[str, Array]:
        """Each stage's column."""
        index = self._pairs.index(with_files=self._with_files)
        found = self._rows.finish(index, self._pairs.spans)
        return {stage: self._column(rows, stages[stage]) for stage, rows in found.items()}

    def _score_rows(self, measurements: Sequence[Measurement]) -> Rows:
        return {f"scores/{self.metric.id}": self.metric.scores(measurements)}

    def _column(self, rows: Rows, stage: StageScores) -> Array:
        column = np.full(len(stage.scored), np.nan)
        column[stage.scored] = rows[f"scores/{self.metric.id}"]
        return column


class _ClassMetricRows(_MetricRows):
    """One metric's score for each class of each pair."""

    _IS_BY_CLASS = True

    def _score_rows(self, measurements: Sequence[Measurement]) -> Rows:
        classes = [item for found in measurements for item in found.classes.items()]
        scores = self.metric.scores(Measurement(counts) for _, counts in classes)
        return {
            LENGTHS + "classes": np.array([len(m.classes) for m in measurements], np.int64),
            "classes/id": np.array([class_id for class_id, _ in classes], np.int64),
            f"classes/scores/{self.metric.id}": scores,
        }

    def _column(self, rows: Rows, stage: StageScores) -> Array:
        return rows[f"classes/scores/{self.metric.id}"]
