"""Every figure of the eight commands in `conftest.WORKED`, worked by hand."""

import csv
import hashlib
import json

import numpy as np
import pytest

import segviewer
from segviewer.analysis.aggregate_tables import aggregate_tables
from segviewer.analysis.gates import cases_missing_limit
from segviewer.analysis.means import stage_means
from segviewer.analysis.query import CaseIndex
from segviewer.analysis.referring import partners
from segviewer.analysis.slices import grouping_tags, slices
from segviewer.model.case_table import CaseTable
from segviewer.model.gate import Gate
from segviewer.scoreboard.comparability import Entry
from segviewer.scoreboard.ranking import rank_stages

PAIR = "raw", "test"
FIGURES = "giou", "ciou", "n_acc", "t_acc", "paired_correct"
# IoUs of raw: 1, 0, 0, 3/4 (flat) and 3/4, 1/2, 1, 0 (rich). Only the pair rich/1 is right.
RAW = dict(zip(FIGURES, (4 / 8, 11 / 26, 1 / 2, 5 / 6, 1 / 4), strict=True))
# IoUs of test: 1/2, 1, 1, 3/4 and 1/4, 1/2, 1, 0. Both flat pairs are right.
TEST = dict(zip(FIGURES, (5 / 8, 9 / 20, 2 / 2, 5 / 6, 2 / 4), strict=True))
HOLD_OUT = '[protocol]\nheld_out_families = { absence = "Too few." }\n'


def figures(means):
    return {name: means[name] for name in FIGURES}


def found(results, cell):
    matching = CaseIndex(results.case_ids, results.tags, results).matching
    return [results.case_ids[at] for at in np.flatnonzero(matching(cell.query, PAIR, {}))]


def cell_of(results, title, row, column):
    (table,) = (each for each in aggregate_tables(results, [PAIR]) if each.title.startswith(title))
    (cells,) = (cells for cells in table.rows if cells[0].text == row)
    return cells[table.header.index(column)]


def gate(metric, limit, by=None):
    subject = 'compare = ["raw", "test"]' if "gain" in limit else 'stage = "test"'
    return f'[[gate]]\nmetric = "{metric}"\n{subject}\n{limit}\n' + (f'by = "{by}"\n' if by else "")


@pytest.mark.parametrize(("stage", "expected"), [("raw", RAW), ("test", TEST)])
def test_the_five_figures(worked, stage, expected):
    with segviewer.open(worked.root, jobs=1) as workspace:
        means = workspace.score().means(stage)
    assert figures(means) == expected
    assert [means.coverage[name] for name in FIGURES] == [8, 8, 2, 6, 4]


def test_by_family_and_by_render_style(worked):
    results = worked.score()
    raw = {
        each.value: list(figures(each.stages[0]).values())
        for tag in ("family", "render_style")
        for each in slices(results, tag, [])
    }
    assert raw == {
        "absence": [1.75 / 4, 3 / 10, 1 / 2, 1 / 2, 0 / 2],
        "attribute": [2.25 / 4, 8 / 16, None, 4 / 4, 1 / 2],
        "flat": [1.75 / 4, 7 / 16, 0 / 1, 3 / 3, 0 / 2],
        "rich": [2.25 / 4, 4 / 10, 1 / 1, 2 / 3, 1 / 2],
    }
    assert grouping_tags(results) == ["family", "render_style"]


@pytest.mark.parametrize(("threshold", "share"), [(0.25, 3 / 4), (0.5, 2 / 4), (0.51, 1 / 4)])
def test_the_threshold_of_a_correct_pair_is_inclusive_and_settable(worked, threshold, share):
    results = worked.score(f"[protocol]\npair_iou = {threshold}")
    assert stage_means(results, "test")["paired_correct"] == share


def test_a_pair_with_an_unscored_member_is_not_counted(worked):
    (worked.root / "test/rich-a.png").unlink()
    means = stage_means(worked.score(), "test")
    assert (means["paired_correct"], means.coverage["paired_correct"]) == (2 / 3, 3)


def test_a_stage_with_no_masks_has_no_figures(worked):
    for path in (worked.root / "test").iterdir():
        path.unlink()
    assert set(figures(stage_means(worked.score(), "test")).values()) == {None}


