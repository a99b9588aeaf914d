"""All of a picture's COCO records as separate objects. No mask is expanded into pixels."""

import math
from collections.abc import Sequence

import msgspec

from segviewer.model.case import Locator
from segviewer.pixels.channels import listed
from segviewer.pixels.decode import Raster
from segviewer.pixels.limits import check_size
from segviewer.pixels.objects import Instance, Objects, masks_by_id
from segviewer.pixels.run_lengths import checked_areas
from segviewer.sources.drawing import BadShape, ObjectLegend, Size, capped
from segviewer.sources.formats.coco import RULE, id_number, segment_ids
from segviewer.sources.formats.coco_file import Annotation, CocoFile
from segviewer.sources.formats.coco_rle import RunLengths, to_rle
from segviewer.sources.json_files import EXPORT_AGAIN, parse_json_text
from segviewer.support.errors import InputError, ReadWarning

OBJECTS_RULE = f"{RULE}; each record is one object"


class _Record(msgspec.Struct, array_like=True, gc=False):
    id: int | str | None
    class_id: int
    score: float | None
    is_crowd: bool
    area: float | None
    segmentation: msgspec.Raw


class _StoredRecord(_Record, gc=False):
    segmentation: RunLengths  # type: ignore[assignment]


_decode_records = msgspec.json.Decoder(list[_Record]).decode
_decode_stored_records = msgspec.json.Decoder(list[_StoredRecord]).decode


def objects_locator(
    coco: CocoFile, records: Sequence[Annotation], label: str, size: Size, legend: ObjectLegend
) -> Locator:
    by_category = {record.category_id: record for record in records}
    class_ids = {key: legend.values.get(coco.category(each)) for key, each in by_category.items()}
    kept = []
    for record in records:
        class_id = class_ids[record.category_id]
        if class_id is not None:
            score = record.score if math.isfinite(record.score or 0) else None
            is_crowd = bool(record.iscrowd)
            area = None if record.area is None else record.stated_area
            kept.append(_Record(record.id, class_id, score, is_crowd, area, record.segmentation))
    detail = size, legend.has_classes
    return Locator(label, content=msgspec.json.encode(kept), detail=detail, decode=_objects)


def _objects(data: bytes, locator: Locator) -> Raster:
    size, has_classes = locator.detail
    warnings: list[ReadWarning] = []
    objects = _stored_objects(data, has_classes)
    if objects is None:
        check_size(*size)
        records = _decode_records(data)
        masks = [_mask(record, size, warnings) for record in records]
        objects = Objects(size[0], size[1], _items(records, masks), has_classes=has_classes)
    return Raster.of_objects(objects, "COCO objects", capped(warnings))


def _items(records: Sequence[_Record], masks: list[str]) -> tuple[Instance, ...]:
    return tuple(
        Instance(counts, record.class_id, record.score, record.is_crowd, record.area)
        for record, counts in zip(records, masks, strict=True)
    )


def _stored_objects(data: bytes, has_classes: bool) -> Objects | None:
    """The objects, if all have sound run lengths of one size, as results usually do.

    That need not be the picture's size: they are then scored only if their stage may be resized.
    """
    try:
        records = _decode_stored_records(data)
    except (msgspec.DecodeError, RecursionError):
        return None
    sizes = {record.segmentation.size for record in records}
    if len(sizes) != 1:
        return None
    ((height, width),) = sizes
    check_size(width, height)
    masks = [record.segmentation.counts for record in records]
    areas = checked_areas([mask.encode() for mask in masks], width * height)
    if areas is None:
        return None
    objects = Objects(width, height, _items(records, masks), has_classes=has_classes)
    return objects.knowing(areas)


def _mask(record: _Record, size: Size, warnings: list[ReadWarning]) -> str:
    """A record that cannot be drawn fails the photo: leaving it out would change the scores."""
    skipped: list[str] = []
    try:
        rle = to_rle(parse_json_text(bytes(record.segmentation)), size, skipped)
        height, width = rle["size"]
        if (width, height) != size:
            raise BadShape(f"it is {width}×{height}, on a picture of {size[0]}×{size[1]}")
    except BadShape as error:
        raise InputError(f"Record {record.id} cannot be drawn: {error}.", EXPORT_AGAIN) from error
    warnings += [ReadWarning(f"Record {record.id}: {cause}", EXPORT_AGAIN) for cause in skipped]
    counts: bytes = rle["counts"]
    return counts.decode()


def segments_locator(coco: CocoFile, image_id: str, legend: ObjectLegend) -> Locator:
    """A panoptic picture. A segment of a class that is not selected has no class id here."""
    table = [
        (id_number(each.id), legend.values.get(coco.category(each)), bool(each.iscrowd))
        for each in coco.annotations.get(image_id, [])
    ]
    return Locator(*coco.pngs[image_id], detail=(table, legend.has_classes), decode=_segments)


def _segments(data: bytes, locator: Locator) -> Raster:
    table, has_classes = locator.detail
    ids = segment_ids(data)
    masks = masks_by_id(ids)
    void = masks.pop(0, None)
    listed_ids = {segment for segment, _, _ in table}
    if len(listed_ids) < len(table):
        raise InputError("Two of its segments have the same id.", EXPORT_AGAIN)
    if odd := sorted(listed_ids ^ masks.keys()):
        raise InputError(
            f"These segments are only in its PNG or only in the JSON: {listed([*map(str, odd)])}.",
            EXPORT_AGAIN,
        )
    items = tuple(
        Instance(masks[segment], class_id, is_crowd=is_crowd)
        for segment, class_id, is_crowd in table
        if class_id is not None
    )
    height, width = ids.shape
    objects = Objects(width, height, items, has_classes, is_panoptic=True, void=void)
    return Raster.of_objects(objects, "COCO panoptic segments")
