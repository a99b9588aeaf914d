"""Arrays as image files."""

import io

import numpy as np
from PIL import Image

from segviewer.pixels import Array
from segviewer.pixels.photos import decode_photo


def as_jpeg(photo_rgb: Array) -> tuple[bytes, Array]:
    """The file, and the pixels read back from it.

    Stages are made from the latter, so that replaying a refiner on the corpus reproduces them.
    """
    file = io.BytesIO()
    Image.fromarray(photo_rgb).save(file, "JPEG", quality=92, subsampling=0)
    return file.getvalue(), decode_photo(file.getvalue())


def as_grey_png(shares: Array) -> bytes:
    """Booleans, or numbers from 0 to 1, as 0 to 255."""
    return as_png(np.rint(shares * 255.0).astype(np.uint8))


def as_png(values: Array, palette: bytes | None = None) -> bytes:
    image = Image.fromarray(values)
    if palette is not None:
        image.putpalette(palette)
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()
