"""Whether a verdict was given on the masks that a case has now."""

from segviewer.model.config import REFERENCE
from segviewer.model.results import Results
from segviewer.model.review import MaskHashes, Pair, Review


def mask_hashes(results: Results, case_id: str, pair: Pair) -> MaskHashes:
    index = results.index_of.get(case_id)
    raw, test, reference = (
        results.layers[name].pixels_hash(index)
        if index is not None and name in results.layers
        else None
        for name in (*pair, REFERENCE)
    )
    return raw, test, reference


def is_stale(review: Review, results: Results) -> bool:
    current = mask_hashes(results, review.case_id, review.stages)
    return review.verdict is not None and review.masks != current
