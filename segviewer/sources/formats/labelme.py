"""LabelMe: a JSON file for each photo."""

import base64
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from PIL import Image, ImageDraw

from segviewer.model.case import Locator
from segviewer.pixels.decode import Raster, decode_raster
from segviewer.pixels.photos import read_photo_header
from segviewer.sources.classes import SourceClasses
from segviewer.sources.drawing import (
    NO_LABEL,
    BadShape,
    Canvas,
    Frame,
    Legend,
    Patch,
    Side,
    Size,
    bounds,
    frame_size,
    outline_length,
    vertices,
)
from segviewer.sources.folder import is_image_name, refusal, rival_locator
from segviewer.sources.formats.base import Format
from segviewer.sources.formats.glance import Glance
from segviewer.sources.formats.shapes import SHAPE_OPTIONS, Shapes, picture_files
from segviewer.sources.json_files import EXPORT_AGAIN, parse_json, read_annotation_bytes
from segviewer.sources.place import Place
from segviewer.support.errors import InputError

RULE = (
    "LabelMe: Pillow's fill with the outline, lines 10 px wide, points of radius 5; later shapes "
    "cover earlier ones, and `__ignore__` is void"
)
_LINE_WIDTH, _POINT_RADIUS = 10, 5
_FEWEST_POINTS = {
    "polygon": 3, "oriented_rectangle": 3, "rectangle": 2, "circle": 2, "mask": 2,
    "line": 2, "linestrip": 2, "point": 1, "points": 1,
}  # fmt: skip


class _File(msgspec.Struct, rename="camel"):
    shapes: list[Any] | None = None
    image_path: str | None = None
    image_data: msgspec.Raw = msgspec.Raw(b"null")
    image_width: Side | None = None
    image_height: Side | None = None

    @property
    def embeds_photo(self) -> bool:
        return len(self.image_data) > len(b"null")


def _parse(data: bytes) -> _File:
    file: _File = parse_json(data, _File, "a LabelMe file")
    return file


def _label(shape: Any) -> str:
    label = shape.get("label") if isinstance(shape, dict) else None
    return ("" if label is None else str(label).strip()) or NO_LABEL


class _Entry(NamedTuple):
    label: str
    path: Path
    class_names: set[str]


class LabelMeFiles(Shapes):
    """A folder of LabelMe files, or a single one."""

    rule = RULE

    def __init__(self, place: Place) -> None:
        super().__init__(place)
        self._entries: dict[str, list[_Entry]] = {}
        self.keys = self._entries.keys()
        self.sizes: dict[str, Size] = {}
        self.photos: dict[str, Locator] = {}
        beside = {f.rpartition(".")[0]: f for f in sorted(place.files) if is_image_name(f)}
        for key, relative, label, path in picture_files(place, ".json"):
            photo = beside.get(relative.rpartition(".")[0])
            self._add(key, label, path, place.path / photo if photo else None)
        entries = [entry for rivals in self._entries.values() for entry in rivals]
        names = (name for entry in entries for name in entry.class_names)
        self.classes = SourceClasses.named(names, layered=True)
        self.check_kinds(_FEWEST_POINTS)

    def _add(self, key: str, label: str, path: Path, photo_beside: Path | None) -> None:
        try:
            file = _parse(read_annotation_bytes(path))
        except InputError:
            # It stays a case, which reports the fault when it is read.
            file = _File([])
        if file.shapes is None:
            cause = "It is not a LabelMe file, so it was skipped."
            self.problems.append(self.place.problem(label, cause, "Move it elsewhere."))
            return
        self._entries.setdefault(key, []).append(_Entry(label, path, set(map(_label, file.shapes))))
        if file.image_width and file.image_height:
            self.sizes[key] = file.image_width, file.image_height
        if photo := _photo(self.place, file, label, path, photo_beside):
            self.photos[key] = photo

    def locate(self, key: str, legend: Legend, frame: Callable[[], Frame]) -> Locator | None:
        if key not in self._entries:
            return None
        if len(self._entries[key]) > 1:
            return rival_locator([entry.label for entry in self._entries[key]])
        label, path, class_names = self._entries[key][0]
        embeds_photo = key in self.photos and self.photos[key].fetch
        size = None
        if key not in self.sizes and class_names and not embeds_photo:
            try:
                size = frame_size(frame())
            except InputError as error:
                return refusal(label, error.cause, error.remedy)
        detail = legend.only(class_names), size, self.place.spec.shapes
        return Locator(label, str(path), detail=detail, decode=_decode)


