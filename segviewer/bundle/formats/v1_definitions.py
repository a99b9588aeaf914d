"""The metrics of format 1, in the words of release 0.1.0. Frozen."""

from msgspec.structs import replace

from segviewer.bundle.formats.base import Definitions
from segviewer.bundle.schema import MetricDefinition
from segviewer.model.results import Results


def _share(metric_id: str, label: str, definition: str, *, pools: bool) -> MetricDefinition:
    return MetricDefinition(metric_id, label, definition, "higher", "share", pools)


def _error(
    metric_id: str, label: str, definition: str, *, unit: str, pools: bool
) -> MetricDefinition:
    return MetricDefinition(metric_id, label, definition, "lower", unit, pools)


_IOU = _share("iou", "IoU", "tp / (tp + fp + fn); 1 when both masks are empty", pools=True)
_BOUNDARY_F1 = _share(
    "boundary_f1",
    "Boundary F1",
    "Harmonic mean of outline precision and recall, where an outline pixel matches if the other "
    "outline lies within the tolerance; 1 when both masks are empty",
    pools=True,
)
_EMPTY_DISTANCE = "0 when both masks are empty, the image's diagonal when one is"

_MASK = [
    _IOU,
    _BOUNDARY_F1,
    _error(
        "leakage", "Leakage", "fp / (tp + fp); 0 for an empty prediction", unit="share", pools=True
    ),
    _error(
        "missed", "Missed", "fn / (tp + fn); 0 for an empty reference", unit="share", pools=True
    ),
]
_MASK_ON_REQUEST = [
    _share("dice", "Dice", "2 tp / (2 tp + fp + fn); 1 when both masks are empty", pools=True),
    _share(
        "boundary_iou",
        "Boundary IoU",
        "IoU of the masks' inner bands, 2% of the image's diagonal wide (Cheng et al.)",
        pools=True,
    ),
    _error(
        "hd95",
        "HD95",
        f"The larger of the two directed 95th percentiles of outline distance; {_EMPTY_DISTANCE}",
        unit="px",
        pools=False,
    ),
    _error(
        "assd",
        "ASSD",
        f"Mean outline distance over both directions; {_EMPTY_DISTANCE}",
        unit="px",
        pools=False,
    ),
    _share(
        "davis_f",
        "DAVIS F",
        "Boundary F by the DAVIS 2017 rule, with a tolerance of 0.8% of the image's diagonal",
        pools=False,
    ),
]
_LABELS = [
    _share(
        "miou",
        "mIoU",
        "Mean IoU over the classes present in either map; pooled, the mean of the class IoUs from "
        "counts summed over the corpus",
        pools=True,
    ),
    _share(
        "pixel_accuracy",
        "Pixel accuracy",
        "Share of the pixels not ignored in the reference that have the right class",
        pools=True,
    ),
    _share(
        "boundary_f1",
        "Boundary F1",
        "Boundary F1 at the tolerance, averaged over the classes present in either map",
        pools=False,
    ),
]
_ALPHA_ERRORS = [
    _error(
        "sad",
        "SAD",
        "Sum of absolute alpha differences, divided by 1000",
        unit="1000 px",
        pools=False,
    ),
    _error("mse", "MSE", "Mean squared alpha difference, not scaled", unit="alpha²", pools=True),
    _error(
        "grad",
        "Grad",
        "Gradient error by MMagic's arithmetic, divided by 1000",
        unit="÷1000",
        pools=False,
    ),
    _error(
        "conn",
        "Conn",
        "Connectivity error by MMagic's arithmetic, divided by 1000",
        unit="÷1000",
        pools=False,
    ),
]
_REFERRING_FIGURES = {
    "giou": "Mean IoU; an empty target scores 1 if predicted empty, else 0",
    "ciou": "Intersections summed over the commands, over their summed unions",
    "n_acc": "Share of the empty targets that are predicted empty (an empty mask)",
    "t_acc": "Share of the other targets whose predicted mask is not empty",
    "paired_correct": "Share of the pairs in which every member's IoU is at least the protocol's "
    "pair_iou",
}


def _mask(results: Results) -> Definitions:
    wanted = [metric for metric in _MASK_ON_REQUEST if metric.id in results.protocol.metrics]
    return Definitions(_MASK + wanted, class_metrics=[], figures={})


def _referring(results: Results) -> Definitions:
    return Definitions(_mask(results).metrics, class_metrics=[], figures=_REFERRING_FIGURES)


def _labels(results: Results) -> Definitions:
    return Definitions(_LABELS, [_IOU, replace(_BOUNDARY_F1, pools=False)], figures={})


def _in_band(metric: MetricDefinition) -> MetricDefinition:
    where = "in the unknown band only, and no score where that is empty"
    return replace(
        metric,
        id=f"band_{metric.id}",
        label=f"Band {metric.label}",
        definition=f"{metric.definition}; {where}",
    )


def _matte(results: Results) -> Definitions:
    protocol = results.protocol
    edge_only = (
        f"1 where the mean absolute error is under {protocol.edge_mean_error:g} but some pixel is "
        f"wrong by {protocol.edge_max_error:g} or more, else 0"
    )
    largest = "The largest absolute alpha difference"
    metrics = [
        *_ALPHA_ERRORS,
        *map(_in_band, _ALPHA_ERRORS),
        _error("max_abs", "Max error", largest, unit="alpha", pools=True),
        _share("iou", "IoU", "IoU of alpha ≥ 0.5; 1 when both are empty", pools=True),
        _error("edge_only_failure", "Edge-only failure", edge_only, unit="share", pools=False),
    ]
    return Definitions(metrics, class_metrics=[], figures={})


_BY_TASK = {"mask": _mask, "labels": _labels, "matte": _matte, "commands": _referring}


def definitions(results: Results) -> Definitions:
    return _BY_TASK[results.task](results)
