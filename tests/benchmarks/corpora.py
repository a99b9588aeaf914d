"""Large corpora for benchmarks. They take a while to write, so they are kept between runs."""

import os
import shutil
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from segviewer.support.atomic import staged

SCRATCH = Path(
    os.environ.get("SEGVIEWER_BENCH_DIR") or Path(tempfile.gettempdir(), "segviewer-bench")
)
WIDTH, HEIGHT = 96, 72
VERTICES = 14
ERRORS_PX = {"reference": 0.0, "raw": 2.0, "test": 1.5}


def kept(name, write):
    """The scratch folder `name`; `write(directory)` fills it unless an earlier run did."""
    if not (SCRATCH / name).exists():
        with staged(SCRATCH / name) as draft:
            draft.mkdir()
            write(draft)
    return SCRATCH / name


def scaled_corpus(cases):
    return kept(f"scaled-{cases}", lambda directory: write_scaled_corpus(directory, cases))


def write_scaled_corpus(directory, cases):
    """Small photos with a reference, `raw` and `test`. No two cases share a photo or a mask."""
    directory, rng = Path(directory), np.random.default_rng(0)
    for folder in ("images", *ERRORS_PX):
        (directory / folder).mkdir(parents=True)
    angles = np.linspace(0, 2 * np.pi, VERTICES, endpoint=False)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    rows = ["case_id,track,camera"]
    for number in range(cases):
        case_id = f"case-{number:06d}"
        radii = rng.uniform(14, 26) * rng.uniform(0.6, 1, (VERTICES, 1))
        corners = rng.uniform(26, (WIDTH - 26, HEIGHT - 26)) + radii * directions
        ground, figure = rng.integers(0, 256, (2, 3)).tolist()
        photo = _filled(np.full((HEIGHT, WIDTH, 3), ground, np.uint8), corners, figure)
        _write(directory / "images" / f"{case_id}.jpg", photo)
        for folder, error in ERRORS_PX.items():
            drawn = corners + rng.normal(0, error, corners.shape)
            mask = _filled(np.zeros((HEIGHT, WIDTH), np.uint8), drawn, 255)
            _write(directory / folder / f"{case_id}.png", mask)
        rows.append(f"{case_id},{('object', 'surface')[number % 2]},camera-{number % 7}")
    (directory / "cases.csv").write_text("\n".join(rows) + "\n", encoding="utf-8")
    return directory


def _filled(picture, corners, colour):
    return cv2.fillPoly(picture, [corners.round().astype(np.int32)], colour)


def _write(path, picture):
    path.write_bytes(cv2.imencode(path.suffix, picture)[1])


def write_repeated_corpus(directory, original, copies):
    """Each copy's masks are moved one pixel further, so that the cache cannot share their work."""
    for folder in (path for path in original.iterdir() if path.is_dir()):
        (directory / folder.name).mkdir(parents=True)
        for path in folder.iterdir():
            for copy in range(copies):
                target = directory / folder.name / f"{copy:02d}-{path.name}"
                if folder.name == "images":
                    shutil.copyfile(path, target)
                else:
                    with Image.open(path) as mask:
                        Image.fromarray(np.roll(mask, copy, axis=1)).save(target)
    return directory
