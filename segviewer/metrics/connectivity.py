"""The per-pixel terms of the matting connectivity error, by MMagic's arithmetic."""

import cv2
import numpy as np

from segviewer.metrics.alpha import full_scale, unit_scale
from segviewer.pixels import Array, Indices, Levels, Mask
from segviewer.pixels.geometry import bounding_box

# Multiplied out as MMagic does: the sixth is 0.6000000000000001, which 8-bit alpha 153 fails.
_STEP = 0.1
_THRESHOLDS = np.arange(1, 11) * _STEP
_LEAST_DETACHMENT = 0.15
_PIXELS_AT_ONCE = 1 << 16
_MOST_FILLS = 8


def connected_steps(prediction: Levels, reference: Levels) -> Array:
    """For each pixel, how many thresholds in a row leave it in the largest shared region."""
    passed = np.minimum(_thresholds_passed(prediction), _thresholds_passed(reference))
    steps = np.zeros(passed.shape, np.uint8)
    # Each threshold's pixels lie within the last one's, so the window only shrinks.
    window = steps
    for step in range(_THRESHOLDS.size):
        shared = passed > step
        box = bounding_box(shared)
        if box is None:
            break
        passed, window = passed[box.slices], window[box.slices]
        connected = _largest_region(shared[box.slices]) & (window == step)
        if not connected.any():
            break
        window += connected.view(np.uint8)
    return steps


def connectivity_error(predicted_alpha: Array, reference_alpha: Array, steps: Array) -> Array:
    """The difference in how far each matte rises above the level at which a pixel is cut off."""
    highest = max(predicted_alpha.max(), reference_alpha.max())
    if highest - steps.min() * _STEP < _LEAST_DETACHMENT:
        return np.zeros(steps.shape)
    level = steps * _STEP
    predicted, expected = predicted_alpha - level, reference_alpha - level
    predicted *= predicted >= _LEAST_DETACHMENT
    expected *= expected >= _LEAST_DETACHMENT
    predicted -= expected
    return np.abs(predicted, out=predicted)


def _thresholds_passed(matte: Levels) -> Array:
    if matte.dtype == np.uint8:
        levels = unit_scale(np.arange(256, dtype=np.uint8))
        table = np.searchsorted(_THRESHOLDS, levels, "right").astype(np.uint8)
        # OpenCV misreads a broadcast column.
        return cv2.LUT(np.ascontiguousarray(matte), table)
    cuts = _cuts(matte)
    passed = np.zeros(matte.shape, np.uint8)
    rows = max(_PIXELS_AT_ONCE // matte.shape[1], 1)
    for top in range(0, len(matte), rows):
        strip = matte[top : top + rows].astype(cuts.dtype, copy=False)
        for cut in cuts:
            passed[top : top + rows] += (strip >= cut).view(np.uint8)
    return passed


def _cuts(matte: Levels) -> Array:
    """The least value of the matte's own type that passes each threshold, to spare converting."""
    if matte.dtype.kind == "u":
        values = np.arange(full_scale(matte) + 1).astype(matte.dtype)
        return values[np.searchsorted(unit_scale(values), _THRESHOLDS)]
    if matte.dtype == np.float32:
        nearest = _THRESHOLDS.astype(np.float32)
        return np.where(nearest < _THRESHOLDS, np.nextafter(nearest, np.float32(2)), nearest)
    return _THRESHOLDS


def _largest_region(mask: Mask) -> Mask:
    """The largest 4-connected region of a mask that is not empty; the first by rows wins a tie."""
    # A clear last column stops runs from continuing into the next row.
    canvas = np.zeros((mask.shape[0], mask.shape[1] + 1), np.uint8)
    canvas[:, :-1] = mask
    changes = np.flatnonzero(np.diff(canvas.ravel().view(np.bool_), prepend=False))
    starts, lengths = changes[::2], changes[1::2] - changes[::2]

    labels = canvas
    if not _fill_large_regions(canvas, starts, lengths):
        labels = cv2.connectedComponents(canvas, connectivity=4)[1]
    label_of_run = labels.take(starts)
    areas = np.bincount(label_of_run, weights=lengths)
    largest = int(label_of_run[areas[label_of_run].argmax()])
    return np.equal(labels[:, :-1], largest)


def _fill_large_regions(canvas: Array, starts: Indices, lengths: Indices) -> bool:
    """Numbers regions from 2; True once one of them outweighs all that is still 1.

    Long runs usually lie in the few regions that hold most of a mask, and filling those takes a
    fraction of the time that labelling every region does.
    """
    unfilled, largest = int(lengths.sum()), 0
    for label in range(2, 2 + _MOST_FILLS):
        longest = np.argmax(lengths * (canvas.take(starts) == 1))
        y, x = divmod(int(starts[longest]), canvas.shape[1])
        area = cv2.floodFill(canvas, None, (x, y), (label,), flags=4)[0]
        unfilled, largest = unfilled - area, max(largest, area)
        if largest > unfilled:
            return True
        if largest * _MOST_FILLS < unfilled:
            break
    return False
