"""YOLO segmentation: a text file for each photo, with a class and an outline on each line."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import msgspec
import numpy as np

from segviewer.model.case import Locator
from segviewer.model.config import REFERENCE, ClassSpec
from segviewer.pixels.decode import Raster
from segviewer.sources.class_files import read_class_file
from segviewer.sources.drawing import (
    BadShape,
    Canvas,
    Drawings,
    Frame,
    Legend,
    Patch,
    Size,
    bounds,
    frame_size,
    vertices,
)
from segviewer.sources.folder import below, case_namer
from segviewer.sources.json_files import read_annotation_bytes
from segviewer.sources.place import Place
from segviewer.sources.text_files import decode_text
from segviewer.support.errors import InputError

RULE = (
    "Ultralytics: fractions times the photo's size, truncated to whole pixels and filled with the "
    "outline by OpenCV; vertices are not resampled, and smaller objects cover larger ones"
)
NAME_LISTS = ("classes.txt", "obj.names", "classes.names")
_NOT_LABELS = (*NAME_LISTS, "labels.txt", "train.txt", "val.txt", "test.txt", "readme.txt")
_SLACK = 0.01
_LEVELS_ABOVE = 3


def is_label_name(relative: str) -> bool:
    name = relative.rpartition("/")[2].lower()
    return name.endswith(".txt") and name not in _NOT_LABELS and not name.startswith("readme")


def yolo_drawings(place: Place, known_names: Sequence[str], photos: Sequence[str]) -> Drawings:
    """`known_names` number the classes where no file does; `photos` may have no label file."""
    case_of = case_namer(place.spec)
    files = {key: f for f in sorted(place.files) if is_label_name(f) and (key := case_of(f))}
    names, note = _names(place, known_names, list(files.values()))
    notes, folders = [note], {key.rpartition("/")[0] for key in files}
    bare = set()
    if place.name == REFERENCE and not files.keys().isdisjoint(photos):
        bare = {key for key in photos if key not in files and key.rpartition("/")[0] in folders}
    if bare:
        notes.append(
            f"Photos with no file in {place.label} have no objects, as in YOLO: {len(bare)}."
        )

    def locate(key: str, legend: Legend, frame: Callable[[], Frame]) -> Locator | None:
        if key not in files and key not in bare:
            return None
        relative = files.get(key, f"{key}.txt")
        detail = str(place.path / relative) if key in files else "", frame(), names, legend
        return Locator(below(place.label, relative), detail=detail, fetch=_fetch, decode=_decode)

    classes = {name: ClassSpec(name) for name in names.values()}
    own_ids = {name: int(number) for number, name in names.items()}
    return Drawings(RULE, files.keys() | bare, locate, classes, own_ids, 1, notes=notes)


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
    used = set()
    for relative in files:
        try:
            text = decode_text(read_annotation_bytes(place.path / relative))
        except InputError:
            continue
        used |= {_class_number(words[0]) for line in text.splitlines() if (words := line.split())}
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
    path, frame, _, _ = locator.detail
    text = decode_text(read_annotation_bytes(Path(path))) if path else ""
    return msgspec.json.encode([frame_size(frame), text])


def _decode(data: bytes, locator: Locator) -> Raster:
    _, _, names, legend = locator.detail
    size, text = msgspec.json.decode(data, type=tuple[Size, str])
    canvas = Canvas(size[0], size[1], legend)
    for number, line in enumerate(text.splitlines(), 1):
        if not (words := line.split()) or words[0].startswith("#"):
            continue
        if name := names.get(_class_number(words[0])):
            canvas.add(f"Line {number} ({name})", name, 0, _draw, words[1:], size)
        else:
            cause = f"Line {number} was skipped: {words[0][:20]!r} is not a known class number."
            canvas.warn(cause, "Correct it, or set `names` on its source to the right class list.")
    return canvas.finish("YOLO polygons")


def _draw(words: list[str], size: Size) -> Patch:
    if len(words) in (4, 5):
        raise BadShape("it is a box, not an outline")
    # Predictions end in their confidence.
    fractions = vertices(words[: len(words) // 2 * 2], 3)
    if fractions.min() < -_SLACK or fractions.max() > 1 + _SLACK:
        raise BadShape("its coordinates are not fractions from 0 to 1")
    # Ultralytics scales in single precision, which decides vertices that lie on a pixel's edge.
    points = (fractions.astype(np.float32) * np.array(size, np.float32)).astype(np.int32)
    pixels = np.zeros(size[::-1], np.uint8)
    cv2.fillPoly(pixels, [points], (1,))
    left, top, right, bottom = bounds(points, *size)
    return Patch(left, top, pixels[top:bottom, left:right] != 0)
