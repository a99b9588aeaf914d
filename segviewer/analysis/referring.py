"""Finds the partners of a command: the other cases of its pair."""

import numpy as np

from segviewer.model.case_table import CaseTable
from segviewer.model.referring import PAIR_TAG


def partners(tags: CaseTable, index: int) -> list[int]:
    """The other cases of a case's pair, in the corpus's order."""
    if PAIR_TAG not in tags or not tags[PAIR_TAG][index]:
        return []
    codes = tags[PAIR_TAG].categories.codes
    return [other for other in np.flatnonzero(codes == codes[index]).tolist() if other != index]
