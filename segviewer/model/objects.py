"""What can become of an object, and the matches that average precision is computed from."""

from enum import IntEnum

import msgspec

from segviewer.model.counter import Table, floats, integers
from segviewer.pixels.objects import ANY_OBJECT, NO_OBJECT

DEFAULT_MIN_SCORE = 0.5
SPECIAL_CLASSES = {NO_OBJECT: "(no object)", ANY_OBJECT: "object"}


class Predicted(IntEnum):
    """The outcome of a predicted object. Bundles store these numbers."""

    MATCHED = 0
    BELOW_MIN_SCORE = 1
    IGNORED = 2
    """It is a crowd, or lies on one or on void."""
    POOR_OVERLAP = 3
    WRONG_CLASS = 4
    DUPLICATE = 5
    BACKGROUND = 6
    OTHER = 7

    @property
    def is_false(self) -> bool:
        return self >= Predicted.POOR_OVERLAP


class Expected(IntEnum):
    """The outcome of a reference object. Bundles store these numbers."""

    MATCHED = 0
    CROWD = 1
    LOW_SCORE = 2
    POOR_OVERLAP = 3
    WRONG_CLASS = 4
    UNDETECTED = 5

    @property
    def is_missed(self) -> bool:
        return self >= Expected.LOW_SCORE


def outcome_words(outcome: Predicted | Expected) -> str:
    return outcome.name.lower().replace("_", " ")


PREDICTIONS = Table(
    "predictions",
    (
        *integers("class_id", "outcome", "partner"),
        *floats("iou"),
        *integers("is_merge", "has_score"),
        *floats("score"),
        *integers("ap_hits", "ap_ignored"),
    ),
)
"""A row for each predicted object. `partner` is the row of the reference object that it matched
or was taken for, or -1. The last two have a bit for each size range and IoU threshold of AP."""
REFERENCES = Table(
    "references", (*integers("class_id", "outcome"), *floats("area"), *integers("is_split"))
)
"""A row for each reference object."""


class PhotoMatches(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One stage's COCO results on one photo, where each annotation is a case of its own."""

    image_id: str
    case_ids: list[str]
    unmatched: int
    """The number of results that no case accounts for."""
    references: list[tuple[str, float]]
    """The class and area of each annotation."""
    results: list[tuple[str, float | None, int, int]]
    """Class, score, `ap_hits` and `ap_ignored`, as in `PREDICTIONS`."""


def in_coco_order(image_ids: list[str]) -> list[int]:
    """The positions of photos in the order in which COCOeval breaks ties between scores."""
    positions = range(len(image_ids))
    if all(text.isascii() and text.isdecimal() for text in image_ids):
        return sorted(positions, key=lambda at: (len(image_ids[at]), image_ids[at]))
    return sorted(positions, key=image_ids.__getitem__)