def _photo(
    place: Place, file: _File, label: str, path: Path, beside: Path | None
) -> Locator | None:
    """LabelMe itself prefers the embedded photo."""
    if file.embeds_photo:
        return Locator(f"{label}#imageData", str(path), fetch=_fetch_embedded)
    named = Path(os.path.normpath(path.parent / (file.image_path or "").replace("\\", "/")))
    # A file from elsewhere must not pull arbitrary pictures of this machine into a bundle.
    is_near = named.is_relative_to(place.disk.root) or named.is_relative_to(place.path.parent)
    photo = named if is_near and is_image_name(named.name) and os.path.isfile(named) else beside
    return Locator(place.disk.label(photo), str(photo)) if photo else None


def _fetch_embedded(locator: Locator) -> bytes:
    return _embedded(_parse(Path(locator.path).read_bytes()))


def _embedded(file: _File) -> bytes:
    try:
        return base64.b64decode(msgspec.json.decode(file.image_data, type=str))
    except ValueError as error:
        raise InputError("Its `imageData` is not base64.", EXPORT_AGAIN) from error


def _size(file: _File, fallback: Size | None) -> Size:
    if file.image_width and file.image_height:
        return file.image_width, file.image_height
    if file.embeds_photo:
        header = read_photo_header(_embedded(file))
        return header.width, header.height
    return frame_size(fallback)


def _decode(data: bytes, locator: Locator) -> Raster:
    legend, fallback, kinds = locator.detail
    file = _parse(data)
    canvas = Canvas(*_size(file, fallback), legend)
    for number, shape in enumerate(file.shapes or (), 1):
        name = _label(shape)
        if not isinstance(shape, dict):
            canvas.warn(f"Shape {number} was skipped: it is not a record.")
            continue
        kind = str(shape.get("shape_type") or "polygon").strip().lower()
        if not kinds or kind in kinds:
            size = canvas.width, canvas.height
            what, group = f"Shape {number} ({name})", shape.get("group_id")
            canvas.add(what, name, number, _draw, shape, kind, size, group=group)
    return canvas.finish("LabelMe shapes")


def _draw(shape: dict[str, Any], kind: str, size: Size) -> Patch:
    if kind not in _FEWEST_POINTS:
        raise BadShape(f"its type {kind[:40]!r} is not known")
    points = vertices(shape.get("points"), _FEWEST_POINTS[kind])
    if kind == "mask":
        return _pasted(shape.get("mask"), *map(int, points.min(axis=0)))
    radius = math.dist(*points[:2]) if kind == "circle" else _POINT_RADIUS
    left, top, right, bottom = bounds(points, *size, margin=_LINE_WIDTH + math.ceil(radius))
    if left == right or top == bottom:
        return Patch(0, 0, np.zeros((0, 0), np.bool_))
    if radius > 4 * sum(size):
        raise BadShape("it is far larger than the picture")
    image = Image.new("L", (right, bottom))
    pen, xy = ImageDraw.Draw(image), [tuple(point) for point in points.tolist()]
    if kind in ("polygon", "oriented_rectangle"):
        pen.polygon(xy, fill=1, outline=1)
    elif kind == "rectangle":
        pen.rectangle([*points.min(axis=0), *points.max(axis=0)], fill=1, outline=1)
    elif kind in ("line", "linestrip"):
        pen.line(xy, fill=1, width=_LINE_WIDTH)
    else:
        for x, y in xy[:1] if kind == "circle" else xy:
            pen.ellipse([x - radius, y - radius, x + radius, y + radius], fill=1, outline=1)
    pixels = np.asarray(image.crop((left, top, right, bottom))) != 0
    return Patch(left, top, pixels, outline_length(points))


def _pasted(text: Any, left: int, top: int) -> Patch:
    try:
        values = decode_raster(base64.b64decode(text)).values
    except (InputError, ValueError, TypeError) as error:
        raise BadShape("its `mask` is not a base64 picture") from error
    return Patch(left, top, np.atleast_3d(values).max(axis=2) != 0)


def _is_labelme(glance: Glance) -> bool:
    has_details = glance.has_any("imagePath", "shape_type", "imageData", "points")
    return glance.has_any("shapes") and has_details


FORMAT = Format(
    name="labelme",
    title="LabelMe",
    open=LabelMeFiles,
    options=SHAPE_OPTIONS | {"suffix", "pattern", "shapes"},
    extensions=(".json", ".jsonl"),
    recognise=_is_labelme,
    reads_folder=True,
    file_per_picture=True,
)
