"""How often two reviewers gave the same verdict."""

from collections import Counter
from collections.abc import Iterable
from itertools import combinations

import msgspec

from segviewer.model.review import Review, Reviewer


class Agreement(msgspec.Struct, frozen=True):
    """How often two reviewers gave the same verdict, on the cases that both judged."""

    first: Reviewer
    second: Reviewer
    cases: int
    agreed: int
    kappa: float | None
    """Cohen's; undefined when both always gave the same one verdict."""


def agreements(reviews: Iterable[Review]) -> list[Agreement]:
    """For each two reviewers who judged the same masks."""
    verdicts: dict[Reviewer, dict[object, str]] = {}
    for review in reviews:
        if review.verdict:
            judged = review.case_id, review.stages, review.masks
            verdicts.setdefault(review.reviewer, {})[judged] = review.verdict
    found = []
    for first, second in combinations(sorted(verdicts), 2):
        shared = verdicts[first].keys() & verdicts[second].keys()
        if shared:
            ours, theirs = ([verdicts[who][key] for key in shared] for who in (first, second))
            cases, agreed = len(shared), sum(a == b for a, b in zip(ours, theirs, strict=True))
            by_chance = sum(count * theirs.count(each) for each, count in Counter(ours).items())
            room = cases * cases - by_chance
            kappa = (agreed * cases - by_chance) / room if room else None
            found.append(Agreement(first, second, cases, agreed, kappa))
    return found
