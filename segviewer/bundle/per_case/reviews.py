"""Turns reviews into the entries of `per-case.json`, and back."""

from collections.abc import Sequence

from segviewer.bundle.documents import encode
from segviewer.bundle.schema import ReviewEntry
from segviewer.model.results import Results
from segviewer.model.review import Review, Reviewer
from segviewer.model.staleness import is_stale
from segviewer.model.text import natural_key


def review_entries(reviews: Sequence[Review], results: Results, public: bool) -> list[ReviewEntry]:
    entries = [
        ReviewEntry(
            review.case_id,
            *review.stages,
            review.verdict,
            is_stale(review, results),
            review.blind,
            review.tags,
            "" if public else review.note,
            review.pinned,
            "" if public else review.reviewer.name,
            review.reviewer.kind,
            *review.masks,
            sampled=review.sampled,
        )
        for review in reviews
        if review.case_id in results.index_of
        and (review.verdict or review.tags or review.pinned or not public)
    ]
    return sorted(entries, key=lambda entry: (natural_key(entry.case_id), encode(entry)))


def review_of(entry: ReviewEntry) -> Review:
    return Review(
        entry.case_id,
        (entry.from_stage, entry.to_stage),
        Reviewer(entry.reviewer, entry.reviewer_kind),
        (entry.raw_sha256, entry.test_sha256, entry.reference_sha256),
        entry.verdict,
        entry.blind,
        entry.tags,
        entry.note,
        entry.pinned,
        entry.sampled,
    )
