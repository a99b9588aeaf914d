"""Label Studio: an export of tasks, or a folder with a file for each."""

import base64
import copy
import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import msgspec
import numpy as np

from segviewer.model.case import Locator
from segviewer.model.config import REFERENCE, SourceSpec
from segviewer.model.problem import Problem
from segviewer.pixels import Array
from segviewer.pixels.channels import at_least
from segviewer.pixels.decode import Raster, decode_raster
from segviewer.sources.base import Source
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
from segviewer.sources.formats.base import Context, Format, Listing, Neighbours
from segviewer.sources.formats.brush import brush_alpha
from segviewer.sources.formats.coco_rle import POLYGON_RULE, polygon_patch
from segviewer.sources.formats.glance import Glance
from segviewer.sources.formats.shapes import SHAPE_OPTIONS, Shapes
from segviewer.sources.json_files import EXPORT_AGAIN, parse_json, read_annotation_bytes
from segviewer.sources.pairing import tails
from segviewer.sources.place import Place, naming
from segviewer.support.errors import InputError

_VECTORS = ("polygon", "rectangle", "ellipse")
_PAINTED = ("brush", "bitmask")
_KIND_BY_FIELD = {
    "rle": "brush",
    "imageDataURL": "bitmask",
    "points": "polygon",
    "radiusX": "ellipse",
    "height": "rectangle",
    "x": "keypoint",
}
_PLACING_FIELDS = frozenset(("rle", "imageDataURL", "points", "x"))
_NOT_REGIONS = frozenset(
    (
        "choices",
        "textarea",
        "text",
        "rating",
        "number",
        "datetime",
        "taxonomy",
        "pairwise",
        "ranker",
    )
)
"""The types, and the fields, of the results that say something of a picture but mark no place."""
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


class _Found(NamedTuple):
    """A task as it lies in a file."""

    label: str
    path: str
    """Its picture's name, with any folders and without the extension."""
    record: _Record


def _records(value: Any) -> list[_Record]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


class LabelStudioTasks(Shapes):
    """The tasks of an export. A stage reads their predictions, where there are any."""

    def __init__(self, place: Place) -> None:
        super().__init__(place)
        found = list(_tasks(place, self.problems))
        listed = [task.record.get("predictions") for task in found]
        self._predicts = place.name != REFERENCE and any(map(_records, listed))
        self._lists_prediction_ids = not self._predicts and any(listed)
        self._tasks: list[tuple[str, _Task]] = []
        for task in found:
            self._add(task)
        self._name_tasks(_distinct_names([path for path, _ in self._tasks]))
        regions = [region for _, task in self._tasks for region in task.regions]
        present = {region.kind for region in regions}
        painted = tuple(kind for kind in _PAINTED if kind in present)
        self._kinds = place.spec.shapes or painted or _VECTORS
        self._threshold = 0.5 if place.spec.threshold is None else place.spec.threshold
        self.classes = SourceClasses.named(r.label for r in regions if r.kind in self._kinds)
        self.check_kinds({*_KIND_BY_FIELD.values(), *present})
        self.rule = (
            f"Label Studio {'predictions' if self._predicts else 'annotations'} "
            f"({', '.join(self._kinds)}): a brush where its alpha is at least "
            f"{self._threshold:g}; for other shapes, {POLYGON_RULE}; later regions cover earlier "
            "ones in a label map"
        )

    def _add(self, task: _Found) -> None:
        versions, name = _versions(task.record, self._predicts), posixpath.basename(task.path)
        if not versions:
            cause = f"Task {name} has no {'prediction' if self._predicts else 'annotation'}."
            remedy = "Finish it, or leave it out of the export."
            self.problems.append(self.place.problem(task.label, cause, remedy))
            return
        faults: list[str] = []
        size, regions = _regions(versions[-1], faults)
        for fault in dict.fromkeys(faults):
            cause = f"In task {name}, {fault}."
            self.problems.append(self.place.problem(task.label, cause, EXPORT_AGAIN))
        self._tasks.append((task.path, _Task(task.label, size, regions, len(versions))))

    def _name_tasks(self, keys: list[str]) -> None:
        self._task_keys = keys
        self._by_key: dict[str, list[_Task]] = {}
        for key, (_, task) in zip(keys, self._tasks, strict=True):
            self._by_key.setdefault(key, []).append(task)
        self.keys = self._by_key.keys()
        self.sizes = {key: tasks[0].size for key, tasks in self._by_key.items() if tasks[0].size}

    def beside(self, neighbours: Neighbours) -> Listing:
        """A stage keeps as many folders in its names as the reference does."""
        if neighbours.reference is None:
            return self
        wanted, named = neighbours.reference.keys, copy.copy(self)
        paths = (path for path, _ in self._tasks)
        pairs = zip(paths, self._task_keys, strict=True)
        named._name_tasks([_name_among(wanted, path) or key for path, key in pairs])
        return named

    def source(self, spec: SourceSpec, context: Context) -> Source:
        source, place = super().source(spec, context), self.place
        if place.name == REFERENCE or self._predicts:
            return source
        held = "only the ids of its predictions" if self._lists_prediction_ids else "no predictions"
        fetch = "Fetch the tasks with their predictions, from /api/tasks with `fields=all`"
        reference = context.listings.get(REFERENCE)
        if isinstance(reference, LabelStudioTasks) and reference._reads_as(self):
            raise InputError(
                f"{place.path} holds {held}, so the stage {place.name!r} would be the reference's "
                "own annotations.",
                f"{fetch}, or remove the stage.",
            )
        if not self._lists_prediction_ids:
            return source
        cause = f"It holds {held}, so its annotations were read in their place."
        remedy = f"{fetch}. If the annotations are the stage, set `confirmed = true` on it."
        problem = place.problem(place.label, cause, remedy)
        return replace(source, problems=[*source.problems, problem])

    def _reads_as(self, other: "LabelStudioTasks") -> bool:
        """Whether the two draw the same regions of the same file in the same way."""
        own, theirs = self.place.spec.reading_options(), other.place.spec.reading_options()
        same_options = own | {"format": None} == theirs | {"format": None}
        return self.place.path == other.place.path and same_options

    def locate(self, key: str, legend: Legend, frame: Callable[[], Frame]) -> Locator | None:
        if key not in self._by_key:
            return None
        task, *rivals = self._by_key[key]
        label = f"{task.label}#{key}"
        if rivals:
            return refusal(label, "Several tasks show this picture.", "Export only one.")
        try:
            size = task.size or frame_size(frame())
        except InputError as error:
            return refusal(label, error.cause, error.remedy)
        legend = legend.only(region.label for region in task.regions)
        were_chosen = bool(self.place.spec.shapes)
        detail = size, legend, self._kinds, were_chosen, self._threshold, task.versions
        content = msgspec.json.encode(task.regions)
        return Locator(label, content=content, detail=detail, decode=_decode)


