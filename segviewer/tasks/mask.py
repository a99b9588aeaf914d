"""Binary masks."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

import numpy as np

from segviewer.metrics.contour import boundary_iou_counts, davis_counts, surface_distances
from segviewer.metrics.mask import MaskScore, count_bits, count_mask
from segviewer.model.config import SourceSpec
from segviewer.model.metric import Counts, Measurement, Metric
from segviewer.model.tolerance import tolerance_px
from segviewer.pixels import Array
from segviewer.pixels.bits import BitPair, Bits
from segviewer.pixels.decode import Raster
from segviewer.tasks.base import Appearance, Reading, Task, full_scale
from segviewer.tasks.mask_reading import IGNORED, read_mask

_OVERLAP = ("tp", "fp", "fn")
_OUTLINE = ("outline_pred", "outline_ref", "matched_pred", "matched_ref")


def mask_formula(name: str, prefix: str = "") -> Callable[[Measurement], float]:
    """One of `MaskScore`'s scores, from the counts whose names start with `prefix`."""
    score = getattr(MaskScore, name).fget
    keys = [(key, prefix + key) for key in (_OUTLINE if name == "boundary_f1" else _OVERLAP)]
    return lambda measured: score(MaskScore(**{k: int(measured.counts[at]) for k, at in keys}))


def counts_of(score: MaskScore) -> Counts:
    return dict(vars(score))


IOU = Metric(
    "iou", "IoU", "IoU", "tp / (tp + fp + fn); 1 when both masks are empty",
    True, mask_formula("iou"), pools=True,
)  # fmt: skip
BOUNDARY_F1 = Metric(
    "boundary_f1", "Boundary F1", "BF1",
    "Harmonic mean of outline precision and recall, where an outline pixel matches if the other "
    "outline lies within the tolerance; 1 when both masks are empty",
    True, mask_formula("boundary_f1"),
)  # fmt: skip
LEAKAGE = Metric(
    "leakage", "Leakage", "leak", "fp / (tp + fp); 0 for an empty prediction",
    False, mask_formula("leakage"), pools=True,
)  # fmt: skip
MISSED = Metric(
    "missed", "Missed", "miss", "fn / (tp + fn); 0 for an empty reference",
    False, mask_formula("missed"), pools=True,
)  # fmt: skip


DICE = Metric(
    "dice", "Dice", "Dice", "2 tp / (2 tp + fp + fn); 1 when both masks are empty",
    True, mask_formula("dice"), pools=True,
)  # fmt: skip


def _boundary_iou(measured: Measurement) -> float:
    union = measured.counts["boundary_union"]
    return measured.counts["boundary_intersection"] / union if union else 1.0


def count_formula(name: str) -> Callable[[Measurement], float]:
    return lambda measured: float(measured.counts[name])


_EMPTY_DISTANCE = "0 when both masks are empty, the image's diagonal when one is"
BOUNDARY_IOU = Metric(
    "boundary_iou", "Boundary IoU", "BIoU",
    "IoU of the masks' inner bands, 2% of the image's diagonal wide (Cheng et al.)",
    True, _boundary_iou, pools=True,
)  # fmt: skip
HD95 = Metric(
    "hd95", "HD95", "HD95",
    f"The larger of the two directed 95th percentiles of outline distance; {_EMPTY_DISTANCE}",
    False, count_formula("hd95"), "px",
)  # fmt: skip
ASSD = Metric(
    "assd", "ASSD", "ASSD", f"Mean outline distance over both directions; {_EMPTY_DISTANCE}",
    False, count_formula("assd"), "px",
)  # fmt: skip
DAVIS_F = Metric(
    "davis_f", "DAVIS F", "F",
    "Boundary F by the DAVIS 2017 rule, with a tolerance of 0.8% of the image's diagonal",
    True, mask_formula("boundary_f1", "davis_"),
)  # fmt: skip


class MaskTask(Task):
    name = "mask"
    noun = "mask"
    appearance = Appearance.REGION
    lead_metric = "boundary_f1"
    standard_metrics: ClassVar[tuple[Metric, ...]] = (
        IOU,
        replace(BOUNDARY_F1, pools=True),
        LEAKAGE,
        MISSED,
    )
    optional_metrics = (DICE, BOUNDARY_IOU, HD95, ASSD, DAVIS_F)

    @property
    def measuring_key(self) -> object:
        return self.name, self.protocol.tolerance, [metric.id for metric in self.metrics]

    def interpret(self, raster: Raster, spec: SourceSpec, *, is_reference: bool) -> Reading:
        return read_mask(raster, spec, self.protocol.ignore, is_reference)

    def scored_regions(self, prediction: Array, reference: Array) -> tuple[Array, Array]:
        """Both masks as booleans, with the ignore pixels cleared."""
        ignored = self.ignored(reference)
        if ignored is None:
            return prediction.view(np.bool_), reference.view(np.bool_)
        return prediction.view(np.bool_) & ~ignored, reference == 1

    def measure(self, prediction: Array, reference: Array, band: Array | None) -> Measurement:
        predicted, expected = self.scored_regions(prediction, reference)
        height, width = expected.shape
        radius = tolerance_px(self.protocol.tolerance, width, height)
        counts = counts_of(count_mask(predicted, expected, radius))
        wanted = self.protocol.metrics
        if BOUNDARY_IOU.id in wanted:
            bands = boundary_iou_counts(predicted, expected)
            counts["boundary_intersection"], counts["boundary_union"] = bands
        if HD95.id in wanted or ASSD.id in wanted:
            counts["hd95"], counts["assd"] = map(float, surface_distances(predicted, expected))
        if DAVIS_F.id in wanted:
            names = (f"davis_{name}" for name in _OUTLINE)
            counts.update(zip(names, davis_counts(predicted, expected), strict=True))
        return Measurement(counts)

    def measure_bits(self, prediction: Bits, reference: Bits) -> Measurement | None:
        radius = tolerance_px(self.protocol.tolerance, reference.width, reference.height)
        counts_more = type(self).measure is not MaskTask.measure or any(
            wanted != DICE.id for wanted in self.protocol.metrics
        )
        if counts_more or radius > BitPair.LONGEST_REACH_PX:
            return None
        return Measurement(counts_of(count_bits(prediction, reference, radius)))

    def region(self, layer: Array, class_id: int | None = None) -> Array:
        return layer == 1

    def error(self, prediction: Array, reference: Array, class_id: int | None = None) -> Array:
        predicted, expected = self.scored_regions(prediction, reference)
        return full_scale(predicted ^ expected)

    def ignored(self, reference: Array) -> Array | None:
        return reference == IGNORED if reference.max() == IGNORED else None

    def value_text(self, value: np.generic) -> str:
        return "ignore" if value == IGNORED else str(value)
