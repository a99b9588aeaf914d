"""Scores of one prediction against one reference, on plain arrays."""

from segviewer.metrics.labels import LabelScore, score_labels
from segviewer.metrics.mask import MaskScore, score_mask
from segviewer.metrics.matte import MatteScore, score_matte

__all__ = ["LabelScore", "MaskScore", "MatteScore", "score_labels", "score_mask", "score_matte"]
