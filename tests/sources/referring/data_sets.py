"""Small files in the layouts of published data sets."""

import json

import numpy as np
import pytest


def grefcoco_documents():
    def square(left):
        return [[left, 0, left + 2, 0, left + 2, 2, left, 2]]

    crowd = {"size": [2, 6], "counts": [4, 4, 4]}
    shapes = {1: (square(0), 0), 2: (square(4), 0), 3: (crowd, 1)}
    coco = {
        "images": [{"id": 7, "file_name": "COCO_train2014_7.jpg", "width": 6, "height": 2}],
        "categories": [{"id": 1, "name": "box"}],
        "annotations": [
            {"id": n, "image_id": 7, "category_id": 1, "segmentation": shape, "iscrowd": is_crowd}
            for n, (shape, is_crowd) in shapes.items()
        ],
    }
    said = [
        ([1], "val", {10: "the left box", 11: "left"}),
        ([1, 2, 3], "val", {20: "all boxes"}),
        ([-1], "testA", {30: "the dog"}),
    ]
    references = [
        {"ref_id": number, "image_id": 7, "ann_id": ids, "split": split}
        | {"sentences": [{"sent_id": n, "sent": text} for n, text in sentences.items()]}
        for number, (ids, split, sentences) in enumerate(said, 1)
    ]
    return references, coco


def write_grefcoco(folder, prefix="", more=()):
    references, coco = grefcoco_documents()
    folder.write(f"{prefix}grefs(unc).json", [*references, *more])
    return folder.write(f"{prefix}instances.json", coco)


def parquet_row(folder, **changes):
    commands = [
        {"text": "the small ones", "family": "size", "pair": 0, "targets": [2, 3]},
        {"text": "the dog", "family": "absence", "pair": 0, "targets": []},
    ]
    return {
        "image": {"bytes": folder.png(np.zeros((1, 10, 3), np.uint8)), "path": "a.png"},
        "instance_map": {"bytes": folder.png(folder.instances), "path": None},
        "commands_json": json.dumps(commands),
    } | changes


def write_parquet(folder, name, rows, **options):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    (folder.root / name).parent.mkdir(exist_ok=True)
    parquet.write_table(pyarrow.Table.from_pylist(rows), folder.root / name, **options)
    return folder
