"""Gathers measurements, case by case, into the columns of `Results`."""

import math
from array import array

import numpy as np

from segviewer.model.metric import Measurement, Metric
from segviewer.model.results import Columns, LayerColumn, StageScores
from segviewer.pixels import Array


def empty_layer_column(cases: int) -> LayerColumn:
    return LayerColumn(
        np.zeros((cases, 32), np.uint8),
        np.zeros((cases, 32), np.uint8),
        np.full(cases, -1, np.int32),
        [],
    )


class _Rows:
    def __init__(self, metrics: tuple[Metric, ...]) -> None:
        self._metrics = metrics
        self.case = array("q")
        self._counts: dict[str, array] = {}
        self._scores = {metric.id: array("d") for metric in metrics}

    def add(self, case: int, measurement: Measurement) -> None:
        self.case.append(case)
        for name, value in measurement.counts.items():
            if name not in self._counts:
                self._counts[name] = array("q" if isinstance(value, int) else "d")
            self._counts[name].append(value)
        for metric in self._metrics:
            score = metric.formula(measurement)
            self._scores[metric.id].append(math.nan if score is None else score)

    def placed(self, positions: Array, length: int) -> Columns:
        def spread(values: array, blank: float) -> Array:
            column = np.full(length, blank, np.int64 if values.typecode == "q" else np.float64)
            column[positions] = values
            return column

        return Columns(
            {name: spread(values, 0) for name, values in self._counts.items()},
            {name: spread(values, math.nan) for name, values in self._scores.items()},
        )


class StageCollector:
    """Takes each case at most once, in any order."""

    def __init__(self, metrics: tuple[Metric, ...], class_metrics: tuple[Metric, ...]) -> None:
        self._whole = _Rows(metrics)
        self._per_class = _Rows(class_metrics)
        self._class_id = array("q")
        self._confusion = array("q")

    def add(self, case: int, measurement: Measurement) -> None:
        self._whole.add(case, measurement)
        for class_id, counts in sorted(measurement.classes.items()):
            self._per_class.add(case, Measurement(counts))
            self._class_id.append(class_id)
        for cell in measurement.confusion:
            self._confusion.extend((case, *cell))

    def finish(self, cases: int) -> StageScores:
        positions = np.array(self._whole.case, np.int64)
        scored = np.zeros(cases, np.bool_)
        scored[positions] = True
        class_case = np.array(self._per_class.case, np.int64)
        order = np.argsort(class_case, kind="stable")
        confusion = np.array(self._confusion, np.int64).reshape(-1, 4)
        return StageScores(
            scored,
            self._whole.placed(positions, cases),
            self._per_class.placed(np.argsort(order), len(order)),
            class_case[order],
            np.array(self._class_id, np.int64)[order],
            confusion[np.argsort(confusion[:, 0], kind="stable")],
        )
