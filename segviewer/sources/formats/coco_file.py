"""Reads the records of a COCO file: instances, stuff, panoptic or results."""

import os
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Raw

from segviewer.model.config import ClassSpec
from segviewer.model.problem import Problem
from segviewer.model.text import counted
from segviewer.sources.class_files import color_text
from segviewer.sources.drawing import NO_LABEL, Size, picture_key
from segviewer.sources.folder import below
from segviewer.sources.json_files import (
    EXPORT_AGAIN,
    mismatch_text,
    parse_json_text,
    read_source_text,
)
from segviewer.sources.place import Place, naming
from segviewer.support.errors import InputError

Id = int | str
# VIA writes -1 for the sides of a photo that it has not loaded.
_Side = Annotated[int, msgspec.Meta(lt=2**31)]
_NO_SEGMENTATION = (b"", b"null", b"[]", b"[[]]", b"{}")


class Picture(msgspec.Struct, gc=False):
    id: Id
    file_name: str | None = None
    width: _Side | None = None
    height: _Side | None = None
    license: Any = None
    flickr_url: Any = None
    coco_url: Any = None
    url: Any = None
    author: Any = None
    title: Any = None

    @property
    def size(self) -> Size | None:
        width, height = self.width or 0, self.height or 0
        return (width, height) if width > 0 and height > 0 else None


class Annotation(msgspec.Struct, gc=False):
    """An annotation, a result or a panoptic segment."""

    image_id: Id = ""
    category_id: Id | None = None
    id: Id | None = None
    segmentation: Raw = Raw()
    iscrowd: int | bool | None = 0
    score: float | None = None
    annotation_id: Id | None = None
    file_name: Any = None
    """The photo of a result, as Ultralytics adds it."""
    area: Any = None

    @property
    def stated_area(self) -> float | None:
        """Tools that do not compute an area write 0, or something else that is none."""
        is_number = isinstance(self.area, int | float) and 0 < self.area < 1e10
        return float(self.area) if is_number else None

    def scores_below(self, min_score: float | None) -> bool:
        return min_score is not None and self.score is not None and self.score < min_score


class _Panoptic(msgspec.Struct):
    image_id: Id
    file_name: str
    segments_info: list[Raw]


class _Category(msgspec.Struct):
    id: Id
    name: Id | None = None
    color: Any = None


class _Document(msgspec.Struct):
    annotations: list[Raw]
    images: list[Raw] = []
    categories: list[Raw] | None = None
    licenses: Any = None
    info: Any = None


