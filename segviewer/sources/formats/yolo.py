"""YOLO segmentation: a text file for each photo, with a class and an outline on each line."""

import copy
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cv2
import msgspec
import numpy as np

from segviewer.model.case import Locator
from segviewer.model.config import REFERENCE, ClassSpec
from segviewer.pixels.decode import Raster
from segviewer.sources.class_files import read_class_file
from segviewer.sources.classes import SourceClasses
from segviewer.sources.drawing import (
    BadShape,
    Canvas,
    Frame,
    Legend,
    Patch,
    Size,
    bounds,
    frame_size,
    outline_length,
    vertices,
)
from segviewer.sources.folder import below, case_namer, rival_locator
from segviewer.sources.formats.base import Format, Listing, Neighbours
from segviewer.sources.formats.glance import FILES_TRIED, Glance
from segviewer.sources.formats.shapes import SHAPE_OPTIONS, Shapes
from segviewer.sources.formats.yolo_lines import Line, has_track_ids, numbered_words, parse_line
from segviewer.sources.json_files import read_annotation_bytes
from segviewer.sources.place import Place
from segviewer.sources.text_files import decode_text
from segviewer.support.errors import InputError

RULE = (
    "Ultralytics: fractions times the photo's size, truncated to whole pixels and filled with the "
    "outline by OpenCV; vertices are not resampled, and smaller objects cover larger ones"
)
SNAP_PX = 0.01
"""Six significant digits leave a model's vertex just short of the pixel that it lay on."""
_SNAP_RULE = f"; a vertex within {SNAP_PX} px of a whole pixel is first moved onto it"
_TRACK_RULE = "; a line's last two numbers are a confidence and a track id"
_FILES_SAMPLED = 40
NAME_LISTS = ("classes.txt", "obj.names", "classes.names")
_NOT_LABELS = (*NAME_LISTS, "labels.txt", "train.txt", "val.txt", "test.txt", "readme.txt")
_SLACK = 0.01
_LEVELS_ABOVE = 3
_LINE_START = re.compile(r"\s*[0-9]+(\.0*)?([ \t]+[-+0-9.eE]+){4}")


def is_label_name(relative: str) -> bool:
    name = relative.rpartition("/")[2].lower()
    return name.endswith(".txt") and name not in _NOT_LABELS and not name.startswith("readme")


