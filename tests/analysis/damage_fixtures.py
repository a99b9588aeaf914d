"""The same boxes, written in every source format.

A writer takes a folder, a source's name and the boxes of each picture, and gives the source's
settings. Whatever it writes under that name belongs to the source, and may be damaged.
"""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest
from PIL import Image

from tests.corpora import save

SIZE = 20


def ids(boxes, *, first=1, step=1, background=0, dtype=np.uint8):
    """Each box is left, top, right and bottom."""
    pixels = np.full((SIZE, SIZE), background, dtype)
    for number, (left, top, right, bottom) in enumerate(boxes):
        pixels[top:bottom, left:right] = first + number * step
    return pixels


def corners(box):
    left, top, right, bottom = box
    return [[left, top], [right, top], [right, bottom], [left, bottom]]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")


def folder_of(draw, stem="{}"):
    def write_folder(root, name, pictures):
        for picture, boxes in pictures.items():
            save(root / name / f"{stem.format(picture)}.png", draw(boxes))
        return f'path = "{name}"'

    return write_folder


masks = folder_of(lambda boxes: ids(boxes, first=255, step=0))
davis = folder_of(lambda boxes: ids(boxes, step=0), "{}/00000")
# The boxes are cars, on a road.
label_ids = folder_of(lambda boxes: ids(boxes, first=26, step=0, background=7))
instance_ids = folder_of(lambda boxes: ids(boxes, first=26001, background=7, dtype=np.uint16))
train_ids = folder_of(lambda boxes: ids(boxes, first=13, step=0))


def coco_document(pictures):
    images = [
        {"id": ord(picture), "file_name": f"{picture}.png", "width": SIZE, "height": SIZE}
        for picture in pictures
    ]
    annotations = [
        {"id": 10 * ord(picture) + number, "image_id": ord(picture), "category_id": 1}
        | {"segmentation": [np.ravel(corners(box)).tolist()]}
        for picture, boxes in pictures.items()
        for number, box in enumerate(boxes)
    ]
    return {"images": images, "categories": [{"id": 1, "name": "box"}], "annotations": annotations}


def coco(root, name, pictures):
    write(root / name / "instances.json", coco_document(pictures))
    return f'path = "{name}/instances.json"'


def coco_results(root, name, pictures):
    annotations = coco_document(pictures)["annotations"]
    write(root / name / "results.json", [each | {"score": 0.9} for each in annotations])
    return f'path = "{name}/results.json"'


def coco_panoptic(root, name, pictures):
    annotations = []
    for picture, boxes in pictures.items():
        colours = np.zeros((SIZE, SIZE, 3), np.uint8)
        colours[..., 0] = ids(boxes, first=2, background=1)
        save(root / name / f"panoptic/{picture}.png", colours)
        segments = [{"id": 1, "category_id": 2}]
        segments += [{"id": number + 2, "category_id": 1} for number in range(len(boxes))]
        record = {"image_id": ord(picture), "file_name": f"{picture}.png"}
        annotations.append(record | {"segments_info": segments})
    categories = [{"id": 1, "name": "box"}, {"id": 2, "name": "ground"}]
    document = coco_document(pictures) | {"categories": categories, "annotations": annotations}
    write(root / name / "panoptic.json", document)
    return f'path = "{name}/panoptic.json", select = ["box"]'


def labelme(root, name, pictures):
    for picture, boxes in pictures.items():
        shapes = [{"label": "box", "shape_type": "polygon", "points": corners(b)} for b in boxes]
        sizes = {"imageWidth": SIZE, "imageHeight": SIZE}
        write(root / name / f"{picture}.json", {"shapes": shapes, **sizes})
    return f'path = "{name}"'


def label_studio(root, name, pictures):
    tasks = []
    for picture, boxes in pictures.items():
        regions = [
            {"id": str(number), "original_width": SIZE, "original_height": SIZE}
            | {"value": {"points": (np.array(corners(box)) * 5).tolist(), "polygonlabels": ["box"]}}
            for number, box in enumerate(boxes)
        ]
        data = {"image": f"{picture}.png"}
        tasks.append({"id": ord(picture), "data": data, "annotations": [{"result": regions}]})
    write(root / name / "tasks.json", tasks)
    return f'path = "{name}/tasks.json"'


def cvat(root, name, pictures):
    lines = ["<annotations>"]
    for number, (picture, boxes) in enumerate(pictures.items()):
        lines.append(f'<image id="{number}" name="{picture}.png" width="{SIZE}" height="{SIZE}">')
        for box in boxes:
            points = ";".join(f"{x},{y}" for x, y in corners(box))
            lines.append(f'<polygon label="box" points="{points}"/>')
        lines.append("</image>")
    write(root / name / "annotations.xml", "\n".join([*lines, "</annotations>"]))
    return f'path = "{name}/annotations.xml"'


