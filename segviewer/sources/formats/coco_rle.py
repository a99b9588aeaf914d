"""COCO's polygons and run lengths. pycocotools trusts its input, so all of it is checked here."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from segviewer.pixels import Array, Mask
from segviewer.pixels.bits import Bits
from segviewer.pixels.limits import MAX_PIXELS
from segviewer.pixels.run_lengths import (
    alternating,
    checked_areas,
    decompressed,
    expanded,
    mask_tools,
)
from segviewer.sources.drawing import (
    MAX_OUTLINE_PX,
    BadShape,
    Patch,
    Size,
    outline_length,
    vertices,
)

Rle = dict[str, Any]
"""pycocotools' form: `size` is height then width, and `counts` is compressed."""

POLYGON_RULE = "a pixel is inside when its centre is (pycocotools)"


class RunLengths(msgspec.Struct, gc=False):
    """A segmentation as nearly all results have it."""

    size: tuple[int, int]
    counts: str


_decode_run_lengths = msgspec.json.Decoder(list[RunLengths]).decode


def sound_rles(segmentations: Sequence[msgspec.Raw], size: Size) -> list[tuple[Rle, int]] | None:
    """Each mask with its area, if all are sound run lengths of this size.

    Checking many at once is far quicker than `to_rle`, which is left to say what is wrong.
    """
    width, height = size
    try:
        _check_size(width, height)
        masks = _decode_run_lengths(msgspec.json.encode(segmentations))
    except (BadShape, ValueError, RecursionError):
        return None
    texts = [mask.counts.encode() for mask in masks if mask.size == (height, width)]
    areas = checked_areas(texts, width * height) if len(texts) == len(masks) else None
    if areas is None:
        return None
    rles = [{"size": [height, width], "counts": text} for text in texts]
    return list(zip(rles, areas.tolist(), strict=True))


def to_rle(segmentation: Any, size: Size | None, skipped: list[str] | None = None) -> Rle:
    """Polygons are drawn at `size`. The reasons for any rings left out go to `skipped`."""
    if isinstance(segmentation, list):
        if size is None:
            raise BadShape("it has polygons, but the size of its picture is not known")
        return _rings_rle(_checked_rings(segmentation, [] if skipped is None else skipped), *size)
    runs, (width, height) = checked_runs(segmentation, size)
    if isinstance(segmentation["counts"], str):
        return {"size": [height, width], "counts": segmentation["counts"].encode()}
    plain = {"size": [height, width], "counts": runs.tolist()}
    rle: Rle = mask_tools().frPyObjects(plain, height, width)
    return rle


def patch_on(size: Size, segmentation: Any, skipped: list[str]) -> Patch:
    """The pixels of one of several shapes on a picture of a known size."""
    if isinstance(segmentation, list):
        return _rings_patch(_checked_rings(segmentation, skipped), *size)
    runs, stated = checked_runs(segmentation, size)
    if stated != size:
        raise BadShape(f"it is {stated[0]}×{stated[1]}, on a picture of {size[0]}×{size[1]}")
    return _columns(runs, size[1])


def polygon_patch(points: Any, width: int, height: int) -> Patch:
    return _rings_patch([vertices(points, 3)], width, height)


def _rings_patch(rings: list[Array], width: int, height: int) -> Patch:
    patch = _columns(_decompressed(_rings_rle(rings, width, height)["counts"]), height)
    return Patch(patch.left, patch.top, patch.pixels, sum(map(outline_length, rings)))


def encoded(pixels: Array) -> Rle:
    rle: Rle = mask_tools().encode(np.asfortranarray(pixels, np.uint8))
    return rle


def decoded(rle: Rle) -> tuple[Mask, Bits]:
    """The pixels of a mask that `to_rle` gave."""
    height, width = rle["size"]
    return expanded(decompressed(rle["counts"]), (width, height))


def to_mask(segmentation: Any, size: Size | None, skipped: list[str]) -> tuple[Mask, Bits]:
    """The pixels of the whole picture."""
    if isinstance(segmentation, list):
        return decoded(to_rle(segmentation, size, skipped))
    return expanded(*checked_runs(segmentation, size))


def _checked_rings(rings: list[Any], skipped: list[str]) -> list[Array]:
    """The rings that can be drawn. The reasons for leaving out any others go to `skipped`."""
    if rings and not isinstance(rings[0], list):
        rings = [rings]
    good, faults = [], {}
    for number, ring in enumerate(rings, 1):
        try:
            good.append(vertices(ring, 3))
        except BadShape as error:
            faults[number] = error
    if faults and not good:
        raise faults[1]
    if len(good) > 1 and sum(map(outline_length, good)) > MAX_OUTLINE_PX:
        raise BadShape(f"its rings add up to more than the limit of {MAX_OUTLINE_PX:,} pixels")
    skipped += [f"Ring {number} was skipped: {error}." for number, error in faults.items()]
    return good


def _rings_rle(rings: list[Array], width: int, height: int) -> Rle:
    _check_size(width, height)
    tools = mask_tools()
    if not rings:
        empty = {"size": [height, width], "counts": [width * height]}
        empty_rle: Rle = tools.frPyObjects(empty, height, width)
        return empty_rle
    parts = tools.frPyObjects([ring.ravel().tolist() for ring in rings], height, width)
    rle: Rle = parts[0] if len(parts) == 1 else tools.merge(parts)
    return rle


def checked_runs(segmentation: Any, size: Size | None) -> tuple[Array, Size]:
    """Run lengths down the columns, background first, and the size that they state."""
    if not isinstance(segmentation, dict) or "counts" not in segmentation:
        raise BadShape("its segmentation is neither polygons nor run lengths")
    stated = segmentation.get("size", size and list(size[::-1]))
    if not (isinstance(stated, list) and len(stated) == 2 and all(map(_is_whole, stated))):
        raise BadShape("its `size` is not a height and a width")
    height, width = map(int, stated)
    _check_size(width, height)
    counts = segmentation["counts"]
    if isinstance(counts, str | bytes):
        runs = _decompressed(
            counts.encode("utf-8", "surrogatepass") if isinstance(counts, str) else counts
        )
    elif isinstance(counts, list) and all(map(_is_whole, counts)):
        runs = np.array(counts, np.int64)
    else:
        raise BadShape("its `counts` are not run lengths")
    if len(runs) and runs.min() < 0:
        raise BadShape("it has a run of negative length")
    if (total := int(runs.sum())) != width * height:
        raise BadShape(f"its runs sum to {total:,} pixels, not {width}×{height}")
    return runs, (width, height)


def _is_whole(number: Any) -> bool:
    return type(number) in (int, float) and abs(number) < 2**40 and number == int(number)


def _check_size(width: int, height: int) -> None:
    if width < 1 or height < 1 or width * height > MAX_PIXELS:
        limit = MAX_PIXELS // 10**6
        raise BadShape(f"its size {width}×{height} is not within the limit of {limit} megapixels")


def _decompressed(text: bytes) -> Array:
    try:
        return decompressed(text)
    except ValueError as error:
        raise BadShape(str(error)) from error


def _columns(runs: Array, height: int) -> Patch:
    """Only the columns that hold foreground are expanded."""
    runs = runs.copy()
    left = int(runs[0]) // height
    runs[0] -= left * height
    if len(runs) % 2:
        runs[-1] %= height
    flat = alternating(len(runs)).repeat(runs)
    return Patch(left, 0, flat.reshape(-1, height).T)
