"""Turns image files' bytes into arrays, keeping exactly the values that were stored.

Errors do not name the file: callers know it by a better name than its absolute path.
"""

import re
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from segviewer.pixels import Array
from segviewer.pixels.bits import Bits
from segviewer.pixels.objects import Objects
from segviewer.pixels.pillow_files import (
    PNG_BIT_DEPTH_OFFSET,
    deep_png_colour,
    has_deep_png_colour,
    open_image,
    stored_values,
)
from segviewer.pixels.tiff import Tiff, is_tiff, open_tiff
from segviewer.support.errors import ReadWarning

# The magic number of a grey or colour file, then its width, height and largest value.
_PNM_HEADER = re.compile(rb"P[2356](?:(?:\s|#[^\r\n]*+)++([0-9]+)){3}")
_CHANNEL_NAMES = {1: "grey", 2: "grey and alpha", 3: "RGB", 4: "RGBA"}


@dataclass(frozen=True)
class Raster:
    """Stored values, before a task says what they mean."""

    values: Array
    """(H, W), or (H, W, C) for colour. A palette image gives its indices."""
    encoding: str
    alpha: Array | None = None
    palette: Array | None = None
    lossy: bool = False
    warnings: tuple[ReadWarning, ...] = ()
    """Cause and remedy of anything that the reader had to decide."""
    full_scale: int | None = None
    """The value that stands for white, where it is not the largest of the values' type."""
    nodata: float | None = None
    """The value that the file itself marks as missing data."""
    objects: Objects | None = None
    """The shapes one by one, where the task keeps them apart. `values` is then empty."""
    bits: Bits | None = None
    """Boolean `values` as packed bits, where the decoder could make those cheaply."""

    def bits_of(self, layer: object) -> Bits | None:
        """`bits`, if reading gave a layer that is still these very values."""
        if self.bits is None or not isinstance(layer, np.ndarray) or layer.dtype != np.uint8:
            return None
        is_alike = (layer.shape, layer.strides) == (self.values.shape, self.values.strides)
        return self.bits if is_alike and np.may_share_memory(layer, self.values) else None

    @classmethod
    def of_objects(
        cls, objects: Objects, encoding: str, warnings: tuple[ReadWarning, ...] = ()
    ) -> "Raster":
        return cls(np.zeros((0, 0), np.uint8), encoding, warnings=warnings, objects=objects)


def decode_raster(data: bytes) -> Raster:
    if is_tiff(data):
        with open_tiff(data) as tiff:
            if not tiff.needs_colour_conversion:
                return _tiff_raster(tiff)
    with open_image(data) as image:
        return _pillow_raster(image, data)


def _pillow_raster(image: Image.Image, data: bytes) -> Raster:
    container = str(image.format)
    if image.mode == "P":
        return _palette_raster(image)
    if image.mode == "1":
        # Pillow's booleans are 0/255 bytes underneath.
        return Raster(np.asarray(image).view(np.uint8) != 0, f"1-bit {container}")
    if has_deep_png_colour(image, data):
        values = deep_png_colour(data)
    elif image.mode in ("CMYK", "YCbCr", "LAB", "HSV", "PA"):
        values = np.asarray(image.convert("RGBA" if image.mode == "PA" else "RGB"))
    else:
        values = stored_values(image, data)
    raster = _channel_raster(values.astype(values.dtype.newbyteorder("="), copy=False), container)
    if full_scale := _narrow_full_scale(image, data):
        return _with_stored_values(raster, full_scale)
    is_lossy_webp = container == "WEBP" and b"VP8 " in data[:64]
    if container in ("JPEG", "MPO") or is_lossy_webp:
        return replace(raster, lossy=True)
    return raster


