"""GrabCut (Rother, Kolmogorov and Blake, 2004), confined to a band round the outline."""

import cv2
import numpy as np

from segviewer.pixels import Array
from segviewer.pixels.geometry import as_bytes, bounding_box
from segviewer.refiners.checks import check_at_least, checked_copy

_MIXTURE_COMPONENTS = 5
_MODEL_SIZE = 13 * _MIXTURE_COMPONENTS
_BACKGROUND_SAMPLE_PX = 8


def grabcut_band(photo_rgb: Array, mask: Array, *, band_px: int = 5, iterations: int = 2) -> Array:
    """Decides again the pixels within `band_px` of the other side; the rest keep their value."""
    refined = checked_copy(photo_rgb, mask)
    check_at_least(0, band_px=band_px)
    check_at_least(1, iterations=iterations)
    box = bounding_box(refined)
    if box is None or refined.all():
        return refined
    height, width = refined.shape
    crop = box.grown(band_px + _BACKGROUND_SAMPLE_PX, width, height).slices
    inside = refined[crop]
    labels = np.full(inside.shape, cv2.GC_BGD, np.uint8)
    labels[_depth(~inside) <= band_px] = cv2.GC_PR_BGD
    labels[inside] = cv2.GC_PR_FGD
    labels[_depth(inside) > band_px] = cv2.GC_FGD
    refined[crop] = seeded_grabcut(photo_rgb[crop], labels, iterations)
    return refined


def seeded_grabcut(photo_rgb: Array, labels: Array, iterations: int) -> Array:
    """The foreground that GrabCut finds from `cv2.GC_*` labels, the same on every call.

    With too few pixels on one side to fit its colour mixture, the labels stand as given.
    """
    foreground = _is_foreground(labels)
    count = np.count_nonzero(foreground)
    if min(count, foreground.size - count) < _MIXTURE_COMPONENTS:
        return foreground
    labels = labels.copy()
    # Its k-means draws from OpenCV's generator, of which each thread has its own.
    cv2.setRNGSeed(1)
    cv2.grabCut(
        np.ascontiguousarray(photo_rgb),
        labels,
        (0, 0, 0, 0),
        np.zeros((1, _MODEL_SIZE)),
        np.zeros((1, _MODEL_SIZE)),
        iterations,
        cv2.GC_INIT_WITH_MASK,
    )
    return _is_foreground(labels)


def _is_foreground(labels: Array) -> Array:
    return (labels == cv2.GC_FGD) | (labels == cv2.GC_PR_FGD)


def _depth(region: Array) -> Array:
    """Each pixel's distance to the nearest one outside `region`; the border is not an edge."""
    return cv2.distanceTransform(as_bytes(region), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
