"""The counters and metrics of binary masks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from operator import itemgetter

import numpy as np

from segviewer.metrics.contour import boundary_iou_counts, davis_counts, surface_distances
from segviewer.metrics.mask import (
    MaskScore,
    boundary_f1,
    count_bits,
    count_mask,
    dice,
    iou,
    wrong_share,
)
from segviewer.model.counter import Counter, Counts, Measurement, floats, integers
from segviewer.model.metric import Formula, Metric, count_as_score
from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.model.tolerance import Tolerance, tolerance_px
from segviewer.pixels import Mask
from segviewer.pixels.bits import BitPair
from segviewer.tasks import array_formulas
from segviewer.tasks.mask import scored_regions
from segviewer.tasks.scorer import CaseLayers, Scorer
from segviewer.tasks.sense.findings import Specs
from segviewer.tasks.sense.masks import check_masks
from segviewer.tasks.video import FRAME_COUNTS

OVERLAP_COUNTS = integers("tp", "fp", "fn")
OUTLINE_COUNTS = integers("outline_pred", "outline_ref", "matched_pred", "matched_ref")
_OUTLINE_NAMES = [count.name for count in OUTLINE_COUNTS]
_DAVIS_NAMES = [f"davis_{name}" for name in _OUTLINE_NAMES]
_EMPTY_OUTLINE = "1 when both masks are empty, 0 when one is"
_EMPTY_DISTANCE = "0 when both masks are empty, the image's diagonal when one is"

_OPTIONAL_METRICS: list[Metric] = []


class MaskPair:
    """What a mask counter is given: a prediction and its reference."""

    def __init__(self, layers: CaseLayers) -> None:
        self.prediction_bits = layers.prediction_bits
        self.reference_bits = layers.reference_bits
        self._layers = layers
        self._regions: tuple[Mask, Mask] | None = None

    def regions(self) -> tuple[Mask, Mask]:
        """The prediction and the reference as booleans, with the ignored pixels cleared."""
        if self._regions is None:
            self._regions = scored_regions(self._layers.prediction, self._layers.reference)
        return self._regions

    def void_as_background(self) -> tuple[Mask, Mask]:
        """Both as booleans, with the ignored pixels taken for the reference's background."""
        return self._layers.prediction.view(np.bool_), np.equal(self._layers.reference, 1)

    @cached_property
    def davis_outlines(self) -> Sequence[int]:
        return davis_counts(*self.regions())


class MaskScorer(Scorer):
    """Scores one binary mask against another."""

    lead_metric = "boundary_f1"
    overlap_metric = "iou"
    uses_tolerance = True

    @property
    def standard_metrics(self) -> tuple[Metric, ...]:
        return (
            replace(IOU, array_formula=array_formulas.iou, presence_counts=("tp", "fp", "fn")),
            replace(BOUNDARY_F1, pools=True, array_formula=array_formulas.boundary_f1),
            replace(LEAKAGE, array_formula=array_formulas.leakage),
            replace(MISSED, array_formula=array_formulas.missed),
            OUTLINE_PRECISION,
            OUTLINE_RECALL,
        )

    @property
    def optional_metrics(self) -> Sequence[Metric]:
        return _OPTIONAL_METRICS

    def inputs(self, layers: CaseLayers) -> MaskPair:
        return MaskPair(layers)

    def corpus_warnings(self, results: Results, specs: Specs) -> list[Problem]:
        return check_masks(results, specs)


def optional(metric: Metric) -> Metric:
    """Offers a metric for masks. It is computed when a protocol names it."""
    _OPTIONAL_METRICS.append(metric)
    return metric


def counts_of(score: MaskScore) -> Counts:
    """The overlap and outline counts, by name."""
    return dict(vars(score))


def _of_counts(formula: Callable[..., float], *names: str) -> Formula:
    """A metric's formula, from a function of two or more of the whole-number counts."""
    pick = itemgetter(*names)
    return lambda measured: formula(*map(int, pick(measured.counts)))


def _count_overlap(masks: MaskPair, *, tolerance: Tolerance) -> Measurement:
    predicted, expected = masks.prediction_bits, masks.reference_bits
    if predicted and expected:
        radius_px = tolerance_px(tolerance, expected.width, expected.height)
        if radius_px <= BitPair.LONGEST_REACH_PX:
            return Measurement(counts_of(count_bits(predicted, expected, radius_px)))
    prediction, reference = masks.regions()
    height, width = reference.shape
    radius_px = tolerance_px(tolerance, width, height)
    return Measurement(counts_of(count_mask(prediction, reference, radius_px)))


# Areas and outlines come from one pass over the packed bits, so they share a counter.
OVERLAP = Counter(
    id="mask_overlap",
    count=_count_overlap,
    counts=OVERLAP_COUNTS + OUTLINE_COUNTS,
    settings=("tolerance",),
)
IOU = Metric(
    id="iou",
    label="IoU",
    short="IoU",
    definition="tp / (tp + fp + fn); 1 when both masks are empty",
    higher_is_better=True,
    counters=(OVERLAP,),
    formula=_of_counts(iou, "tp", "fp", "fn"),
    pools=True,
)
BOUNDARY_F1 = Metric(
    id="boundary_f1",
    label="Boundary F1",
    short="BF1",
    definition="Harmonic mean of outline precision and recall, where an outline pixel matches if "
    "the other outline lies within the tolerance; 1 when both masks are empty",
    higher_is_better=True,
    counters=(OVERLAP,),
    formula=_of_counts(boundary_f1, *_OUTLINE_NAMES),
)