def _channel_raster(values: Array, container: str, *, may_have_alpha: bool = True) -> Raster:
    channels = 1 if values.ndim == 2 else values.shape[2]
    depth = "float" if values.dtype.kind == "f" else f"{values.dtype.itemsize * 8}-bit"
    if channels in (1, 3):
        return Raster(values, f"{depth} {_CHANNEL_NAMES[channels]} {container}")
    if not may_have_alpha:
        return Raster(values, f"{depth} {channels}-band {container}")
    colour = values[..., 0] if channels == 2 else values[..., :3]
    encoding = f"{depth} {_CHANNEL_NAMES[channels]} {container}"
    return Raster(colour, encoding, alpha=values[..., -1])


def _narrow_full_scale(image: Image.Image, data: bytes) -> int | None:
    """The largest value of a file that Pillow stretches to 8 or 16 bits as it reads."""
    if image.format == "PNG" and image.mode == "L" and data[PNG_BIT_DEPTH_OFFSET] < 8:
        return (1 << data[PNG_BIT_DEPTH_OFFSET]) - 1
    if image.format == "PPM" and image.mode != "RGB" and (header := _PNM_HEADER.match(data)):
        largest = int(header[1])
        return None if largest in (255, 65535) else largest
    return None


def _with_stored_values(raster: Raster, full_scale: int) -> Raster:
    """Undoes Pillow's stretch, which turns the ids 1, 2 and 3 into 85, 170 and 255."""
    dtype = np.min_scalar_type(full_scale)
    stretched_scale = np.iinfo(dtype).max
    stored = np.rint(np.arange(stretched_scale + 1) * (full_scale / stretched_scale)).astype(dtype)
    encoding = f"{raster.encoding} of values up to {full_scale}"
    return replace(raster, values=stored[raster.values], encoding=encoding, full_scale=full_scale)


def _tiff_raster(tiff: Tiff) -> Raster:
    values = tiff.values()
    if (palette := tiff.palette) is not None and values.ndim == 2:
        return Raster(values.astype(np.uint8), "palette TIFF", palette=_padded_palette(palette))
    if values.dtype == np.bool_:
        raster = Raster(values, "1-bit TIFF")
    else:
        wider = {"int8": np.int32, "int16": np.int32, "float16": np.float32}
        values = values.astype(wider.get(values.dtype.name, values.dtype), copy=False)
        if tiff.photometric == "RGB" and not tiff.has_alpha:
            values = values[..., :3]
        raster = _channel_raster(values, "TIFF", may_have_alpha=tiff.has_alpha)
    if 1 < tiff.bits < 8:
        full_scale = (1 << tiff.bits) - 1
        encoding = f"{raster.encoding} of values up to {full_scale}"
        raster = replace(raster, encoding=encoding, full_scale=full_scale)
    if tiff.photometric == "MINISWHITE":
        raster = replace(raster, encoding=f"{raster.encoding}, min-is-white read as stored")
    return replace(raster, lossy=tiff.is_lossy, nodata=tiff.nodata)


def _padded_palette(colours: Array) -> Array:
    palette = np.zeros((256, 3), np.uint8)
    palette[: len(colours)] = colours[:256]
    return palette


def _palette_raster(image: Image.Image) -> Raster:
    indices = np.asarray(image)
    palette = _padded_palette(np.array(image.getpalette() or [], np.uint8).reshape(-1, 3))
    alpha = _palette_alpha(image, indices, palette)
    return Raster(indices, f"palette {image.format}", alpha=alpha, palette=palette)


def _palette_alpha(image: Image.Image, indices: Array, palette: Array) -> Array | None:
    """PNG optimisers turn RGBA into a palette, and the mask is then in its transparency.

    A label map's transparent background is not such a mask: its entries differ in colour.
    """
    stated = image.info.get("transparency")
    if stated is None:
        return None
    opacity = np.full(256, 255, np.uint8)
    if isinstance(stated, int):
        opacity[stated % 256] = 0
    else:
        opacity[: len(stated)] = np.frombuffer(stated[:256], np.uint8)
    used = np.flatnonzero(np.bincount(indices.ravel()))
    levels, is_one_colour = len(set(opacity[used])), (palette[used] == palette[used[0]]).all()
    return opacity[indices] if levels > 3 or (levels > 1 and is_one_colour) else None
