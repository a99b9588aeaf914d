"""A million small cases against 100,000. It runs only when it is named, and needs 25 GB of disk."""

import shutil

from tests.benchmarks.bench_engine import GIGABYTE, described, megabytes
from tests.benchmarks.bench_window import probe, screen
from tests.benchmarks.corpora import scaled_corpus
from tests.benchmarks.measuring import Cost, cost_of, empty_home, warmed


def costs(cases, display):
    corpus = warmed(scaled_corpus(cases))
    with empty_home() as home:
        bundle = home / "bundle"
        yield "`score`, empty cache", cost_of(home, "score", corpus)
        yield "`score`, cached", cost_of(home, "score", corpus)
        window = probe(display, home, "window_probe.py", corpus, "vast")
        yield "The window's scores", Cost(window["scored_at"], window["cpu"], window["peak"], 0)
        yield "`export`", cost_of(home, "export", corpus, "--out", bundle)
        yield "`verify`", cost_of(home, "verify", bundle)
        yield "`verify --corpus`", cost_of(home, "verify", bundle, "--corpus", corpus)


def rows(quick):
    if not shutil.which("Xvfb"):
        yield "A million cases", "Xvfb is not installed", "", None
        return
    fewer = 10_000 if quick else 100_000
    with screen() as display:
        # The small run is made before and after the large one, since a machine's speed drifts.
        before, large, after = (dict(costs(n, display)) for n in (fewer, 10 * fewer, fewer))
    for work, cost in large.items():
        small_s = (before[work].seconds + after[work].seconds) / 2
        growth = cost.seconds / small_s
        yield (
            f"{work}, from {fewer:,} to {10 * fewer:,} small cases",
            f"{growth:.1f}× ({small_s:.1f} s to {described(cost)}); {megabytes(cost)}",
            "at most 11×, and under 2 GB with its workers",
            growth <= 11 and cost.peak_bytes < 2 * GIGABYTE,
        )
