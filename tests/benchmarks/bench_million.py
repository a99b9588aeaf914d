"""A million small cases against 100,000. It runs only when it is named, and needs 25 GB of disk."""

import os
import shutil

from tests.benchmarks.bench_engine import GIGABYTE, described, megabytes
from tests.benchmarks.bench_window import probe, screen
from tests.benchmarks.corpora import scaled_corpus
from tests.benchmarks.measuring import Cost, cost_of, empty_home, listing_seconds


def evicted(corpus):
    """Four million files do not fit in memory, so both sizes are first read from the disk."""
    for folder, _, names in os.walk(corpus):
        for name in names:
            with open(os.path.join(folder, name), "rb", buffering=0) as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return corpus


def listed(corpus):
    """The later steps only stat the files, and for both sizes that must not wait for the disk."""
    listing_seconds(corpus)
    return corpus


def costs(cases, display):
    corpus = scaled_corpus(cases)
    with empty_home() as home:
        bundle = home / "bundle"
        yield "`score`, empty cache", cost_of(home, "score", evicted(corpus))
        yield "`score`, cached", cost_of(home, "score", listed(corpus))
        window = probe(display, home, "window_probe.py", listed(corpus), "vast")
        yield "The window's scores", Cost(window["scored_at"], window["cpu"], window["peak"], 0)
        yield "`export`", cost_of(home, "export", listed(corpus), "--out", bundle)
        yield "`verify`", cost_of(home, "verify", bundle)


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
