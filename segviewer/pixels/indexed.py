"""Pictures as indices into a palette, which take a quarter of the memory and time of RGBA."""

import io
import zlib
from typing import NamedTuple

import numpy as np
from PIL import Image

from segviewer.pixels import Array, Photo
from segviewer.pixels.codec import picture_to_png

_PALETTE_SIZE = 256


class IndexedPicture(NamedTuple):
    """`palette` has a row of RGBA for each index."""

    indices: Array
    palette: Array

    def rgba(self) -> Photo:
        rgba: Photo = self.palette.view(np.uint32)[:, 0][self.indices][..., None].view(np.uint8)
        return rgba

    def to_png(self) -> bytes:
        if len(self.palette) > _PALETTE_SIZE:
            return picture_to_png(self.rgba())
        image, file = Image.fromarray(self.indices.astype(np.uint8, copy=False)), io.BytesIO()
        image.putpalette(self.palette.tobytes(), "RGBA")
        # For flat areas, run lengths compress as well as a search does, in a quarter of the time.
        image.save(file, "PNG", compress_type=zlib.Z_RLE)
        return file.getvalue()

    def is_shown_by(self, image: Image.Image) -> bool:
        """Whether an opened PNG holds this picture, with a palette or without."""
        if image.size != self.indices.shape[::-1]:
            return False
        if image.mode != "P":
            return np.array_equal(np.asarray(image), self.rgba())
        swatch = image.crop((0, 0, 1, 1)).resize((len(self.palette), 1))
        swatch.putdata(range(len(self.palette)))
        has_colors = np.array_equal(np.asarray(swatch.convert("RGBA"))[0], self.palette)
        return has_colors and np.array_equal(np.asarray(image), self.indices)
