"""Boundary IoU, surface distances and the DAVIS boundary counts.

Every function takes boolean arrays that are already checked, at the image's full size: the band
width, the tolerance and the cost of a miss all follow its diagonal.
"""

import math

import cv2
import numpy as np

from segviewer.metrics.nearest import squared_distances
from segviewer.metrics.rounding import nine_digits
from segviewer.model.tolerance import tolerance_px
from segviewer.pixels import Array, Mask
from segviewer.pixels.geometry import as_bytes, bounding_box, outline, within_reach

DAVIS_TOLERANCE = "0.8%"


def boundary_band_px(width: int, height: int) -> int:
    """Boundary IoU's band: 2% of the diagonal, with halves rounded to even, and at least 1."""
    return max(round(_diagonal_px(width, height) / 50), 1)


def boundary_iou_counts(prediction: Mask, reference: Mask) -> tuple[int, int]:
    """Intersection and union of the masks' inner bands; the union is 0 only if both are empty."""
    box = bounding_box(prediction, reference)
    if box is None:
        return 0, 0
    height, width = reference.shape
    band_px = boundary_band_px(width, height)
    predicted = _inner_band(prediction[box.slices], band_px)
    expected = _inner_band(reference[box.slices], band_px)
    return _count(predicted & expected), _count(predicted | expected)


def surface_distances(prediction: Mask, reference: Mask) -> tuple[float, float]:
    """HD95 and ASSD between the outlines, in pixels, by MONAI's symmetric rule.

    HD95 is the larger of the two directed 95th percentiles; ASSD is the mean of both directions
    pooled. Both are 0 when both masks are empty, and the image's diagonal when only one is.
    """
    box = bounding_box(prediction, reference)
    if box is None:
        return 0.0, 0.0
    predicted, expected = outline(prediction[box.slices]), outline(reference[box.slices])
    if not predicted.any() or not expected.any():
        height, width = reference.shape
        diagonal = nine_digits(_diagonal_px(width, height))
        return diagonal, diagonal
    forward = np.sqrt(squared_distances(predicted, expected))
    backward = np.sqrt(squared_distances(expected, predicted))
    pooled = np.concatenate((forward, backward))
    return (
        nine_digits(max(_percentile_95(forward), _percentile_95(backward))),
        nine_digits(math.fsum(pooled.tolist()) / pooled.size),
    )


def davis_counts(prediction: Mask, reference: Mask) -> tuple[int, int, int, int]:
    """`MaskScore`'s outline_pred, outline_ref, matched_pred and matched_ref by the DAVIS rule.

    Its `boundary_f1` of them is DAVIS's F. The image's edge is no boundary here, so a full mask
    has none, and scores 1 against an empty one.
    """
    box = bounding_box(prediction, reference)
    if box is None:
        return 0, 0, 0, 0
    height, width = reference.shape
    radius_px = tolerance_px(DAVIS_TOLERANCE, width, height)
    # The margin keeps the crop's edge from being taken for the image's.
    crop = box.grown(1, width, height).slices
    predicted, expected = _davis_boundary(prediction[crop]), _davis_boundary(reference[crop])
    return (
        _count(predicted),
        _count(expected),
        _count(within_reach(predicted, expected, radius_px)),
        _count(within_reach(expected, predicted, radius_px)),
    )


def _count(mask: Mask) -> int:
    return int(np.count_nonzero(mask))


def _diagonal_px(width: int, height: int) -> float:
    return math.sqrt(width * width + height * height)


def _inner_band(mask: Mask, band_px: int) -> Mask:
    """Foreground within `band_px` of background by chessboard distance; outside is background."""
    square = np.ones((2 * band_px + 1, 2 * band_px + 1), np.uint8)
    core = cv2.erode(as_bytes(mask), square, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    return mask & np.equal(core, 0)


def _percentile_95(distances: Array) -> float:
    """Linearly interpolated, at a rank worked out in integers."""
    rank, hundredths = divmod(95 * (distances.size - 1), 100)
    neighbours = [rank, min(rank + 1, distances.size - 1)]
    below, above = np.partition(distances, neighbours)[neighbours].tolist()
    return float(below + (above - below) * hundredths / 100)


def _davis_boundary(mask: Mask) -> Mask:
    """Pixels that differ from their right, lower or lower-right neighbour, where there is one."""
    boundary = np.zeros(mask.shape, np.bool_)
    boundary[:, :-1] = mask[:, :-1] != mask[:, 1:]
    boundary[:-1] |= mask[:-1] != mask[1:]
    boundary[:-1, :-1] |= mask[:-1, :-1] != mask[1:, 1:]
    return boundary
