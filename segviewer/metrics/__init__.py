"""Scores of one prediction against one reference, on plain arrays."""

from segviewer.metrics.mask import MaskScore, score_mask

__all__ = ["MaskScore", "score_mask"]
