"""The tables. The fixture's figures are worked out in conftest.py."""

import numpy as np
import pytest

from segviewer.analysis.means import stage_means
from segviewer.scoreboard.comparability import Entry
from segviewer.scoreboard.ranking import rank_stages
from segviewer.scoreboard.tables import figure_text, scoreboard_tables
from segviewer.support.errors import InputError
from segviewer.workspace.evaluation import open_evaluation
from tests.corpora import rectangle, save, write_corpus
from tests.scoreboard.conftest import REFERENCE, STAGES

EVEN, KEEN = ({name: masks} for name, masks in STAGES.items())
HOLD_DUSK = '[protocol]\nheld_out = { dusk = "Other rules" }'
MEAN, POOLED = "Ranking by mean over 2 splits", "Ranking by figures pooled over pixels"


def tables(*corpora):
    return {table.title: table for table in scoreboard_tables([c.results for c in corpora])}


def column(table, heading):
    at = table.header.index(heading)
    return {row[0].text: row[at].text for row in table.rows}


def test_means_over_splits_and_pooled_figures_are_labelled_and_apart(make):
    found = tables(make())
    # The mean over cases would be 0.875 for `keen`.
    assert column(found[MEAN], "IoU ↑") == {"even": "0.800", "keen": "0.750"}
    assert column(found["Split day: mean over cases"], "IoU ↑")["keen"] == "1.000"
    assert column(found["Split dusk: mean over cases"], "IoU ↑")["keen"] == "0.500"
    found = tables(make("d", {"keen": STAGES["keen"] | {"dusk1": 20}}, REFERENCE | {"dusk1": 40}))
    assert column(found[MEAN], "IoU ↑") == {"keen": "0.750"}
    assert column(found[POOLED], "IoU ↑") == {"keen": "0.714"}  # 50 of 70 pixels


def test_ranks_follow_the_lead_metric_and_ties_share_one(make):
    stages = {"a": dict.fromkeys(REFERENCE, 1), "y": REFERENCE, "z": REFERENCE}
    table = tables(make(stages=stages))[MEAN]
    assert list(column(table, "Rank").items()) == [("y", "1"), ("z", "1"), ("a", "3")]
    assert [row[table.header.index("Missed ↓")].tone for row in table.rows] == ["good", "good", ""]


def test_a_held_out_split_has_a_table_and_no_part_in_the_headline(make):
    found = tables(make(config=HOLD_DUSK))
    for title in ("Ranking by mean over cases", POOLED):
        assert column(found[title], "IoU ↑") == {"keen": "1.000", "even": "0.800"}
    assert "Other rules" in found["Held-out split dusk: mean over cases"].lead


def test_a_stage_that_skips_cases_is_unranked_and_its_gaps_are_stated(make):
    found = tables(make(stages=STAGES | {"picky": {"day1": 10}}))
    assert "picky" not in column(found[MEAN], "Rank") | column(found[POOLED], "Rank")
    assert column(found["Not ranked"], "Why") == {
        "picky": "It has scores for 1 of the 3 cases of day, and 0 of the 1 case of dusk."
    }
    assert column(found["Split day: mean over cases"], "Rank")["picky"] == "unranked"
    assert column(found["Split dusk: mean over cases"], "IoU ↑")["picky"] == "not scored"
    assert all(cell.text for table in found.values() for row in table.rows for cell in row)


def test_a_gap_in_a_held_out_split_does_not_cost_the_headline(make):
    found = tables(make(stages={"days": {"day1": 5, "day2": 5, "day3": 5}}, config=HOLD_DUSK))
    assert column(found["Ranking by mean over cases"], "IoU ↑") == {"days": "0.500"}


def test_a_case_with_no_reference_is_stated_and_counts_against_no_stage(make):
    found = tables(make(stages=STAGES | {"eager": REFERENCE | {"day9": 4}}))
    assert len(found[MEAN].rows) == 3 and "want of a reference: 1 case" in found[MEAN].lead


