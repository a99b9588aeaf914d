"""Overlap and boundary scores of binary masks."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from segviewer.model.tolerance import Tolerance, tolerance_px
from segviewer.pixels import Array, Mask
from segviewer.pixels.bits import BitPair, Bits
from segviewer.pixels.geometry import Box, bounding_box, outline, within_reach
from segviewer.support.errors import InputError

# OpenCV can take an array this small for a scalar.
_LARGEST_SCALAR = 4
_BYTES = {np.dtype(np.bool_), np.dtype(np.uint8)}


@dataclass(frozen=True)
class MaskScore:
    """The pixel counts of one prediction, and the scores that follow from them.

    `tp`, `fp` and `fn` count the overlap. `outline_pred` and `outline_ref` count each mask's
    outline, and `matched_pred` and `matched_ref` the part of it within the tolerance of the other.
    """

    tp: int = 0
    fp: int = 0
    fn: int = 0
    outline_pred: int = 0
    outline_ref: int = 0
    matched_pred: int = 0
    matched_ref: int = 0

    @property
    def iou(self) -> float:
        """Intersection over union; 1 when both masks are empty."""
        return iou(self.tp, self.fp, self.fn)

    @property
    def dice(self) -> float:
        """Twice the intersection over the sum of the areas; 1 when both masks are empty."""
        return dice(self.tp, self.fp, self.fn)

    @property
    def boundary_f1(self) -> float:
        """Harmonic mean of outline precision and recall; 1 when both masks are empty."""
        return boundary_f1(self.outline_pred, self.outline_ref, self.matched_pred, self.matched_ref)

    @property
    def leakage(self) -> float:
        """Share of predicted pixels outside the reference; an empty prediction leaks nothing."""
        return wrong_share(self.tp, self.fp)

    @property
    def missed(self) -> float:
        """Share of reference pixels not predicted; nothing is missed of an empty reference."""
        return wrong_share(self.tp, self.fn)


def iou(tp: int, fp: int, fn: int) -> float:
    union = tp + fp + fn
    return tp / union if union else 1.0


def dice(tp: int, fp: int, fn: int) -> float:
    areas = 2 * tp + fp + fn
    return 2 * tp / areas if areas else 1.0


def boundary_f1(outline_pred: int, outline_ref: int, matched_pred: int, matched_ref: int) -> float:
    if not outline_pred and not outline_ref:
        return 1.0
    both = matched_pred * outline_ref + matched_ref * outline_pred
    return 2 * matched_pred * matched_ref / both if both else 0.0


def wrong_share(right: int, wrong: int) -> float:
    return wrong / (right + wrong) if wrong else 0.0


def score_mask(
    prediction: ArrayLike,
    reference: ArrayLike,
    tolerance: Tolerance = 2,
    ignore: ArrayLike | None = None,
) -> MaskScore:
    """Scores one binary mask against another.

    Masks are 2-D and boolean, or hold 0 and one other value. `tolerance` is in pixels, or a share
    of the diagonal such as "0.8%". `ignore` is a mask of pixels to clear from both, or the value
    that marks them in `reference`.
    """
    predicted, expected = same_size_planes(prediction, reference)
    if ignore is not None:
        if np.ndim(ignore) == 0:
            kept = expected != ignore
        else:
            kept = ~binary(same_size_planes(ignore, expected, "ignore mask")[0], "ignore mask")
        predicted, expected = predicted * kept, expected * kept
    height, width = expected.shape
    radius_px = tolerance_px(tolerance, width, height)
    if radius_px > BitPair.LONGEST_REACH_PX or not {predicted.dtype, expected.dtype} <= _BYTES:
        return count_mask(binary(predicted, "prediction"), binary(expected, "reference"), radius_px)
    # Bytes are counted as they are and checked afterwards, when only their box need be read.
    pair = BitPair.of(predicted, expected, int(radius_px))
    score = _count_near(pair, radius_px)
    _require_binary(predicted, pair.box, score.tp + score.fp, "prediction")
    _require_binary(expected, pair.box, score.tp + score.fn, "reference")
    return score


def count_mask(prediction: Mask, reference: Mask, radius_px: float) -> MaskScore:
    """`score_mask` for boolean arrays that are already checked."""
    if radius_px > BitPair.LONGEST_REACH_PX:
        return _count_far(prediction, reference, radius_px)
    return _count_near(BitPair.of(prediction, reference, int(radius_px)), radius_px)


def count_bits(prediction: Bits, reference: Bits, radius_px: float) -> MaskScore:
    """`count_mask`, for a radius up to `BitPair.LONGEST_REACH_PX`."""
    return _count_near(BitPair(prediction, reference, int(radius_px)), radius_px)


def _count_near(pair: BitPair, radius_px: float) -> MaskScore:
    tp = pair.shared(pair.words)
    edges = pair.outline(pair.words)
    matched = edges & pair.swapped(pair.grown(edges, radius_px))
    predicted, expected, *outlines = pair.counts(pair.words, edges, matched)
    return MaskScore(tp, predicted - tp, expected - tp, *outlines)


def _count_far(prediction: Mask, reference: Mask, radius_px: float) -> MaskScore:
    box = bounding_box(prediction, reference)
    if box is None:
        return MaskScore()
    # Nothing outside the joint box can change a count.
    prediction, reference = prediction[box.slices], reference[box.slices]
    predicted_edge, reference_edge = outline(prediction), outline(reference)
    tp = _count(prediction & reference)
    return MaskScore(
        tp=tp,
        fp=_count(prediction) - tp,
        fn=_count(reference) - tp,
        outline_pred=_count(predicted_edge),
        outline_ref=_count(reference_edge),
        matched_pred=_count(within_reach(predicted_edge, reference_edge, radius_px)),
        matched_ref=_count(within_reach(reference_edge, predicted_edge, radius_px)),
    )


def _count(mask: Mask) -> int:
    return int(np.count_nonzero(mask))


def same_size_planes(
    first: ArrayLike, reference: ArrayLike, name: str = "prediction"
) -> tuple[Array, Array]:
    """Both as arrays, once they are known to be numeric, 2-D and of one size."""
    planes = np.asarray(first), np.asarray(reference)
    for plane, label in zip(planes, (name, "reference"), strict=True):
        if plane.ndim != 2 or not plane.size or plane.dtype.kind not in "buif":
            raise InputError(
                f"The {label} is an array of {plane.dtype} with shape {plane.shape}.",
                "Pass a 2-D array of numbers, height by width.",
            )
    if planes[0].shape != planes[1].shape:
        raise InputError(
            f"The {name} has shape {planes[0].shape} and the reference {planes[1].shape}.",
            f"Make the {name} at the reference's size; nothing is resized for you.",
        )
    return planes


def _require_binary(values: Array, box: Box, area_px: int, name: str) -> None:
    """The values that are set sum to their number times the largest only if all are equal."""
    if values.dtype == np.bool_:
        return
    inside = values[box.slices]
    if inside.size > _LARGEST_SCALAR:
        total = cv2.norm(inside, cv2.NORM_L1)
        # Only all 1 or all 255 reach these two bounds, which saves seeking the largest.
        if total in (area_px, 255 * area_px) or total == area_px * cv2.norm(inside, cv2.NORM_INF):
            return
    binary(values, name)


def binary(values: Array, name: str) -> Mask:
    """`values` as clean booleans, refusing anything that would need a threshold."""
    if values.dtype == np.bool_:
        # Pillow's 1-bit images give booleans whose bytes are 0 and 255.
        return np.not_equal(values.view(np.uint8), 0)
    foreground: Mask = values != 0
    top = values.max()
    is_soft = values.dtype.kind == "f" and 0 < top < 1
    at_top = _count(values == top) if top > 0 else 0
    if is_soft or _count(foreground) != at_top:
        raise InputError(
            f"The {name} is not binary: its values run from {values.min()} to {top}.",
            "Threshold it yourself (such as `values >= 0.5`), or pick one class.",
        )
    return foreground
