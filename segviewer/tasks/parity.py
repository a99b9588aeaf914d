"""A model against its converted copy, in decision space. The first stage plays the reference."""

from typing import ClassVar

import numpy as np
from msgspec.structs import replace

from segviewer.metrics.labels import score_labels
from segviewer.metrics.rounding import nine_digits
from segviewer.model.config import SourceSpec
from segviewer.model.metric import Counts, Measurement, Metric
from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.pixels import Array
from segviewer.pixels.decode import Raster
from segviewer.tasks.base import Reading, Stored, Task
from segviewer.tasks.channels import (
    class_scores,
    holds_class_scores,
    levels_of,
    plane_of,
    scale_of,
)
from segviewer.tasks.labels import LabelsTask, class_mean
from segviewer.tasks.mask import IOU, MaskTask, count_formula


def _agreement(measured: Measurement) -> float:
    pixels = measured.counts["pixels"]
    return (pixels - measured.counts["flipped_pixels"]) / pixels


def _decision_iou(measured: Measurement) -> float | None:
    return class_mean(IOU)(measured) if measured.classes else IOU.formula(measured)


def _max_abs(measured: Measurement) -> float | None:
    return measured.counts["max_abs"] if measured.counts["soft"] else None


PARITY_METRICS = (
    Metric(
        "agreement", "Agreement", "agree", "Share of pixels on which both stages decide alike",
        True, _agreement, pools=True,
    ),
    Metric(
        "decision_iou", "Decision IoU", "IoU",
        "IoU of the two decisions; for label maps, its mean over the classes present",
        True, _decision_iou, pools=True,
    ),
    Metric(
        "flipped_pixels", "Flipped pixels", "flipped", "Pixels on which the decisions differ",
        False, count_formula("flipped_pixels"), "px", pools=True,
    ),
    Metric(
        "max_abs", "Largest raw difference", "raw",
        "The largest difference of values before the decision, where both stages are soft",
        False, _max_abs, "value", pools=True,
    ),
)  # fmt: skip
_NOT_SOFT: Counts = {"soft": 0, "max_abs": 0.0}


class _Parity(Task):
    lead_metric = "flipped_pixels"
    standard_metrics: ClassVar[tuple[Metric, ...]] = PARITY_METRICS
    compares_stored_values = True
    uses_tolerance = False

    def __post_init__(self) -> None:
        """The protocol's optional metrics belong to the corpus's own task."""

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return PARITY_METRICS

    @property
    def measuring_key(self) -> object:
        return self.name

    def ignored(self, reference: Array) -> None:
        return None

    def suspicions(self, results: Results) -> list[Problem]:
        return []

    def stored_difference(self, first: Stored, second: Stored) -> Counts:
        one, other = self._soft_values(*first), self._soft_values(*second)
        if one is None or other is None or one.shape != other.shape:
            return {}
        # Masked logits are infinite on both sides, which is no difference.
        gaps = np.abs(np.subtract(one, other, out=np.zeros_like(one), where=one != other))
        return {"soft": 1, "max_abs": nine_digits(min(float(gaps.max()), 1e300))}

    def _spec(self, spec: SourceSpec) -> SourceSpec:
        return spec

    def _soft_values(self, raster: Raster, spec: SourceSpec) -> Array | None:
        if holds_class_scores(raster):
            return class_scores(raster, spec).astype(np.float64)
        if self._spec(spec).threshold is None:
            return None
        levels = levels_of(plane_of(raster, spec, palette_as_color=True))
        values = levels.astype(np.float64) / scale_of(levels)
        return 1 - values if spec.invert else values


class MaskParity(_Parity, MaskTask):
    name = "mask-parity"

    def interpret(self, raster: Raster, spec: SourceSpec, *, is_reference: bool) -> Reading:
        return MaskTask.interpret(self, raster, self._spec(spec), is_reference=False)

    def measure(self, prediction: Array, reference: Array, band: Array | None) -> Measurement:
        tp = int(np.count_nonzero(prediction & reference))
        fp, fn = (int(np.count_nonzero(layer)) - tp for layer in (prediction, reference))
        counts: Counts = {"pixels": reference.size, "flipped_pixels": fp + fn}
        return Measurement(counts | {"tp": tp, "fp": fp, "fn": fn} | _NOT_SOFT)


class MatteParity(MaskParity):
    name = "matte-parity"

    def _spec(self, spec: SourceSpec) -> SourceSpec:
        return replace(spec, threshold=0.5)


def decides_anew(task: Task) -> bool:
    """Whether its layers are not yet decisions as the corpus's own task reads and stores them."""
    return isinstance(task, MatteParity)


class LabelsParity(_Parity, LabelsTask):
    name = "labels-parity"
    class_metrics = (IOU,)

    def measure(self, prediction: Array, reference: Array, band: Array | None) -> Measurement:
        score = score_labels(prediction, reference, 0)
        counts: Counts = {"pixels": score.pixels, "flipped_pixels": score.pixels - score.correct}
        classes: dict[int, Counts] = {
            label: {"tp": each.tp, "fp": each.fp, "fn": each.fn}
            for label, each in score.classes.items()
        }
        return Measurement(counts | _NOT_SOFT, classes, score.confusion)
