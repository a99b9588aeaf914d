"""Where one case stands, given all its reviews."""

from collections.abc import Sequence
from typing import NamedTuple

from segviewer.analysis.preference import wrong_reference_reviews
from segviewer.analysis.query import reason_state
from segviewer.model.results import Results
from segviewer.model.review import Review
from segviewer.model.staleness import is_stale

WORSE_BEFORE = "worse_before"
"""The state of a case that was judged worse in another pair, or on masks that have changed."""


class Standing(NamedTuple):
    """The states under which filters find a case, and the text in which searches do."""

    states: list[str]
    text: str
    has_wrong_reference: bool


def standing_of(
    own: Review, given: Sequence[Review], results: Results | None, *, blind: bool
) -> Standing:
    """`own` is the user's review of the pair shown. `given` are everyone's, of every pair."""
    marks = wrong_reference_reviews(results, given).get(own.case_id, []) if results else []
    is_marked_by_user = any(mark.reviewer == own.reviewer for mark in marks)
    states = ["pinned"] if own.pinned else []
    if results is None or not is_stale(own, results):
        if own.verdict and (own.blind or not blind):
            states += ["reviewed", own.verdict]
    elif not is_marked_by_user:
        states.append("stale")
    if is_marked_by_user and not blind:
        states += ["reviewed", "reference_wrong"]
    if any(_was_worse(review, own, results) for review in given):
        states.append(WORSE_BEFORE)
    words = []
    for review in given:
        if review.stages == own.stages or review in marks:
            states += map(reason_state, review.tags)
            words += [*review.tags, review.note]
    return Standing(states, "\n".join(words).casefold(), has_wrong_reference=bool(marks))


def _was_worse(review: Review, own: Review, results: Results | None) -> bool:
    if review.verdict != "worse":
        return False
    return review.stages != own.stages or (results is not None and is_stale(review, results))
