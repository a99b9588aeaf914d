"""The answer, the kinds of error, the slice search and the table of candidates."""

import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import segviewer
from segviewer.analysis.candidates import rank_candidates
from segviewer.analysis.findings import search_slices
from segviewer.analysis.kinds import case_deltas
from segviewer.model.case_table import CaseTable, NumberColumn, TextColumn
from segviewer.model.error_kinds import KINDS
from segviewer.support.progress import no_progress
from segviewer.workspace.evaluation import open_evaluation
from segviewer.workspace.explanation import explain
from tests.bundle.handling import PAIR, export, review, write_task_corpus
from tests.corpora import rectangle, save, write_corpus


def said(run):
    return " ".join(run.out.split())


def write_widths(root, config="", **stages):
    """Each stage gives every case's right edge. The reference ends at 40."""
    for source, edges in {"reference": [40] * 12, **stages}.items():
        for number, edge in enumerate(edges):
            save(root / source / f"{number}.png", rectangle(4, 4 + number, edge, 24 + number))
    listed = "".join(f'{name} = "{name}"\n' for name in stages)
    (root / "segviewer.toml").write_text(f'lead = "iou"\n[stages]\n{listed}{config}')
    return root


@pytest.mark.parametrize(
    ("edges", "headline", "also"),
    [
        ([43] * 11 + [55], "test is better than raw in IoU", "1 of 12 cases got worse"),
        ([30] * 12, "test is worse than raw in IoU", "Clearly better: Leakage"),
        ([47, 49] * 6, "test shows no clear change from raw in IoU", "6 of 12 cases got worse"),
        ([48] * 12, "test changed nothing", "equals raw in 12 cases"),
        ([38] * 12, "test is better than raw in IoU", "Clearly worse: Missed +5.56 pp"),
    ],
)
def test_one_answer_leads_the_terminal_the_readme_and_the_report(
    tmp_path, cli, edges, headline, also
):
    corpus = write_widths(tmp_path / "c", raw=[48] * 12, test=edges)
    answer = json.loads(cli("score", corpus, "--json").out)["answer"]
    assert answer.startswith(headline) and also in answer
    assert said(cli("score", corpus)).startswith(answer)
    bundle = export(corpus, tmp_path / "bundle")
    for name in ("README.md", "report.html"):
        text = (bundle / name).read_text("utf-8")
        assert 0 < text.index(headline) < text.index(also) < text.index("Gates")


def test_the_lead_chooses_the_headline_and_label_maps_lead_with_pooled_miou(tmp_path, cli):
    corpus = write_task_corpus(tmp_path, "labels")
    assert "in Pooled mIoU:" in said(cli("score", corpus))[:70]
    assert "in Pixel accuracy:" in said(cli("score", corpus, "--lead", "pixel_accuracy"))[:70]
    assert cli("score", corpus, "--lead", "nonsense").code == 2


def test_coco60_has_the_known_kinds_and_four_outright_failures(data, cli):
    evaluation = open_evaluation(data / "coco60")
    results = evaluation.score()
    counts = explain(evaluation, results, PAIR, no_progress).kinds.counts
    deltas, positions = case_deltas(counts), {kind.id: at for at, kind in enumerate(KINDS)}
    with (data / "expected/coco60-error-kinds.csv").open() as file:
        expected = list(csv.DictReader(file))
    assert len(expected) == 60 * 8
    for row in expected:
        index, kind = results.index_of[row["case_id"]], row["kind"]
        pixels = [counts.columns[f"{what}_{kind}"][index] for what in ("fixed", "broken")]
        assert pixels == [int(row["fixed_px"]), int(row["broken_px"])]
        assert deltas[index, positions[kind]] == pytest.approx(float(row["iou_delta"]), abs=1e-12)
    found = json.loads(cli("explain", data / "coco60", "--json").out)
    assert len(found["outright_failures"]) == 4
    assert all(finding["p_adjusted"] <= 0.05 for finding in found["findings"])


@pytest.fixture(scope="module")
def sixty():
    """Sixty cases whose changes are noise."""
    rng = np.random.default_rng(0)
    stages = {
        name: [rectangle(4, 4, edge, 44) for edge in rng.integers(30, 60, 60)] for name in PAIR
    }
    return segviewer.from_arrays([rectangle(4, 4, 45, 44)] * 60, stages).score()._results


def with_random_tags(results, seed, **more):
    rng = np.random.default_rng(seed)
    columns = {f"number{at}": NumberColumn(rng.random(60)) for at in range(4)}
    columns |= {f"text{at}": TextColumn.of(rng.choice(list("abc"), 60)) for at in range(4)}
    return replace(results, tags=CaseTable(columns | more))


@pytest.mark.slow
def test_shuffled_tags_give_a_finding_about_one_time_in_twenty(sixty):
    searches = [search_slices(with_random_tags(sixty, seed), PAIR) for seed in range(160)]
    assert searches[0].candidates >= 24
    # Of 160 trials at 5%, fewer than 2 or more than 16 succeed in under 1% of experiments.
    assert 2 <= sum(bool(search.findings) for search in searches) <= 16


def test_a_planted_slice_is_found(sixty):
    changes = sixty.column("test", "iou") - sixty.column("raw", "iou")
    planted = TextColumn.of(np.where(changes < np.quantile(changes, 0.3), "night", "day"))
    findings = search_slices(with_random_tags(sixty, 0, light=planted), PAIR).findings
    assert findings[0].attribute == "light" and findings[0].p_adjusted < 0.001