def test_a_held_out_family_has_its_own_rows_and_no_part_in_the_rest(worked):
    results = worked.score(HOLD_OUT)
    assert list(figures(stage_means(results, "raw")).values()) == [2.25 / 4, 8 / 16, None, 1, 1 / 2]
    absence, attribute = slices(results, "family", [])
    assert (absence.held_out, absence.stages[0]["n_acc"]) == ("Too few.", 1 / 2)
    assert attribute.held_out is None
    assert [each.stages[0].cases for each in slices(results, "render_style", [])] == [2, 2]
    (table,) = (each for each in aggregate_tables(results, []) if each.title == "Held-out commands")
    assert table.lead == "absence: Too few."


def test_a_pair_across_families_counts_in_both_unless_one_is_held_out(worked, tmp_path):
    worked.write("cases.csv", "case_id,family\nrich-a,absence\n")
    absence, attribute = (s.stages[0] for s in slices(worked.score(), "family", []))
    assert (absence["paired_correct"], attribute["paired_correct"]) == (1 / 3, 1 / 2)
    assert stage_means(worked.score(HOLD_OUT), "raw")["paired_correct"] == 0 / 1
    with segviewer.open(worked.configure(HOLD_OUT).root, jobs=1) as workspace:
        assert workspace.export(tmp_path / "bundle").ok


def test_a_held_out_family_stays_out_of_the_scoreboards_headline(worked):
    board = rank_stages([Entry(worked.score(HOLD_OUT), "set", "set")])
    assert [(each.name, each.cases, each.held_out) for each in board.splits] == [
        ("set", 4, None),
        ("set, family absence", 4, "Too few."),
    ]
    assert board.pooled("raw", board.headline_splits)["iou"] == 8 / 16


def test_a_misspelt_family_is_refused(worked, cli):
    done = cli("score", worked.configure(HOLD_OUT.replace("absence", "absent")).root)
    assert done.code == 2
    assert "no family named 'absent'" in done.err


def test_the_counts_of_a_repair_lead_to_their_cases(worked):
    results = worked.score()
    touched, helpful, harmful = (
        cell_of(results, "Interventions", "All", name) for name in ("Touched", "Helpful", "Harmful")
    )
    assert (touched.text, helpful.text, harmful.text) == ("5 of 8 (62.5%)", "2", "2")
    assert found(results, touched) == ["flat-a", "flat-b", "flat-c", "rich-a", "rich-b"]
    assert (found(results, harmful), harmful.pair) == (["flat-a", "rich-a"], PAIR)
    assert found(results, cell_of(results, "Interventions", "rich", "Harmful")) == ["rich-a"]


def test_held_out_harm_is_listed_apart(worked):
    worked.mask("test/flat-d", "....#.....")
    results = worked.score(HOLD_OUT)
    cells = (cell_of(results, "Interv", row, "Harmful") for row in ("All", "absence (held out)"))
    assert [found(results, cell) for cell in cells] == [["flat-a", "rich-a"], ["flat-d"]]


@pytest.mark.parametrize(
    ("column", "failing"),
    [
        ("N-acc ↑", ["flat-c"]),
        ("T-acc ↑", ["rich-d"]),
        ("Paired correct ↑", ["flat-b", "flat-c", "rich-d"]),
    ],
)
def test_a_share_leads_to_the_commands_that_failed(worked, column, failing):
    results = worked.score()
    assert found(results, cell_of(results, "Command compliance", "raw", column)) == failing


def test_other_tasks_have_no_aggregate_tables(worked):
    assert (
        aggregate_tables(worked.score('task = "mask"\nreference = "commands.jsonl"'), [PAIR]) == []
    )


def test_partners():
    tags = CaseTable.of({"pair": ["p", "", "p", "q", "", "p"]})
    assert [partners(tags, index) for index in range(4)] == [[2, 5], [], [0, 5], []]
    assert partners(CaseTable(), 0) == []


