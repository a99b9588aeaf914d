"""Gathers measurements, case by case, into the columns of `Results`."""

import math
from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np

from segviewer.model.aggregate import Aggregate
from segviewer.model.counter import Count, Measurement, Rows, Table
from segviewer.model.metric import Metric, counters_of
from segviewer.model.results import Columns, LayerColumn, StageScores, TableRows
from segviewer.pixels import Array, Indices

_TYPECODES = {int: "q", float: "d"}


def empty_layer_column(cases: int) -> LayerColumn:
    return LayerColumn(
        np.zeros((cases, 32), np.uint8),
        np.zeros((cases, 32), np.uint8),
        np.full(cases, -1, np.int32),
        [],
    )


def _spread(values: "array[Any]", positions: Indices, length: int, blank: float) -> Array:
    column = np.full(length, blank, values.typecode)
    column[positions] = values
    return column


class _ScoreRows:
    """Counts and scores, in the order in which they arrive."""

    def __init__(self, metrics: tuple[Metric, ...], counts: Iterable[Count]) -> None:
        self._metrics = metrics
        self._declared = {count.name: count for count in counts}
        self.case = array("q")
        self._counts: dict[str, array[Any]] = {}
        self._scores = {metric.id: array("d") for metric in metrics}

    def add(self, case: int, measurement: Measurement) -> None:
        self.case.append(case)
        for name, value in measurement.counts.items():
            if name not in self._counts:
                self._counts[name] = array(_TYPECODES[self._declared[name].type])
            self._counts[name].append(value)
        for metric in self._metrics:
            score = metric.formula(measurement)
            self._scores[metric.id].append(math.nan if score is None else score)

    def placed(self, positions: Indices, length: int) -> Columns:
        counts = {
            name: _spread(values, positions, length, blank=0)
            for name, values in self._counts.items()
        }
        scores = {
            name: _spread(values, positions, length, blank=math.nan)
            for name, values in self._scores.items()
        }
        pooling = {name: count.pooling for name, count in self._declared.items()}
        return Columns(counts, scores, pooling)


class _TableRows:
    """The rows of one table, in the order in which they arrive."""

    def __init__(self, table: Table) -> None:
        self._case = array("q")
        self._columns: dict[str, array[Any]] = {
            column.name: array(_TYPECODES[column.type]) for column in table.columns
        }

    def add(self, case: int, rows: Rows) -> None:
        if not rows:
            return
        self._case.extend([case] * len(rows))
        for column, values in zip(self._columns.values(), zip(*rows, strict=True), strict=True):
            column.extend(values)

    def finish(self) -> TableRows:
        case = np.array(self._case, np.int64)
        order = np.argsort(case, kind="stable")
        columns = {name: np.asarray(values)[order] for name, values in self._columns.items()}
        return TableRows(case[order], columns)


class StageCollector:
    """Builds one stage's columns. It takes each case at most once, in any order."""

    def __init__(
        self,
        metrics: tuple[Metric, ...],
        class_metrics: tuple[Metric, ...],
        aggregates: tuple[Aggregate, ...] = (),
    ) -> None:
        counters = counters_of([*metrics, *class_metrics, *aggregates])
        counts = [count for counter in counters for count in counter.counts]
        class_counts = [count for counter in counters for count in counter.class_counts]
        tables = [table for counter in counters for table in counter.tables]
        self._whole = _ScoreRows(metrics, counts)
        self._per_class = _ScoreRows(class_metrics, class_counts)
        self._class_id = array("q")
        self._tables = {table.name: _TableRows(table) for table in tables}

    def add(self, case: int, measurement: Measurement) -> None:
        """Raises KeyError for a count or a table that no counter declares."""
        self._whole.add(case, measurement)
        for class_id, counts in sorted(measurement.classes.items()):
            self._per_class.add(case, Measurement(counts))
            self._class_id.append(class_id)
        for name, rows in measurement.tables.items():
            self._tables[name].add(case, rows)

    def finish(self, cases: int) -> StageScores:
        positions = np.array(self._whole.case, np.intp)
        scored = np.zeros(cases, np.bool_)
        scored[positions] = True
        class_case = np.array(self._per_class.case, np.int64)
        order = np.argsort(class_case, kind="stable")
        return StageScores(
            scored=scored,
            whole=self._whole.placed(positions, cases),
            per_class=self._per_class.placed(np.argsort(order), len(order)),
            class_case=class_case[order],
            class_id=np.array(self._class_id, np.int64)[order],
            tables={name: rows.finish() for name, rows in self._tables.items()},
        )
