"""Alpha mattes."""

from collections.abc import Callable
from dataclasses import fields, replace

import numpy as np

from segviewer.metrics.matte import MatteScore, derive_band, score_matte
from segviewer.model.config import SourceSpec
from segviewer.model.metric import SHARE, Counts, Measurement, Metric
from segviewer.pixels import Array
from segviewer.pixels.decode import Raster
from segviewer.support.errors import InputError, ReadWarning
from segviewer.tasks.base import Appearance, Reading, Task
from segviewer.tasks.channels import at_least, levels_of, plane_of, scale_of
from segviewer.tasks.mask import IOU

_FIELDS = [field.name for field in fields(MatteScore)]
_THOUSANDS = "1000 px"
_EDGE_ONLY = "edge_only_failure"


def _formula(name: str) -> Callable[[Measurement], float | None]:
    def formula(measured: Measurement) -> float | None:
        sums: dict = {field: measured.counts[field] for field in _FIELDS}
        return getattr(MatteScore(**sums), name)

    return formula


def _error(metric_id: str, label: str, definition: str, unit: str, pools: bool = False) -> Metric:
    return Metric(metric_id, label, label, definition, False, _formula(metric_id), unit, pools)


_WHOLE = (
    _error("sad", "SAD", "Sum of absolute alpha differences, divided by 1000", _THOUSANDS),
    _error("mse", "MSE", "Mean squared alpha difference, not scaled", "alpha²", pools=True),
    _error("grad", "Grad", "Gradient error by MMagic's arithmetic, divided by 1000", "÷1000"),
    _error("conn", "Conn", "Connectivity error by MMagic's arithmetic, divided by 1000", "÷1000"),
)
_BAND = tuple(
    _error(
        f"band_{whole.id}",
        f"Band {whole.label}",
        f"{whole.definition}; in the unknown band only, and no score where that is empty",
        whole.unit,
        whole.pools,
    )
    for whole in _WHOLE
)
_MAX_ABS = _error("max_abs", "Max error", "The largest absolute alpha difference", "alpha", True)
_ALPHA_IOU = replace(IOU, definition="IoU of alpha ≥ 0.5; 1 when both are empty")


class MatteTask(Task):
    name = "matte"
    noun = "matte"
    appearance = Appearance.ALPHA
    lead_metric = "sad"
    standard_metrics = (*_WHOLE, *_BAND, _MAX_ABS, _ALPHA_IOU)
    flags = (_EDGE_ONLY,)
    uses_tolerance = False

    @property
    def metrics(self) -> tuple[Metric, ...]:
        mean_limit, max_limit = self.protocol.edge_mean_error, self.protocol.edge_max_error

        def flagged(measured: Measurement) -> float:
            counts = measured.counts
            close = counts["abs_sum"] / counts["pixels"] < mean_limit
            return float(close and counts["max_abs"] >= max_limit)

        definition = (
            f"1 where the mean absolute error is under {mean_limit:g} but some pixel is wrong by "
            f"{max_limit:g} or more, else 0"
        )
        flag = Metric(_EDGE_ONLY, "Edge-only failure", "edge", definition, False, flagged, SHARE)
        return (*self.standard_metrics, flag)

    @property
    def measuring_key(self) -> object:
        return self.name, self.protocol.band_width

    def interpret(self, raster: Raster, spec: SourceSpec, *, is_reference: bool) -> Reading:
        if spec.threshold is not None or spec.ids or spec.shift or spec.colors or spec.select:
            raise InputError(
                "Thresholds and id mappings do not apply to mattes.",
                'Remove them from its source, or set task = "mask".',
            )
        reading = plane_of(raster, spec, palette_as_color=True)
        levels = levels_of(reading)
        if levels.dtype == np.float64:
            reading = reading.then(levels, "kept as 32-bit floats")
            levels = levels.astype(np.float32)
        reading = replace(reading, pixels=levels)
        if raster.lossy:
            warning = ReadWarning(
                "It is a lossy image, so its alpha is not exact.",
                "Save mattes as PNG.",
                suspect=False,
            )
            reading = reading.then(levels, "lossy", warning)
        elif levels.dtype.kind == "u" and levels.max() == 1:
            warning = ReadWarning(
                "It holds only 0 and 1 on a scale far above that, so it is almost transparent.",
                "If 1 means opaque, save it with 255, or as floats.",
            )
            reading = reading.then(levels, "0/1", warning)
        if spec.invert:
            reading = reading.then(levels.dtype.type(scale_of(levels)) - levels, "inverted")
        return reading

    def measure(self, prediction: Array, reference: Array, band: Array | None) -> Measurement:
        score = score_matte(prediction, reference, self.band(reference, band))
        counts: Counts = {
            name: float(value) if name.endswith(("_sum", "max_abs")) else int(value)
            for name, value in vars(score).items()
        }
        return Measurement(counts | {"band_derived": int(band is None)})

    def band(self, reference: Array, given: Array | None) -> Array:
        if given is None:
            return derive_band(reference, self.protocol.band_width)
        return given.view(np.bool_)

    def region(self, layer: Array, class_id: int | None = None) -> Array:
        return at_least(layer, 0.5)

    def error(self, prediction: Array, reference: Array, class_id: int | None = None) -> Array:
        difference = np.abs(self._on_byte_scale(prediction) - self._on_byte_scale(reference))
        return np.rint(difference).astype(np.uint8)

    def opacity(self, layer: Array) -> Array:
        return np.rint(self._on_byte_scale(layer)).astype(np.uint8)

    def _on_byte_scale(self, layer: Array) -> Array:
        return layer.astype(np.float32) * np.float32(255 / scale_of(layer))

    def value_text(self, value: np.generic) -> str:
        return f"{value.item() / scale_of(np.asarray(value)):.3f}"
