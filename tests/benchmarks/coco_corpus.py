"""Writes a synthetic corpus in COCO's layout, of any size, with two results files."""

import io
import json
from pathlib import Path

import numpy as np
from PIL import Image
from pycocotools import mask as mask_tools

WIDTH, HEIGHT = 640, 480
CATEGORIES = 80
VERTICES = 24
STAGE_ERRORS_PX = {"raw": 3.0, "test": 1.5}


def write_coco_corpus(directory, photos, annotations, results_per_photo=0):
    """Each stage misses one annotation in twenty, and adds as many false results.

    Given `results_per_photo`, weak false results fill each photo up, as a detector's do.
    """
    directory, rng = Path(directory), np.random.default_rng(0)
    images = _write_photos(directory / "images", photos, rng)
    records, results = [], {stage: [] for stage in STAGE_ERRORS_PX}
    for number in range(annotations):
        outline = _outline(rng)
        image_id = number % photos + 1
        # A photo's objects share a few categories, so that matching has choices to make.
        about = {"image_id": image_id, "category_id": (image_id + number % 3) % CATEGORIES + 1}
        ring = outline.round(2).ravel().tolist()
        records.append({"id": number + 1, **about, "iscrowd": 0, "segmentation": [ring]})
        if results_per_photo:
            records[-1]["area"] = float(mask_tools.area(_run_lengths(outline)))
        for stage, error in STAGE_ERRORS_PX.items():
            is_false = rng.random() < 0.05
            drawn = _outline(rng) if is_false else outline + rng.normal(0, error, outline.shape)
            score = round(rng.uniform(0.05, 0.6) if is_false else rng.uniform(0.3, 1), 3)
            results[stage].append({**about, "score": score, "segmentation": _run_lengths(drawn)})
    for found in results.values() if results_per_photo else ():
        shapes = [_run_lengths(_outline(rng)) for _ in range(2000)]
        for number in range(photos * results_per_photo - annotations):
            image_id = (annotations + number) % photos + 1
            found.append(
                {
                    "image_id": image_id,
                    "category_id": (image_id + int(rng.integers(12))) % CATEGORIES + 1,
                    "score": round(rng.beta(1, 8), 3),
                    "segmentation": shapes[rng.integers(len(shapes))],
                }
            )
    categories = [{"id": n, "name": f"category {n}"} for n in range(1, CATEGORIES + 1)]
    files = {"instances": {"images": images, "annotations": records, "categories": categories}}
    files["instances"]["info"] = {}
    for name, content in (files | results).items():
        (directory / f"{name}.json").write_text(json.dumps(content), encoding="utf-8")


def _write_photos(folder, count, rng):
    folder.mkdir(parents=True)
    coarse = Image.fromarray(rng.integers(0, 256, (12, 16, 3), np.uint8))
    buffer = io.BytesIO()
    coarse.resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC).save(buffer, "JPEG")
    images = []
    for image_id in range(1, count + 1):
        name = f"{image_id:012d}.jpg"
        # Bytes after the end of a JPEG are ignored, and make every file a different one.
        (folder / name).write_bytes(buffer.getvalue() + name.encode())
        images.append({"id": image_id, "file_name": name, "width": WIDTH, "height": HEIGHT})
    return images


def _outline(rng):
    angles = np.linspace(0, 2 * np.pi, VERTICES, endpoint=False)
    radii = np.exp(rng.uniform(np.log(8), np.log(160))) * rng.uniform(0.75, 1, VERTICES)
    centre = rng.uniform((20, 20), (WIDTH - 20, HEIGHT - 20))
    return centre + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


def _run_lengths(outline):
    (rle,) = mask_tools.frPyObjects([outline.ravel().tolist()], HEIGHT, WIDTH)
    return {"size": rle["size"], "counts": rle["counts"].decode()}
