"""One declaration gives an aggregate its value, interval, gates, slices and files."""

import json
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from scipy import stats

import segviewer
from segviewer.analysis.bootstrap import resample
from segviewer.analysis.changes import compare
from segviewer.analysis.estimates import estimates
from segviewer.bundle.recount.aggregates import AGGREGATES
from segviewer.bundle.recount.rules import AggregateFormula, Parts
from segviewer.model.aggregate import Aggregate, Estimate, Family
from segviewer.tasks import make_task
from segviewer.tasks.mask_scorer import MaskScorer
from segviewer.workspace.evaluation import open_evaluation
from tests.analysis.test_gates import COMPARE, STAGE, checks, gate
from tests.bundle.handling import PAIR, fit_checksums, rows, write_task_corpus
from tests.corpora import save

PHOTOS, WIDTH = 30, 40


@pytest.fixture(scope="module")
def strips(tmp_path_factory):
    """Label maps one pixel high, with up to three cases on each photo. Class 3 is rare."""
    root, chance = tmp_path_factory.mktemp("strips"), np.random.default_rng(3)
    photo = np.repeat(np.arange(PHOTOS), chance.integers(1, 4, PHOTOS))
    maps = {"reference": chance.integers(0, 3, (len(photo), 1, WIDTH), np.uint8)}
    maps["reference"][photo == 0, :, :9] = 3
    for stage in PAIR:
        wrong = chance.random((len(photo), 1, WIDTH)) < chance.random(PHOTOS)[photo, None, None] / 2
        maps[stage] = maps["reference"] * ~wrong
    for name, layers in maps.items():
        for number, layer in enumerate(layers):
            save(root / name / f"{number}.png", layer)
    lines = [f"{number},{image_id}" for number, image_id in enumerate(photo)]
    (root / "cases.csv").write_text("\n".join(["case_id,image_id", *lines]))
    (root / "segviewer.toml").write_text('task = "labels"')
    return open_evaluation(root).score(), maps, photo


def test_the_interval_of_pooled_miou_agrees_with_scipy(strips):
    results, maps, photo = strips

    def by_photo(marks):
        per_case = np.stack([marks(label).sum(axis=(1, 2)) for label in range(4)], axis=1)
        return np.array([per_case[photo == number].sum(axis=0) for number in range(PHOTOS)])

    def miou(stage):
        shared = by_photo(lambda label: (maps["reference"] == label) & (maps[stage] == label))
        union = by_photo(lambda label: (maps["reference"] == label) | (maps[stage] == label))

        def of_photos(drawn):
            unions = np.ma.masked_equal(union[drawn].sum(axis=-2), 0)
            return np.asarray((shared[drawn].sum(axis=-2) / unions).mean(axis=-1))

        return of_photos

    def change(drawn, axis=-1):
        return miou("test")(drawn) - miou("raw")(drawn)

    photos = np.arange(PHOTOS)
    expected = stats.bootstrap(
        (photos,), change, n_resamples=20_000, method="percentile", random_state=0
    ).confidence_interval
    found = compare(results, PAIR)["pooled_miou"]
    assert found.delta == pytest.approx(change(photos))
    width = expected.high - expected.low
    assert (found.ci_low, found.ci_high) == pytest.approx(expected, abs=0.06 * width)


def test_intervals_resample_the_groups_of_the_case_table(strips):
    results, _, photo = strips
    halves = type(results.tags).of({"site": [str(number % 2) for number in photo]})
    grouped = replace(results, tags=replace(halves, group="site"))
    sites = [compare(results, PAIR, photo % 2 == half, with_intervals=False) for half in (0, 1)]
    found = compare(grouped, PAIR)
    # A quarter of the resamples draw the same site twice.
    for figure in ("miou", "pooled_miou"):
        ends = sorted(site[figure].delta for site in sites)
        assert [found[figure].ci_low, found[figure].ci_high] == pytest.approx(ends)


@pytest.mark.parametrize("task", ["mask", "labels"])
def test_array_formulas_give_what_the_formulas_give(task):
    # Cases this small are often empty, wholly wrong, or without some class.
    chance, highest = np.random.default_rng(5), 1 if task == "mask" else 3
    layers = chance.integers(0, highest + 1, (3, 5, 1, 2)) * (chance.random((3, 5, 1, 2)) < 0.4)
    stages = dict(zip(PAIR, layers[1:].astype(np.uint8), strict=True))
    workspace = segviewer.from_arrays(layers[0].astype(np.uint8), stages, task=task)
    results = workspace.score()._results
    protocol = msgspec.structs.replace(results.protocol, omit_classes=(0,))
    quick = replace(results, metrics=make_task(task, protocol).metrics)
    plain = replace(quick, metrics=tuple(replace(m, array_formula=None) for m in quick.metrics))
    assert all(metric.array_formula for metric in quick.metrics if metric.pools)

    def resampled(results):
        everything = np.ones(len(results), bool)
        found = estimates(results, results.aggregates, PAIR, everything)
        resamplers = [estimate.resampler() for sides in found for estimate in sides]
        return np.array(resample(resamplers, results.groups, everything))

    assert resampled(quick) == pytest.approx(resampled(plain), abs=1e-15, nan_ok=True)


