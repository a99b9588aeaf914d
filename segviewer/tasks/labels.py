"""Label maps: one class id per pixel."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

import numpy as np

from segviewer.metrics.labels import score_labels
from segviewer.model.config import SourceSpec
from segviewer.model.metric import Measurement, Metric
from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.pixels import Array
from segviewer.pixels.decode import Raster
from segviewer.support.errors import InputError
from segviewer.tasks.base import Appearance, Reading, Task, full_scale
from segviewer.tasks.channels import holds_class_scores, ids_of, most_likely_class, plane_of
from segviewer.tasks.label_checks import label_suspicions
from segviewer.tasks.mask import BOUNDARY_F1, IOU, counts_of

Formula = Callable[[Measurement], float | None]


def class_mean(metric: Metric, omitted: tuple[int, ...] = ()) -> Formula:
    def formula(measured: Measurement) -> float | None:
        kept = [counts for label, counts in measured.classes.items() if label not in omitted]
        scores = [metric.formula(Measurement(counts)) or 0.0 for counts in kept]
        return math.fsum(scores) / len(scores) if scores else None

    return formula


def _pixel_accuracy(measured: Measurement) -> float | None:
    pixels = measured.counts["pixels"]
    return measured.counts["correct"] / pixels if pixels else None


MIOU = Metric(
    "miou", "mIoU", "mIoU",
    "Mean IoU over the classes present in either map; pooled, the mean of the class IoUs from "
    "counts summed over the corpus",
    True, class_mean(IOU), pools=True,
)  # fmt: skip
PIXEL_ACCURACY = Metric(
    "pixel_accuracy", "Pixel accuracy", "acc",
    "Share of the pixels not ignored in the reference that have the right class",
    True, _pixel_accuracy, pools=True,
)  # fmt: skip
MEAN_BOUNDARY_F1 = replace(
    BOUNDARY_F1,
    definition="Boundary F1 at the tolerance, averaged over the classes present in either map",
    formula=class_mean(BOUNDARY_F1),
)


class LabelsTask(Task):
    name = "labels"
    noun = "label map"
    appearance = Appearance.CLASSES
    lead_metric = "miou"
    standard_metrics: ClassVar[tuple[Metric, ...]] = (MIOU, PIXEL_ACCURACY, MEAN_BOUNDARY_F1)
    class_metrics: ClassVar[tuple[Metric, ...]] = (IOU, BOUNDARY_F1)

    @property
    def metrics(self) -> tuple[Metric, ...]:
        omitted = self.protocol.omit_classes
        return (
            replace(MIOU, formula=class_mean(IOU, omitted)),
            PIXEL_ACCURACY,
            replace(MEAN_BOUNDARY_F1, formula=class_mean(BOUNDARY_F1, omitted)),
        )

    @property
    def measuring_key(self) -> object:
        return self.name, self.protocol.tolerance, self.protocol.ignore

    def interpret(self, raster: Raster, spec: SourceSpec, *, is_reference: bool) -> Reading:
        if raster.lossy:
            raise InputError(
                "It is a lossy image, whose values are no longer class ids.", "Save it as PNG."
            )
        if spec.threshold is not None or spec.invert or spec.select:
            raise InputError(
                "`threshold`, `invert` and `select` do not apply to label maps.",
                'Remove them from its source, or set task = "mask".',
            )
        scored = holds_class_scores(raster)
        reading = most_likely_class(raster, spec) if scored else plane_of(raster, spec)
        if spec.ignore is not None and self.protocol.ignore is None:
            raise InputError(
                "Its source has `ignore`, but the corpus has no ignore value.",
                "Set `ignore = 255` under [protocol].",
            )
        reading = ids_of(reading, spec, self.protocol.ignore)
        return replace(reading, pixels=_narrowest(reading.pixels))

    def measure(self, prediction: Array, reference: Array, band: Array | None) -> Measurement:
        score = score_labels(prediction, reference, self.protocol.tolerance, self.protocol.ignore)
        return Measurement(
            {"pixels": score.pixels, "correct": score.correct},
            {label: counts_of(each) for label, each in score.classes.items()},
            score.confusion,
        )

    def region(self, layer: Array, class_id: int | None = None) -> Array | None:
        return None if class_id is None else layer == class_id

    def error(self, prediction: Array, reference: Array, class_id: int | None = None) -> Array:
        if class_id is None:
            wrong = prediction != reference
        else:
            wrong = (prediction == class_id) ^ (reference == class_id)
        ignored = self.ignored(reference)
        return full_scale(wrong if ignored is None else wrong & ~ignored)

    def ignored(self, reference: Array) -> Array | None:
        if self.protocol.ignore is None:
            return None
        ignored = reference == self.protocol.ignore
        return ignored if ignored.any() else None

    def empty(self, width: int, height: int) -> Array:
        # Where 0 may be a real class, predicting nothing must not earn its pixels.
        return _narrowest(np.full((height, width), self.protocol.ignore or 0))

    def value_text(self, value: np.generic) -> str:
        return "ignore" if value == self.protocol.ignore else str(value)

    def suspicions(self, results: Results) -> list[Problem]:
        return label_suspicions(results)


def _narrowest(ids: Array) -> Array:
    """The smallest unsigned type, so that equal maps have equal hashes however they were saved."""
    if ids.ndim == 3:
        raise InputError(
            "It is a colour image, with nothing to say which colour is which class.",
            "Set `colors` on its source to a colour table.",
        )
    low, high = ids.min(), ids.max()
    whole = ids.dtype.kind != "f" or np.array_equal(ids, np.round(ids))
    if not (whole and low >= 0 and high < 2**32):
        raise InputError(
            f"Its values, {low:g} to {high:g}, are not class ids.",
            'Save whole numbers from 0 up, map them with `ids`, or set task = "matte".',
        )
    return ids.astype(np.min_scalar_type(int(high)), copy=False)
