"""Opens image files with Pillow, under segviewer's size limit rather than Pillow's."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

import cv2
import imagecodecs
import numpy as np
from PIL import Image

from segviewer.pixels import Array
from segviewer.pixels.limits import check_size, damage_as_input_error, volume_error
from segviewer.support.errors import InputError

PNG_BIT_DEPTH_OFFSET = 24
_PLUGINS = {
    "PNG": "PIL.PngImagePlugin",
    "JPEG": "PIL.JpegImagePlugin",
    "BMP": "PIL.BmpImagePlugin",
    "GIF": "PIL.GifImagePlugin",
    "PPM": "PIL.PpmImagePlugin",
    "WEBP": "PIL.WebPImagePlugin",
    "TIFF": "PIL.TiffImagePlugin",
}
_SIGNATURE_BYTES = 16
_SAVE_AS_PNG = "Replace it with a good copy, or save it again as PNG."


@contextmanager
def open_image(data: bytes) -> Iterator[Image.Image]:
    """The image in a file's bytes. Anything that goes wrong with it raises InputError."""
    with damage_as_input_error(), _by_signature(data) as image:
        check_size(*image.size)
        # A phone's JPEG (MPO) carries only previews as further frames; `tiff` counts its own.
        frames = 1 if image.format in ("MPO", "TIFF") else getattr(image, "n_frames", 1)
        if frames > 1:
            raise volume_error(frames)
        yield image


def _by_signature(data: bytes) -> Image.Image:
    """`Image.open` would apply Pillow's lower limit, a global that belongs to the caller."""
    if not data:
        raise InputError("The file is empty.", _SAVE_AS_PNG)
    for name, plugin in _PLUGINS.items():
        if name not in Image.OPEN:
            import_module(plugin)
        make_image, accepts = Image.OPEN[name]
        if accepts and accepts(data[:_SIGNATURE_BYTES]):
            return make_image(io.BytesIO(data), "")
    if data.startswith(b"version https://git-lfs"):
        raise InputError("It is a Git LFS pointer, not an image.", "Run `git lfs pull`.")
    raise InputError("It is not an image in a known format.", _SAVE_AS_PNG)


def stored_values(image: Image.Image, data: bytes) -> Array:
    """The values of an open image. A plain grey PNG goes to libpng, which is twice as fast."""
    is_plain = image.format == "PNG" and image.mode == "L" and not image.info
    if is_plain and data[PNG_BIT_DEPTH_OFFSET] == 8:
        # Pillow has the last word on what is damaged: it forgives a wrong checksum.
        with suppress(imagecodecs.PngError):
            return imagecodecs.png_decode(data)
    return np.asarray(image)


def has_deep_png_colour(image: Image.Image, data: bytes) -> bool:
    """Pillow keeps only the high byte of 16-bit colour, which turns a 0/1 mask into zeros."""
    is_colour = image.mode in ("RGB", "RGBA", "LA")
    return image.format == "PNG" and is_colour and data[PNG_BIT_DEPTH_OFFSET] == 16


def deep_png_colour(data: bytes) -> Array:
    """The 16-bit values of a PNG, as RGB or RGBA."""
    values = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None:
        raise ValueError("its 16-bit colour data cannot be decoded")
    return values[..., [2, 1, 0, 3][: values.shape[2]]]