def _matched_share(own: str, other: str, measured: Measurement) -> float:
    counts = measured.counts
    if not counts[f"outline_{own}"]:
        return float(not counts[f"outline_{other}"])
    return counts[f"matched_{own}"] / counts[f"outline_{own}"]


OUTLINE_PRECISION = Metric(
    id="outline_precision",
    label="Outline precision",
    short="prec",
    definition=f"Share of the predicted outline that is within the tolerance; {_EMPTY_OUTLINE}",
    higher_is_better=True,
    counters=(OVERLAP,),
    formula=lambda measured: _matched_share("pred", "ref", measured),
    is_detail=True,
)
OUTLINE_RECALL = Metric(
    id="outline_recall",
    label="Outline recall",
    short="recall",
    definition=f"Share of the reference's outline that is within the tolerance; {_EMPTY_OUTLINE}",
    higher_is_better=True,
    counters=(OVERLAP,),
    formula=lambda measured: _matched_share("ref", "pred", measured),
    is_detail=True,
)
LEAKAGE = Metric(
    id="leakage",
    label="Leakage",
    short="leak",
    definition="fp / (tp + fp); 0 for an empty prediction",
    higher_is_better=False,
    counters=(OVERLAP,),
    formula=_of_counts(wrong_share, "tp", "fp"),
    pools=True,
)
MISSED = Metric(
    id="missed",
    label="Missed",
    short="miss",
    definition="fn / (tp + fn); 0 for an empty reference",
    higher_is_better=False,
    counters=(OVERLAP,),
    formula=_of_counts(wrong_share, "tp", "fn"),
    pools=True,
)
DICE = optional(
    Metric(
        id="dice",
        label="Dice",
        short="Dice",
        definition="2 tp / (2 tp + fp + fn); 1 when both masks are empty",
        higher_is_better=True,
        counters=(OVERLAP,),
        formula=_of_counts(dice, "tp", "fp", "fn"),
        pools=True,
    )
)


def _count_inner_bands(masks: MaskPair) -> Measurement:
    intersection, union = boundary_iou_counts(*masks.regions())
    return Measurement({"boundary_intersection": intersection, "boundary_union": union})


def _boundary_iou(measured: Measurement) -> float:
    union = measured.counts["boundary_union"]
    return measured.counts["boundary_intersection"] / union if union else 1.0


INNER_BANDS = Counter(
    id="mask_inner_bands",
    count=_count_inner_bands,
    counts=integers("boundary_intersection", "boundary_union"),
)
BOUNDARY_IOU = optional(
    Metric(
        id="boundary_iou",
        label="Boundary IoU",
        short="BIoU",
        definition="IoU of the masks' inner bands, 2% of the image's diagonal wide (Cheng et al.)",
        higher_is_better=True,
        counters=(INNER_BANDS,),
        formula=_boundary_iou,
        pools=True,
    )
)


def _count_distances(masks: MaskPair) -> Measurement:
    hd95, assd = surface_distances(*masks.regions())
    return Measurement({"hd95": float(hd95), "assd": float(assd)})


DISTANCES = Counter(id="mask_distances", count=_count_distances, counts=floats("hd95", "assd"))
HD95 = optional(
    Metric(
        id="hd95",
        label="HD95",
        short="HD95",
        definition="The larger of the two directed 95th percentiles of outline distance; "
        + _EMPTY_DISTANCE,
        higher_is_better=False,
        counters=(DISTANCES,),
        formula=count_as_score("hd95"),
        unit="px",
    )
)
ASSD = optional(
    Metric(
        id="assd",
        label="ASSD",
        short="ASSD",
        definition=f"Mean outline distance over both directions; {_EMPTY_DISTANCE}",
        higher_is_better=False,
        counters=(DISTANCES,),
        formula=count_as_score("assd"),
        unit="px",
    )
)


def _count_davis_outlines(masks: MaskPair) -> Measurement:
    return Measurement(dict(zip(_DAVIS_NAMES, masks.davis_outlines, strict=True)))


def _count_frame(masks: MaskPair) -> Measurement:
    prediction, reference = masks.void_as_background()
    # Without void under the prediction, these are the outlines that `davis_f` has counted.
    is_same = np.array_equal(prediction, masks.regions()[0])
    outlines = masks.davis_outlines if is_same else davis_counts(prediction, reference)
    areas = [int(np.count_nonzero(m)) for m in (prediction & reference, prediction | reference)]
    return Measurement(dict(zip(FRAME_COUNTS, [*areas, *outlines], strict=True)))


DAVIS_OUTLINES = Counter(
    id="mask_davis_outlines", count=_count_davis_outlines, counts=integers(*_DAVIS_NAMES)
)
DAVIS_FRAME = Counter(id="mask_davis_frame", count=_count_frame, counts=integers(*FRAME_COUNTS))
DAVIS_F = optional(
    Metric(
        id="davis_f",
        label="DAVIS F",
        short="F",
        definition="Boundary F by the DAVIS 2017 rule, with a tolerance of 0.8% of the image's "
        "diagonal",
        higher_is_better=True,
        counters=(DAVIS_OUTLINES, DAVIS_FRAME),
        formula=_of_counts(boundary_f1, *_DAVIS_NAMES),
    )
)
