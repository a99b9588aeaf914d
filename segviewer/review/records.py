"""The records of `segviewer-reviews.jsonl`. Each sets one thing, so two windows never clash."""

import secrets
from datetime import UTC, datetime
from typing import Literal

import msgspec

from segviewer.model.review import MaskHashes, Pair, Reviewer, ReviewVerdict

JOURNAL_FORMAT = 2
"""Format 2 adds the action `zoom` and the field `sampled`. Other records keep format 1."""

Action = Literal[
    "verdict", "tags", "note", "pin", "undo", "example", "heading", "credit", "metric", "zoom"
]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


class Record(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """One line of the journal: one action by one reviewer, on a pair of stages."""

    format: int
    id: str
    time: str
    reviewer: str
    reviewer_kind: Literal["human", "model"]
    action: Action
    stages: Pair
    case_id: str = ""
    masks: MaskHashes = (None, None, None)
    verdict: ReviewVerdict | None = None
    blind: bool = False
    tags: tuple[str, ...] = ()
    text: str = ""
    """A note, a heading, an example's role, a metric id, or the id of the record undone."""
    pinned: bool = False
    credits: dict[str, str] = {}
    sampled: bool = False
    boxes: tuple[tuple[int, int, int, int], ...] = ()
    """A case's zoom boxes in a figure: left, top, right and bottom."""

    @property
    def author(self) -> Reviewer:
        return Reviewer(self.reviewer, self.reviewer_kind)


def new_record(reviewer: Reviewer, action: Action, stages: Pair, **fields: object) -> Record:
    return msgspec.convert(
        {
            "format": JOURNAL_FORMAT if action == "zoom" or fields.get("sampled") else 1,
            "id": secrets.token_hex(8),
            "time": now(),
            "reviewer": reviewer.name,
            "reviewer_kind": reviewer.kind,
            "action": action,
            "stages": stages,
            **fields,
        },
        Record,
    )