@dataclass
class CocoFile:
    """Ids are kept as text, since tools disagree on whether to quote them."""

    pictures: dict[str, Picture] = field(default_factory=dict)
    keys: dict[str, str] = field(default_factory=dict)
    """Each picture's name without its extension."""
    categories: dict[str, ClassSpec] = field(default_factory=dict)
    annotations: dict[str, list[Annotation]] = field(default_factory=dict)
    """By picture."""
    pngs: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The label and path of each picture's panoptic PNG."""
    tags: dict[str, dict[str, str]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    maps_categories: bool = False
    """Whether its source's `shift` and `ids` were applied to its bare category ids."""
    is_joined_by_name: bool = False
    """Whether file names put some of its results on other photos than their ids would."""

    @property
    def has_categories(self) -> bool:
        """False where no record has one, as in VIA's export or a class-agnostic model's results."""
        records = (each for of in self.annotations.values() for each in of)
        return not self.annotations or any(each.category_id is not None for each in records)

    def size(self, image_id: str) -> Size | None:
        picture = self.pictures.get(image_id)
        return picture.size if picture else None

    def category(self, annotation: Annotation) -> str:
        if annotation.category_id is None:
            return NO_LABEL
        known = self.categories.get(str(annotation.category_id))
        return known.name if known else str(annotation.category_id)


def read_coco(place: Place) -> CocoFile:
    coco = CocoFile()
    with naming(place.path):
        text = read_source_text(place, coco.problems)
        document = parse_json_text(text, _Document | list[Raw], "COCO")
    if isinstance(document, list):
        document = _Document(document)
    for category in _records(place, coco, document.categories or [], _Category, "Category"):
        name = ("" if category.name is None else str(category.name).strip()) or str(category.id)
        coco.categories[str(category.id)] = ClassSpec(name, color_text(category.color))
    _read_pictures(place, coco, document)
    if place.format == "coco-panoptic":
        _read_segments(place, coco, document.annotations)
    else:
        _read_annotations(place, coco, document.annotations)
        coco.maps_categories = not coco.categories
    _name_uncategorised(place, coco)
    return coco


def _name_uncategorised(place: Place, coco: CocoFile) -> None:
    """Some tools write no categories at all. A lone record without one has left its class."""
    records = [record for on_picture in coco.annotations.values() for record in on_picture]
    lacking = [record.id for record in records if record.category_id is None]
    if 0 < len(lacking) < len(records):
        number = counted(len(lacking), "record")
        cause = f"Unlike the rest, {number} had no `category_id`; the first is {lacking[0]}."
        coco.problems.append(place.problem(place.label, cause, "Give each record its category."))


def _records(place: Place, coco: CocoFile, raws: list[Raw], schema: Any, noun: str) -> list[Any]:
    decode = msgspec.json.Decoder(schema, strict=False).decode
    records = []
    for number, raw in enumerate(raws, 1):
        try:
            records.append(decode(raw))
        except (msgspec.DecodeError, RecursionError) as error:
            cause = f"{noun} {number} was skipped: {mismatch_text(error)}."
            coco.problems.append(place.problem(place.label, cause, EXPORT_AGAIN, "error"))
    return records


def _read_pictures(place: Place, coco: CocoFile, document: _Document) -> None:
    listed = document.licenses if isinstance(document.licenses, list) else []
    licenses = {str(each.get("id")): each for each in listed if isinstance(each, dict)}
    info = document.info if isinstance(document.info, dict) else {}
    credit = ", ".join(filter(None, (_text(info.get(k)) for k in ("description", "contributor"))))
    for picture in _records(place, coco, document.images, Picture, "Image"):
        image_id = str(picture.id)
        if coco.pictures.setdefault(image_id, picture) != picture:
            cause = f"Two images have the id {image_id}; the first was kept."
            coco.problems.append(place.problem(place.label, cause, EXPORT_AGAIN, "error"))
            continue
        coco.keys[image_id] = picture_key(picture.file_name or _text(picture.coco_url)) or image_id
        terms = licenses.get(str(picture.license), {})
        coco.tags[image_id] = {
            "image_id": image_id,
            "photo_author": _text(picture.author),
            "photo_title": _text(picture.title),
            "photo_source_url": _url(picture.flickr_url, picture.coco_url, picture.url),
            "photo_license": _text(terms.get("name")),
            "photo_license_url": _url(terms.get("url")),
            "reference_attribution": credit,
        }
    uses = Counter(coco.keys.values())
    for image_id, key in coco.keys.items():
        if uses[key] > 1:
            coco.keys[image_id] = f"{key}#{image_id}"


def _read_annotations(place: Place, coco: CocoFile, raws: list[Raw]) -> None:
    bare, drawn = [], []
    records = _records(place, coco, raws, Annotation, "Record")
    written = {each.category_id for each in records} if not coco.categories else set()
    mapped = {key: _mapped_category(place, key) for key in written}
    for number, each in enumerate(records, 1):
        if each.id is None:
            each.id = number
        if mapped:
            each.category_id = mapped[each.category_id]
        if len(each.segmentation) < 40 and _squeezed(each.segmentation) in _NO_SEGMENTATION:
            bare.append(each.id)
        else:
            drawn.append(each)
    _keep(place, coco, drawn)
    if bare:
        cause = (
            f"Skipped for having no segmentation: {counted(len(bare), 'record')}, from {bare[0]}."
        )
        remedy = "Export masks or polygons; boxes alone cannot be scored."
        coco.problems.append(place.problem(place.label, cause, remedy))


def _mapped_category(place: Place, category_id: Id | None) -> Id | None:
    """A bare category id after its source's `shift` and `ids`."""
    number = _number(category_id)
    if number is None:
        return category_id
    shifted = number + place.spec.shift
    return place.spec.ids.get(str(shifted), shifted)


def _number(id_: Id | None) -> int | None:
    """A number may be quoted, but "007" is a name."""
    if isinstance(id_, str):
        return int(id_) if re.fullmatch(r"0|[1-9][0-9]{0,17}", id_) else None
    return id_


def _keep(place: Place, coco: CocoFile, annotations: list[Annotation]) -> None:
    """Files annotations under their pictures. Those of one picture are usually neighbours."""
    for each in annotations:
        if each.image_id == "" and isinstance(each.file_name, str):
            each.image_id = picture_key(each.file_name)
    for written_id, neighbours in groupby(annotations, attrgetter("image_id")):
        image_id = str(written_id)
        if image_id and (image_id in coco.pictures or not coco.pictures):
            coco.annotations.setdefault(image_id, []).extend(neighbours)
            continue
        for each in neighbours:
            cause = f"Record {each.id} was skipped: no image has its `image_id` {image_id!r}."
            coco.problems.append(place.problem(place.label, cause, EXPORT_AGAIN, "error"))


def _read_segments(place: Place, coco: CocoFile, raws: list[Raw]) -> None:
    folder = png_folder(place)
    for record in _records(place, coco, raws, _Panoptic, "Record"):
        name = record.file_name.replace("\\", "/")
        if os.path.isabs(name) or ".." in name.split("/") or "\0" in name:
            name = name.rpartition("/")[2].replace("\0", "")
        coco.pngs[str(record.image_id)] = below(place.disk.label(folder), name), str(folder / name)
        segments = _records(place, coco, record.segments_info, Annotation, f"{name}: segment")
        for segment in segments:
            segment.image_id = record.image_id
        _keep(place, coco, segments)


def png_folder(place: Place) -> Path:
    folder = place.disk.resolve(place.spec.pngs) if place.spec.pngs else place.path.with_suffix("")
    if not folder.is_dir():
        raise InputError(
            f"{place.path} is a panoptic file, but its PNG folder {folder} does not exist.",
            "Set `pngs` on its source to that folder.",
        )
    return folder


def _squeezed(raw: Raw) -> bytes:
    return b"".join(bytes(raw).split())


def _text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else ""


def _url(*values: Any) -> str:
    """Some tools put a path on their own machine there."""
    return next((url for url in map(_text, values) if url.startswith(("http:", "https:"))), "")