def test_a_pooled_maximum_has_a_change_but_no_interval(tmp_path):
    evaluation = open_evaluation(write_task_corpus(tmp_path / "c", "matte"))
    results = evaluation.score()
    pooling = [replace(metric, pools=metric.id in ("mse", "max_abs")) for metric in results.metrics]
    found = compare(replace(results, metrics=tuple(pooling)), PAIR)
    assert found["pooled_max_abs"].delta is not None and found["pooled_max_abs"].ci_low is None
    assert found["pooled_mse"].ci_low is not None


def lowest_iou(sample):
    """No sums give it, so it is recomputed from the resampling weights."""
    ious = sample.results.column(sample.stage, "iou")[sample.cases]
    return Estimate.of_weights(
        sample.cases,
        lambda weights: np.where(weights > 0, ious, 1.0).min(axis=1, initial=1.0),
        covered=len(ious),
    )


def recounted_parts(records, tally, cases, scored):
    ious = {case: tally.scores["iou"][case] for case in cases if case in scored}

    def lowest(weights):
        return min((iou for iou, n in zip(ious.values(), weights, strict=True) if n), default=1.0)

    return Parts([ious], lowest, by_weights=True)


def recounted(records, tally, cases, scored):
    parts = recounted_parts(records, tally, cases, scored)
    return parts.finish([1] * len(parts.columns[0])), len(parts.columns[0])


@pytest.fixture
def declared(monkeypatch):
    aggregate = Aggregate("lowest_iou", "Lowest IoU", "The worst case", lowest_iou, Family("Tails"))
    monkeypatch.setattr(MaskScorer, "aggregates", (aggregate,), raising=False)
    formula = AggregateFormula(recounted, higher_is_better=True, parts=recounted_parts)
    monkeypatch.setitem(AGGREGATES, "lowest_iou", formula)


WORST = 352 / 1104


def test_one_declaration_is_enough(declared, decided, cli, tmp_path):
    text = gate("lowest_iou", STAGE, "min = 0.5", 'by = "track"')
    corpus = write_task_corpus(
        tmp_path / "c", "mask", text + gate("lowest_iou", COMPARE, "min_gain = -1")
    )
    found = decided(corpus)
    assert checks(found) == {"object": "FAIL", "surface": "PASS"}
    assert found["gates"][1]["verdict"] == "PASS"

    printed = cli("score", corpus, "--by", "track").out
    assert "Tails" in printed and "Cases by track" in printed and f"{WORST:.4f}" in printed
    with segviewer.open(corpus) as workspace:
        scores = workspace.score()
    change = scores.compare(*PAIR)["lowest_iou"]
    assert scores.means("test")["lowest_iou"] == change.after == WORST
    assert change.worse and change.ci_low <= change.delta < change.ci_high

    bundle = tmp_path / "bundle"
    assert float(rows(bundle / "aggregate.csv")[1]["lowest_iou"]) == WORST
    assert float(rows(bundle / "slices.csv")[1]["lowest_iou"]) == WORST
    changes = {row["metric"]: row for row in rows(bundle / "paired-changes.csv")}
    assert float(changes["lowest_iou"]["ci_low"]) == change.ci_low
    assert (
        changes["pooled_iou"]["ci_high"]
        and changes["pooled_iou"]["declined"] == changes["iou"]["declined"]
    )

    page = tmp_path / "board/page.md"
    assert cli("scoreboard", bundle, "--doc", page, "--no-figures").code == 0
    assert "Ranking: Tails" in page.read_text("utf-8")
    board = json.loads(next(page.parent.rglob("*.json")).read_bytes())
    assert board["headline"]["aggregates"]["stages"][-1] == {
        "stage": "test",
        "rank": 2,
        "lowest_iou": round(WORST, 6),
    }


@pytest.mark.parametrize("key", ["delta", "ci_low", "ci_high", "declined"])
def test_the_verifier_works_out_each_aggregates_change(declared, decided, tmp_path, key):
    decided(write_task_corpus(tmp_path / "c", "mask"))
    path = tmp_path / "bundle/aggregate.json"
    figures = json.loads(path.read_bytes())
    edited = figures["comparisons"][0]["aggregates"]
    edited[0][key] += 1
    edited[-1][key] += 1
    path.write_text(json.dumps(figures))
    fit_checksums(path.parent)
    failures = str(segviewer.verify(path.parent).failures)
    assert f"[pooled_iou].{key}" in failures and f"[lowest_iou].{key}" in failures
