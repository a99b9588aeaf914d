"""COCO records as pixels: one annotation at a time, or all of a picture's together."""

from typing import Any

import msgspec
import numpy as np

from segviewer.model.case import Locator
from segviewer.pixels import Array
from segviewer.pixels.channels import distinct, listed
from segviewer.pixels.decode import Raster, decode_raster
from segviewer.pixels.limits import check_size
from segviewer.sources.classes import VOID
from segviewer.sources.drawing import BadShape, Canvas, Legend, Patch, Side, Size
from segviewer.sources.drawing import frame_size as size_of
from segviewer.sources.formats.coco_file import Annotation, CocoFile
from segviewer.sources.formats.coco_rle import POLYGON_RULE, Rle, decoded, patch_on, to_mask
from segviewer.sources.json_files import EXPORT_AGAIN, parse_json_text
from segviewer.support.errors import InputError, ReadWarning

RULE = f"COCO: run lengths as stored; for polygons, {POLYGON_RULE} and rings are united"
PANOPTIC_RULE = "COCO panoptic: a pixel's segment is R + 256 G + 65536 B, and 0 is unlabelled"
PICTURE_RULE = f"{RULE}; crowds are included, and higher scores, then smaller shapes, lie on top"
_POLYGONS = "COCO polygons"


def annotation_locator(
    coco: CocoFile,
    image_id: str,
    annotation: Annotation,
    label: str,
    size: Size | None,
    *,
    is_reference: bool = False,
    drawn: Rle | None = None,
) -> Locator:
    """One annotation or result. In a panoptic reference, unlabelled pixels are void.

    `drawn` is the mask of its polygons, if they were already drawn with no fault.
    """
    if png := coco.pngs.get(image_id):
        decode = _segment_with_void if is_reference else _segment
        return Locator(
            f"{png[0]}#{annotation.id}", png[1], detail=str(annotation.id), decode=decode
        )
    content = bytes(annotation.segmentation)
    return Locator(label, content=content, detail=size, decode=_annotation, shortcut=drawn)


def empty_locator(label: str, size: Size | None) -> Locator:
    return Locator(label, content=b"", detail=size, decode=_nothing)


def _nothing(data: bytes, locator: Locator) -> Raster:
    width, height = size_of(locator.detail)
    check_size(width, height)
    return Raster(np.zeros((height, width), np.bool_), "no matching result, so empty")


def _annotation(data: bytes, locator: Locator) -> Raster:
    if locator.shortcut:
        pixels, bits = decoded(locator.shortcut)
        return Raster(pixels, _POLYGONS, bits=bits)
    segmentation, skipped = parse_json_text(data), list[str]()
    try:
        pixels, bits = to_mask(segmentation, locator.detail, skipped)
    except BadShape as error:
        raise InputError(f"It cannot be drawn: {error}.", EXPORT_AGAIN) from error
    encoding = _POLYGONS if isinstance(segmentation, list) else "COCO run lengths"
    warnings = tuple(ReadWarning(each, EXPORT_AGAIN) for each in skipped[:20])
    return Raster(pixels, encoding, warnings=warnings, bits=bits)


def segment_ids(data: bytes) -> Array:
    raster = decode_raster(data)
    colours = raster.values if raster.palette is None else raster.palette[raster.values]
    if raster.lossy or colours.dtype.kind == "f":
        raise InputError("It does not hold exact segment ids.", "Save it as PNG.")
    wide = colours.astype(np.uint32)
    return wide if wide.ndim == 2 else wide[..., 0] | wide[..., 1] << 8 | wide[..., 2] << 16


def _segment(data: bytes, locator: Locator) -> Raster:
    return _segment_raster(segment_ids(data) == id_number(locator.detail), locator.detail)


def _segment_with_void(data: bytes, locator: Locator) -> Raster:
    ids = segment_ids(data)
    pixels = (ids == id_number(locator.detail)).view(np.uint8)
    pixels[ids == 0] = VOID
    return _segment_raster(pixels, locator.detail)


def _segment_raster(pixels: Array, segment: str) -> Raster:
    warnings = []
    if not (pixels == 1).any():
        cause = f"Segment {segment} is in the JSON but not in the PNG."
        warnings.append(ReadWarning(cause, EXPORT_AGAIN))
    return Raster(pixels, "COCO panoptic segment", warnings=tuple(warnings))


def id_number(text: object) -> int:
    return int(str(text)) if str(text).isdecimal() and len(str(text)) < 10 else -1


def picture_locator(
    label: str, shapes: list[tuple[str, float, msgspec.Raw]], size: Size, legend: Legend
) -> Locator:
    """All of a picture's shapes, each a class name, a score and a segmentation."""
    content = msgspec.json.encode(shapes)
    return Locator(label, content=content, detail=(size, legend), decode=_picture)


def panoptic_locator(coco: CocoFile, image_id: str, legend: Legend, *, with_void: bool) -> Locator:
    """All of a picture's segments. `with_void` marks the unlabelled pixels of a binary mask."""
    segments = coco.annotations.get(image_id, [])
    table = [(id_number(each.id), coco.category(each)) for each in segments]
    decode = _panoptic_with_void if with_void else _panoptic
    return Locator(*coco.pngs[image_id], detail=(table, legend), decode=decode)


class _Sized(msgspec.Struct):
    size: tuple[Side, Side]


def stated_size(records: list[Annotation]) -> Size | None:
    for record in records:
        try:
            return msgspec.json.decode(record.segmentation, type=_Sized).size[::-1]
        except (ValueError, RecursionError):
            continue
    return None


def _picture(data: bytes, locator: Locator) -> Raster:
    size, legend = locator.detail
    canvas = Canvas(size[0], size[1], legend)

    def draw(what: str, segmentation: Any) -> Patch:
        skipped: list[str] = []
        patch = patch_on(size, segmentation, skipped)
        for cause in skipped:
            canvas.warn(f"{what}: {cause}")
        return patch

    for number, (name, score, segmentation) in enumerate(parse_json_text(data), 1):
        what = f"Record {number} of this picture ({name})"
        canvas.add(what, name, score or 0, draw, what, segmentation)
    return canvas.finish("COCO shapes")


def _panoptic(data: bytes, locator: Locator) -> Raster:
    table, legend = locator.detail
    return _painted_segments(data, table, legend, unlabelled=legend.background)


def _panoptic_with_void(data: bytes, locator: Locator) -> Raster:
    table, legend = locator.detail
    return _painted_segments(data, table, legend, unlabelled=VOID)


def _painted_segments(
    data: bytes, table: list[tuple[int, str]], legend: Legend, unlabelled: int
) -> Raster:
    names, ids = dict(table), segment_ids(data)
    found = distinct(ids)
    values = [
        legend.values.get(names[each], legend.background) if each in names else unlabelled
        for each in found.tolist()
    ]
    warnings = []
    if strays := [str(each) for each in found.tolist() if each and each not in names]:
        cause = f"It holds segments that the JSON lacks, taken as unlabelled: {listed(strays)}."
        warnings.append(ReadWarning(cause, EXPORT_AGAIN))
    pixels = np.array(values, np.min_scalar_type(max(values)))[np.searchsorted(found, ids)]
    return Raster(pixels, "COCO panoptic PNG", warnings=tuple(warnings))
