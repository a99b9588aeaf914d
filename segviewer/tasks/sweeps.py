"""Scores over a range of settings. Each sweep is a scorer, so the engine and its cache serve it."""

import math
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np

from segviewer.model.config import SourceSpec
from segviewer.model.counter import Count, Counter, Counts, Measurement, floats
from segviewer.model.metric import Metric, count_as_score
from segviewer.pixels import Levels, Mask, Shades
from segviewer.pixels.channels import at_least, levels_of, plane_of
from segviewer.pixels.decode import Raster
from segviewer.pixels.reading import Reading
from segviewer.tasks.array_kind import ArrayKind
from segviewer.tasks.base import Task
from segviewer.tasks.kind import LayerKind, full_scale
from segviewer.tasks.scorer import CaseLayers, Scorer

TOLERANCES_PX = (0, 1, 2, 3, 4, 5, 6, 8, 10)
THRESHOLDS = tuple(step / 20 for step in range(1, 20))


def swept_id(name: str, setting: float) -> str:
    """The name of a metric, count or table at one value of the swept setting."""
    return f"{name}@{setting:g}"


def tolerance_sweep(task: Task) -> Task:
    """The task that gives boundary F1 at each of `TOLERANCES_PX`."""
    return replace(task, scorer=ToleranceSweep(task.kind, base=task.scorer))


def threshold_sweep(task: Task, *, inverted: bool) -> Task:
    """The task that gives every score of a soft stage at each of `THRESHOLDS`."""
    kind = LevelsKind(task.protocol, reference_kind=task.kind, inverted=inverted)
    return replace(task, scorer=ThresholdSweep(kind, base=task.scorer))


@dataclass(frozen=True)
class ToleranceSweep(Scorer):
    """Computes another scorer's boundary F1 at each tolerance."""

    base: Scorer

    lead_metric = swept_id("boundary_f1", 2)

    @property
    def standard_metrics(self) -> tuple[Metric, ...]:
        metric = next(metric for metric in self.base.metrics if metric.id == "boundary_f1")
        counter = self._counter(metric)
        return tuple(
            replace(
                metric,
                id=count.name,
                counters=(counter,),
                formula=count_as_score(count.name),
                pools=False,
            )
            for count in counter.counts
        )

    def inputs(self, layers: CaseLayers) -> object:
        return self.base.inputs(layers)

    def _counter(self, metric: Metric) -> Counter:
        """Keeps only the scores, since a label map's counts at every tolerance would be many."""
        protocols = {
            swept_id(metric.id, radius): msgspec.structs.replace(self.protocol, tolerance=radius)
            for radius in TOLERANCES_PX
        }

        def count(inputs: object) -> Measurement:
            scores: Counts = {}
            for name, protocol in protocols.items():
                parts = [counter.run(inputs, protocol) for counter in metric.counters]
                score = metric.formula(Measurement.merged(parts))
                scores[name] = math.nan if score is None else score
            return Measurement(scores)

        keys = [
            counter.key(protocol) for counter in metric.counters for protocol in protocols.values()
        ]
        return Counter(
            id="tolerance_sweep",
            count=count,
            counts=floats(*protocols),
            constants=(keys, self.protocol.omit_classes),
        )


@dataclass(frozen=True)
class LevelsKind(ArrayKind):
    """The levels of a soft stage before any threshold. The reference is read as usual."""

    reference_kind: LayerKind[Any]
    inverted: bool

    name = "levels"
    revision = 2

    @property
    def reading_key(self) -> object:
        return super().reading_key, self.reference_kind.reading_key

    def read(self, raster: Raster, spec: SourceSpec, *, is_reference: bool) -> Reading:
        if is_reference:
            return self.reference_kind.read(raster, spec, is_reference=True)
        reading = plane_of(raster, spec, palette_as_color=True)
        return reading.then(levels_of(reading), "as levels")

    def empty(self, width: int, height: int) -> Levels:
        background = 255 if self.inverted else 0
        return np.full((height, width), background, np.uint8)

    def decided(self, layer: Levels, threshold: float) -> Mask:
        """The foreground at one threshold."""
        return at_least(layer, threshold) ^ self.inverted

    def region(self, layer: Levels, class_id: int | None = None) -> Mask:
        return self.decided(layer, 0.5)

    def error(self, prediction: Levels, reference: Any, class_id: int | None = None) -> Shades:
        return full_scale(self.region(prediction) != self.reference_kind.region(reference))


@dataclass(frozen=True)
class ThresholdSweep(Scorer):
    """Runs another scorer's counters on the decisions at each threshold."""

    kind: LevelsKind
    base: Scorer

    lead_metric = swept_id("iou", 0.5)

    @property
    def standard_metrics(self) -> tuple[Metric, ...]:
        swept = {counter.id: self._swept(counter) for counter in self.base.counters}
        metrics = []
        for metric in self.base.metrics:
            counters = tuple(swept[counter.id] for counter in metric.counters)
            metrics += [_metric_at(metric, threshold, counters) for threshold in THRESHOLDS]
        return tuple(metrics)

    def _swept(self, counter: Counter) -> Counter:
        def count(layers: CaseLayers) -> Measurement:
            parts = []
            for threshold in THRESHOLDS:
                decided = self.kind.decided(layers.prediction, threshold).view(np.uint8)
                inputs = self.base.inputs(CaseLayers(decided, layers.reference, layers.band))
                parts.append(_named_at(counter.run(inputs, self.protocol), threshold))
            return Measurement.merged(parts)

        tables = [
            replace(table, name=swept_id(table.name, threshold))
            for threshold in THRESHOLDS
            for table in counter.tables
        ]
        return Counter(
            id=f"{counter.id}_by_threshold",
            count=count,
            counts=_at_each_threshold(counter.counts),
            class_counts=_at_each_threshold(counter.class_counts),
            tables=tuple(tables),
            constants=(THRESHOLDS, self.kind.inverted, counter.key(self.protocol)),
        )


def _at_each_threshold(counts: tuple[Count, ...]) -> tuple[Count, ...]:
    return tuple(
        replace(count, name=swept_id(count.name, threshold))
        for threshold in THRESHOLDS
        for count in counts
    )


def _named_at(measured: Measurement, threshold: float) -> Measurement:
    """The measurement with the threshold added to every name."""
    ending = swept_id("", threshold)

    def renamed(values: dict[str, Any]) -> dict[str, Any]:
        return {name + ending: value for name, value in values.items()}

    classes = {class_id: renamed(counts) for class_id, counts in measured.classes.items()}
    return Measurement(renamed(measured.counts), classes, renamed(measured.tables))


def _metric_at(metric: Metric, threshold: float, counters: tuple[Counter, ...]) -> Metric:
    """The metric on the part of a swept measurement that belongs to one threshold."""
    ending = swept_id("", threshold)

    def own(values: dict[str, Any]) -> dict[str, Any]:
        return {
            name.removesuffix(ending): value
            for name, value in values.items()
            if name.endswith(ending)
        }

    def formula(measured: Measurement) -> float | None:
        classes = {class_id: own(counts) for class_id, counts in measured.classes.items()}
        present = {class_id: counts for class_id, counts in classes.items() if counts}
        return metric.formula(Measurement(own(measured.counts), present, own(measured.tables)))

    return replace(
        metric,
        id=swept_id(metric.id, threshold),
        counters=counters,
        formula=formula,
        array_formula=None,
        presence_counts=(),
    )
