"""Turns image files' bytes into arrays, keeping exactly the values that were stored.

Errors do not name the file: callers know it by a better name than its absolute path.
"""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from segviewer.pixels import Array
from segviewer.support.errors import InputError, ReadWarning

MAX_PIXELS = 200_000_000
# Pillow's own guard starts to warn below our limit, which `check_size` enforces.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

_FORMATS = ["PNG", "JPEG", "TIFF", "BMP", "WEBP", "GIF", "PPM"]
_EXIF_ORIENTATION = 0x0112
_TIFF_SUBFILE_TYPE = 254
_PNG_BIT_DEPTH_OFFSET = 24
_REPLACE = "Replace it with a good copy, or save it again as PNG."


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


@dataclass(frozen=True)
class PhotoHeader:
    width: int
    height: int
    orientation: int
    """The EXIF value, 1 to 8. Width and height are as stored, before it is applied."""


def check_size(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise InputError(f"Its size is {width}×{height}.", "Give it a real width and height.")
    if width * height > MAX_PIXELS:
        raise _too_large(f"{width}×{height}")


def _too_large(size: str) -> InputError:
    return InputError(
        f"It is {size}, over the limit of {MAX_PIXELS // 10**6} megapixels.", "Cut it into tiles."
    )


def _is_volume(image: Image.Image) -> bool:
    """A phone's JPEG (MPO) and a pyramid TIFF carry only previews as further frames."""
    pages = getattr(image, "n_frames", 1)
    if pages == 1 or image.format == "MPO":
        return False
    for page in range(1, pages):
        image.seek(page)
        if not getattr(image, "tag_v2", {}).get(_TIFF_SUBFILE_TYPE, 0) & 1:
            return True
    image.seek(0)
    return False


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    if not data:
        raise InputError("The file is empty.", _REPLACE)
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            check_size(*image.size)
            if _is_volume(image):
                raise InputError(
                    f"It holds {getattr(image, 'n_frames', 0)} pages; volumes are not supported.",
                    "Save each page as an image of its own.",
                )
            yield image
    except Image.DecompressionBombError as error:
        raise _too_large("huge") from error
    except Image.UnidentifiedImageError as error:
        if data.startswith(b"version https://git-lfs"):
            raise InputError(
                "It is a Git LFS pointer, not an image.", "Run `git lfs pull`."
            ) from error
        raise InputError("It is not an image in a known format.", _REPLACE) from error
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Pillow's plugins raise many kinds on damaged files.
        raise InputError(f"The image is damaged or cut short ({error}).", _REPLACE) from error


def decode_raster(data: bytes) -> Raster:
    with _opened(data) as image:
        lossy = image.format in ("JPEG", "MPO") or (image.format == "WEBP" and b"VP8 " in data[:64])
        container = str(image.format)
        if image.mode == "P":
            return _palette_raster(image)
        if _has_deep_colour(image, data):
            values = _decode_deep_colour(data)
        elif image.mode == "1":
            # Pillow's booleans are 0/255 bytes underneath.
            bits = np.asarray(image).view(np.uint8) != 0
            return Raster(bits, f"1-bit {container}")
        elif image.mode in ("CMYK", "YCbCr", "LAB", "HSV", "PA"):
            values = np.asarray(image.convert("RGBA" if image.mode == "PA" else "RGB"))
        else:
            values = np.asarray(image)
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    channels = 1 if values.ndim == 2 else values.shape[2]
    depth = "float" if values.dtype.kind == "f" else f"{values.dtype.itemsize * 8}-bit"
    encoding = f"{depth} {('grey', 'grey and alpha', 'RGB', 'RGBA')[channels - 1]} {container}"
    if channels in (1, 3):
        return Raster(values, encoding, lossy=lossy)
    colour = values[..., 0] if channels == 2 else values[..., :3]
    return Raster(colour, encoding, alpha=values[..., -1], lossy=lossy)


def _palette_raster(image: Image.Image) -> Raster:
    indices = np.asarray(image)
    stored = np.array(image.getpalette() or [], np.uint8).reshape(-1, 3)[:256]
    palette = np.zeros((256, 3), np.uint8)
    palette[: len(stored)] = stored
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


def _has_deep_colour(image: Image.Image, data: bytes) -> bool:
    """Pillow keeps only the high byte of 16-bit colour, which turns a 0/1 mask into zeros."""
    if image.mode not in ("RGB", "RGBA", "LA"):
        return False
    if image.format == "PNG":
        return data[_PNG_BIT_DEPTH_OFFSET] == 16
    bits_per_sample = getattr(image, "tag_v2", {}).get(258, ())
    return 16 in np.atleast_1d(bits_per_sample)


def _decode_deep_colour(data: bytes) -> Array:
    values = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None:
        raise ValueError("its 16-bit colour data cannot be decoded")
    return values[..., [2, 1, 0, 3][: values.shape[2]]]


def read_photo_header(data: bytes) -> PhotoHeader:
    with _opened(data) as image:
        # Asking a PNG with no EXIF in its header would decode all of it; Pillow turns TIFFs itself.
        tagged = "exif" in image.info and image.format != "TIFF"
        orientation = image.getexif().get(_EXIF_ORIENTATION, 1) if tagged else 1
        return PhotoHeader(*image.size, orientation if orientation in range(1, 9) else 1)


def decode_photo(data: bytes, orientation: int = 1) -> Array:
    """H×W×3 RGB bytes, turned as the EXIF value `orientation` says."""
    with _opened(data) as image:
        if image.mode.startswith(("I", "F")):
            rgb = cv2.cvtColor(_stretched(np.asarray(image)), cv2.COLOR_GRAY2RGB)
        else:
            rgb = np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    return turned(rgb, orientation)


def _stretched(values: Array) -> Array:
    """Deep grey photos rarely fill their range, and would show as black."""
    values = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
    low, high = float(values.min()), float(values.max())
    return ((values - low) * (255 / (high - low or 1)) + 0.5).astype(np.uint8)


def turned(pixels: Array, orientation: int) -> Array:
    if orientation >= 5:
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels)
