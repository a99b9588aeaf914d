"""Label Studio: an export of tasks, or a folder with a file for each."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec
import numpy as np

from segviewer.model.case import Locator
from segviewer.model.config import REFERENCE
from segviewer.model.problem import Problem
from segviewer.pixels.channels import at_least
from segviewer.pixels.decode import Raster
from segviewer.sources.classes import SourceClasses
from segviewer.sources.drawing import (
    NO_LABEL,
    BadShape,
    Canvas,
    Frame,
    Legend,
    Patch,
    Size,
    frame_size,
    picture_key,
    rotated,
    vertices,
)
from segviewer.sources.folder import below, is_image_name, refusal
from segviewer.sources.formats.base import Format
from segviewer.sources.formats.brush import brush_alpha
from segviewer.sources.formats.coco_rle import POLYGON_RULE, polygon_patch
from segviewer.sources.formats.glance import Glance
from segviewer.sources.formats.shapes import SHAPE_OPTIONS, Shapes
from segviewer.sources.json_files import parse_json, read_annotation_bytes
from segviewer.sources.place import Place, naming
from segviewer.support.errors import InputError

_VECTORS = ("polygon", "rectangle", "ellipse")
_KIND_BY_FIELD = {"rle": "brush", "points": "polygon", "radiusX": "ellipse", "height": "rectangle"}
_UPLOAD = re.compile(r"/upload/(?:[0-9]+/)?(?:[0-9a-f]{8}-)?(.+)")
_TASK_LIST = "tasks.json"
_ELLIPSE_VERTICES = 360

_Record = dict[str, Any]


class _Region(msgspec.Struct, array_like=True):
    kind: str
    label: str
    value: _Record


class _Task(msgspec.Struct):
    label: str
    size: Size | None
    regions: list[_Region]
    versions: int


def _records(value: Any) -> list[_Record]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


class LabelStudioTasks(Shapes):
    """The tasks of an export. A stage reads their predictions, where there are any."""

    def __init__(self, place: Place) -> None:
        super().__init__(place)
        found = list(_tasks(place, self.problems))
        has_predictions = any(_records(task.get("predictions")) for _, _, task in found)
        predicts = place.name != REFERENCE and has_predictions
        self._tasks: dict[str, _Task] = {}
        self._repeated: set[str] = set()
        for label, key, record in found:
            self._add(label, key, record, predicts)
        regions = [region for task in self._tasks.values() for region in task.regions]
        has_brush = any(region.kind == "brush" for region in regions)
        self._kinds = place.spec.shapes or (("brush",) if has_brush else _VECTORS)
        self._threshold = 0.5 if place.spec.threshold is None else place.spec.threshold
        self.keys = self._tasks.keys()
        self.sizes = {key: task.size for key, task in self._tasks.items() if task.size}
        self.classes = SourceClasses.named(r.label for r in regions if r.kind in self._kinds)
        self.rule = (
            f"Label Studio {'predictions' if predicts else 'annotations'} "
            f"({', '.join(self._kinds)}): a brush where its alpha is at least "
            f"{self._threshold:g}; for other shapes, {POLYGON_RULE}; later regions cover earlier "
            "ones in a label map"
        )

    def _add(self, label: str, key: str, record: _Record, predicts: bool) -> None:
        versions = _versions(record, predicts)
        if not versions:
            cause = f"Task {key} has no {'prediction' if predicts else 'annotation'}."
            remedy = "Finish it, or leave it out of the export."
            self.problems.append(self.place.problem(label, cause, remedy))
            return
        if key in self._tasks:
            self._repeated.add(key)
        self._tasks[key] = _Task(f"{label}#{key}", *_regions(versions[-1]), len(versions))

    def locate(self, key: str, legend: Legend, frame: Callable[[], Frame]) -> Locator | None:
        if not (task := self._tasks.get(key)):
            return None
        if key in self._repeated:
            return refusal(task.label, "Several tasks show this picture.", "Export only one.")
        try:
            size = task.size or frame_size(frame())
        except InputError as error:
            return refusal(task.label, error.cause, error.remedy)
        legend = legend.only(region.label for region in task.regions)
        were_chosen = bool(self.place.spec.shapes)
        detail = size, legend, self._kinds, were_chosen, self._threshold, task.versions
        content = msgspec.json.encode(task.regions)
        return Locator(task.label, content=content, detail=detail, decode=_decode)


def _tasks(place: Place, problems: list[Problem]) -> Iterator[tuple[str, str, _Record]]:
    """Each task, with its file's label and its picture's name."""
    if not place.path.is_dir():
        with naming(place.path):
            tasks = _read(place.path)
        yield from ((place.label, _key(t, place.path, n), t) for n, t in enumerate(tasks, 1))
        return
    for relative in sorted(place.files):
        label, path = below(place.label, relative), place.path / relative
        if path.suffix.lower() != ".json":
            continue
        try:
            tasks = _read(path)
        except InputError as error:
            problems.append(place.problem(label, error.cause, error.remedy, "error"))
            continue
        for number, task in enumerate(tasks, 1):
            if path.name != _TASK_LIST or task.keys() & {"annotations", "predictions"}:
                yield label, _key(task, path, number), task


def _read(path: Path) -> list[_Record]:
    document = parse_json(read_annotation_bytes(path), dict | list, "a Label Studio export")
    tasks = _records(document if isinstance(document, list) else [document])
    # A storage target holds one annotation a file, with its task inside.
    return [
        {**each["task"], "annotations": [each]} if isinstance(each.get("task"), dict) else each
        for each in tasks
    ]


def _key(task: _Record, path: Path, number: int) -> str:
    if name := _picture_name(task):
        return name
    for listing in (path.with_name(_TASK_LIST), path.parent.parent / _TASK_LIST):
        try:
            listed = _read(listing) if listing.is_file() else []
        except InputError:
            continue
        for position, other in enumerate(listed, 1):
            if other.get("id", position) == task.get("id") and (name := _picture_name(other)):
                return name
    return picture_key(str(task.get("id", f"{path.stem}-{number}"))) or str(number)


def _picture_name(task: _Record) -> str:
    data = task["data"] if isinstance(task.get("data"), dict) else task
    for field, url in sorted(data.items(), key=lambda item: item[0] != "image"):
        if not isinstance(url, str) or url.startswith("data:"):
            continue
        path = unquote(url.partition("?d=")[2] or url.partition("?")[0]).replace("\\", "/")
        if field == "image" or is_image_name(path):
            upload = _UPLOAD.search(path)
            return picture_key((upload[1] if upload else path).rpartition("/")[2])
    return ""


def _versions(task: _Record, predicts: bool) -> list[list[_Record]]:
    """The results of each finished annotation; the one to use comes last."""
    if not task.keys() & {"annotations", "completions", "predictions", "data"}:
        # The JSON-MIN export lists the regions' values under the names of their tools.
        values = [each for field in task.values() for each in _records(field)]
        return [[{**each, "value": each} for each in values]]
    listed = (
        task.get("predictions") if predicts else task.get("annotations", task.get("completions"))
    )
    finished = [each for each in _records(listed) if not each.get("was_cancelled")]
    finished.sort(key=lambda each: bool(each.get("ground_truth")))
    return [_records(each.get("result")) for each in finished]


def _regions(results: list[_Record]) -> tuple[Size | None, list[_Region]]:
    size = None
    regions: dict[str, _Region] = {}
    for number, result in enumerate(results):
        value = result.get("value")
        if not isinstance(value, dict) or not value.keys() & {"rle", "points", "x"}:
            continue
        width, height = result.get("original_width"), result.get("original_height")
        if size is None and type(width) is type(height) is int and 0 < width * height < 2**62:
            size = width, height
        kind = next((kind for key, kind in _KIND_BY_FIELD.items() if key in value), "keypoint")
        names = [
            v[0] for k, v in value.items() if k.endswith("labels") and isinstance(v, list) and v
        ]
        # A region appears twice under one id when its class comes from a separate control.
        region = regions.setdefault(str(result.get("id", number)), _Region(kind, NO_LABEL, value))
        if names:
            region.label = str(names[0])
    return size, list(regions.values())


def _decode(data: bytes, locator: Locator) -> Raster:
    size, legend, kinds, were_chosen, threshold, versions = locator.detail
    canvas = Canvas(size[0], size[1], legend)
    regions = msgspec.json.decode(data, type=list[_Region])
    for number, region in enumerate(regions, 1):
        if region.kind in kinds:
            what = f"Region {number} ({region.kind}, {region.label})"
            canvas.add(what, region.label, number, _draw, region, size, threshold)
    if not were_chosen and (others := sorted({each.kind for each in regions} - set(kinds))):
        canvas.warn(
            f"Its regions of these kinds are not drawn: {', '.join(others)}.",
            f"Set `shapes` on its source to any of: brush, {', '.join(_VECTORS)}.",
        )
    if versions > 1:
        cause = f"It has {versions} versions; the ground truth, or else the last, was used."
        canvas.warn(cause, "Mark one as the ground truth, or export only one.", suspect=False)
    return canvas.finish("Label Studio regions")


def _draw(region: _Region, size: Size, threshold: float) -> Patch:
    value, scale = region.value, np.array(size) / 100
    if region.kind == "brush":
        alpha = brush_alpha(value.get("rle"), *size)
        return Patch(0, 0, at_least(alpha, max(threshold, 1 / 255)))
    if region.kind == "polygon":
        return polygon_patch(vertices(value.get("points"), 3) * scale, *size)
    if region.kind not in _VECTORS:
        raise BadShape("it has no area")
    sides = ("width", "height") if region.kind == "rectangle" else ("radiusX", "radiusY")
    numbers = [*map(value.get, ("x", "y", *sides)), value.get("rotation") or 0, 0]
    origin, extent, (degrees, _) = vertices(numbers, 3)
    if region.kind == "rectangle":
        unit = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    else:
        angles = np.linspace(0, 2 * np.pi, _ELLIPSE_VERTICES, endpoint=False)
        unit = np.column_stack([np.cos(angles), np.sin(angles)])
    return polygon_patch(rotated((origin + unit * extent) * scale, origin * scale, degrees), *size)


def _is_label_studio(glance: Glance) -> bool:
    return glance.has_any("from_name", "brushlabels", "polygonlabels", "was_cancelled")


FORMAT = Format(
    name="label-studio",
    title="Label Studio",
    open=LabelStudioTasks,
    options=SHAPE_OPTIONS | {"shapes", "threshold"},
    extensions=(".json", ".jsonl"),
    recognise=_is_label_studio,
    reads_folder=True,
)
