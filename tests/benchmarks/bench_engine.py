"""Speed and memory of scoring, exporting and verifying, beside peers measured in the same run.

The rows on real photos need the test data (SEGVIEWER_TEST_DATA). The peer comes from
`pip install --no-deps -r tests/metrics/requirements.txt`.
"""

import importlib.util
import os
import statistics
import time
from pathlib import Path

import numpy as np
from PIL import Image

from segviewer.metrics import score_mask
from tests.benchmarks.bench_tasks import best_seconds
from tests.benchmarks.coco_corpus import write_coco_corpus
from tests.benchmarks.corpora import kept, scaled_corpus, write_repeated_corpus
from tests.benchmarks.measuring import cost_of, empty_home, reopening_row, warmed

ROOT = Path(__file__).resolve().parents[2]
COCO60 = Path(os.environ.get("SEGVIEWER_TEST_DATA", ROOT.parent / "shared" / "data"), "coco60")
STAGES = ("raw", "test", "candidate")
COPIES = 20
REPEATS = 3
FEW_CASES = 60
GIGABYTE = 10**9
NOTABLE_READ = 200 * 10**6


def rows(quick):
    yield score_mask_row()
    yield from whole_process_rows(1 if quick else REPEATS)
    yield from scaling_rows(1_000, 1) if quick else scaling_rows(10_000, REPEATS)
    yield cached_score_row(10_000 if quick else 100_000)
    if not quick:
        yield coco_row()


def decoded(path):
    with Image.open(path) as image:
        return np.asarray(image)


def score_mask_row():
    work = "`score_mask` on coco60's arrays, one thread, 2 px"
    target = "at least 20× as fast as vos-benchmark's J and F"
    if not COCO60.is_dir() or not importlib.util.find_spec("vos_benchmark"):
        return work, "needs the test data and vos-benchmark", target, None
    from vos_benchmark.evaluator import Evaluator

    pairs = [
        (decoded(COCO60 / stage / path.name), decoded(path))
        for path in sorted((COCO60 / "reference").iterdir())
        for stage in STAGES
    ]

    def theirs():
        for prediction, reference in pairs:
            # Its tolerance is a share of the diagonal, rounded up to whole pixels.
            Evaluator(1.5 / np.linalg.norm(reference.shape)).feed_frame(prediction, reference)

    def ours():
        for pair in pairs:
            score_mask(*pair, tolerance=2)

    seconds = best_seconds({"theirs": theirs, "ours": ours}, REPEATS)
    ours_ms, theirs_ms = (1000 * seconds[name] / len(pairs) for name in ("ours", "theirs"))
    ratio = theirs_ms / ours_ms
    measured = f"{ratio:.1f}× ({ours_ms:.2f} ms a pair against {theirs_ms:.2f} ms)"
    return work, measured, target, ratio >= 20


def whole_process_rows(repeats):
    works = f"`segviewer score` on {60 * COPIES:,} such cases, empty cache", "The same, cached"
    limits = 1.5, 0.4
    targets = [f"at most {limit}× one thread's time to decode the masks" for limit in limits]
    if not COCO60.is_dir():
        for work, target in zip(works, targets, strict=True):
            yield work, "needs the test data", target, None
        return
    corpus = kept(f"coco60-{COPIES}", lambda folder: write_repeated_corpus(folder, COCO60, COPIES))
    masks = [path for name in ("reference", *STAGES) for path in (corpus / name).iterdir()]
    decoding, empty, cached = [], [], []
    for _ in range(repeats):
        warmed(corpus)
        # Processor time, so that other load cannot flatter the ratio.
        started = time.process_time()
        for path in masks:
            decoded(path)
        decoding.append(time.process_time() - started)
        with empty_home() as home:
            empty.append(cost_of(home, "score", corpus))
            cached.append(cost_of(home, "score", corpus))
    for work, target, limit, costs in zip(works, targets, limits, (empty, cached), strict=True):
        ratio = min(costs).seconds / min(decoding)
        measured = f"{ratio:.2f}× ({described(min(costs))}; Pillow needs {min(decoding):.1f} s)"
        yield work, measured, target, ratio <= limit


def command_costs(cases):
    corpus = warmed(scaled_corpus(cases))
    with empty_home() as home:
        return {
            "`score`, empty cache": cost_of(home, "score", corpus),
            "`score`, cached": cost_of(home, "score", corpus),
            "`export`": cost_of(home, "export", corpus, "--out", home / "bundle"),
            "`verify --corpus`": cost_of(home, "verify", home / "bundle", "--corpus", corpus),
            "`export --masks` to a zip": cost_of(
                home, "export", corpus, "--masks", "--out", home / "masks.zip"
            ),
        }


def scaling_rows(fewer, repeats, most_gigabytes=1):
    more = 10 * fewer
    # A long run averages over the machine's fast and slow spells, and one short run does not.
    small_runs = [command_costs(fewer) for _ in range(repeats)]
    large_run = command_costs(more)
    small_runs += [command_costs(fewer) for _ in range(repeats)]
    for command, large in large_run.items():
        small_s = statistics.fmean(run[command].seconds for run in small_runs)
        growth = large.seconds / small_s
        yield (
            f"{command}, from {fewer:,} to {more:,} small cases",
            f"{growth:.1f}× ({small_s:.1f} s to {described(large)}); {megabytes(large)}",
            f"at most 11×, and under {most_gigabytes} GB with its workers",
            growth <= 11 and large.peak_bytes < most_gigabytes * GIGABYTE,
        )
    if more == 100_000:
        seconds = large_run["`export`"].seconds
        yield "`export` of 100,000 cached cases", f"{seconds:.1f} s", "at most 15 s", seconds <= 15


def cached_score_row(cases):
    many, few = warmed(scaled_corpus(cases)), scaled_corpus(FEW_CASES)
    with empty_home() as home:
        for corpus in (many, few):
            cost_of(home, "score", corpus)
        return reopening_row(
            f"`segviewer score` on {cases:,} cached cases",
            many,
            reopen=lambda: cost_of(home, "score", many).seconds,
            start_up=lambda: cost_of(home, "score", few).seconds,
            repeats=REPEATS,
        )


def coco_row():
    corpus = kept("coco-5000-37000", lambda folder: write_coco_corpus(folder, 5_000, 37_000))
    with empty_home() as home:
        cost = cost_of(home, "score", warmed(corpus))
    work = "A synthetic COCO file of 5,000 photos and 37,000 annotations, two stages, empty cache"
    return work, f"{described(cost)}; {megabytes(cost)}", "under 60 s", cost.seconds < 60


def described(cost):
    disk = f", {cost.disk_bytes / 10**6:.0f} MB from disk" if cost.disk_bytes > NOTABLE_READ else ""
    return f"{cost.seconds:.1f} s, {cost.processor_seconds:.1f} s of processor time{disk}"


def megabytes(cost):
    return f"peak {cost.peak_bytes / 10**6:.0f} MB"