def _distinct_names(paths: list[str]) -> list[str]:
    """The pictures' bare names; or, where folders tell some apart, all that they do not share."""
    names = [posixpath.basename(path) for path in paths]
    if len(set(names)) == len(set(paths)):
        return names
    shared = posixpath.commonpath([posixpath.dirname(path) for path in paths])
    return [path.removeprefix(f"{shared}/") for path in paths]


def _name_among(wanted: Collection[str], path: str) -> str | None:
    return next((tail for tail in tails(path) if tail in wanted), None)


def _tasks(place: Place, problems: list[Problem]) -> Iterator[_Found]:
    if not place.path.is_dir():
        with naming(place.path):
            tasks = _read(place.path)
        yield from _in_file(place, place.label, place.path, tasks, problems)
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
        for task in _in_file(place, label, path, tasks, problems):
            if path.name != _TASK_LIST or task.record.keys() & {"annotations", "predictions"}:
                yield task


def _in_file(
    place: Place, label: str, path: Path, tasks: list[Any], problems: list[Problem]
) -> Iterator[_Found]:
    for number, task in enumerate(tasks, 1):
        if isinstance(task, dict):
            yield _Found(label, _key(task, path, number), task)
        else:
            cause = f"Task {number} was skipped: it is not a record."
            problems.append(place.problem(label, cause, EXPORT_AGAIN, "error"))


def _read(path: Path) -> list[Any]:
    document = parse_json(read_annotation_bytes(path), dict | list, "a Label Studio export")
    if isinstance(document, dict):
        # The API wraps a page of tasks in a record.
        is_page = isinstance(document.get("tasks"), list)
        document = document["tasks"] if is_page else [document]
    return [_as_task(each) for each in document]


def _as_task(record: Any) -> Any:
    """A storage target holds one annotation a file, with its task inside."""
    if isinstance(record, dict) and isinstance(record.get("task"), dict):
        return {**record["task"], "annotations": [record]}
    return record


def _key(task: _Record, path: Path, number: int) -> str:
    if name := _picture_name(task):
        return name
    for listing in (path.with_name(_TASK_LIST), path.parent.parent / _TASK_LIST):
        try:
            listed = _read(listing) if listing.is_file() else []
        except InputError:
            continue
        for position, other in enumerate(_records(listed), 1):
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
            path = upload[1] if upload else path.rpartition(":")[2]
            return picture_key(path.lstrip("/~"))
    return ""


def _versions(task: _Record, predicts: bool) -> list[Any]:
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
    return [each.get("result") or [] for each in finished]


