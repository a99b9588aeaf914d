"""Speed of the matte and label-map scores, as ratios measured within one run on one thread.

Run `python -m tests.benchmarks tasks`. The matte ratios need mmeval, from
`pip install --no-deps -r tests/metrics/requirements.txt`.
"""

import importlib.util
import math
import time
from functools import partial

import cv2
import numpy as np

from segviewer.metrics.labels import score_labels
from segviewer.metrics.matte import derive_band, score_matte, to_alpha

WIDTH, HEIGHT = 1920, 1080


def best_seconds(calls, repeats):
    """The least processor time of each call. They take turns, so load falls on all alike."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    best = dict.fromkeys(calls, math.inf)
    try:
        for _ in range(repeats):
            for name, call in calls.items():
                start = time.process_time()
                call()
                best[name] = min(best[name], time.process_time() - start)
    finally:
        cv2.setNumThreads(threads)
    return best


def hairy_matte(centres, radius_px, rng):
    canvas = np.zeros((HEIGHT, WIDTH), np.uint8)
    for centre in centres:
        cv2.circle(canvas, centre, radius_px, 255, -1)
        for angle in rng.uniform(0, 2 * math.pi, 300):
            reach = radius_px * rng.uniform(1.05, 1.25)
            tip = int(centre[0] + reach * math.cos(angle)), int(centre[1] + reach * math.sin(angle))
            cv2.line(canvas, centre, tip, 255, 1, cv2.LINE_AA)
    return cv2.GaussianBlur(canvas, (0, 0), 1)


def matte_cases():
    """Prediction and reference pairs, from the usual to one that defeats every shortcut."""
    rng = np.random.default_rng(0)
    one = hairy_matte([(960, 540)], 420, rng)
    three = hairy_matte([(330, 330), (960, 750), (1590, 330)], 260, rng)

    def blurred(matte):
        return cv2.GaussianBlur(np.roll(matte, 2, axis=1), (0, 0), 2)

    def noisy(matte):
        return np.clip(blurred(matte) / 255 + rng.normal(0, 0.02, matte.shape), 0, 1)

    return {
        "one_subject_8_bit": (blurred(one), one),
        "one_subject_noisy_float": (noisy(one).astype(np.float32), one),
        "three_subjects_noisy_float": (noisy(three).astype(np.float32), three),
    }


def matte_ratio(repeats=3):
    """mmeval's time for SAD, MSE, Grad and Conn over ours, for each kind of matte; 3 is the aim.

    mmeval is handed ready-made floats and scores the band only. We also convert the input and
    score the whole image.
    """
    import mmeval

    def theirs(prediction, reference, trimap):
        mmeval.SumAbsoluteDifferences()([prediction], [reference])
        for metric in (
            mmeval.MattingMeanSquaredError,
            mmeval.GradientError,
            mmeval.ConnectivityError,
        ):
            metric()([prediction], [reference], [trimap])

    ratios = {}
    for name, (prediction, reference) in matte_cases().items():
        trimap = np.where(derive_band(reference, 10), np.uint8(128), reference)
        calls = {
            "theirs": partial(theirs, to_alpha(prediction), to_alpha(reference), trimap),
            "ours": partial(score_matte, prediction, reference, trimap),
        }
        seconds = best_seconds(calls, repeats)
        ratios[name] = seconds["theirs"] / seconds["ours"]
    return ratios


def label_maps(ids):
    """A grid with one cell for each id, and a copy moved by three pixels."""
    side = math.isqrt(len(ids))
    grid = np.array(ids, np.uint32).reshape(side, side)
    reference = grid[np.arange(HEIGHT)[:, None] * side // HEIGHT, np.arange(WIDTH) * side // WIDTH]
    return np.pad(reference, ((3, 0), (3, 0)), mode="edge")[:-3, :-3].copy(), reference


def label_cost_ratios(repeats=5):
    """The time to score a label map, over the time for one that holds classes 0 to 8.

    Nine classes drawn from a larger range should cost the same. With each class cropped to its
    box, 144 classes should cost far less than 16 times as much.
    """
    ids = {
        "base": range(9),
        "9_present_of_3000": np.linspace(0, 2999, 9),
        "9_present_of_2**32": np.linspace(0, 2**32 - 1, 9),
        "144_present": range(144),
    }
    calls = {name: partial(score_labels, *label_maps(present)) for name, present in ids.items()}
    seconds = best_seconds(calls, repeats)
    base = seconds.pop("base")
    return {name: taken / base for name, taken in seconds.items()}


def rows(quick):
    target = "at least 3× as fast as mmeval"
    if importlib.util.find_spec("mmeval"):
        for name, ratio in matte_ratio(1 if quick else 3).items():
            work = f"`score_matte` at 1080p: {name.replace('_', ' ')}"
            yield work, f"{ratio:.1f}×", target, ratio >= 3
    else:
        yield "`score_matte` at 1080p", "needs mmeval", target, None
    for name, ratio in label_cost_ratios().items():
        limit = 1.5 if name.startswith("9_") else 4
        work = f"`score_labels` at 1080p, classes: {name.replace('_', ' ').replace('**', '^')}"
        yield work, f"{ratio:.2f}×", f"at most {limit}× the time for classes 0 to 8", ratio <= limit