def test_gates_on_figures(worked, cli):
    gates = [gate(name, f"min = {TEST[name]}") for name in FIGURES]
    gates += [gate("ciou", "min = 0.46"), gate("paired_correct", "min_gain = 0.25")]
    gates += [gate("paired_correct", "min_gain = 0", "render_style")]
    gates += [gate("n_acc", "min = 0.5", "family")]
    done = cli("gate", worked.configure("".join(gates)).root, "--json", "--jobs", 1)
    outcomes = json.loads(done.out)["gates"]
    assert [each["verdict"] for each in outcomes[4:]] == [
        "PASS", "FAIL", "PASS", "FAIL", "INCOMPLETE",
    ]  # fmt: skip
    assert [each["checks"][0]["value"] for each in outcomes[:5]] == list(TEST.values())
    assert [check["value"] for check in outcomes[7]["checks"]] == [1.0, -0.5]


@pytest.mark.parametrize(
    ("limit", "cases"),
    [
        (Gate("giou", "test", min=0.5), [4, 7]),
        (Gate("n_acc", "raw", min=0.9), [2]),
        (Gate("paired_correct", compare=PAIR, min_gain=0), [4]),
    ],
)
def test_the_cases_behind_a_missed_gate(worked, limit, cases):
    assert np.flatnonzero(cases_missing_limit(worked.score(), limit)).tolist() == cases


def test_score_reports_them(worked, cli):
    report = json.loads(cli("score", worked.root, "--json", "--jobs", 1).out)
    assert [figures(each) for each in report["stages"]] == [RAW, TEST]
    assert [each["value"] for each in report["slices"]] == ["absence", "attribute", "flat", "rich"]
    assert report["interventions"] == [
        {"from_stage": "raw", "to_stage": "test", "cases": 8, "touched": 5}
        | {"touched_share": 5 / 8, "helpful": 2, "harmful": 2, "harmful_share": 2 / 5}
    ]
    text = " ".join(cli("score", worked.root, "--jobs", 1).out.split())
    for words in ("0.4231", "by family", "by render style", "2 harmful", "means an empty mask"):
        assert words in text


def test_parity_needs_no_commands(worked, cli):
    report = json.loads(cli("parity", worked.root, *PAIR, "--json", "--jobs", 1).out)
    assert report["flipped_pixels"] == 2 + 6 + 2 + 2 + 2


@pytest.fixture
def bundle(worked, tmp_path):
    gates = gate("paired_correct", "min_gain = 0", "render_style") + gate("n_acc", "min = 1")
    with segviewer.open(worked.configure(gates).root, jobs=1) as workspace:
        workspace.export(tmp_path / "bundle", masks=True, visuals="failures")
    return tmp_path / "bundle"


def test_a_bundle_holds_them(worked, bundle):
    def rows(name):
        return list(csv.DictReader((bundle / name).read_text("utf-8").splitlines()))

    assert {name: float(rows("aggregate.csv")[0][name]) for name in FIGURES} == RAW
    assert [row["n_acc"] for row in rows("slices.csv")[::2]] == ["0.5", "", "0.0", "1.0"]
    assert rows("interventions.csv")[0]["harmful"] == "2"
    for name in ("README.md", "report.html"):
        text = (bundle / name).read_text("utf-8")
        assert all(words in text for words in ("0.4231", "by render style", "2 harmful"))
    assert "“do a”" in text
    assert segviewer.verify(bundle, corpus=worked.root).ok
    with segviewer.open(bundle, jobs=1) as workspace:
        assert figures(workspace.score().means("test")) == TEST


@pytest.mark.parametrize("name", [*FIGURES, "harmful"])
def test_the_verifier_works_each_figure_out_again(bundle, name):
    stated, sums = (
        json.loads((bundle / f"{n}.json").read_text()) for n in ("aggregate", "checksums")
    )
    stated["interventions" if name == "harmful" else "stages"][0][name] = 1
    content = json.dumps(stated).encode()
    sums["files"]["aggregate.json"] = hashlib.sha256(content).hexdigest()
    (bundle / "aggregate.json").write_bytes(content)
    (bundle / "checksums.json").write_text(json.dumps(sums))
    assert f".{name} is 1, but should be" in str(segviewer.verify(bundle).failures[0])
