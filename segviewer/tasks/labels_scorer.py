"""The counters and metrics of label maps."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from segviewer.metrics.class_outlines import Edges
from segviewer.metrics.contour import surface_distances
from segviewer.metrics.labels import LabelReference, count_labels
from segviewer.model.counter import CONFUSION, Counter, Counts, Measurement, floats, integers
from segviewer.model.metric import Formula, Metric
from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.model.tolerance import Tolerance, tolerance_px
from segviewer.pixels.channels import distinct
from segviewer.pixels.codec import have_long_runs
from segviewer.tasks import array_formulas
from segviewer.tasks.labels import RUN_STARTS
from segviewer.tasks.mask_scorer import (
    ASSD,
    BOUNDARY_F1,
    DICE,
    HD95,
    IOU,
    OUTLINE_COUNTS,
    OVERLAP_COUNTS,
    counts_of,
)
from segviewer.tasks.scorer import CaseLayers, Scorer
from segviewer.tasks.sense.findings import Specs
from segviewer.tasks.sense.labels import check_labels


def class_mean(metric: Metric, omitted: tuple[int, ...] = ()) -> Formula:
    """The formula for the mean of a class metric over the classes present and not omitted."""

    def formula(measured: Measurement) -> float | None:
        scores = [
            metric.formula(Measurement(counts)) or 0.0
            for class_id, counts in measured.classes.items()
            if class_id not in omitted
        ]
        return math.fsum(scores) / len(scores) if scores else None

    return formula


def _count_classes(layers: CaseLayers, *, tolerance: Tolerance, ignore: int | None) -> Measurement:
    if "edges" not in layers.of_reference:
        layers.of_reference["edges"] = LabelReference.of(layers.reference, ignore)
    height, width = layers.reference.shape
    radius_px = tolerance_px(tolerance, width, height)
    reference = layers.of_reference["edges"]
    predicted = Edges.of(layers.prediction, reference.kept)
    score = count_labels(predicted, reference, radius_px)
    for edges, derived in (
        (predicted, layers.of_prediction),
        (reference.edges, layers.of_reference),
    ):
        if have_long_runs(edges.labels, len(edges.run_starts)):
            derived[RUN_STARTS] = edges.run_starts
    return Measurement(
        counts={"pixels": score.pixels, "correct": score.correct},
        classes={class_id: counts_of(counts) for class_id, counts in score.classes.items()},
        tables={CONFUSION.name: score.confusion},
    )


def _pixel_accuracy(measured: Measurement) -> float | None:
    pixels = measured.counts["pixels"]
    return measured.counts["correct"] / pixels if pixels else None


CLASS_OVERLAP = Counter(
    id="labels_overlap",
    count=_count_classes,
    counts=integers("pixels", "correct"),
    class_counts=OVERLAP_COUNTS + OUTLINE_COUNTS,
    tables=(CONFUSION,),
    settings=("tolerance", "ignore"),
)
CLASS_IOU = replace(IOU, counters=(CLASS_OVERLAP,))
CLASS_BOUNDARY_F1 = replace(BOUNDARY_F1, counters=(CLASS_OVERLAP,))
PIXEL_ACCURACY = Metric(
    id="pixel_accuracy",
    label="Pixel accuracy",
    short="acc",
    definition="Share of the pixels not ignored in the reference that have the right class",
    higher_is_better=True,
    counters=(CLASS_OVERLAP,),
    formula=_pixel_accuracy,
    pools=True,
    array_formula=array_formulas.pixel_accuracy,
)


def _count_distances(layers: CaseLayers, *, ignore: int | None) -> Measurement:
    prediction, reference = layers.prediction, layers.reference
    kept = np.ones(reference.shape, np.bool_) if ignore is None else reference != ignore
    present = np.union1d(distinct(prediction[kept]), distinct(reference[kept])).tolist()
    classes: dict[int, Counts] = {}
    for class_id in (int(each) for each in present if each != ignore):
        hd95, assd = surface_distances((prediction == class_id) & kept, reference == class_id)
        classes[class_id] = {"hd95": hd95, "assd": assd}
    return Measurement({}, classes)


CLASS_DISTANCES = Counter(
    id="labels_distances",
    count=_count_distances,
    class_counts=floats("hd95", "assd"),
    settings=("ignore",),
)
_OPTIONAL_CLASS_METRICS = (
    replace(DICE, counters=(CLASS_OVERLAP,)),
    replace(HD95, counters=(CLASS_DISTANCES,)),
    replace(ASSD, counters=(CLASS_DISTANCES,)),
)


class LabelsScorer(Scorer):
    """Scores one label map against another, class by class."""

    lead_metric = "miou"
    overlap_metric = "miou"
    uses_tolerance = True

    @property
    def standard_metrics(self) -> tuple[Metric, ...]:
        omitted = self.protocol.omit_classes
        miou = Metric(
            id="miou",
            label="mIoU",
            short="mIoU",
            definition="Mean IoU over the classes present in either map; pooled, the mean of the "
            "class IoUs from counts summed over the corpus",
            higher_is_better=True,
            counters=(CLASS_OVERLAP,),
            formula=class_mean(CLASS_IOU, omitted),
            pools=True,
            array_formula=partial(array_formulas.miou, omitted=omitted),
            class_metric_id=CLASS_IOU.id,
            headline_figures=("pooled_miou",),
        )
        boundary_f1 = replace(
            CLASS_BOUNDARY_F1,
            definition="Boundary F1 at the tolerance, averaged over the classes present in either "
            "map",
            formula=class_mean(CLASS_BOUNDARY_F1, omitted),
        )
        return miou, PIXEL_ACCURACY, boundary_f1

    @property
    def class_metrics(self) -> tuple[Metric, ...]:
        wanted = [each for each in _OPTIONAL_CLASS_METRICS if each.id in self.protocol.metrics]
        return CLASS_IOU, CLASS_BOUNDARY_F1, *wanted

    @property
    def optional_metrics(self) -> list[Metric]:
        return [
            replace(
                metric,
                definition=f"Per class, averaged over the classes present: {metric.definition}",
                formula=class_mean(metric, self.protocol.omit_classes),
            )
            for metric in _OPTIONAL_CLASS_METRICS
        ]

    def corpus_warnings(self, results: Results, specs: Specs) -> list[Problem]:
        return check_labels(results, specs)