def _regions(results: Any, faults: list[str]) -> tuple[Size | None, list[_Region]]:
    """The picture's size and its regions. Whatever is not understood is added to `faults`."""
    if not isinstance(results, list) or len(_records(results)) < len(results):
        faults.append("a result is not a record, and was skipped")
    sizes, pictures = [], set()
    regions: dict[str, _Region] = {}
    for number, result in enumerate(_records(results)):
        if (kind := _kind(result)) is None:
            continue
        value = result["value"] if isinstance(result.get("value"), dict) else {}
        width, height = result.get("original_width"), result.get("original_height")
        if type(width) is type(height) is int and 0 < width * height < 2**62:
            sizes.append((width, height))
        pictures.add(f"{result.get('to_name')} {result.get('item_index') or 0}")
        # A region appears twice under one id when its class comes from a separate control.
        region = regions.setdefault(str(result.get("id", number)), _Region(kind, NO_LABEL, value))
        if any(value[key] != region.value.get(key) for key in _PLACING_FIELDS.intersection(value)):
            faults.append("two regions have one id, and only the first was drawn")
        region.label = _class_name(value) or region.label
    if len(pictures) > 1:
        faults.append("the regions of several pictures were drawn on one")
    return next(iter(sizes), None), list(regions.values())


def _kind(result: _Record) -> str | None:
    """The kind of region that a result marks, or None if it marks none."""
    value = result["value"] if isinstance(result.get("value"), dict) else {}
    if _PLACING_FIELDS.intersection(value):
        return next(kind for key, kind in _KIND_BY_FIELD.items() if key in value)
    stated = str(result.get("type") or "")
    if stated in (*_NOT_REGIONS, "relation") or _NOT_REGIONS.intersection(value):
        return None
    if stated:
        kind = stated.removesuffix("labels")[:40]
        return f"unreadable {stated[:40]}" if kind in ("", *_KIND_BY_FIELD.values()) else kind
    return "unknown" if "original_width" in result else None


def _class_name(value: _Record) -> str:
    for key, names in value.items():
        if key.endswith("labels") and isinstance(names, list) and names:
            return str(names[0])
    return ""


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
            f"Set `shapes` on its source to any of: {', '.join((*_PAINTED, *_VECTORS))}.",
            suspect=others != ["keypoint"] or all(each.kind == "keypoint" for each in regions),
        )
    if versions > 1:
        cause = f"It has {versions} versions; the ground truth, or else the last, was used."
        canvas.warn(cause, "Mark one as the ground truth, or export only one.", suspect=False)
    return canvas.finish("Label Studio regions")


def _draw(region: _Region, size: Size, threshold: float) -> Patch:
    value, scale = region.value, np.array(size) / 100
    if region.kind in _PAINTED:
        if region.kind == "brush":
            alpha = brush_alpha(value.get("rle"), *size)
        else:
            alpha = _bitmask_alpha(value.get("imageDataURL"), size)
        return Patch(0, 0, at_least(alpha, max(threshold, 1 / 255)))
    if region.kind == "polygon":
        return polygon_patch(vertices(value.get("points"), 3) * scale, *size)
    if region.kind not in _VECTORS:
        raise BadShape("this kind of region cannot be drawn")
    sides = ("width", "height") if region.kind == "rectangle" else ("radiusX", "radiusY")
    numbers = [*map(value.get, ("x", "y", *sides)), value.get("rotation") or 0, 0]
    origin, extent, (degrees, _) = vertices(numbers, 3)
    if region.kind == "rectangle":
        unit = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    else:
        angles = np.linspace(0, 2 * np.pi, _ELLIPSE_VERTICES, endpoint=False)
        unit = np.column_stack([np.cos(angles), np.sin(angles)])
    return polygon_patch(rotated((origin + unit * extent) * scale, origin * scale, degrees), *size)


def _bitmask_alpha(url: Any, size: Size) -> Array:
    """A bitmask is a PNG in a data URL, opaque where the region is."""
    try:
        raster = decode_raster(base64.b64decode(url.partition("base64,")[2]))
    except (InputError, ValueError, AttributeError) as error:
        raise BadShape("its `imageDataURL` is not a base64 picture") from error
    height, width = raster.values.shape[:2]
    if (width, height) != size:
        raise BadShape(f"it is {width}×{height}, on a picture of {size[0]}×{size[1]}")
    if raster.alpha is None:
        raise BadShape("its picture has no transparency to say where the region is")
    return raster.alpha


def _is_label_studio(glance: Glance) -> bool:
    return glance.has_any(
        "from_name", "brushlabels", "polygonlabels", "bitmasklabels", "was_cancelled"
    )


FORMAT = Format(
    name="label-studio",
    title="Label Studio",
    revision=2,
    open=LabelStudioTasks,
    options=SHAPE_OPTIONS | {"shapes", "threshold"},
    extensions=(".json", ".jsonl"),
    recognise=_is_label_studio,
    reads_folder=True,
)
