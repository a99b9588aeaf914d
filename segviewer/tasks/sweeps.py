"""Scores over a range of settings. Each is a task, so the engine and its cache serve it too."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from segviewer.model.config import SourceSpec
from segviewer.model.metric import Counts, Measurement, Metric
from segviewer.pixels import Array
from segviewer.pixels.decode import Raster
from segviewer.tasks.base import Reading, Task
from segviewer.tasks.channels import at_least, levels_of, plane_of
from segviewer.tasks.mask import MaskTask

TOLERANCES_PX = (0, 1, 2, 3, 4, 5, 6, 8, 10)
THRESHOLDS = tuple(step / 20 for step in range(1, 20))


def swept_id(metric_id: str, setting: float) -> str:
    return f"{metric_id}@{setting:g}"


def _at(metric: Metric, setting: float) -> Metric:
    ending = swept_id("", setting)

    def formula(measured: Measurement) -> float | None:
        counts = measured.counts.items()
        return metric.formula(
            Measurement({k.removesuffix(ending): v for k, v in counts if k.endswith(ending)})
        )

    return replace(metric, id=swept_id(metric.id, setting), formula=formula)


@dataclass(frozen=True)
class _Sweep(MaskTask):
    """Reads as `base` does; it is never drawn."""

    base: Task

    def __post_init__(self) -> None:
        """`base` has checked the protocol."""

    def empty(self, width: int, height: int) -> Array:
        return self.base.empty(width, height)


@dataclass(frozen=True)
class ToleranceSweep(_Sweep):
    """Boundary F1 at each of `TOLERANCES_PX`."""

    @property
    def metrics(self) -> tuple[Metric, ...]:
        stored = replace(self._boundary_f1, formula=_stored_score, pools=False)
        return tuple(_at(stored, radius) for radius in TOLERANCES_PX)

    @property
    def _boundary_f1(self) -> Metric:
        return next(metric for metric in self.base.metrics if metric.id == "boundary_f1")

    @property
    def reading_key(self) -> object:
        return self.base.reading_key

    @property
    def measuring_key(self) -> object:
        protocol = self.protocol
        return "tolerances", TOLERANCES_PX, self.base.name, protocol.ignore, protocol.omit_classes

    def interpret(self, raster: Raster, spec: SourceSpec, *, is_reference: bool) -> Reading:
        return self.base.interpret(raster, spec, is_reference=is_reference)

    def measure(self, prediction: Array, reference: Array, band: Array | None) -> Measurement:
        counts: Counts = {}
        for radius in TOLERANCES_PX:
            protocol = msgspec.structs.replace(self.protocol, tolerance=radius, metrics=())
            measured = replace(self.base, protocol=protocol).measure(prediction, reference, band)
            score = self._boundary_f1.formula(measured)
            counts[swept_id("score", radius)] = np.nan if score is None else score
        return Measurement(counts)


def _stored_score(measured: Measurement) -> float:
    return measured.counts["score"]


@dataclass(frozen=True)
class ThresholdSweep(_Sweep):
    """Every score of a soft stage at each of `THRESHOLDS`."""

    inverted: bool = False

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return tuple(_at(metric, cut) for metric in self.base.metrics for cut in THRESHOLDS)

    @property
    def reading_key(self) -> object:
        return "levels", self.base.reading_key

    @property
    def measuring_key(self) -> object:
        return "thresholds", THRESHOLDS, self.inverted, self.base.measuring_key

    def empty(self, width: int, height: int) -> Array:
        return np.full((height, width), 255 * self.inverted, np.uint8)

    def interpret(self, raster: Raster, spec: SourceSpec, *, is_reference: bool) -> Reading:
        if is_reference:
            return self.base.interpret(raster, spec, is_reference=True)
        reading = plane_of(raster, spec, palette_as_color=True)
        return reading.then(levels_of(reading), "as levels")

    def measure(self, prediction: Array, reference: Array, band: Array | None) -> Measurement:
        counts: Counts = {}
        for cut in THRESHOLDS:
            decided = (at_least(prediction, cut) ^ self.inverted).view(np.uint8)
            measured = self.base.measure(decided, reference, band)
            counts |= {swept_id(name, cut): value for name, value in measured.counts.items()}
        return Measurement(counts)
