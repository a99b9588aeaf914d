"""The window under Xvfb, beside napari where that is installed.

napari brings another Qt, so it may live in an environment of its own: name that one's Python in
SEGVIEWER_NAPARI_PYTHON.
"""

import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from segviewer.demo import write_demo
from tests.benchmarks.bench_large import write_large
from tests.benchmarks.bench_objects import write_cells
from tests.benchmarks.corpora import kept, scaled_corpus
from tests.benchmarks.measuring import cost_of, empty_home, reopening_row

HERE = Path(__file__).parent
MANY = 100_000
LAUNCHES = 5


@contextmanager
def screen():
    reading, writing = os.pipe()
    options = ["-displayfd", str(writing), "-screen", "0", "1920x1200x24", "-nolisten", "tcp"]
    server = subprocess.Popen(
        ["Xvfb", *options, "-noreset"], pass_fds=[writing], stderr=subprocess.DEVNULL
    )
    os.close(writing)
    try:
        with os.fdopen(reading) as announced:
            yield f":{announced.readline().strip()}"
    finally:
        server.terminate()
        server.wait()


def probe(display, home, script, *arguments, python=sys.executable):
    shutil.rmtree(home / "data", ignore_errors=True)
    places = {"SEGVIEWER_CACHE": str(home / "cache"), "SEGVIEWER_HOME": str(home / "data")}
    env = os.environ | places | {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb"}
    started = time.time()
    done = subprocess.run(
        [python, HERE / script, *arguments], env=env, capture_output=True, timeout=900
    )
    if done.returncode:
        raise RuntimeError(f"{script} failed:\n{done.stderr.decode()[-2000:]}")
    found = json.loads(done.stdout.splitlines()[-1])
    return found | {key: found[key] - started for key in found if key.endswith("_at")}


def launch_seconds(display, home, corpus, *, cached):
    launches = []
    for _ in range(LAUNCHES):
        if not cached:
            shutil.rmtree(home / "cache", ignore_errors=True)
        launches.append(probe(display, home, "window_probe.py", corpus, "launch")["first_photo_at"])
    return statistics.median(launches)


def photos_corpus():
    """coco60 where it is at hand, else the demo; both are about 640×480."""
    real = Path(
        os.environ.get("SEGVIEWER_TEST_DATA", HERE.parents[2] / "shared" / "data"), "coco60"
    )
    return real if real.is_dir() else kept("demo-60", lambda folder: write_demo(folder, cases=60))


def write_large_corpus(directory):
    source = photos_corpus()
    for folder in ("images", "reference", "raw", "test"):
        (directory / folder).mkdir()
        for path in sorted((source / folder).iterdir())[-2:]:
            large = cv2.resize(cv2.imread(str(path)), (6000, 4000), interpolation=cv2.INTER_CUBIC)
            pixels = large if folder == "images" else (large[..., 0] > 127).astype("uint8") * 255
            cv2.imwrite(str(directory / folder / path.name), pixels)


def at_most(work, value, limit, unit="ms"):
    return work, f"{value:.{2 if unit == 's' else 1}f} {unit}", f"≤ {limit} {unit}", value <= limit


def rows(quick):
    if not shutil.which("Xvfb"):
        yield "The window", "Xvfb is not installed", "", None
        return
    with screen() as display, empty_home() as home:
        corpus = photos_corpus()
        launch = launch_seconds(display, home, corpus, cached=False)
        ours = probe(display, home, "window_probe.py", corpus, "cases") | {"first_photo_at": launch}
        yield at_most("Window, 640×480: next case", ours["next"], 25)
        yield at_most("Window, 640×480: layer toggle", ours["toggle"], 16)
        yield at_most("Window: launch to first photo, empty cache", ours["first_photo_at"], 2, "s")
        yield _against_napari(display, home, corpus, ours)
        large = probe(display, home, "window_probe.py", kept("large", write_large_corpus), "large")
        yield at_most("Window, 6000×4000: layer toggle", large["toggle"], 50)
        yield at_most("Window, 6000×4000: pan, at the slowest zoom", large["pan"], 50)
        yield from _newer_pages(display, home)
        if not quick:
            yield from _many_cases(display, home)


def write_six_stages(directory):
    source = photos_corpus()
    for folder in ("images", "reference"):
        shutil.copytree(source / folder, directory / folder)
    for number in range(6):
        (directory / f"stage-{number}").mkdir()
        for path in (source / "test").iterdir():
            moved = np.roll(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), number, axis=1)
            cv2.imwrite(str(directory / f"stage-{number}" / path.name), moved)


