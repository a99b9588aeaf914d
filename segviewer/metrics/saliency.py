"""The standard measures of salient-object detection, with PySODMetrics' preprocessing.

The reference is cut above 128 of 255, and each prediction is stretched to its own range. All but
the weighted F-measure follow from histograms of the prediction's levels.
"""

import math
from functools import cached_property

import cv2
import numpy as np

from segviewer.pixels import Array, Levels, Mask
from segviewer.pixels.channels import scale_of
from segviewer.pixels.geometry import Box, as_bytes

THRESHOLDS = 256
BETA_SQUARED = 0.3
_EPSILON = float(np.spacing(1))
_BLUR_RADIUS_PX = 3
_BLUR_SIGMA_PX = 5
_HALF_WEIGHT_PX = 5
_FARTHEST_PX = 300
"""Beyond it, a false pixel's weight is 2 to the last digit."""
_WEIGHTS = 2 - 0.5 ** (np.sqrt(np.arange(_FARTHEST_PX**2 + 1)) / _HALF_WEIGHT_PX)
# Nearest first. Of equally near pixels SciPy takes the leftmost, and then the topmost.
_OFFSETS = sorted(
    (dx * dx + dy * dy, dx, dy)
    for dx in range(-4, 5)
    for dy in range(-4, 5)
    if 0 < dx * dx + dy * dy <= 2 * _BLUR_RADIUS_PX**2
)


class SaliencyPair:
    """A soft map and its reference. The measures share the work that they have in common."""

    def __init__(self, prediction: Levels, reference: Levels) -> None:
        self.reference: Mask = reference > scale_of(reference) * 128 / 255
        levels: Array
        self._codes: Array
        if prediction.dtype.kind == "f":
            levels, codes = np.unique(prediction, return_inverse=True)
            self._codes = codes.reshape(prediction.shape)
        else:
            levels, self._codes = np.arange(scale_of(prediction) + 1), prediction
        values = levels.astype(np.float64) / scale_of(prediction)
        low, high = values[self._codes.min()], values[self._codes.max()]
        self._values: Array = (values - low) / (high - low) if high > low else values
        self._pixels = self.reference.size
        self._objects_px = int(np.count_nonzero(self.reference))

    @cached_property
    def _quadrants(self) -> list[Array]:
        """Around the reference's centre: the pixels of each level, in background and foreground."""
        height, width = self.reference.shape
        x, y = width, height
        if self._objects_px:
            moments = cv2.moments(as_bytes(self.reference), binaryImage=True)
            x, y = (round(moments[name] / self._objects_px) + 1 for name in ("m10", "m01"))
        levels = len(self._values)
        joint = self._codes.astype(np.min_scalar_type(2 * levels)) * 2 + self.reference
        parts = joint[:y, :x], joint[:y, x:], joint[y:, :x], joint[y:, x:]
        return [np.bincount(part.ravel(), minlength=2 * levels).reshape(-1, 2).T for part in parts]

    @cached_property
    def _histograms(self) -> Array:
        histograms: Array = np.sum(self._quadrants, axis=0)
        return histograms

    @property
    def mae(self) -> float:
        outside, inside = self._histograms
        return float(outside @ self._values + inside @ (1 - self._values)) / self._pixels

    @property
    def s_measure(self) -> float:
        outside, inside = self._histograms
        if self._objects_px in (0, self._pixels):
            return 1 - self.mae
        share = self._objects_px / self._pixels
        objects = share * _object_score(inside, self._values)
        objects += (1 - share) * _object_score(outside, 1 - self._values)
        regions = sum(_similarity(part, self._values) * part.sum() for part in self._quadrants)
        return max(0.0, float(objects + regions / self._pixels) / 2)

    @cached_property
    def level_counts(self) -> Array:
        """The pixels at each of the 256 thresholds, in the background and in the foreground."""
        levels = (np.clip(self._values, 0, 1) * 255).astype(np.uint8)
        rows = [np.bincount(levels, pixels, THRESHOLDS) for pixels in self._histograms]
        return np.array(rows, np.int64)

    @property
    def e_measure(self) -> float:
        """Its mean over the thresholds."""
        false, found = self.level_counts[:, ::-1].cumsum(axis=1)
        predicted, pixels, objects = false + found, self._pixels, self._objects_px
        if objects in (0, pixels):
            aligned = predicted if objects else pixels - predicted
        else:
            aligned = np.zeros(THRESHOLDS)
            rejected = pixels - objects - false
            for number, own, other in (
                (found, 1, 1),
                (false, 1, 0),
                (objects - found, 0, 1),
                (rejected, 0, 0),
            ):
                first, second = own - predicted / pixels, other - objects / pixels
                alignment = 2 * first * second / (first**2 + second**2 + _EPSILON)
                aligned += number * (alignment + 1) ** 2 / 4
        return float(aligned.mean()) / max(pixels - 1, 1)

    @property
    def weighted_f(self) -> float:
        if not self._objects_px:
            return 0.0
        missed = self._missed()
        distances = cv2.distanceTransform(
            as_bytes(~self.reference), cv2.DIST_L2, cv2.DIST_MASK_PRECISE
        )
        is_false = (distances > 0) & (self._values != 0).take(self._codes)
        squared = np.rint(np.square(np.minimum(distances[is_false], _FARTHEST_PX))).astype(np.intp)
        false = float(self._values.take(self._codes[is_false]) @ _WEIGHTS.take(squared))
        found = self._objects_px - missed
        recall, precision = found / self._objects_px, found / (found + false + _EPSILON)
        return 2 * recall * precision / (recall + precision + _EPSILON)

    def _missed(self) -> float:
        """The foreground's error, where a pixel takes its neighbourhood's if that is lower."""
        height, width = self.reference.shape
        box = Box.around(self.reference).grown(_BLUR_RADIUS_PX, width, height)
        margin = _BLUR_RADIUS_PX + 1
        inside = np.pad(self.reference[box.slices], margin)
        errors = np.pad((1 - self._values).take(self._codes[box.slices]), margin)
        side = 2 * _BLUR_RADIUS_PX + 1
        is_near = cv2.dilate(as_bytes(inside), np.ones((side, side), np.uint8)).view(np.bool_)
        in_picture = np.pad(np.ones((box.height, box.width), np.bool_), margin)
        # A background pixel takes the error of the nearest foreground pixel.
        waiting = np.flatnonzero(is_near & in_picture & ~inside)
        for _, dx, dy in _OFFSETS:
            neighbours = waiting + dy * inside.shape[1] + dx
            is_found = inside.take(neighbours)
            errors.flat[waiting[is_found]] = errors.take(neighbours[is_found])
            waiting = waiting[~is_found]
        kernel = cv2.getGaussianKernel(side, _BLUR_SIGMA_PX, cv2.CV_64F)
        blurred = cv2.sepFilter2D(errors, cv2.CV_64F, kernel, kernel)
        return float(np.minimum(errors, blurred)[inside].sum())