class YoloFiles(Shapes):
    """A folder of YOLO text files."""

    omits_empty_pictures = True

    def __init__(self, place: Place) -> None:
        super().__init__(place)
        self._files: dict[str, str] = {}
        self._rivals: dict[str, list[str]] = {}
        case_of = case_namer(place.spec)
        for relative in sorted(filter(is_label_name, place.files)):
            if (key := case_of(relative)) and self._files.setdefault(key, relative) != relative:
                self._rivals.setdefault(key, [self._files[key]]).append(relative)
        self.keys = self._files.keys()
        self._names: dict[str, str] = {}
        self._has_track_ids = self._find_track_ids()
        self.rule = RULE
        if place.name != REFERENCE:
            self.rule += _SNAP_RULE
        if self._has_track_ids:
            self.rule += _TRACK_RULE

    def _find_track_ids(self) -> bool:
        place, files = self.place, list(self._files.values())
        if place.spec.track_ids is not None:
            return place.spec.track_ids
        sampled = _lines(place, files[:: len(files) // _FILES_SAMPLED + 1])
        found = has_track_ids(sampled, is_prediction=place.name != REFERENCE)
        if found:
            self.notes = [
                f"The lines of {place.label} end in a confidence and a track id; "
                "`track_ids = false` on it reads those as a vertex."
            ]
        elif found is None:
            cause = (
                "Its lines end in 1: a vertex on the bottom edge, or a confidence and a track id."
            )
            remedy = "Set `track_ids = true` on it if a tracker wrote it, else `track_ids = false`."
            self.problems.append(place.problem(place.label, cause, remedy))
        return bool(found)

    def beside(self, neighbours: Neighbours) -> Listing:
        """Names the class numbers, and adds the reference's photos that have no file."""
        place, files, photos = self.place, self._files, neighbours.photo_names
        named = copy.copy(self)
        named._names, note = _names(place, neighbours.class_names, list(files.values()))
        named.classes = SourceClasses(
            {name: ClassSpec(name) for name in named._names.values()},
            own_ids={name: int(number) for number, name in named._names.items()},
            id_offset=1,
        )
        named.notes = [*self.notes, note]
        if place.name == REFERENCE and not files.keys().isdisjoint(photos):
            folders = {key.rpartition("/")[0] for key in files}
            bare = {key for key in photos if key not in files and key.rpartition("/")[0] in folders}
            if bare:
                named.keys = files.keys() | bare
                text = f"Photos with no file in {place.label} have no objects, as in YOLO"
                named.notes = [*named.notes, f"{text}: {len(bare)}."]
        return named

    def locate(self, key: str, legend: Legend, frame: Callable[[], Frame]) -> Locator | None:
        if key not in self.keys:
            return None
        place, relative = self.place, self._files.get(key, f"{key}.txt")
        if key in self._rivals:
            return rival_locator([below(place.label, each) for each in self._rivals[key]])
        path = str(place.path / relative) if key in self._files else ""
        detail: tuple[object, ...] = path, frame(), self._names, legend
        # Replay records hash the detail, so it grows only for a source that needs more.
        if self._has_track_ids or place.spec.min_score is not None:
            detail += self._has_track_ids, place.spec.min_score
        decode = _decode_labels if place.name == REFERENCE else _decode_predictions
        return Locator(below(place.label, relative), detail=detail, fetch=_fetch, decode=decode)


def _lines(place: Place, files: list[str]) -> Iterator[list[str]]:
    """The words of each line of these files. An unreadable file is reported by its own case."""
    for relative in files:
        try:
            text = decode_text(read_annotation_bytes(place.path / relative))
        except InputError:
            continue
        yield from (words for _, words in numbered_words(text))


def _names(place: Place, known: Sequence[str], files: list[str]) -> tuple[dict[str, str], str]:
    for path in _name_files(place):
        try:
            listed = read_class_file(path).classes
        except InputError:
            if place.spec.names:
                raise
            continue
        note = f"The class numbers of {place.label} are named by {place.disk.label(path)}."
        return {str(number): spec.name for number, spec in listed.items()}, note
    if known:
        note = (
            f"The class numbers of {place.label} count the corpus's classes from 0; `names` on it"
        )
        return {str(at): name for at, name in enumerate(known)}, f"{note} says otherwise."
    used = {_class_number(words[0]) for words in _lines(place, files)}
    numbers = sorted(filter(None, used), key=int)
    note = f"No file names the classes of {place.label}; set `names` on it to a data.yaml."
    return {number: f"class {number}" for number in numbers}, note


def _name_files(place: Place) -> list[Path]:
    if place.spec.names:
        return [place.disk.resolve(place.spec.names)]
    found = []
    for folder in (place.path, *place.path.parents[:_LEVELS_ABOVE]):
        try:
            names = place.disk.entries(folder)[1]
        except InputError:
            break
        found += [folder / n for n in names if n.lower().endswith((".yaml", ".yml"))]
        if folder == place.path or folder.is_relative_to(place.disk.root):
            found += [folder / n for n in names if n.lower() in NAME_LISTS]
        if folder == place.disk.root and found:
            break
    return found


def _class_number(word: str) -> str:
    whole, _, fraction = word.partition(".")
    is_number = whole.isascii() and whole.isdecimal() and len(whole) < 9 and not fraction.strip("0")
    return str(int(whole)) if is_number else ""


def _fetch(locator: Locator) -> bytes:
    """The size is part of the bytes, so that replacing the photo redoes the case."""
    path, frame, *_ = locator.detail
    text = decode_text(read_annotation_bytes(Path(path))) if path else ""
    return msgspec.json.encode([frame_size(frame), text])


def _decode_labels(data: bytes, locator: Locator) -> Raster:
    return _decode(data, *locator.detail[2:], snap_px=0)


def _decode_predictions(data: bytes, locator: Locator) -> Raster:
    return _decode(data, *locator.detail[2:], snap_px=SNAP_PX)


def _decode(
    data: bytes,
    names: dict[str, str],
    legend: Legend,
    with_track_ids: bool = False,
    min_score: float | None = None,
    *,
    snap_px: float,
) -> Raster:
    size, text = msgspec.json.decode(data, type=tuple[Size, str])
    canvas = Canvas(size[0], size[1], legend)
    for number, words in numbered_words(text):
        line = parse_line(words, has_track_ids=with_track_ids)
        name = names.get(_class_number(line.class_word))
        if not name:
            cause = f"Line {number} was skipped: {words[0][:20]!r} is not a known class number."
            canvas.warn(cause, "Correct it, or set `names` on its source to the right class list.")
        elif canvas.is_sure_enough(f"Line {number}", line.score, min_score):
            what = f"Line {number} ({name})"
            canvas.add(what, name, 0, _draw, line, size, snap_px, score=line.score)
    return canvas.finish("YOLO polygons")


def _draw(line: Line, size: Size, snap_px: float) -> Patch:
    if len(line.coordinates) == 4:
        raise BadShape("it is a box, not an outline")
    fractions = vertices(line.coordinates, 3)
    if fractions.min() < -_SLACK or fractions.max() > 1 + _SLACK:
        raise BadShape("its coordinates are not fractions from 0 to 1")
    # Ultralytics scales in single precision, which decides vertices that lie on a pixel's edge.
    scaled = fractions.astype(np.float32) * np.array(size, np.float32)
    nearest = np.rint(scaled)
    points = np.where(np.abs(scaled - nearest) <= snap_px, nearest, scaled).astype(np.int32)
    pixels = np.zeros(size[::-1], np.uint8)
    cv2.fillPoly(pixels, [points], (1,))
    left, top, right, bottom = bounds(points, *size)
    return Patch(left, top, pixels[top:bottom, left:right] != 0, outline_length(points))


def _is_label_folder(folder: Path, files: list[str]) -> bool:
    labels = sorted(filter(is_label_name, files))
    texts = [Glance(folder / name).text for name in labels[:: len(labels) // FILES_TRIED + 1]]
    all_empty = not any(texts) and len(labels) * 2 > len(files)
    return all_empty or any(map(_LINE_START.match, texts))


FORMAT = Format(
    name="yolo",
    title="YOLO",
    open=YoloFiles,
    options=SHAPE_OPTIONS | {"suffix", "pattern", "names", "track_ids", "min_score"},
    revision=2,
    extensions=(".txt",),
    recognise_folder=_is_label_folder,
    reads_file=False,
    reads_folder=True,
    file_per_picture=True,
    numbers_classes=True,
    borrows_class_names=True,
)