def yolo(root, name, pictures):
    for picture, boxes in pictures.items():
        rows = (np.ravel(corners(box)) / SIZE for box in boxes)
        lines = [" ".join(["0", *(f"{number:.2f}" for number in row)]) for row in rows]
        write(root / name / f"{picture}.txt", "\n".join(lines) + "\n")
    return f'path = "{name}"'


def runs_down_columns(box):
    """The first pixel, counted from 0, and the length of each of a box's runs."""
    left, top, right, bottom = box
    return [(column * SIZE + top, bottom - top) for column in range(left, right)]


def sa1b(root, name, pictures):
    for picture, boxes in pictures.items():
        annotations = []
        for box in boxes:
            edges = [at for start, n in runs_down_columns(box) for at in (start, start + n)]
            counts = np.diff([0, *edges, SIZE * SIZE]).tolist()
            annotations.append({"segmentation": {"size": [SIZE, SIZE], "counts": counts}})
        image = {"file_name": f"{picture}.jpg", "width": SIZE, "height": SIZE}
        write(root / name / f"{picture}.json", {"image": image, "annotations": annotations})
    return f'path = "{name}"'


def rle_csv(root, name, pictures):
    lines = ["ImageId,EncodedPixels"]
    for picture, boxes in pictures.items():
        for box in boxes:
            runs = " ".join(f"{start + 1} {length}" for start, length in runs_down_columns(box))
            lines.append(f"{picture}.png,{runs}")
    write(root / name / "masks.csv", "\n".join(lines) + "\n")
    return f'path = "{name}/masks.csv"'


def command_records(boxes):
    return [{"id": "x", "text": "the boxes", "targets": list(range(1, len(boxes) + 1))}]


def commands(root, name, pictures):
    lines = []
    for picture, boxes in pictures.items():
        save(root / name / f"{picture}.png", ids(boxes))
        record = {"id": picture, "instance_map": f"{picture}.png"}
        lines.append(json.dumps(record | {"commands": command_records(boxes)}))
    write(root / name / "commands.jsonl", "\n".join(lines) + "\n")
    return f'path = "{name}/commands.jsonl"'


def parquet(root, name, pictures):
    pyarrow, module = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    rows = []
    for picture, boxes in pictures.items():
        Image.fromarray(ids(boxes)).save(png := io.BytesIO(), "PNG")
        row = {"id": picture, "instance_map": {"bytes": png.getvalue(), "path": ""}}
        rows.append(row | {"commands_json": json.dumps(command_records(boxes))})
    (root / name).mkdir(parents=True)
    module.write_table(pyarrow.Table.from_pylist(rows), root / name / "rows.parquet")
    return f'path = "{name}/rows.parquet"'


def grefcoco(root, name, pictures):
    coco(root, name, pictures)
    references = [
        {"ref_id": ord(picture), "image_id": ord(picture), "split": "val"}
        | {"ann_id": [10 * ord(picture) + number for number in range(len(boxes))]}
        | {"sentences": [{"sent_id": 1, "sent": "the boxes"}]}
        for picture, boxes in pictures.items()
    ]
    write(root / name / "grefs.json", references)
    return f'path = "{name}/grefs.json"'


def masks_named(case_id):
    """Mask files under the case ids that a file of commands makes."""
    return lambda root, name, pictures: masks(
        root, name, {case_id(picture): boxes for picture, boxes in pictures.items()}
    )


@dataclass(frozen=True)
class Fixture:
    write: Callable
    partner: Callable = masks
    """Writes the source that it is scored with."""
    task: str = "mask"
    metric: str = "iou"
    roles: tuple[str, ...] = ("reference", "test")
    partner_format: str = "folder"


def cityscapes(writer):
    return Fixture(writer, train_ids, "labels", "miou", partner_format="cityscapes-train")


def referring(writer, case_id):
    return Fixture(writer, masks_named(case_id), "commands", "giou", roles=("reference",))


FIXTURES = {
    "folder": Fixture(masks),
    "davis": Fixture(davis, davis, partner_format="davis"),
    "cityscapes": cityscapes(label_ids),
    "cityscapes-instances": cityscapes(instance_ids),
    "cityscapes-train": cityscapes(train_ids),
    "coco": Fixture(coco, coco, partner_format="coco"),
    "coco-results": Fixture(coco_results, coco, roles=("test",), partner_format="coco"),
    "coco-panoptic": Fixture(coco_panoptic, coco_panoptic, partner_format="coco-panoptic"),
    "labelme": Fixture(labelme),
    "label-studio": Fixture(label_studio),
    "cvat": Fixture(cvat),
    "yolo": Fixture(yolo),
    "sa1b": Fixture(sa1b),
    "rle-csv": Fixture(rle_csv),
    "commands": referring(commands, "{}-x".format),
    "parquet": referring(parquet, "{}-x".format),
    "grefcoco": referring(grefcoco, lambda picture: f"{ord(picture)}-1"),
}
