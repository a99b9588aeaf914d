"""SA-1B and Segment Anything's mask generator: a JSON file of run-length masks for each photo."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

from segviewer.model.case import Locator
from segviewer.pixels.decode import Raster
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
    frame_size,
)
from segviewer.sources.folder import rival_locator
from segviewer.sources.formats.base import Format
from segviewer.sources.formats.coco_rle import checked_runs, patch_on
from segviewer.sources.formats.glance import Glance
from segviewer.sources.formats.shapes import SHAPE_OPTIONS, PictureFile, Shapes, picture_files
from segviewer.sources.json_files import parse_json
from segviewer.sources.place import Place

RULE = "SA-1B: run lengths down the columns, as stored; a photo's masks are united"
_IMAGE_RECORD = re.compile(r'"image"\s*:\s*\{')


class _Image(msgspec.Struct):
    width: Side | None = None
    height: Side | None = None


class _File(msgspec.Struct):
    annotations: list[Any]
    image: _Image = msgspec.field(default_factory=_Image)


class Sa1bFiles(Shapes):
    """A folder of such files, or one. They are large, so none is parsed until its case is read."""

    rule = RULE
    classes = SourceClasses.named([NO_LABEL])

    def __init__(self, place: Place) -> None:
        super().__init__(place)
        self._files: dict[str, list[PictureFile]] = {}
        for file in picture_files(place, ".json"):
            self._files.setdefault(file.key, []).append(file)
        self.keys = self._files.keys()

    def locate(self, key: str, legend: Legend, frame: Callable[[], Frame]) -> Locator | None:
        if key not in self._files:
            return None
        file, *rivals = self._files[key]
        if rivals:
            return rival_locator([each.label for each in self._files[key]])
        detail = legend, self.place.spec.min_score, frame()
        return Locator(file.label, str(file.path), detail=detail, decode=_decode)


def _decode(data: bytes, locator: Locator) -> Raster:
    legend, min_score, frame = locator.detail
    file = parse_json(data, _File | list[Any], "an SA-1B file")
    if isinstance(file, list):
        file = _File(file)
    size = _stated_size(file) or frame_size(frame)
    canvas = Canvas(*size, legend)
    for number, record in enumerate(file.annotations, 1):
        what = f"Mask {number}"
        if not isinstance(record, dict):
            canvas.warn(f"{what} was skipped: it is not a record.")
        elif canvas.is_sure_enough(what, record.get("predicted_iou"), min_score):
            shape, score = record.get("segmentation"), record.get("predicted_iou")
            canvas.add(what, NO_LABEL, 0, _draw, shape, size, score=score)
    return canvas.finish("SA-1B run lengths")


def _stated_size(file: _File) -> Size | None:
    if file.image.width and file.image.height:
        return file.image.width, file.image.height
    for record in file.annotations:
        try:
            return checked_runs(record["segmentation"], None)[1]
        except (BadShape, KeyError, TypeError):
            continue
    return None


def _draw(segmentation: Any, size: Size) -> Patch:
    if not isinstance(segmentation, dict):
        raise BadShape("its `segmentation` is not run lengths")
    return patch_on(size, segmentation, [])


def _is_sa1b(glance: Glance) -> bool:
    if not glance.text.startswith("["):
        is_one_photo = bool(_IMAGE_RECORD.search(glance.text)) and not glance.has_any("images")
        return is_one_photo and glance.has_all("annotations", "file_name")
    is_generated = glance.has_all("segmentation", "predicted_iou")
    return is_generated and not glance.has_any("image_id")


FORMAT = Format(
    name="sa1b",
    title="SA-1B",
    open=Sa1bFiles,
    options=SHAPE_OPTIONS | {"suffix", "pattern", "min_score"},
    extensions=(".json",),
    recognise=_is_sa1b,
    reads_folder=True,
    file_per_picture=True,
)
