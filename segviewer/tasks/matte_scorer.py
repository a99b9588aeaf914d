"""The counters and metrics of alpha mattes."""

from dataclasses import replace
from typing import Any

from segviewer.metrics.matte import MatteScore, score_matte
from segviewer.model.aggregate import Aggregate
from segviewer.model.counter import Count, Counter, Counts, Measurement, Pooling, floats, integers
from segviewer.model.metric import Metric
from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.tasks.mask_scorer import IOU, OVERLAP_COUNTS
from segviewer.tasks.matte import unknown_band
from segviewer.tasks.saliency import MAX_F, SALIENCY_METRICS
from segviewer.tasks.scorer import CaseLayers, Scorer
from segviewer.tasks.sense.findings import Specs
from segviewer.tasks.sense.mattes import check_mattes

_EDGE_ONLY = "edge_only_failure"
_SCORE_FIELDS = (
    Count("pixels"),
    *floats("abs_sum", "squared_sum", "grad_sum", "conn_sum"),
    Count("max_abs", float, Pooling.MAX),
    *OVERLAP_COUNTS,
    Count("band_pixels"),
    *floats("band_abs_sum", "band_squared_sum", "band_grad_sum", "band_conn_sum"),
)


def _count_errors(layers: CaseLayers, *, band_width: int) -> Measurement:
    band = unknown_band(layers.reference, layers.band, band_width)
    score = score_matte(layers.prediction, layers.reference, band)
    counts: Counts = {field.name: field.type(getattr(score, field.name)) for field in _SCORE_FIELDS}
    counts["band_derived"] = int(layers.band is None)
    return Measurement(counts)


ALPHA_ERRORS = Counter(
    id="matte_errors",
    count=_count_errors,
    counts=_SCORE_FIELDS + integers("band_derived"),
    settings=("band_width",),
)


def _error_metric(
    metric_id: str, label: str, definition: str, *, unit: str, pools: bool = False
) -> Metric:
    """Declares the property of `MatteScore` that is named `metric_id`."""

    def formula(measured: Measurement) -> float | None:
        sums: dict[str, Any] = {field.name: measured.counts[field.name] for field in _SCORE_FIELDS}
        score: float | None = getattr(MatteScore(**sums), metric_id)
        return score

    return Metric(
        id=metric_id,
        label=label,
        short=label,
        definition=definition,
        higher_is_better=False,
        counters=(ALPHA_ERRORS,),
        formula=formula,
        unit=unit,
        pools=pools,
    )


def _in_band(whole: Metric) -> Metric:
    return _error_metric(
        f"band_{whole.id}",
        f"Band {whole.label}",
        f"{whole.definition}; in the unknown band only, and no score where that is empty",
        unit=whole.unit,
        pools=whole.pools,
    )


_WHOLE = (
    _error_metric(
        "sad", "SAD", "Sum of absolute alpha differences, divided by 1000", unit="1000 px"
    ),
    _error_metric(
        "mse", "MSE", "Mean squared alpha difference, not scaled", unit="alpha²", pools=True
    ),
    _error_metric(
        "grad", "Grad", "Gradient error by MMagic's arithmetic, divided by 1000", unit="÷1000"
    ),
    _error_metric(
        "conn", "Conn", "Connectivity error by MMagic's arithmetic, divided by 1000", unit="÷1000"
    ),
)
_BAND = tuple(_in_band(metric) for metric in _WHOLE)
_MAX_ABS = _error_metric(
    "max_abs", "Max error", "The largest absolute alpha difference", unit="alpha", pools=True
)
_ALPHA_IOU = replace(
    IOU, definition="IoU of alpha ≥ 0.5; 1 when both are empty", counters=(ALPHA_ERRORS,)
)


def _edge_only_failure(mean_limit: float, max_limit: float) -> Metric:
    def formula(measured: Measurement) -> float:
        counts = measured.counts
        is_close = counts["abs_sum"] / counts["pixels"] < mean_limit
        return float(is_close and counts["max_abs"] >= max_limit)

    return Metric(
        id=_EDGE_ONLY,
        label="Edge-only failure",
        short="edge",
        definition=f"1 where the mean absolute error is under {mean_limit:g} but some pixel is "
        f"wrong by {max_limit:g} or more, else 0",
        higher_is_better=False,
        counters=(ALPHA_ERRORS,),
        formula=formula,
    )


class MatteScorer(Scorer):
    """Scores one alpha matte against another, over the whole picture and in the unknown band."""

    lead_metric = "sad"
    flags = (_EDGE_ONLY,)
    overlap_metric = "iou"

    @property
    def standard_metrics(self) -> tuple[Metric, ...]:
        flag = _edge_only_failure(self.protocol.edge_mean_error, self.protocol.edge_max_error)
        return *_WHOLE, *_BAND, _MAX_ABS, _ALPHA_IOU, flag

    @property
    def optional_metrics(self) -> tuple[Metric, ...]:
        return SALIENCY_METRICS

    @property
    def optional_aggregates(self) -> tuple[Aggregate, ...]:
        return (MAX_F,)

    def corpus_warnings(self, results: Results, specs: Specs) -> list[Problem]:
        return check_mattes(results, specs)
