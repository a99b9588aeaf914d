"""What the reviews say: which stage people prefer, for what reasons, and where metrics differ."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from segviewer.analysis.changes import gains
from segviewer.analysis.query import Query
from segviewer.analysis.tables import Cell, Table
from segviewer.model.config import REFERENCE
from segviewer.model.metric import TIE, Metric
from segviewer.model.results import Results
from segviewer.model.review import Pair, Review
from segviewer.model.text import NO_VALUE
from segviewer.pixels import Array

_VOTES = {"better": 1, "same": 0, "worse": -1}
_Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Preference:
    """One kind of reviewer's verdicts, from one way of choosing cases. Each case votes once."""

    reviewer_kind: str
    is_sampled: bool
    votes: dict[str, int]
    """By case: 1 for the later stage, -1 for the earlier, 0 for neither."""
    groups: int
    """The photos or groups among the cases that prefer a stage."""

    def cases(self, vote: int) -> tuple[str, ...]:
        return tuple(case_id for case_id, given in self.votes.items() if given == vote)

    @property
    def rate(self) -> float | None:
        """Of the cases that prefer a stage, the share that prefer the later."""
        better, worse = len(self.cases(1)), len(self.cases(-1))
        return better / (better + worse) if better + worse else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's, with each photo or group as one observation."""
        if self.rate is None:
            return None
        weight = _Z_95**2 / self.groups
        centre = (self.rate + weight / 2) / (1 + weight)
        half = math.sqrt(self.rate * (1 - self.rate) * weight + weight**2 / 4) / (1 + weight)
        return max(centre - half, 0.0), min(centre + half, 1.0)


def preferences(results: Results, reviews: Iterable[Review]) -> list[Preference]:
    """`reviews` are of one pair, and none is stale. Reviewers of one case decide by majority."""
    totals: dict[tuple[str, bool], Counter[str]] = {}
    for review in reviews:
        if review.verdict in _VOTES and review.case_id in results.index_of:
            key = review.reviewer.kind, not review.sampled
            totals.setdefault(key, Counter())[review.case_id] += _VOTES[review.verdict]
    found = []
    for (kind, is_chosen), sums in sorted(totals.items()):
        votes = {case_id: int(np.sign(total)) for case_id, total in sums.items()}
        groups = {int(results.groups[results.index_of[c]]) for c, vote in votes.items() if vote}
        found.append(Preference(kind, not is_chosen, votes, len(groups)))
    return found


def preference_words(pair: Pair, preference: Preference) -> str:
    who = "People" if preference.reviewer_kind == "human" else "Models"
    better, worse = len(preference.cases(1)), len(preference.cases(-1))
    if preference.rate is None or preference.interval is None:
        return (
            f"{who} judged {pair[0]} and {pair[1]} the same in all {len(preference.votes):,} cases."
        )
    low, high = preference.interval
    text = (
        f"{who} preferred {pair[1]} to {pair[0]} in {better:,} of {better + worse:,} "
        f"decided cases: {preference.rate:.0%} (95% interval {low:.0%} to {high:.0%})."
    )
    if preference.is_sampled:
        return f"{text} The cases are a random sample, so this estimates the corpus."
    return f"{text} The cases were taken from the queue, so this does not estimate the corpus."


def _linked(case_ids: Sequence[str], words: str, pair: Pair) -> Cell:
    query = Query(case_ids=tuple(case_ids), chosen_as=words) if case_ids else None
    return Cell(f"{len(case_ids):,}", query=query, pair=pair)