def test_attributes_work_as_tags_do_and_a_tag_of_the_same_name_wins(tmp_path, cli):
    gate = '[[gate]]\nmetric = "iou"\nstage = "test"\nmin = 0.5\nby = "size"\n'
    corpus = write_corpus(tmp_path, gate)
    save(corpus / "reference/worse.png", rectangle(0, 0, 64, 48))
    checks = json.loads(cli("gate", corpus, "--json").out)["gates"][0]["checks"]
    assert {each["slice"]: each["verdict"] for each in checks} == {
        "small": "PASS",
        "medium": "FAIL",
    }
    assert "By touches_frame" in cli("score", corpus, "--by", "touches_frame").out
    (corpus / "cases.csv").write_text("case_id,size\nworse,huge\n")
    assert "huge" in cli("gate", corpus).out


GAIN = '[[gate]]\nmetric = "iou"\ncompare = ["raw", "test"]\n'


@pytest.mark.parametrize(
    ("limits", "verdict"),
    [
        ('min_gain = "5pp"', "PASS"),
        ('min_gain = "15pp"', "FAIL"),
        ('min_gain = "5pp"\nconfident = true', "FAIL"),
        ('min_gain = "-20pp"\nconfident = true', "PASS"),
        ('min_gain = 0\nmax_case_drop = "5pp"', "FAIL"),
        ('min_gain = 0\nmax_case_drop = "25pp"', "PASS"),
        ('min_gain = 0\nmax_declined = "20%"', "FAIL"),
        ('min_gain = 0\nmax_declined = "25%"', "PASS"),
    ],
)
def test_limits_in_points_on_the_interval_and_on_single_cases(tmp_path, decided, limits, verdict):
    corpus = write_widths(tmp_path / "c", GAIN + limits, raw=[48] * 12, test=[40] * 9 + [62] * 3)
    assert decided(corpus)["verdict"] == verdict


def test_a_bare_number_that_looks_like_points_is_warned_of(tmp_path, cli):
    corpus = write_widths(tmp_path, GAIN + "min_gain = -0.5", raw=[48] * 12, test=[40] * 12)
    assert "means -50pp" in cli("gate", corpus).err


def test_candidates_are_ranked_and_each_is_judged_by_the_gates(tmp_path, cli):
    stages = {"raw": [48] * 12, "test": [50] * 12, "good": [41] * 12, "near": [40, 42] * 6}
    corpus = write_widths(tmp_path, GAIN + 'min_gain = "1pp"', **stages)
    evaluation = open_evaluation(corpus)
    ranked = rank_candidates(evaluation.score(), "raw", evaluation.corpus.config.gate)
    assert [(each.stage, each.verdict) for each in ranked] == [
        ("near", "PASS"),
        ("good", "PASS"),
        ("raw", None),
        ("test", "FAIL"),
    ]
    shares = [each.first_share for each in ranked]
    assert sum(shares) == pytest.approx(1) and 0.3 < shares[1] < shares[0] < 0.7
    assert cli("gate", corpus).code == 1
    run = cli("gate", corpus, "--candidate", "good")
    assert run.code == 0 and "not the registered stage" in run.out
    assert said(run).startswith("good is better than raw")


def test_a_sweep_makes_a_stage_for_each_value(corpus, cli):
    options = "--from", "raw", "--refiner", "cleanup", "--as", "tidy", "--sweep", "radius=1,3"
    run = cli("replay", corpus, *options)
    assert run.code == 0 and "All stages against raw" in run.out and "radius=3" in run.out
    assert segviewer.open(corpus).stages[-2:] == ("tidy-radius-1", "tidy-radius-3")


def test_excluded_cases_leave_the_headline_and_are_listed(tmp_path, cli):
    config = '[protocol]\nexclude = { "11" = "The tail is missing." }\n' + GAIN + "min_gain = 0.17"
    corpus = write_widths(tmp_path / "c", config, raw=[48] * 12, test=[40] * 11 + [5])
    run = cli("gate", corpus)
    assert run.code == 0 and "Excluded: 1 case" in said(run)
    bundle = export(corpus, tmp_path / "bundle")
    assert "The tail is missing." in (bundle / "report.html").read_text("utf-8")


def test_with_no_reference_verdicts_give_a_preference_that_verifies(corpus, tmp_path, cli):
    shutil.rmtree(corpus / "reference")
    assert cli("export", corpus, "--out", tmp_path / "refused").code == 2
    (corpus / "segviewer.toml").write_text('reference = ""\n')
    for case_id, verdict in (("better", "better"), ("worse", "worse"), ("much-worse", "better")):
        review(corpus, case_id, "verdict", verdict=verdict, sampled=True)
    review(corpus, "slightly-better", "verdict", verdict="worse")
    text = said(cli("score", corpus))
    # Wilson's interval for 2 of 3.
    assert "in 2 of 3 decided cases: 67% (95% interval 21% to 94%). The cases are a random" in text
    assert "in 0 of 1 decided cases" in text and "does not estimate the corpus" in text
    bundle = export(corpus, tmp_path / "bundle", masks=True)
    assert segviewer.verify(bundle, corpus=corpus).failures == ()
    assert len((bundle / "preferences.csv").read_text().splitlines()) == 3
