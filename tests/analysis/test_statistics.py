from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from segviewer.analysis import bootstrap
from segviewer.analysis.agreement import agreements
from segviewer.analysis.bootstrap import interval, resample
from segviewer.analysis.changes import compare
from segviewer.analysis.examples import candidates
from segviewer.analysis.histogram import bars
from segviewer.analysis.slices import grouping_tags
from segviewer.bundle.recount import resampling
from segviewer.model.aggregate import Sums, mean_terms, ratio
from segviewer.model.review import Review, Reviewer
from segviewer.workspace.evaluation import open_evaluation
from tests.bundle.handling import PAIR
from tests.corpora import CASES, rectangle, save


def intervals(deltas, groups):
    defined = [np.flatnonzero(~np.isnan(column)) for column in deltas.T]
    means = [Sums(mean_terms(at, deltas[at, n]), ratio) for n, at in enumerate(defined)]
    return [interval(each) for each in resample(means, groups, np.ones(len(groups), bool))]


def test_intervals_agree_with_scipys_bootstrap_over_photos():
    chance = np.random.default_rng(1)
    photo = np.repeat(np.arange(40), chance.integers(1, 8, 40))
    deltas = chance.normal(0.02, 0.05, 40)[photo] + chance.normal(0, 0.005, len(photo))
    expected = stats.bootstrap(
        (np.bincount(photo, deltas), np.bincount(photo)),
        lambda sums, cases, axis: sums.sum(axis) / cases.sum(axis),
        paired=True,
        n_resamples=20_000,
        method="percentile",
        random_state=chance,
    ).confidence_interval
    width = expected.high - expected.low
    assert intervals(deltas[:, None], photo)[0] == pytest.approx(expected, abs=0.05 * width)
    ((low, high),) = intervals(deltas[:, None], np.arange(len(photo)))
    assert high - low < 0.6 * width


def test_an_interval_needs_two_photos_with_a_change():
    deltas = np.array([[0.25, 0.1, np.nan], [0.25, np.nan, np.nan]])
    assert intervals(deltas, np.array([0, 1])) == [(0.25, 0.25), (None, None), (None, None)]
    assert intervals(deltas[:, :1], np.array([7, 7])) == [(None, None)]


def test_cases_on_one_photo_are_resampled_together(corpus):
    def lower_end():
        return compare(open_evaluation(corpus).score(), PAIR)["iou"].ci_low

    assert lower_end() is not None
    for case_id in CASES:
        save(corpus / f"images/{case_id}.png", np.zeros((48, 64, 3), np.uint8))
    assert lower_end() is None
    lines = [f"{case_id},{number % 3}" for number, case_id in enumerate(CASES)]
    (corpus / "cases.csv").write_text("\n".join(["case_id,image_id", *lines]))
    assert lower_end() is not None


def test_a_paired_change_uses_only_the_cases_in_both_stages(corpus):
    (corpus / "test/much-worse.png").unlink()
    (corpus / "raw/better.png").unlink()
    found = compare(open_evaluation(corpus).score(), PAIR)
    assert (found.cases, found.cases_total, found.changed) == (4, 6, 2)
    assert found["iou"].delta == pytest.approx((24 / 28 - 672 / 896 + 24 / 30 - 1) / 4)
    leakage = found["leakage"]
    assert (leakage.improved, leakage.declined, leakage.tied, leakage.worse) == (1, 1, 2, True)


def test_examples_follow_the_metrics_direction_and_the_median_of_all_cases(corpus):
    results = open_evaluation(corpus).score()

    def ranked(metric, *barred):
        eligible = np.array([case_id not in barred for case_id in results.case_ids])
        found = candidates(results, PAIR, metric, eligible).values()
        return [[results.case_ids[index] for index in role] for role in found]

    best, typical, worst = ranked("leakage")
    assert (best, worst) == (["better", "slightly-better"], ["much-worse", "worse"])
    assert typical == ["perfect", "same", "slightly-better", "worse"]
    assert ranked("leakage", "much-worse", "worse") == [best, typical[:3], []]


def test_a_tag_that_differs_in_every_case_makes_no_slices(tmp_path):
    for number in range(13):
        for folder in ("reference", "raw"):
            save(tmp_path / folder / f"{number}.png", rectangle(1, 1, 9, 9))
    lines = [f"{number},caption {number},{number % 2}" for number in range(13)]
    (tmp_path / "cases.csv").write_text("\n".join(["case_id,caption,side", *lines]))
    assert grouping_tags(open_evaluation(tmp_path).score()) == ["side"]


def test_no_bar_mixes_better_tied_and_worse():
    found, _ = bars(np.array([-0.5, -1e-9, -1e-13, 0, 1e-9, 0.001, np.nan]))
    assert [(np.sign(bar.centre), bar.count) for bar in found] == [(-1, 1), (-1, 1), (0, 2), (1, 2)]


def test_cohens_kappa():
    def reviews(name, verdicts):
        words = {"b": "better", "w": "worse"}
        return [
            Review(str(case), PAIR, Reviewer(name), verdict=words[letter])
            for case, letter in enumerate(verdicts)
        ]

    (found,) = agreements(reviews("reviewer A", "bbwwb") + reviews("reviewer B", "bwww"))
    assert (found.cases, found.agreed, found.kappa) == (4, 3, 0.5)


@pytest.mark.parametrize("counted_at_once", [7, 50, 1000])
def test_resamples_follow_the_seeded_stream_however_they_are_counted(monkeypatch, counted_at_once):
    monkeypatch.setattr(bootstrap, "_COUNTED_AT_ONCE", counted_at_once)
    values = np.random.default_rng(2).integers(0, 1000, 50).astype(float)
    cases = np.arange(len(values))
    raw = np.random.PCG64(bootstrap.SEED).random_raw((bootstrap.RESAMPLES, len(values)))
    drawn = (raw >> 32) * len(values) >> 32
    (means,) = resample([Sums(mean_terms(cases, values), ratio)], cases, np.ones(50, bool))
    assert means.tolist() == values[drawn].mean(axis=1).tolist()


@pytest.mark.parametrize("draws_in_cache", [7, 50, 1000])
def test_verifier_draws_the_seeded_stream_in_parts_of_any_size(monkeypatch, draws_in_cache):
    monkeypatch.setattr(resampling, "_DRAWS_IN_CPU_CACHE", draws_in_cache)
    records = SimpleNamespace(spec={"bootstrap": {"seed": 3, "resamples": 100}})
    drawn = (np.random.PCG64(3).random_raw((100, 50)) >> 32) * 50 >> 32
    expected = [np.bincount(row.astype(int), minlength=50).tolist() for row in drawn]
    assert [row for block in resampling._draws(records, 50) for row in block.tolist()] == expected