def preference_tables(results: Results, pair: Pair, reviews: Sequence[Review]) -> Iterator[Table]:
    rows = []
    for each in preferences(results, reviews):
        low, high = each.interval or (0, 0)
        rows.append(
            [
                Cell(each.reviewer_kind),
                Cell("random sample" if each.is_sampled else "queue"),
                *(
                    _linked(each.cases(vote), f"judged {name}", pair)
                    for name, vote in _VOTES.items()
                ),
                Cell(NO_VALUE if each.rate is None else f"{each.rate:.0%}"),
                Cell(NO_VALUE if each.rate is None else f"{low:.0%} to {high:.0%}"),
            ]
        )
    header = ["Reviewers", "Cases from", "Better", "Same", "Worse", "Preference", "95% interval"]
    note = (
        f"Preference is the share of decided cases that favour {pair[1]}. Only a random sample "
        "estimates the corpus, since the queue shows the worst cases first."
    )
    if rows:
        yield Table(f"Preference: {' → '.join(pair)}", header, rows, note=note, text_columns=2)


def reason_tables(pair: Pair, reviews: Sequence[Review]) -> Iterator[Table]:
    """How often each reason was given, by verdict."""
    by_reason: dict[str, list[Review]] = {}
    for review in reviews:
        for reason in review.tags:
            by_reason.setdefault(reason, []).append(review)
    rows = []
    for reason, given in sorted(by_reason.items(), key=lambda item: (-len(item[1]), item[0])):
        row = [Cell(reason), _linked(sorted({each.case_id for each in given}), reason, pair)]
        for verdict in _VOTES:
            case_ids = sorted({each.case_id for each in given if each.verdict == verdict})
            row.append(_linked(case_ids, f"{reason}, judged {verdict}", pair))
        rows.append(row)
    if rows:
        yield Table(
            f"Reasons: {' → '.join(pair)}", ["Reason", "Cases", "Better", "Same", "Worse"], rows
        )


def dissent_tables(
    results: Results, pair: Pair, metric: Metric, reviews: Sequence[Review]
) -> Iterator[Table]:
    """Each verdict against what the metric says of the same cases."""
    case_gains = gains(results, pair, metric.id)
    cells: dict[tuple[str, int], set[str]] = {}
    for review in reviews:
        gain = (
            case_gains[results.index_of[review.case_id]]
            if review.case_id in results.index_of
            else np.nan
        )
        if review.verdict in _VOTES and not np.isnan(gain):
            sign = int(np.sign(gain)) if abs(gain) > TIE else 0
            cells.setdefault((review.verdict, sign), set()).add(review.case_id)
    if not cells:
        return
    outcomes = {1: "improved", 0: "tied", -1: "declined"}
    rows = []
    for verdict, vote in _VOTES.items():
        row = [Cell(f"Judged {verdict}")]
        for sign, outcome in outcomes.items():
            words = f"judged {verdict}, {metric.id} {outcome}"
            cell = _linked(sorted(cells.get((verdict, sign), ())), words, pair)
            row.append(
                Cell(cell.text, "bad" if cell.query and sign * vote < 0 else "", cell.query, pair)
            )
        rows.append(row)
    opposed = len(cells.get(("better", -1), ())) + len(cells.get(("worse", 1), ()))
    lead = f"The verdict and {metric.label} point opposite ways in {opposed:,} of the judged cases."
    header = ["Verdict", *(f"{metric.short} {outcome}" for outcome in outcomes.values())]
    yield Table(f"Verdicts against {metric.label}", header, rows, lead)


def wrong_reference_reviews(results: Results, reviews: Iterable[Review]) -> dict[str, list[Review]]:
    """By case, the reviews of any pair that call its present reference wrong."""
    column = results.layers.get(REFERENCE)
    found: dict[str, list[Review]] = {}
    for review in reviews:
        index = results.index_of.get(review.case_id)
        is_marked = review.verdict == "reference_wrong" and index is not None
        if is_marked and column and review.masks[2] == column.pixels_hash(index or 0):
            found.setdefault(review.case_id, []).append(review)
    return found


def wrong_references(results: Results, reviews: Iterable[Review]) -> Array:
    """Marks the cases of `wrong_reference_reviews`."""
    marked = np.zeros(len(results), np.bool_)
    marked[[results.index_of[each] for each in wrong_reference_reviews(results, reviews)]] = True
    return marked
