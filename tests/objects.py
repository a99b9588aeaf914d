"""Small COCO corpora of rectangles, for the tests of whole objects."""

import json

import numpy as np
from pycocotools import mask as mask_tools

from tests.corpora import HEIGHT, WIDTH, rectangle, save

CAT, DOG = 1, 2
LEFT, RIGHT, TOP, EMPTY_SPOT = (4, 20, 24, 44), (34, 20, 60, 44), (4, 2, 20, 14), (40, 2, 60, 14)


def rle(box, size=(WIDTH, HEIGHT)):
    encoded = mask_tools.encode(np.asfortranarray(rectangle(*box, size) // 255))
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}


def reference(photos, size=(WIDTH, HEIGHT), classes=("cat", "dog")):
    """`photos` lists each photo's objects as (class, box) or (class, box, is_crowd)."""
    annotations = []
    for image_id, objects in enumerate(photos, 1):
        for category, box, *is_crowd in objects:
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image_id,
                    "category_id": category,
                    "segmentation": rle(box, size),
                    "area": (box[2] - box[0]) * (box[3] - box[1]),
                    "iscrowd": int(any(is_crowd)),
                }
            )
    return {
        "images": [
            {"id": number, "file_name": f"photo{number}.png", "width": size[0], "height": size[1]}
            for number in range(1, len(photos) + 1)
        ],
        "categories": [{"id": at, "name": name} for at, name in enumerate(classes, 1)],
        "annotations": annotations,
    }


def results(photos, size=(WIDTH, HEIGHT)):
    """`photos` lists each photo's results as (class, box, score)."""
    return [
        {"image_id": image_id, "category_id": category, "segmentation": rle(box, size), "score": s}
        for image_id, objects in enumerate(photos, 1)
        for category, box, s in objects
    ]


def write_coco(root, truth, stages, config=""):
    root.mkdir(parents=True, exist_ok=True)
    (root / "instances.json").write_text(json.dumps(truth))
    for name, found in stages.items():
        (root / f"{name}.json").write_text(json.dumps(found))
    listed = "".join(f'{name} = "{name}.json"\n' for name in stages)
    head, _, tables = config.partition("\n\n")
    text = f'{head}\nreference = "instances.json"\n[stages]\n{listed}{tables}'
    (root / "segviewer.toml").write_text(text)
    return root


def write_pets(root, config='task = "instances"'):
    """On photo 1, `test` loses the dog, gains the second cat, and invents a dog. Photo 2 stays."""
    truth = [[(CAT, LEFT), (DOG, RIGHT), (CAT, TOP)], [(CAT, LEFT)]]
    raw = [[(CAT, LEFT, 0.9), (DOG, RIGHT, 0.8)], [(CAT, LEFT, 0.9)]]
    test = [[(CAT, LEFT, 0.9), (CAT, TOP, 0.7), (DOG, EMPTY_SPOT, 0.6)], [(CAT, LEFT, 0.9)]]
    for number in (1, 2):
        photo = np.full((HEIGHT, WIDTH, 3), 100 + number, np.uint8)
        save(root / "images" / f"photo{number}.png", photo)
    return write_coco(root, reference(truth), {"raw": results(raw), "test": results(test)}, config)
