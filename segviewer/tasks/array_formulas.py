"""The standard pooled metrics for all resamples at once, which every comparison needs."""

from collections.abc import Mapping

import numpy as np

from segviewer.model.metric import CountArrays
from segviewer.pixels import Array


def _divided(above: Array, below: Array, *, if_zero: float) -> Array:
    quotients: Array = np.divide(above, below, out=np.full(below.shape, if_zero), where=below > 0)
    return quotients


def _iou(counts: Mapping[str, Array]) -> Array:
    return _divided(counts["tp"], counts["tp"] + counts["fp"] + counts["fn"], if_zero=1.0)


def iou(arrays: CountArrays) -> Array:
    return _iou(arrays.counts)


def leakage(arrays: CountArrays) -> Array:
    counts = arrays.counts
    return _divided(counts["fp"], counts["tp"] + counts["fp"], if_zero=0.0)


def missed(arrays: CountArrays) -> Array:
    counts = arrays.counts
    return _divided(counts["fn"], counts["tp"] + counts["fn"], if_zero=0.0)


def boundary_f1(arrays: CountArrays) -> Array:
    outline_pred, outline_ref = arrays.counts["outline_pred"], arrays.counts["outline_ref"]
    matched_pred, matched_ref = arrays.counts["matched_pred"], arrays.counts["matched_ref"]
    both = matched_pred * outline_ref + matched_ref * outline_pred
    scores = _divided(2 * matched_pred * matched_ref, both, if_zero=0.0)
    scores[outline_pred + outline_ref == 0] = 1.0
    return scores


def pixel_accuracy(arrays: CountArrays) -> Array:
    return _divided(arrays.counts["correct"], arrays.counts["pixels"], if_zero=np.nan)


def miou(arrays: CountArrays, *, omitted: tuple[int, ...]) -> Array:
    averaged = arrays.class_present & ~np.isin(arrays.class_ids, omitted)
    summed = (_iou(arrays.class_counts) * averaged).sum(axis=1)
    return _divided(summed, averaged.sum(axis=1), if_zero=np.nan)
