"""Parity: a model against its converted copy. The first stage plays the reference."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from segviewer.metrics.labels import score_labels
from segviewer.metrics.rounding import nine_digits
from segviewer.model.counter import (
    CONFUSION,
    Count,
    Counter,
    Counts,
    Measurement,
    Pooling,
    integers,
)
from segviewer.model.metric import Metric, count_as_score
from segviewer.tasks.kind import LayerKind
from segviewer.tasks.labels_scorer import class_mean
from segviewer.tasks.mask_scorer import IOU, OVERLAP_COUNTS
from segviewer.tasks.scorer import CaseLayers, Scorer

_FLIP_COUNTS = integers("pixels", "flipped_pixels")


class _Stages(NamedTuple):
    """What a parity counter is given."""

    kind: LayerKind[Any]
    layers: CaseLayers


def _count_region_flips(stages: _Stages) -> Measurement:
    first = stages.kind.region(stages.layers.reference)
    second = stages.kind.region(stages.layers.prediction)
    assert first is not None and second is not None
    tp = int(np.count_nonzero(first & second))
    fp = int(np.count_nonzero(second)) - tp
    fn = int(np.count_nonzero(first)) - tp
    return Measurement(
        {"pixels": first.size, "flipped_pixels": fp + fn, "tp": tp, "fp": fp, "fn": fn}
    )


def _count_class_flips(stages: _Stages) -> Measurement:
    first = stages.kind.class_map(stages.layers.reference)
    second = stages.kind.class_map(stages.layers.prediction)
    score = score_labels(second, first, tolerance=0)
    classes: dict[int, Counts] = {
        class_id: {"tp": counts.tp, "fp": counts.fp, "fn": counts.fn}
        for class_id, counts in score.classes.items()
    }
    return Measurement(
        counts={"pixels": score.pixels, "flipped_pixels": score.pixels - score.correct},
        classes=classes,
        tables={CONFUSION.name: score.confusion},
    )


def _compare_soft_values(stages: _Stages) -> Measurement:
    not_soft = Measurement({"soft": 0, "max_abs": 0.0})
    if stages.layers.files is None:
        return not_soft
    first_file, second_file = stages.layers.files()
    first = stages.kind.soft_values(*first_file)
    second = stages.kind.soft_values(*second_file)
    if first is None or second is None or first.shape != second.shape:
        return not_soft
    # Masked logits are infinite on both sides, which is no difference.
    gaps = np.subtract(first, second, out=np.zeros_like(first), where=first != second)
    largest = min(float(np.abs(gaps).max()), 1e300)
    return Measurement({"soft": 1, "max_abs": nine_digits(largest)})


REGION_FLIPS = Counter(
    id="parity_regions", count=_count_region_flips, counts=_FLIP_COUNTS + OVERLAP_COUNTS
)
CLASS_FLIPS = Counter(
    id="parity_classes",
    count=_count_class_flips,
    counts=_FLIP_COUNTS,
    class_counts=OVERLAP_COUNTS,
    tables=(CONFUSION,),
)
SOFT_VALUES = Counter(
    id="parity_soft_values",
    count=_compare_soft_values,
    counts=(Count("soft"), Count("max_abs", float, Pooling.MAX)),
    reads_files=True,
)


def _agreement(measured: Measurement) -> float:
    pixels = measured.counts["pixels"]
    return (pixels - measured.counts["flipped_pixels"]) / pixels


def _max_abs(measured: Measurement) -> float | None:
    return measured.counts["max_abs"] if measured.counts["soft"] else None


class ParityScorer(Scorer):
    """Compares the decisions of two stages, of any kind of layer."""

    lead_metric = "flipped_pixels"
    name_suffix = "-parity"

    @property
    def standard_metrics(self) -> tuple[Metric, ...]:
        if self.kind.has_classes:
            flips, iou_formula = CLASS_FLIPS, class_mean(IOU)
        else:
            flips, iou_formula = REGION_FLIPS, IOU.formula
        agreement = Metric(
            id="agreement",
            label="Agreement",
            short="agree",
            definition="Share of pixels on which both stages decide alike",
            higher_is_better=True,
            counters=(flips,),
            formula=_agreement,
            pools=True,
        )
        decision_iou = Metric(
            id="decision_iou",
            label="Decision IoU",
            short="IoU",
            definition="IoU of the two decisions; for label maps, its mean over the classes "
            "present",
            higher_is_better=True,
            counters=(flips,),
            formula=iou_formula,
            pools=True,
            class_metric_id=IOU.id,
        )
        flipped_pixels = Metric(
            id="flipped_pixels",
            label="Flipped pixels",
            short="flipped",
            definition="Pixels on which the decisions differ",
            higher_is_better=False,
            counters=(flips,),
            formula=count_as_score("flipped_pixels"),
            unit="px",
            pools=True,
        )
        max_abs = Metric(
            id="max_abs",
            label="Largest raw difference",
            short="raw",
            definition="The largest difference of values before the decision, where both stages "
            "are soft",
            higher_is_better=False,
            counters=(replace(SOFT_VALUES, constants=self.kind.reading_key),),
            formula=_max_abs,
            unit="value",
            pools=True,
        )
        return agreement, decision_iou, flipped_pixels, max_abs

    @property
    def class_metrics(self) -> tuple[Metric, ...]:
        if not self.kind.has_classes:
            return ()
        return (replace(IOU, counters=(CLASS_FLIPS,)),)

    def inputs(self, layers: CaseLayers) -> _Stages:
        return _Stages(self.kind, layers)
