"""The colour guided filter of He, Sun and Tang (Guided Image Filtering, 2010)."""

import cv2
import numpy as np

from segviewer.pixels import Array
from segviewer.pixels.geometry import bounding_box
from segviewer.refiners.checks import check_at_least, check_photo, check_same_size, checked_copy
from segviewer.support.errors import InputError


class GuidedFilter:
    """One photo's colour statistics, measured once to filter any number of planes.

    Windows are squares of side 2 × `radius` + 1, mirrored at the border. `epsilon` is a variance
    of colours scaled to 0..1: edges fainter than its square root are smoothed over.
    """

    def __init__(self, photo_rgb: Array, *, radius: int = 4, epsilon: float = 0.001) -> None:
        check_photo(photo_rgb)
        _check_window(radius, epsilon)
        # A wider window would only see the picture's mirror images again.
        self._side = 2 * min(int(radius), max(photo_rgb.shape)) + 1
        # Grey areas make the covariance nearly singular, which single precision cannot invert.
        self._channels = [photo_rgb[..., channel] / 255.0 for channel in range(3)]
        self._means = [self._mean(channel) for channel in self._channels]
        rr, gg, bb = (self._covariance(i, i) + epsilon for i in range(3))
        rg, rb, gb = self._covariance(0, 1), self._covariance(0, 2), self._covariance(1, 2)
        red_row = (gg * bb - gb * gb, rb * gb - rg * bb, rg * gb - rb * gg)
        green_row = (red_row[1], rr * bb - rb * rb, rg * rb - rr * gb)
        blue_row = (red_row[2], green_row[2], rr * gg - rg * rg)
        self._adjugate = (red_row, green_row, blue_row)
        self._determinant = rr * red_row[0] + rg * red_row[1] + rb * red_row[2]

    def __call__(self, values: Array) -> Array:
        """`values` as a locally linear function of colour. It can overshoot their range."""
        check_same_size(self._determinant.shape, values)
        values = values.astype(np.float64)
        offset = self._mean(values)
        red, green, blue = (
            self._mean(channel * values) - mean * offset
            for channel, mean in zip(self._channels, self._means, strict=True)
        )
        filtered = np.zeros(values.shape)
        for row, channel, mean in zip(self._adjugate, self._channels, self._means, strict=True):
            slope = (row[0] * red + row[1] * green + row[2] * blue) / self._determinant
            offset -= slope * mean
            filtered += self._mean(slope) * channel
        return filtered + self._mean(offset)

    def _mean(self, plane: Array) -> Array:
        return cv2.blur(plane, (self._side, self._side), borderType=cv2.BORDER_REFLECT)

    def _covariance(self, first: int, second: int) -> Array:
        product = self._channels[first] * self._channels[second]
        return self._mean(product) - self._means[first] * self._means[second]


def soft_guided_filter(
    photo_rgb: Array, values: Array, *, radius: int = 4, epsilon: float = 0.001
) -> Array:
    """Smooths an H×W plane of numbers along the photo's edges; the floats are not clipped."""
    return GuidedFilter(photo_rgb, radius=radius, epsilon=epsilon)(values)


def guided_filter(
    photo_rgb: Array,
    mask: Array,
    *,
    radius: int = 4,
    epsilon: float = 0.001,
    threshold: float = 0.5,
) -> Array:
    """Pulls the outline towards colour edges within about `radius` pixels."""
    refined = checked_copy(photo_rgb, mask)
    _check_window(radius, epsilon)
    if not 0 < threshold < 1:
        raise InputError(f"threshold is {threshold!r}.", "Use a number between 0 and 1.")
    box = bounding_box(refined)
    if box is None or refined.all():
        return refined
    # Two passes of the window reach 2 × radius, so the filter is zero outside this crop.
    height, width = refined.shape
    crop = box.grown(2 * radius + 1, width, height).slices
    soft = soft_guided_filter(photo_rgb[crop], refined[crop], radius=radius, epsilon=epsilon)
    refined[crop] = soft >= threshold
    return refined


def _check_window(radius: int, epsilon: float) -> None:
    check_at_least(0, radius=radius)
    if not 0 < epsilon < np.inf:
        raise InputError(f"epsilon is {epsilon!r}.", "Use a small positive number, such as 0.001.")
