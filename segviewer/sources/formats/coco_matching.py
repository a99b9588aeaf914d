"""Pairs results with annotations, and scores them as detections."""

from collections.abc import Iterable, Sequence

import numpy as np

from segviewer.pixels import Array

MATCH_IOU = 0.5
RULE = (
    "a result with an `annotation_id` belongs to it; the others take, per image and category and "
    "by descending score, the best free annotation at IoU ≥ 0.5, then at any overlap; an "
    "unmatched annotation has an empty prediction"
)
_RECALL_POINTS = np.linspace(0, 1, 101)


def match(
    overlaps: Sequence[Sequence[float]], order: Iterable[int], free: set[int], lowest: float
) -> dict[int, int]:
    """Gives each result in turn the best of the `free` annotations, which it then takes away."""
    pairs = {}
    for result in order:
        if not free:
            break
        row = overlaps[result]
        # As in COCO's own evaluation, the later of two equal annotations wins.
        overlap, best = max(((row[each], each) for each in free), default=(0, 0))
        if overlap >= lowest and overlap > 0:
            pairs[result] = best
            free.remove(best)
    return pairs


def detection_facts(scored: list[tuple[float, bool]], annotations: int) -> dict[str, object]:
    """From each result's score, and whether it found an annotation at IoU 0.5."""
    scores, hits = (np.array(column) for column in zip(*scored, strict=True))
    found = np.cumsum(hits[np.argsort(-scores, kind="stable")])
    recall: Array = found / annotations
    precision = found / np.arange(1, len(found) + 1)
    envelope = np.append(np.maximum.accumulate(precision[::-1])[::-1], 0)
    sampled = envelope[np.searchsorted(recall, _RECALL_POINTS)]
    return {
        "annotations": annotations,
        "score_floor": float(scores.min()),
        "ap": float(sampled.mean()),
        "recall": _RECALL_POINTS.round(2).tolist(),
        "precision": sampled.tolist(),
        "operating_point": {"precision": float(precision[-1]), "recall": float(recall[-1])},
    }
