"""The tags by which video formats describe their cases."""

import numpy as np

from segviewer.model.case_table import CaseTable
from segviewer.pixels import Array

SEQUENCE_TAG = "sequence"
OBJECT_TAG = "object"
"""Names one object of one sequence, in every frame."""
FRAME_TAG = "image_id"


def frame_numbers(tags: CaseTable) -> Array:
    """Each case's frame within its sequence, counted from 0."""
    sequences = tags[SEQUENCE_TAG].categories.codes.astype(np.int64)
    ranks = np.arange(len(sequences))
    if FRAME_TAG in tags:
        frames = tags[FRAME_TAG].categories
        ranks = np.argsort(frames.order)[frames.codes]
    slots, positions = np.unique(sequences << 32 | ranks, return_inverse=True)
    numbers: Array = positions - np.searchsorted(slots, sequences << 32)
    return numbers
