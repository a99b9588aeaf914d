"""Kinds of error, the slice search, the saliency measures and figures."""

import importlib.util
import time
from dataclasses import replace

import cv2
import numpy as np

import segviewer
from segviewer.analysis.findings import search_slices
from segviewer.metrics import score_mask
from segviewer.metrics.error_kinds import classify_errors
from segviewer.model.case_table import CaseTable, NumberColumn, TextColumn
from segviewer.model.protocol import ScoringProtocol
from segviewer.tasks import make_task
from segviewer.tasks.scorer import CaseLayers
from tests.benchmarks.bench_engine import COCO60, decoded
from tests.benchmarks.bench_tasks import best_seconds
from tests.benchmarks.measuring import cost_of, empty_home

SALIENCY = ("sod_mae", "s_measure", "e_measure", "weighted_f", "max_f")


def rows(quick):
    yield search_row(10_000 if quick else 100_000)
    if not COCO60.is_dir():
        yield "Kinds of error, saliency and figures", "need the test data", "", None
        return
    pairs = [
        (decoded(COCO60 / "raw" / path.name), decoded(path))
        for path in sorted((COCO60 / "reference").iterdir())
    ]
    yield kinds_row(pairs)
    yield saliency_row(pairs[::4])
    yield figure_row()


def kinds_row(pairs):
    masks = [(prediction > 0, reference > 0) for prediction, reference in pairs]
    calls = {
        "score": lambda: [score_mask(*pair, tolerance=2) for pair in pairs],
        "kinds": lambda: [classify_errors(*pair, 2) for pair in masks],
    }
    seconds = best_seconds(calls, 5)
    ratio = seconds["kinds"] / seconds["score"]
    measured = f"{ratio:.1f}× ({1000 * seconds['kinds'] / len(pairs):.2f} ms a mask)"
    return "Kinds of error of coco60's masks", measured, "at most 5× `score_mask`", ratio <= 5


def saliency_row(pairs):
    work, target = "The five saliency measures", "at least 2× as fast as PySODMetrics"
    if not importlib.util.find_spec("py_sod_metrics"):
        return work, "needs PySODMetrics", target, None
    import py_sod_metrics as sod

    soft = [(cv2.GaussianBlur(prediction, (0, 0), 4), truth) for prediction, truth in pairs]
    scorer = make_task("matte", ScoringProtocol(metrics=SALIENCY)).scorer
    counters = [counter for counter in scorer.counters if counter.id.startswith("saliency")]
    measures = sod.MAE(), sod.Smeasure(), sod.Emeasure(), sod.WeightedFmeasure(), sod.Fmeasure()
    calls = {
        "theirs": lambda: [each.step(*pair) for pair in soft for each in measures],
        "ours": lambda: [scorer.count(CaseLayers(*pair), counters) for pair in soft],
    }
    seconds = best_seconds(calls, 3)
    ratio = seconds["theirs"] / seconds["ours"]
    measured = f"{ratio:.1f}× ({1000 * seconds['ours'] / len(soft):.1f} ms a map)"
    return work, measured, target, ratio >= 2


def search_row(cases):
    """A hundred scored cases are repeated, each time with other tags."""
    rng = np.random.default_rng(0)
    masks = [list(rng.random((100, 16, 16)) < 0.5) for _ in range(3)]
    few = segviewer.from_arrays(masks[0], {"raw": masks[1], "test": masks[2]}).score()._results
    copies = rng.integers(100, size=cases)
    columns = {f"number{at}": NumberColumn(rng.random(cases)) for at in range(5)}
    columns |= {f"text{at}": TextColumn.of(rng.choice(list("abcdefgh"), cases)) for at in range(5)}
    many = replace(
        few,
        case_ids=[str(number) for number in range(cases)],
        tags=CaseTable(columns),
        layers={},
        stages={name: repeated(scores, copies) for name, scores in few.stages.items()},
    )
    started = time.perf_counter()
    search = search_slices(many, ("raw", "test"))
    seconds = time.perf_counter() - started
    work = f"The slice search on {cases:,} cases, {search.candidates} candidates"
    return work, f"{seconds:.1f} s", "under 10 s", seconds < 10


def repeated(scores, copies):
    return replace(scores, scored=scores.scored[copies], whole=scores.whole.take(copies))


def figure_row():
    case_ids = [path.stem for path in sorted((COCO60 / "reference").iterdir())][2::10]
    options = [word for case_id in case_ids for word in ("--case", case_id)]
    with empty_home() as home:
        cost = cost_of(home, "figure", COCO60, *options, "--out", home / "figure.pdf")
    work = "`figure` of 6 cases by 5 columns as PDF, empty cache"
    return work, f"{cost.seconds:.1f} s", "under 10 s", cost.seconds < 10
