"""Label maps of street scenes' size, and single pictures of 12 and 48 megapixels."""

import importlib.util
import time

import cv2
import numpy as np
from PIL import Image

from tests.benchmarks.bench_engine import described, megabytes
from tests.benchmarks.corpora import kept
from tests.benchmarks.measuring import cost_of, empty_home, warmed

CLASSES = 19
STAGES = ("raw", "test")


def rows(quick):
    yield label_maps_row(1 if quick else 3)
    for name in LARGE:
        yield visuals_row(name)


def regions(rng, size, cells, values):
    """Smooth regions: a coarse random picture, seen through a smooth random warp."""
    width, height = size
    coarse = rng.choice(values, cells[::-1]).astype(np.uint8)
    x, y = np.meshgrid(np.linspace(0, cells[0] - 1, 64), np.linspace(0, cells[1] - 1, 32))
    warp = np.dstack([x, y]) + rng.normal(0, 0.12, (32, 64, 2))
    places = cv2.resize(warp.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)
    return cv2.remap(coarse, places, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)


def write_layers(folder, case_id, reference, spoil=lambda layer: layer):
    for name, shift in (("reference", 0), ("raw", 5), ("test", 2)):
        (folder / name).mkdir(exist_ok=True)
        layer = spoil(np.roll(reference, (shift, shift), (0, 1))) if shift else reference
        Image.fromarray(layer).save(folder / name / f"{case_id}.png")


def write_streets(folder):
    rng = np.random.default_rng(0)
    for number in range(100):
        write_layers(folder, number, regions(rng, (2048, 1024), (10, 5), CLASSES))
    (folder / "segviewer.toml").write_text('task = "labels"')


def label_maps_row(repeats):
    corpus = warmed(kept("streets", write_streets))
    names = [path.name for path in (corpus / "reference").iterdir()]

    def read(source, name):
        with Image.open(corpus / source / name) as image:
            return np.asarray(image)

    def floor():
        started = time.process_time()
        for name in names:
            rows = read("reference", name).astype(np.uint16) * CLASSES
            for stage in STAGES:
                np.bincount((rows + read(stage, name)).ravel(), minlength=CLASSES**2)
        return time.process_time() - started

    def ours():
        with empty_home() as home:
            return cost_of(home, "score", corpus)

    floors, costs = zip(*((floor(), ours()) for _ in range(repeats)), strict=True)
    ratio = min(costs).seconds / min(floors)
    measured = f"{ratio:.2f}× ({described(min(costs))}; the floor is {min(floors):.1f} s)"
    if importlib.util.find_spec("hotcoco"):
        measured += f"; {min(costs).seconds / hotcoco_seconds(corpus):.1f}× hotcoco's time for mIoU"
    work = "`score` on 100 label maps of 2048×1024, 19 classes, two stages, empty cache"
    return work, measured, "at most 0.8× one thread's Pillow and `bincount`", ratio <= 0.8


def hotcoco_seconds(corpus):
    from hotcoco.semantic import SemanticEval

    started = time.perf_counter()
    for stage in STAGES:
        SemanticEval(CLASSES).update_folders(corpus / "reference", corpus / stage)
    return time.perf_counter() - started


def write_large(folder, task, size, cases=1):
    rng = np.random.default_rng(0)
    (folder / "images").mkdir()
    for number in range(cases):
        coarse = rng.integers(0, 256, (12, 16, 3), np.uint8)
        cv2.imwrite(str(folder / f"images/{number}.jpg"), cv2.resize(coarse, size))
        reference = regions(rng, size, (10, 8), CLASSES if task == "labels" else [0, 255])
        if task == "matte":
            reference = cv2.blur(reference, (15, 15))
        if task == "mask":
            write_layers(folder, number, reference, lambda layer: speckled(layer, rng))
        else:
            write_layers(folder, number, reference)
    (folder / "segviewer.toml").write_text(f'task = "{task}"')


def speckled(mask, rng):
    return np.where(rng.random(mask.shape) < 0.05, 255 - mask, mask)


LARGE = {
    "one 8000×6000 label map": ("labels", (8000, 6000)),
    "one 8000×6000 matte": ("matte", (8000, 6000)),
    "one noisy 12-megapixel mask": ("mask", (4000, 3000)),
}


def visuals_row(name):
    task, size = LARGE[name]
    corpus = warmed(kept(f"large-{task}", lambda folder: write_large(folder, task, size)))
    with empty_home() as home:
        score = cost_of(home, "score", corpus)
        export = cost_of(home, "export", corpus, "--visuals", "all", "--out", home / "bundle")
    ratio = export.seconds / score.seconds
    measured = f"{ratio:.1f}× ({export.seconds:.1f} s against {score.seconds:.1f} s)"
    target = "at most 4× its `score`, and under 900 MB"
    is_met = ratio <= 4 and export.peak_bytes < 900 * 10**6
    return f"`export --visuals` of {name}", f"{measured}; {megabytes(export)}", target, is_met