def test_when_nothing_can_be_ranked_the_headline_says_so(make):
    found = tables(make(only="dusk", config=HOLD_DUSK))
    assert "nothing is ranked" in found["Ranking by mean over cases"].lead


def test_results_may_add_stages_or_splits_or_repeat_each_other(make):
    whole = tables(make())
    assert tables(make("e", EVEN), make("k", KEEN)) == whole
    assert tables(make("dusk", only="dusk"), make("day", only="day")) == whole
    assert tables(make("one"), make("again", KEEN)) == whole


def test_results_with_no_split_tag_are_one_split_under_their_name(make):
    day, dusk = (make(name, only=name, tagged=False).results for name in ("day", "dusk"))
    assert scoreboard_tables([day, dusk], ["day", "dusk"]) == list(tables(make()).values())
    even, keen = make("e", EVEN, tagged=False), make("k", KEEN, tagged=False)
    found = tables(even, keen)["Ranking by mean over cases"]
    assert column(found, "IoU ↑") == {"keen": "0.875", "even": "0.800"}


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ({"config": "[protocol]\ntolerance = 3"}, "different protocols: tolerance is 2 and 3"),
        ({"config": '[protocol]\nmissing = "empty"'}, "different protocols: missing"),
        ({"config": HOLD_DUSK}, "only one holds out split dusk"),
        ({"reference": REFERENCE | {"day2": 11}}, "different references for split day, as in day2"),
        ({"reference": REFERENCE | {"day4": 10}}, "different references for split day, as in day4"),
        ({"stages": {"even": STAGES["keen"]}}, "both have a stage even for split day"),
        ({"tagged": False}, "share most of their cases"),
    ],
)
def test_what_cannot_be_ranked_together_is_refused(make, other, words):
    with pytest.raises(InputError, match=words):
        tables(make("a", EVEN), make("b", **{"stages": KEEN} | other))


def test_relabelled_photos_do_not_pass_as_another_split(tmp_path):
    first, second = write_corpus(tmp_path / "a"), write_corpus(tmp_path / "b")
    save(second / "reference" / "same.png", rectangle(1, 1, 9, 9))
    with pytest.raises(InputError, match="not one split with one reference"):
        scoreboard_tables([open_evaluation(root).score() for root in (first, second)])


def test_a_subset_is_marked_and_never_ranked_with_whole_results(make):
    whole = make().results
    subset = whole.only(np.array([True, True, True, False]), "split = day")
    assert "SUBSET: only the cases with split = day" in scoreboard_tables([subset])[0].lead
    with pytest.raises(InputError, match="a subset ranks only with its like"):
        scoreboard_tables([whole, subset])


def test_a_metric_that_only_some_measured_is_left_out_in_the_open(make):
    table = tables(make("a", EVEN, config='[protocol]\nmetrics = ["dice"]'), make("b", KEEN))[MEAN]
    assert "Dice ↑" not in table.header and "left out: Dice" in table.lead


@pytest.mark.parametrize("task", ["labels", "matte"])
def test_pooling_split_by_split_agrees_with_pooling_the_whole_corpus(task, tmp_path):
    root, random = tmp_path / "corpus", np.random.default_rng(7)
    for folder in ("reference", "raw"):
        for number in range(4):
            save(root / folder / f"{number}.png", random.integers(0, 3 + number, (9, 9), np.uint8))
    (root / "cases.csv").write_text("case_id,split\n0,a\n1,b\n2,b\n3,c\n")
    (root / "segviewer.toml").write_text(f'task = "{task}"')
    results = open_evaluation(root).score()
    board, expected = rank_stages([Entry(results, "", "")]), stage_means(results, "raw").values
    pooled = {f"pooled_{key}": at for key, at in board.pooled("raw", board.splits).items()}
    assert pooled == pytest.approx({k: v for k, v in expected.items() if k.startswith("pooled_")})


def test_a_small_error_is_not_rounded_to_nothing():
    assert (figure_text(0.00021, "alpha²"), figure_text(0.00021)) == ("2.100e-04", "0.000")
