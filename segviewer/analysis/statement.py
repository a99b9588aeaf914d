"""Chooses the answer for a pair: from its scores, or from its verdicts if there is no reference."""

from collections.abc import Sequence

from segviewer.analysis.answer import Answer, answer_for
from segviewer.analysis.preference import wrong_references
from segviewer.analysis.unreferenced import unreferenced_answer
from segviewer.model.config import REFERENCE
from segviewer.model.results import Results
from segviewer.model.review import Pair, Review
from segviewer.model.staleness import is_stale


def pair_reviews(results: Results, pair: Pair, reviews: Sequence[Review]) -> list[Review]:
    """The reviews of this pair whose verdicts, if any, were given on the present masks."""
    known = [each for each in reviews if each.stages == pair and each.case_id in results.index_of]
    return [review for review in known if not is_stale(review, results)]


def statement(results: Results, pair: Pair, reviews: Sequence[Review]) -> Answer:
    """`reviews` are those of every pair."""
    if REFERENCE not in results.layers:
        return unreferenced_answer(results, pair, pair_reviews(results, pair, reviews))
    return answer_for(results, pair, wrong_references(results, reviews))
