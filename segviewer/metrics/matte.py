"""SAD, MSE, gradient and connectivity errors of alpha mattes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from segviewer.metrics.alpha import (
    checked_alpha,
    derive_band,
    mostly_opaque,
    to_alpha,
    unit_scale,
    unknown_band,
)
from segviewer.metrics.connectivity import connected_steps, connectivity_error
from segviewer.metrics.gradient import FILTER_REACH_PX, gradient_magnitude, stretch_gain
from segviewer.metrics.mask import MaskScore, same_size_planes
from segviewer.metrics.rounding import nine_digits
from segviewer.pixels import Array, Levels
from segviewer.pixels.geometry import Box

__all__ = ["MatteScore", "derive_band", "score_matte", "to_alpha"]

# A tile's floats stay in the processor's cache, and tiles with no error are skipped whole.
_TILE_PX = 120
# Equal gradients can differ in their last bits, by amounts that depend on the processor.
_GRADIENT_NOISE = 1e-20


@dataclass(frozen=True)
class MatteScore:
    """Sums of per-pixel errors with alpha from 0 to 1, and the scores that scale them.

    `tp`, `fp` and `fn` count alpha of 0.5 or more. The `band_` fields cover the trimap's unknown
    band; with no trimap or an empty band they are 0 and the band's scores are None.
    """

    pixels: int = 0
    abs_sum: float = 0.0
    squared_sum: float = 0.0
    grad_sum: float = 0.0
    conn_sum: float = 0.0
    max_abs: float = 0.0
    tp: int = 0
    fp: int = 0
    fn: int = 0
    band_pixels: int = 0
    band_abs_sum: float = 0.0
    band_squared_sum: float = 0.0
    band_grad_sum: float = 0.0
    band_conn_sum: float = 0.0

    @property
    def sad(self) -> float:
        """Sum of absolute differences, divided by 1000."""
        return self.abs_sum / 1000

    @property
    def mse(self) -> float:
        """Mean squared difference, not scaled."""
        return self.squared_sum / self.pixels if self.pixels else 0.0

    @property
    def grad(self) -> float:
        """Sum of squared differences of gradient magnitude, divided by 1000."""
        return self.grad_sum / 1000

    @property
    def conn(self) -> float:
        """Sum of differences in connectivity, divided by 1000."""
        return self.conn_sum / 1000

    @property
    def iou(self) -> float:
        """IoU of alpha at 0.5 or more; 1 when neither matte has any."""
        return MaskScore(self.tp, self.fp, self.fn).iou

    @property
    def band_sad(self) -> float | None:
        return self.band_abs_sum / 1000 if self.band_pixels else None

    @property
    def band_mse(self) -> float | None:
        return self.band_squared_sum / self.band_pixels if self.band_pixels else None

    @property
    def band_grad(self) -> float | None:
        return self.band_grad_sum / 1000 if self.band_pixels else None

    @property
    def band_conn(self) -> float | None:
        return self.band_conn_sum / 1000 if self.band_pixels else None


def score_matte(
    prediction: ArrayLike, reference: ArrayLike, trimap: ArrayLike | None = None
) -> MatteScore:
    """Scores one alpha matte against another, using the prediction as given.

    Each is uint8, uint16, boolean, or floats from 0 to 1. The unknown band of `trimap` is every
    value between 0 and its type's full scale; a boolean `trimap` is the band itself.
    """
    predicted, expected = same_size_planes(prediction, reference)
    predicted = checked_alpha(predicted, "prediction")
    expected = checked_alpha(expected, "reference")
    if trimap is None:
        band = np.zeros(expected.shape, np.bool_)
    else:
        band = unknown_band(same_size_planes(trimap, expected, "trimap")[0])

    max_abs = 0.0
    whole_sums, band_sums = [], []
    for tile, errors in _pixel_errors(predicted, expected):
        max_abs = max(max_abs, float(errors[0].max()))
        whole_sums.append([error.sum() for error in errors])
        unknown = band[tile.slices]
        if unknown.any():
            band_sums.append([error[unknown].sum() for error in errors])
    abs_sum, squared_sum, grad_sum, conn_sum = _totals(whole_sums)
    band_abs_sum, band_squared_sum, band_grad_sum, band_conn_sum = _totals(band_sums)

    predicted_mask, reference_mask = mostly_opaque(predicted), mostly_opaque(expected)
    tp = int(np.count_nonzero(predicted_mask & reference_mask))
    return MatteScore(
        pixels=expected.size,
        abs_sum=abs_sum,
        squared_sum=squared_sum,
        grad_sum=grad_sum,
        conn_sum=conn_sum,
        max_abs=nine_digits(max_abs),
        tp=tp,
        fp=int(np.count_nonzero(predicted_mask)) - tp,
        fn=int(np.count_nonzero(reference_mask)) - tp,
        band_pixels=int(np.count_nonzero(band)),
        band_abs_sum=band_abs_sum,
        band_squared_sum=band_squared_sum,
        band_grad_sum=band_grad_sum,
        band_conn_sum=band_conn_sum,
    )


def _pixel_errors(prediction: Levels, reference: Levels) -> Iterator[tuple[Box, list[Array]]]:
    """The absolute, squared, gradient and connectivity errors of each tile that may have any."""
    height, width = reference.shape
    predicted_gain, reference_gain = stretch_gain(prediction), stretch_gain(reference)
    steps = connected_steps(prediction, reference)
    for tile in _tiles(width, height):
        context = tile.grown(FILTER_REACH_PX, width, height)
        predicted = unit_scale(prediction[context.slices])
        expected = unit_scale(reference[context.slices])
        # Equal pixels still differ in gradient when the two mattes are stretched differently.
        if np.array_equal(predicted, expected) and (
            predicted_gain == reference_gain or expected.min() == expected.max()
        ):
            continue
        left, top = tile.left - context.left, tile.top - context.top
        inner = Box(left, top, left + tile.width, top + tile.height).slices
        slope = (
            gradient_magnitude(predicted, predicted_gain)[inner]
            - gradient_magnitude(expected, reference_gain)[inner]
        )
        absolute = np.abs(predicted[inner] - expected[inner])
        connectivity = connectivity_error(predicted[inner], expected[inner], steps[tile.slices])
        yield tile, [absolute, absolute * absolute, slope * slope, connectivity]


def _tiles(width: int, height: int) -> Iterator[Box]:
    for top in range(0, height, _TILE_PX):
        for left in range(0, width, _TILE_PX):
            yield Box(left, top, min(left + _TILE_PX, width), min(top + _TILE_PX, height))


def _totals(tile_sums: list[list[float]]) -> tuple[float, float, float, float]:
    absolute, squared, gradient, connectivity = (
        nine_digits(math.fsum(sums[index] for sums in tile_sums)) for index in range(4)
    )
    if gradient <= _GRADIENT_NOISE:
        gradient = 0.0
    return absolute, squared, gradient, connectivity
