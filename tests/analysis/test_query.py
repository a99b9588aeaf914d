import msgspec
import pytest

import segviewer
from segviewer.analysis.query import CaseIndex, Query, Range, reason_state

PAIR = "raw", "test"
STATES = {
    "reviewed": {"worse", "better", "same"},
    "worse": {"worse"},
    "better": {"better"},
    reason_state("halo"): {"worse"},
    reason_state("hole"): {"same"},
}
TEXTS = {"worse": "halo\nit leaks into the tail", "same": "hole"}


@pytest.fixture
def index(corpus):
    with segviewer.open(corpus) as workspace:
        results = workspace.score()._results
    return CaseIndex(results.case_ids, results.tags, results)


def listed(index, query):
    chosen = index.matching(query, PAIR, STATES, review_texts=TEXTS)
    return {case_id for case_id, is_in in zip(index.case_ids, chosen, strict=True) if is_in}


def test_a_search_finds_reasons_and_words_of_notes(index):
    assert listed(index, Query(search="HALO")) == {"worse"}
    assert listed(index, Query(search="tail wors")) == {"worse"}
    assert listed(index, Query(search="tail hole")) == set()


def test_verdicts_and_reasons_take_several_values(index):
    assert listed(index, Query(review=("worse", "better"))) == {"worse", "better"}
    assert listed(index, Query(reasons=("halo", "hole"))) == {"worse", "same"}
    assert listed(index, Query(review=("worse", "better"), reasons=("hole",))) == set()
    everything = set(index.case_ids)
    assert listed(index, Query(review=("unreviewed", "worse"))) == everything - {"better", "same"}


def test_each_condition_can_be_negated_alone_and_turned_back(index):
    everything = set(index.case_ids)
    query = Query(
        search="e",
        tags={"track": (index.results.tags["track"][0],), "photo_license": ("none",)},
        outcome=("iou", "declined"),
        ranges=(Range("iou", "test", low=0.5), Range("dice", "raw", high=0.99)),
        review=("worse", "better"),
        reasons=("halo",),
        case_ids=("worse", "same"),
        chosen_as="suspects",
    )
    for number, (words, rest) in enumerate(query.conditions()):
        negated = query.negated(number)
        assert negated.conditions()[-1] == (f"not ({words})", rest)
        (alone,) = negated.unless
        assert alone.describe() == words
        assert listed(index, Query(unless=(alone,))) == everything - listed(index, alone)
        restored = negated.negated(len(negated.conditions()) - 1)
        assert sorted(restored.describe().split("; ")) == sorted(query.describe().split("; "))
        assert msgspec.json.decode(msgspec.json.encode(negated), type=Query) == negated


def test_a_negated_score_hides_nothing_before_scores_arrive(index):
    unscored = CaseIndex(index.case_ids, index.results.tags, None)
    query = Query(outcome=("iou", "declined")).negated(0)
    assert listed(unscored, query) == set(index.case_ids)
