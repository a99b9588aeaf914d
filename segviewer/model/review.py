"""A reviewer's judgement of one case."""

from typing import Literal

import msgspec

ReviewVerdict = Literal["worse", "same", "better", "reference_wrong", "unsure"]
VERDICTS: tuple[ReviewVerdict, ...] = ("worse", "same", "better", "reference_wrong", "unsure")
Pair = tuple[str, str]
MaskHashes = tuple[str | None, str | None, str | None]
"""Of the raw, test and reference pixels."""


class Reviewer(msgspec.Struct, frozen=True, order=True):
    """Who gave a review: a person or a model."""

    name: str
    kind: Literal["human", "model"] = "human"


class Review(msgspec.Struct, frozen=True):
    """Where one reviewer stands on one case and pair of stages."""

    case_id: str
    stages: Pair
    reviewer: Reviewer
    masks: MaskHashes = (None, None, None)
    """What the verdict was given on; it is stale once any of them changes."""
    verdict: ReviewVerdict | None = None
    blind: bool = False
    tags: tuple[str, ...] = ()
    note: str = ""
    pinned: bool = False
    sampled: bool = False
    """Whether the verdict was given in an audit of a random sample of the whole corpus."""


class ExampleEdits(msgspec.Struct, frozen=True):
    """The user's say in a pair's illustrative cases."""

    metric: str | None = None
    choices: dict[str, str] = {}
    """The case chosen for a role, in place of the rule's."""
    headings: dict[str, str] = {}
    credits: dict[str, dict[str, str]] = {}
    pins: tuple[str, ...] = ()
