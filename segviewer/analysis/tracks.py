"""One object followed through the frames of its video."""

from dataclasses import dataclass

import numpy as np

from segviewer.model.case_table import CaseTable
from segviewer.model.video import OBJECT_TAG, SEQUENCE_TAG, frame_numbers
from segviewer.pixels import Array

LOST_BELOW = 0.25
FOUND_FROM = 0.5
_SMALLEST_MARKED_DROP = 0.1


@dataclass(frozen=True)
class Track:
    """The cases of one object, or of one sequence if its objects are not told apart."""

    name: str
    cases: Array
    frames: Array


class Tracks:
    """Finds the track of any case of a corpus that has sequences."""

    def __init__(self, tags: CaseTable) -> None:
        self._column = tags[OBJECT_TAG if OBJECT_TAG in tags else SEQUENCE_TAG].categories
        self._frames = frame_numbers(tags)

    def of_case(self, index: int) -> Track:
        cases = np.flatnonzero(self._column.codes == self._column.codes[index])
        cases = cases[np.argsort(self._frames[cases], kind="stable")]
        return Track(self._column.text(index), cases, self._frames[cases])


def largest_drops(scores: Array, sign: int, most: int = 3) -> list[int]:
    """The positions at which a score fell most from the frame before, largest first."""
    drops = np.nan_to_num(-np.diff(scores) * sign)
    smallest = _SMALLEST_MARKED_DROP * max(np.nan_to_num(np.abs(scores)).max(initial=0), 1e-9)
    return [at + 1 for at in np.argsort(-drops)[:most].tolist() if drops[at] >= smallest]


def losses(overlaps: Array) -> list[int]:
    """The positions at which an object that had been found is first mostly missed."""
    positions, is_followed = [], False
    for at, overlap in enumerate(overlaps.tolist()):
        if is_followed and overlap < LOST_BELOW:
            positions.append(at)
            is_followed = False
        elif overlap >= FOUND_FROM:
            is_followed = True
    return positions