def _object_score(pixels: Array, values: Array) -> float:
    number = int(pixels.sum())
    mean = float(pixels @ values) / number
    deviation = math.sqrt(float(pixels @ (values - mean) ** 2) / max(number - 1, 1))
    return 2 * mean / (mean**2 + 1 + deviation + _EPSILON)


def _similarity(histograms: Array, values: Array) -> float:
    """The structural similarity of one quadrant."""
    outside, inside = histograms
    both = outside + inside
    number = int(both.sum())
    if not number:
        return 0.0
    present = values[both > 0]
    # The mean of one repeated value must be that value, or a flat region would seem to vary.
    mean = float(present[0]) if len(present) == 1 else float(both @ values) / number
    share = int(inside.sum()) / number
    freedom = max(number - 1, 1)
    variances = (float(both @ (values - mean) ** 2) + number * share * (1 - share)) / freedom
    covariance = float((inside * (1 - share) - outside * share) @ (values - mean)) / freedom
    above, below = 4 * mean * share * covariance, (mean**2 + share**2) * variances
    if above:
        return above / (below + _EPSILON)
    return float(below == 0)


def f_curves(level_counts: Array) -> Array:
    """The F-measure at each threshold, for an array of `level_counts` with a row for each case."""
    false, found = np.moveaxis(level_counts[..., ::-1].cumsum(axis=-1), -2, 0)
    below = BETA_SQUARED * found[..., -1:] + found + false
    curves: Array = (1 + BETA_SQUARED) * found / np.maximum(below, BETA_SQUARED)
    return curves
