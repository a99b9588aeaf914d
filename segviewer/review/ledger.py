"""Where reviews stand, once a journal's records are played in order."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec.structs import replace

from segviewer.model.review import ExampleEdits, Pair, Review, Reviewer
from segviewer.pixels.geometry import Box
from segviewer.review.records import Record

_BLANK = (None, (), "", False)


@dataclass(frozen=True)
class Ledger:
    """The current reviews and choices of examples. It never changes, so any thread may read it."""

    by_case: dict[tuple[Pair, str], dict[Reviewer, Review]] = field(default_factory=dict)
    edits: dict[Pair, ExampleEdits] = field(default_factory=dict)
    zooms: dict[str, tuple[Box, ...]] = field(default_factory=dict)
    """By case, the zoom boxes that the user placed for a figure."""

    @classmethod
    def of(cls, reviews: Iterable[Review]) -> "Ledger":
        ledger = cls()
        for review in reviews:
            found = ledger.by_case.setdefault((review.stages, review.case_id), {})
            # A public bundle names nobody, and its reviewers must not merge into one.
            name = review.reviewer.name or f"reviewer {len(found) + 1}"
            reviewer = replace(review.reviewer, name=name)
            found[reviewer] = replace(review, reviewer=reviewer)
        return ledger

    def reviews(self, pair: Pair | None = None) -> list[Review]:
        return [
            review
            for (stages, _), found in self.by_case.items()
            if pair in (None, stages)
            for review in found.values()
            if (review.verdict, review.tags, review.note, review.pinned) != _BLANK
        ]

    def review(self, pair: Pair, case_id: str, reviewer: Reviewer) -> Review:
        found = self.by_case.get((pair, case_id), {})
        return found.get(reviewer) or Review(case_id, pair, reviewer)

    def examples(self, pair: Pair) -> ExampleEdits:
        pins = sorted({review.case_id for review in self.reviews(pair) if review.pinned})
        return replace(self.edits.get(pair, ExampleEdits()), pins=tuple(pins))

    def after(self, records: Iterable[Record]) -> "Ledger":
        by_case, edits, zooms = dict(self.by_case), dict(self.edits), dict(self.zooms)
        for record in records:
            if record.action in ("verdict", "tags", "note", "pin"):
                key = record.stages, record.case_id
                found = by_case.get(key, {})
                review = found.get(record.author) or Review(key[1], key[0], record.author)
                by_case[key] = found | {record.author: _reviewed(review, record)}
            elif record.action == "zoom":
                zooms[record.case_id] = tuple(Box(*box) for box in record.boxes)
            elif record.action != "undo":
                edits[record.stages] = _edited(edits.get(record.stages, ExampleEdits()), record)
        return Ledger(by_case, edits, zooms)


def _reviewed(review: Review, record: Record) -> Review:
    if record.action == "verdict":
        return replace(
            review,
            verdict=record.verdict,
            masks=record.masks,
            blind=record.blind,
            sampled=record.sampled,
        )
    # A note written after a mask changed must not make the old verdict look fresh.
    review = review if review.verdict else replace(review, masks=record.masks)
    if record.action == "tags":
        return replace(review, tags=record.tags)
    if record.action == "note":
        return replace(review, note=record.text)
    return replace(review, pinned=record.pinned)


def _edited(edits: ExampleEdits, record: Record) -> ExampleEdits:
    if record.action == "metric":
        return replace(edits, metric=record.text or None)
    if record.action == "example":
        return replace(edits, choices=edits.choices | {record.text: record.case_id})
    if record.action == "heading":
        return replace(edits, headings=edits.headings | {record.case_id: record.text})
    credits = edits.credits.get(record.case_id, {}) | record.credits
    return replace(edits, credits=edits.credits | {record.case_id: credits})
