"""A command's target, cut from its picture's map of instance ids."""

from functools import lru_cache

import numpy as np
from msgspec.structs import replace as changed

from segviewer.model.case import Locator
from segviewer.pixels import Array
from segviewer.pixels.channels import distinct, listed
from segviewer.pixels.decode import Raster, decode_raster
from segviewer.sources.formats.arrays import decode_array
from segviewer.sources.formats.referring import VOID
from segviewer.support.errors import InputError, ReadWarning

RULE = (
    "Commands: the target is the union of the listed ids in the picture's instance map, and an "
    "empty list is an empty target; in a colour map an id is R + 256 G + 65536 B"
)
_ARRAY_MARKS = (b"\x93NUMPY", b"PK")


def target_locator(
    instance_map: Locator, targets: tuple[int, ...], key: str | None, void: int | None
) -> Locator:
    """The map's own `detail` stays first, where its `fetch` looks for it."""
    detail = instance_map.detail, targets, key, void
    return changed(instance_map, detail=detail, decode=_target)


# A picture's commands are scored one after another, and need it decoded only once.
@lru_cache(2)
def _instances(data: bytes, key: str | None) -> tuple[Array, frozenset[int], str]:
    is_array = data.startswith(_ARRAY_MARKS)
    raster = decode_array(data, Locator("", detail=key)) if is_array else decode_raster(data)
    ids = raster.values
    is_colour = ids.ndim == 3 and ids.shape[2] == 3 and ids.dtype == np.uint8
    if raster.lossy or (ids.dtype.kind == "f" and (ids != ids.round()).any()):
        raise InputError("It does not hold exact instance ids.", "Save whole numbers, as PNG.")
    if is_colour and (ids == ids[..., :1]).all():
        ids = ids[..., 0]
    elif is_colour:
        ids = ids.astype(np.uint32) @ np.array([1, 1 << 8, 1 << 16], np.uint32)
    elif ids.ndim != 2:
        raise InputError(
            f"It is an array of shape {ids.shape}, not one instance id for each pixel.",
            "Save the instance map as one plane of whole numbers.",
        )
    ids = (ids != 0).view(np.uint8) if ids.dtype == np.bool_ else ids
    return ids, frozenset(distinct(ids).tolist()), raster.encoding


def _target(data: bytes, locator: Locator) -> Raster:
    _, targets, key, void = locator.detail
    ids, present, encoding = _instances(data, key)
    shown = [each for each in targets if each in present and each != void]
    warnings = []
    if absent := [str(each) for each in targets if each not in shown]:
        cause = f"The command's targets include ids that this map lacks: {listed(absent)}."
        if not shown:
            # Scored as an empty target, it would reward a model that finds nothing.
            raise InputError(cause, "Correct the ids; an empty target is an empty list.")
        warnings.append(ReadWarning(cause, "Correct the ids, unless those instances are hidden."))
    pixels = np.isin(ids, shown).view(np.uint8)
    if void in present:
        pixels[ids == void] = VOID
    return Raster(pixels, f"{encoding} instance map", warnings=tuple(warnings))
