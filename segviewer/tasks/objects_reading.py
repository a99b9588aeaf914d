"""Reads objects from pixels: a map of instance ids, or a stack with one mask for each object."""

import numpy as np

from segviewer.model.config import SourceSpec
from segviewer.pixels import Array
from segviewer.pixels.channels import ids_of, packed_colors, plane_of
from segviewer.pixels.decode import Raster
from segviewer.pixels.objects import Instance, Objects, masks_by_id
from segviewer.pixels.reading import Reading
from segviewer.pixels.run_lengths import compressed_patch
from segviewer.support.errors import InputError
from segviewer.tasks.nodata import with_nodata_settled

MOST_OBJECTS = 100_000
_VOID_STAND_IN = 2**32 - 1


def read_objects(raster: Raster, spec: SourceSpec, *, ignore: int | None) -> Reading:
    """Every id but 0 is one object, and its number means nothing."""
    if raster.lossy:
        raise InputError(
            "It is a lossy image, whose values are no longer object ids.", "Save it as PNG."
        )
    if spec.threshold is not None or spec.invert or spec.select:
        raise InputError(
            "`threshold`, `invert` and `select` do not apply to maps of object ids.",
            'Remove them from its source, or set task = "mask".',
        )
    if _is_stack(raster, spec):
        return _stack(raster, spec)
    raster, spec = with_nodata_settled(raster, spec, ignore=ignore)
    void = ignore
    if void is None and spec.ignore is not None:
        void = _VOID_STAND_IN
    reading = ids_of(plane_of(raster, spec), spec, void)
    ids = _whole_ids(reading.pixels)
    masks = masks_by_id(ids)
    void_mask = None if void is None else masks.pop(void, None)
    masks.pop(0, None)
    # In order of position, so that the same objects under other numbers are the same layer.
    items = tuple(Instance(counts) for counts in sorted(masks.values()))
    height, width = ids.shape
    objects = Objects(width, height, items, has_classes=False, void=void_mask)
    return reading.then(objects, "one object for each id")


def _whole_ids(ids: Array) -> Array:
    if ids.ndim == 3 and ids.shape[2] == 3 and ids.dtype.kind == "u":
        ids = packed_colors(ids)
    is_whole = ids.dtype.kind != "f" or np.array_equal(ids, np.round(ids))
    if ids.ndim != 2 or not is_whole:
        raise InputError(
            "It holds neither one whole id for each pixel nor one binary mask for each object.",
            "Save a map of object ids, or a boolean array of shape N×H×W.",
        )
    if ids.min() < 0:
        raise InputError(
            f"It holds {ids.min():g}, and object ids are never negative.",
            f"If that marks void, set `ignore = {ids.min():g}` on its source.",
        )
    if ids.max() > MOST_OBJECTS and len(np.unique(ids)) > MOST_OBJECTS:
        raise InputError(
            f"It holds more than the limit of {MOST_OBJECTS:,} objects.",
            "Check that it is a map of ids and not a photo, or cut it into tiles.",
        )
    return ids.view(np.uint8) if ids.dtype == np.bool_ else ids


def _is_stack(raster: Raster, spec: SourceSpec) -> bool:
    """Only 0 and 1 in three dimensions. With three or four last, it may be a colour picture."""
    values = raster.values
    if values.ndim != 3 or not ((values == 0) | (values == 1)).all():
        return False
    return bool(spec.class_axis or values.dtype == np.bool_ or values.shape[2] not in (3, 4))


def _stack(raster: Raster, spec: SourceSpec) -> Reading:
    masks = raster.values != 0
    if spec.class_axis == "last":
        masks = np.moveaxis(masks, 2, 0)
    _, height, width = masks.shape
    texts = [compressed_patch(mask, 0, 0, width, height) for mask in masks if mask.any()]
    items = tuple(Instance(text.decode()) for text in sorted(texts))
    objects = Objects(width, height, items, has_classes=False)
    return Reading(objects, f"{raster.encoding}, one object for each plane", raster.warnings)
