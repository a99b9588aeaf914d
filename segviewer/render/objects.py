"""What happened to each object of a photo between two stages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from segviewer.metrics.objects import MATCH_IOU, Matching, shared_pixels
from segviewer.model.objects import Expected, outcome_words
from segviewer.pixels.geometry import Box

Fate = Literal[
    "lost", "newly false", "gained", "no longer false", "matched", "still missed", "still false"
]
_FALSE_COST = 0.5
"""What a false object weighs beside a match's IoU, as in PQ."""


@dataclass(frozen=True)
class Side:
    """One object in one stage. A missed object's `index` is of the prediction that came nearest."""

    outcome: Literal["matched", "missed", "false", "absent"]
    cause: str = ""
    index: int | None = None
    score: float | None = None
    iou: float = 0.0

    @property
    def credit(self) -> float:
        return {"matched": self.iou, "false": -_FALSE_COST}.get(self.outcome, 0.0)

    @property
    def words(self) -> str:
        if self.outcome == "matched":
            return f"IoU {self.iou:.2f}"
        return f"{self.outcome}: {self.cause}" if self.cause else "none"


_ABSENT = Side("absent")


@dataclass(frozen=True)
class ObjectRow:
    """A reference object, or a false one. A false object that both stages have is one row."""

    class_id: int
    box: Box
    area: int
    before: Side
    after: Side
    reference: int | None = None
    """Its own reference object or, for a false one, the one that it was taken for."""

    @property
    def gain(self) -> float:
        return self.after.credit - self.before.credit

    @property
    def fate(self) -> Fate:
        return _FATES[self.before.outcome, self.after.outcome]

    @property
    def is_false(self) -> bool:
        return "false" in (self.before.outcome, self.after.outcome)


_FATES: dict[tuple[str, str], Fate] = {
    ("matched", "matched"): "matched",
    ("matched", "missed"): "lost",
    ("missed", "matched"): "gained",
    ("missed", "missed"): "still missed",
    ("absent", "false"): "newly false",
    ("false", "absent"): "no longer false",
    ("false", "false"): "still false",
}


def object_rows(before: Matching, after: Matching) -> list[ObjectRow]:
    """Largest effect first; then the errors that both stages make, and then larger objects."""
    rows = []
    reference = after.reference
    for index, outcome in enumerate(after.expected):
        if outcome is not Expected.CROWD:
            sides = _reference_side(before, index), _reference_side(after, index)
            area = int(reference.areas[index])
            rows.append(
                ObjectRow(after.expected_classes[index], reference.box(index), area, *sides, index)
            )
    earlier, later = _false_rows(before), _false_rows(after)
    for old, new in _same_false_objects(before, after, earlier, later):
        later[new] = replace(later[new], before=earlier.pop(old).after)
    rows += later.values()
    rows += [replace(row, before=row.after, after=_ABSENT) for row in earlier.values()]
    return sorted(
        rows, key=lambda row: (-round(abs(row.gain), 2), row.fate == "matched", -row.area)
    )


def _reference_side(matching: Matching, index: int) -> Side:
    outcome, nearest = matching.expected[index], matching.nearest_prediction(index)
    side = (
        Side("matched") if outcome is Expected.MATCHED else Side("missed", outcome_words(outcome))
    )
    if nearest is None:
        return side
    score = matching.prediction.items[nearest.predicted].score
    return replace(side, index=nearest.predicted, score=score, iou=nearest.iou)


def _false_rows(matching: Matching) -> dict[int, ObjectRow]:
    prediction, rows = matching.prediction, {}
    for index, found in enumerate(matching.predicted):
        if found.outcome.is_false:
            score = prediction.items[index].score
            rows[index] = ObjectRow(
                class_id=matching.predicted_classes[index],
                box=prediction.box(index),
                area=int(prediction.areas[index]),
                before=_ABSENT,
                after=Side("false", outcome_words(found.outcome), index, score, found.iou),
                reference=None if found.partner < 0 else found.partner,
            )
    return rows


def _same_false_objects(
    before: Matching, after: Matching, earlier: dict[int, ObjectRow], later: dict[int, ObjectRow]
) -> Sequence[tuple[int, int]]:
    """Pairs false objects of one class that overlap as a match would, best first."""
    columns = shared_pixels(before.prediction, after.prediction)
    possible = []
    for old, new, pixels in zip(*(column.tolist() for column in columns), strict=True):
        if old in earlier and new in later and earlier[old].class_id == later[new].class_id:
            possible.append((pixels / (earlier[old].area + later[new].area - pixels), old, new))
    pairs: dict[int, int] = {}
    taken = set()
    for iou, old, new in sorted(possible, reverse=True):
        if iou >= MATCH_IOU and old not in pairs and new not in taken:
            pairs[old] = new
            taken.add(new)
    return list(pairs.items())
