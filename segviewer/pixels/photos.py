"""Reads photos for display. Nothing here can change a score.

Errors do not name the file: callers know it by a better name than its absolute path.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from segviewer.pixels import Array, Photo
from segviewer.pixels.orientation import ORIENTATION_TAG, turned
from segviewer.pixels.pillow_files import deep_png_colour, has_deep_png_colour, open_image
from segviewer.pixels.tiff import Tiff, is_tiff, open_tiff
from segviewer.support.errors import InputError

_HALF_OF_16_BITS = 1 << 15


@dataclass(frozen=True)
class PhotoHeader:
    width: int
    height: int
    orientation: int
    """The EXIF value, 1 to 8. Width and height are as stored, before it is applied."""
    bands: int = 3
    has_unshown_bands: bool = False
    """Whether it has bands besides grey or RGB, and alpha."""


def read_photo_header(data: bytes) -> PhotoHeader:
    if is_tiff(data):
        with open_tiff(data, bands_may_be_pages=True) as tiff:
            if _is_ordinary_picture(tiff):
                return PhotoHeader(tiff.width, tiff.height, orientation=1)
            return PhotoHeader(
                tiff.width,
                tiff.height,
                orientation=1,
                bands=tiff.bands,
                has_unshown_bands=tiff.bands - tiff.has_alpha not in (1, 3),
            )
    with open_image(data) as image:
        # Asking a PNG with no EXIF in its header would decode all of it.
        stated = image.getexif().get(ORIENTATION_TAG, 1) if "exif" in image.info else 1
        return PhotoHeader(*image.size, orientation=stated if stated in range(1, 9) else 1)


def decode_photo(
    data: bytes, orientation: int = 1, *, bands: Sequence[int] = (), as_in_bundle_1: bool = False
) -> Photo:
    """H×W×3 RGB bytes, turned as the EXIF value `orientation` says.

    `bands` are the one or three bands to show, counted from 1. Values deeper than 8 bits are
    stretched to their own range, except 16-bit colour that uses the whole of its range. Bundles of
    format 1 hashed photos without stretching colour or heeding `nodata`: see `as_in_bundle_1`.
    """
    values, nodata = _tiff_values(data) if is_tiff(data) else (_pillow_values(data), None)
    if as_in_bundle_1:
        nodata = None
    values = _chosen_bands(np.atleast_3d(values), bands)
    is_16_bit_colour = values.dtype == np.uint16 and values.shape[2] == 3 and nodata is None
    if is_16_bit_colour and (as_in_bundle_1 or values.max() >= _HALF_OF_16_BITS):
        values = (values >> 8).astype(np.uint8)
    elif values.dtype != np.uint8:
        values = _stretched(values, nodata)
    rgb = values if values.shape[2] == 3 else np.repeat(values, 3, axis=2)
    return turned(rgb, orientation)


def photo_file_type(data: bytes) -> str:
    """Pillow's name for the type of a photo's file, such as PNG or TIFF."""
    if is_tiff(data):
        return "TIFF"
    with open_image(data) as image:
        return str(image.format)


def browsers_show_as_decoded(data: bytes, *, as_in_bundle_1: bool = False) -> bool:
    """Whether a browser shows the file unturned and unstretched, as its masks expect."""
    if is_tiff(data):
        return False
    with open_image(data) as image:
        is_deep_colour = has_deep_png_colour(image, data) and not as_in_bundle_1
        if image.format == "PPM" or image.mode.startswith(("I", "F")) or is_deep_colour:
            return False
        return bool(image.getexif().get(ORIENTATION_TAG, 1) == 1)


def _pillow_values(data: bytes) -> Array:
    with open_image(data) as image:
        if has_deep_png_colour(image, data):
            return deep_png_colour(data)
        if image.mode.startswith(("I", "F")) or image.mode == "RGB":
            return np.asarray(image)
        return np.asarray(image.convert("RGB"))


def _tiff_values(data: bytes) -> tuple[Array, float | None]:
    with open_tiff(data, bands_may_be_pages=True) as tiff:
        if _is_ordinary_picture(tiff):
            return _pillow_values(data), None
        return tiff.values(), tiff.nodata


def _is_ordinary_picture(tiff: Tiff) -> bool:
    """A photo is shown as it looks, so palettes and min-is-white apply to it."""
    has_plain_bands = tiff.photometric in ("MINISBLACK", "RGB") and tiff.bits >= 8
    return tiff.needs_colour_conversion or (tiff.bits <= 8 and not has_plain_bands)


def _chosen_bands(values: Array, bands: Sequence[int]) -> Array:
    count = values.shape[2]
    if not bands:
        return values[..., :3] if count >= 3 else values[..., :1]
    check_bands(bands, count)
    return values[..., [band - 1 for band in bands]]


def check_bands(bands: Sequence[int], count: int) -> None:
    """Refuses a choice of bands that a photo with `count` bands cannot show."""
    if len(bands) not in (1, 3) or not all(1 <= band <= count for band in bands):
        raise InputError(
            f"Its bands run from 1 to {count}, and `bands` is {list(bands)}.",
            "Set `bands` on `images` to one or three of its bands.",
        )


def _stretched(values: Array, nodata: float | None) -> Array:
    """Deep photos rarely fill their range, and would show as black."""
    levels = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
    if nodata is not None:
        missing = values == nodata
        levels[missing] = levels[~missing].min() if not missing.all() else 0
    low, high = float(levels.min()), float(levels.max())
    return ((levels - low) * (255 / (high - low or 1)) + 0.5).astype(np.uint8)
