"""CVAT's XML, for images or for video."""

import re
from collections.abc import Callable
from itertools import pairwise
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import cv2
import msgspec
import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from segviewer.model.case import Locator
from segviewer.model.config import ClassSpec
from segviewer.pixels.decode import Raster
from segviewer.pixels.limits import MAX_PIXELS
from segviewer.sources.class_files import color_text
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
from segviewer.sources.folder import refusal
from segviewer.sources.formats.base import Format
from segviewer.sources.formats.coco_rle import POLYGON_RULE, polygon_patch
from segviewer.sources.formats.cvat_videos import Video, read_videos, valid_size, whole_number
from segviewer.sources.formats.glance import Glance
from segviewer.sources.formats.shapes import SHAPE_OPTIONS, Shapes
from segviewer.sources.json_files import EXPORT_AGAIN, read_source_text
from segviewer.sources.place import Place, naming
from segviewer.support.errors import InputError

RULE = (
    f"CVAT: for polygons and boxes, at two decimals, {POLYGON_RULE}; ellipses by OpenCV; masks by "
    "rows inside their box; the highest z_order, then the smaller shape, lies on top"
)
MAX_DEPTH = 64
_VIDEO_RULE = "; each task's frames are kept apart, and one with no shape is empty"
_WITH_AREA = ("polygon", "box", "ellipse", "mask")
_WITHOUT_AREA = ("polyline", "points", "skeleton", "cuboid")
_PARTS = ("version", "meta", "image", "track", "tag")

_Shape = tuple[str, dict[str, str]]


class _DepthLimitedBuilder(ElementTree.TreeBuilder):
    depth = 0

    def start(self, tag: str, attrs: dict[str, str], /) -> Element:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise InputError(f"It is nested more than {MAX_DEPTH} deep.", EXPORT_AGAIN)
        return super().start(tag, attrs)

    def end(self, tag: str, /) -> Element:
        self.depth -= 1
        return super().end(tag)


def _parse(text: str) -> Element:
    parser = DefusedXMLParser(target=_DepthLimitedBuilder(), forbid_dtd=True)
    try:
        parser.feed(text.lstrip())
        root = parser.close()
    except DefusedXmlException as error:
        raise InputError(
            "It has a DOCTYPE, where XML entities are declared; those are never expanded.",
            "Remove the DOCTYPE: CVAT writes none.",
        ) from error
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"It is not valid XML: {error}.", EXPORT_AGAIN) from error
    if root.tag != "annotations":
        raise InputError("It is not CVAT's XML.", 'Export it as "CVAT for images 1.1".')
    return root


class CvatFile(Shapes):
    """The images of a CVAT export, or the frames of its tracks."""

    rule = RULE

    def __init__(self, place: Place) -> None:
        super().__init__(place)
        with naming(place.path):
            root = _parse(read_source_text(place, self.problems))
        self._pictures: dict[str, list[_Shape]] = {}
        self._repeated: set[str] = set()
        self.keys = self._pictures.keys()
        self.sizes: dict[str, Size] = {}
        self.tags: dict[str, dict[str, str]] = {}
        self._read_images(root)
        if not self._pictures or root.find("track") is not None:
            with naming(place.path):
                self._read_tracks(root)
        for unknown in sorted({part.tag for part in root}.difference(_PARTS)):
            self._warn(f"Its <{unknown}> elements are not understood, and were skipped.")
        self.check_kinds((*_WITH_AREA, *_WITHOUT_AREA))
        specs = {
            name: ClassSpec(name, color_text(label.findtext("color")))
            for label in root.iterfind("meta//labels/label")
            if (name := (label.findtext("name") or "").strip())
        }
        used = {_label(shape) for shapes in self._pictures.values() for shape in shapes}
        for name in sorted(used):
            specs.setdefault(name, ClassSpec(name))
        self.classes = SourceClasses(specs, layered=True)

    def _warn(self, cause: str, remedy: str = EXPORT_AGAIN) -> None:
        self.problems.append(self.place.problem(self.place.label, cause, remedy))

    def _read_images(self, root: Element) -> None:
        images = root.findall("image")
        keys = [
            picture_key(each.get("name", "")) or f"frame_{n:06d}" for n, each in enumerate(images)
        ]
        # A project saves each subset's images in a folder, so its names can repeat.
        in_subsets = [
            f"{picture_key(image.get('subset', '')) or 'default'}/{key}"
            for image, key in zip(images, keys, strict=True)
        ]
        if len(set(in_subsets)) > len(set(keys)):
            keys = in_subsets
        for key, image in zip(keys, images, strict=True):
            if key in self._pictures:
                self._repeated.add(key)
            self._pictures[key] = [(each.tag, each.attrib) for each in image if each.tag != "tag"]
            if size := valid_size(image.get("width"), image.get("height")):
                self.sizes[key] = size

    def _read_tracks(self, root: Element) -> None:
        tracks = [(track, self._shapes_by_frame(track)) for track in root.iterfind("track")]
        used: dict[str, set[int]] = {}
        for track, shapes in tracks:
            frames = used.setdefault(track.get("task_id", ""), set())
            frames.update(frame for frame, shape in shapes if shape.get("outside") != "1")
        videos = read_videos(root, used)
        self.group_tag = "sequence" if len(videos) > 1 else None
        # An export of images lists its pictures itself.
        if not self._pictures:
            self.rule = RULE + _VIDEO_RULE
            for each in videos.values():
                for frame in each.frames:
                    self._frame_shapes(each, frame)
        only = next(iter(videos.values())) if len(videos) == 1 else None
        for track, shapes in tracks:
            if video := only or videos.get(track.get("task_id", "")):
                self._add_track(track, shapes, video)
            else:
                self._warn(f"Track {track.get('id')} was skipped: it is in none of the tasks.")

    def _shapes_by_frame(self, track: Element) -> list[tuple[int, Element]]:
        shapes = []
        for shape in track:
            frame = whole_number(shape.get("frame"))
            if frame is not None:
                shapes.append((frame, shape))
            elif shape.tag != "attribute":
                self._warn(f"A shape of track {track.get('id')} was skipped: it names no frame.")
        return shapes

    def _add_track(self, track: Element, shapes: list[tuple[int, Element]], video: Video) -> None:
        for frame, shape in shapes:
            if shape.get("outside") != "1":
                attributes = {**shape.attrib, "label": track.get("label", "")}
                self._frame_shapes(video, frame).append((shape.tag, attributes))
        for (frame, shape), (following, _) in pairwise(sorted(shapes, key=lambda each: each[0])):
            is_gap = following - frame > video.frames.step and shape.get("outside") != "1"
            if is_gap and video.frames:
                self._warn(
                    f"Track {track.get('id')} has no shapes between frames {frame} and "
                    f"{following}: it holds only key frames, or those frames were deleted.",
                    "Export it from CVAT for images, which has every frame that exists.",
                )
                break

    def _frame_shapes(self, video: Video, frame: int) -> list[_Shape]:
        """The shapes of a frame, which becomes a picture if it is not one yet."""
        key = video.key(frame)
        if video.size:
            self.sizes.setdefault(key, video.size)
        if self.group_tag:
            self.tags[key] = {self.group_tag: video.name, "subset": video.subset}
        return self._pictures.setdefault(key, [])

    def locate(self, key: str, legend: Legend, frame: Callable[[], Frame]) -> Locator | None:
        if key not in self._pictures:
            return None
        label, kinds = f"{self.place.label}#{key}", self.place.spec.shapes
        if key in self._repeated:
            return refusal(label, "Several images have this name.", "Export each task on its own.")
        try:
            size = self.sizes.get(key) or frame_size(frame())
        except InputError as error:
            return refusal(label, error.cause, error.remedy)
        shapes = [shape for shape in self._pictures[key] if not kinds or shape[0] in kinds]
        detail = size, legend.only(map(_label, shapes))
        return Locator(label, content=msgspec.json.encode(shapes), detail=detail, decode=_decode)