def _newer_pages(display, home):
    def run(corpus, kind):
        cost_of(home, "score", corpus)
        return probe(display, home, "window_probe.py", corpus, kind)

    grid = run(kept("six-stages", write_six_stages), "grid")
    yield at_most("Window, a grid of six stages: next case", grid["next"], 50)
    cells = run(kept("cells", write_cells), "toggles")
    yield at_most("Window, 6,000 objects on one photo: layer toggle", cells["toggle"], 50)
    huge = run(kept("huge", lambda folder: write_large(folder, "labels", (8000, 6000), 4)), "huge")
    yield at_most("Window, 8000×6000 label maps: peak memory", huge["peak"] / 1e6, 1000, "MB")
    videos = photos_corpus().with_name("video")
    if videos.is_dir():
        rate = run(videos, "video")["frames_per_second"]
        measured = f"{rate:.1f} frames a second"
        yield "Window, 854×480: playback", measured, "24", round(rate) >= 24


def _against_napari(display, home, corpus, ours):
    work, target = "Window against napari: next case", "≥ 7× as fast"
    python = os.environ.get("SEGVIEWER_NAPARI_PYTHON")
    if not python and not importlib.util.find_spec("napari"):
        return work, "napari is not installed", target, None
    # The first launch compiles and caches much, which no user meets twice.
    for _ in range(2):
        peer = probe(display, home, "napari_probe.py", corpus, python=python or sys.executable)
    ratios = {key: peer[key] / ours[key] for key in ("next", "toggle", "first_photo_at")}
    measured = (
        f"{ratios['next']:.1f}× (napari {peer['version']}: {peer['next']:.0f} ms); "
        f"toggle {ratios['toggle']:.1f}× ({peer['toggle']:.0f} ms); "
        f"launch {ratios['first_photo_at']:.1f}× ({peer['first_photo_at']:.1f} s)"
    )
    return work, measured, target, ratios["next"] >= 7


def _many_cases(display, home):
    corpus = scaled_corpus(MANY)
    cost_of(home, "score", corpus)
    few = probe(display, home, "window_probe.py", scaled_corpus(60), "cases")
    many = probe(display, home, "window_probe.py", corpus, "many")
    title = f"Window, {MANY:,} cached cases"
    launch = launch_seconds(display, home, corpus, cached=True)
    yield at_most(f"{title}: first photo", launch, 3, "s")

    def scored_at(corpus):
        return probe(display, home, "window_probe.py", corpus, "scores")["scored_at"]

    yield reopening_row(
        f"{title}: scores",
        corpus,
        reopen=lambda: scored_at(corpus),
        start_up=lambda: scored_at(scaled_corpus(60)),
        repeats=3,
    )
    yield at_most(f"{title}: slowest sort", many["sort"], 100)
    yield at_most(f"{title}: slowest filter", many["filter"], 100)
    ratio = many["next"] / few["next"]
    measured = f"{ratio:.2f}× ({many['next']:.1f} ms against {few['next']:.1f} ms)"
    yield f"{title}: next case, against 60 cases", measured, "as fast, within 10%", ratio <= 1.1
    before, after = (each / 1e6 for each in many["memory"])
    measured = f"{before:.0f} MB, then {after:.0f} MB"
    yield (
        f"{title}: memory over 2,000 case changes",
        measured,
        "level, within 3%",
        after <= before * 1.03,
    )