def _label(shape: _Shape) -> str:
    return shape[1].get("label", "").strip() or NO_LABEL


def _decode(data: bytes, locator: Locator) -> Raster:
    size, legend = locator.detail
    canvas = Canvas(size[0], size[1], legend)
    accept = f"Set `shapes = {list(_WITH_AREA)}` on its source to accept this."
    for number, shape in enumerate(msgspec.json.decode(data, type=list[_Shape]), 1):
        (kind, attributes), name = shape, _label(shape)
        what = f"Shape {number} ({kind}, {name})"
        if kind in _WITH_AREA:
            layer = whole_number(attributes.get("z_order")) or 0
            # CVAT gives the group 0 to shapes that are in none.
            group = whole_number(attributes.get("group_id")) or None
            canvas.add(what, name, layer, _draw, *shape, size, group=group)
        elif kind in _WITHOUT_AREA:
            cause = f"{what} has no area, so it is left out, as in CVAT's masks."
            canvas.warn(cause, accept, suspect=False)
        else:
            canvas.warn(f"{what} is of a kind that is not understood, so it is left out.", accept)
    return canvas.finish("CVAT shapes")


def _draw(kind: str, attributes: dict[str, str], size: Size) -> Patch:
    def pairs(*names: str) -> np.ndarray:
        return vertices([attributes.get(name, "") for name in names], 1)

    if kind == "polygon":
        numbers = attributes.get("points", "").strip("; ").replace(";", ",").split(",")
        return polygon_patch(vertices(numbers, 3).round(2), *size)
    if kind == "mask":
        left, top, width, height = map(int, pairs("left", "top", "width", "height").ravel())
        return Patch(left, top, _rows(attributes.get("rle", ""), width, height))
    degrees = float(vertices([attributes.get("rotation") or 0, 0], 1)[0, 0])
    if kind == "box":
        (x0, y0), (x1, y1) = pairs("xtl", "ytl", "xbr", "ybr")
        corners = np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])
        return polygon_patch(rotated(corners, corners.mean(axis=0), degrees).round(2), *size)
    centre, radii = np.rint(pairs("cx", "cy", "rx", "ry")).astype(int).tolist()
    if not 0 <= min(radii) <= max(radii) <= 4 * sum(size):
        raise BadShape("its radii do not fit the picture")
    pixels = np.zeros(size[::-1], np.uint8)
    cv2.ellipse(pixels, centre, radii, degrees, 0, 360, (1,), -1)
    return Patch(0, 0, pixels.view(np.bool_))


def _rows(text: str, width: int, height: int) -> np.ndarray:
    if min(width, height) < 1 or width * height > MAX_PIXELS:
        raise BadShape(f"its box of {width}×{height} is empty or over the limit")
    try:
        runs = [int(run) for run in text.split(",")]
    except ValueError as error:
        raise BadShape("its `rle` is not a list of run lengths") from error
    if min(runs) < 0 or sum(runs) != width * height:
        raise BadShape(f"its runs do not sum to its box of {width}×{height}")
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width)


def _is_cvat(glance: Glance) -> bool:
    return re.search(r"<annotations[\s>]", glance.text) is not None


FORMAT = Format(
    name="cvat",
    title="CVAT",
    revision=2,
    open=CvatFile,
    options=SHAPE_OPTIONS | {"shapes"},
    extensions=(".xml",),
    recognise=_is_cvat,
    assumed_for=(".xml",),
)
