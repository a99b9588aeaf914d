"""Reads TIFF files by their stored values, with tifffile.

Pillow reads them as they would look: it inverts min-is-white files, keeps only the high byte of
16-bit colour, and refuses most files with more than three bands.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from segviewer.pixels import Array
from segviewer.pixels.limits import check_bytes, check_size, damage_as_input_error, volume_error
from segviewer.pixels.orientation import ORIENTATION_TAG, turned

_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_GDAL_NODATA_TAG = 42113
_MOST_BANDS_AS_PAGES = 16


def is_tiff(data: bytes) -> bool:
    return data.startswith(_SIGNATURES)


class Tiff:
    """The one picture in a TIFF file. Its size and values are upright."""

    def __init__(self, file: Any, *, bands_may_be_pages: bool) -> None:
        self._page = self._image = page = file.pages.first
        # Pyramids and GDAL add previews and validity masks as further pages.
        pages = sum(not (each.is_reduced or each.is_mask) for each in file.pages)
        self._band_axis: int | None = page.axes.find("S") if "S" in page.axes else None
        if pages > 1 or page.imagedepth > 1:
            self._image = file.series[0]
            self._band_axis = _band_axis_of_pages(self._image) if bands_may_be_pages else None
            if self._band_axis is None:
                raise volume_error(max(pages, page.imagedepth))
        sides = list(self._image.shape)
        self.bands: int = 1 if self._band_axis is None else sides.pop(self._band_axis)
        stated = page.tags.valueof(ORIENTATION_TAG, 1)
        self._orientation = int(stated) if stated in range(1, 9) else 1
        self.width, self.height = sides if self._orientation >= 5 else sides[::-1]
        check_size(self.width, self.height)
        check_bytes(self._image.nbytes, f"Its shape {self._image.shape}")

        self.bits: int = int(np.max(page.bitspersample))
        self.photometric: str = getattr(page.photometric, "name", "")
        self.is_lossy: bool = "JPEG" in getattr(page.compression, "name", "")
        self._extra_samples = [getattr(each, "name", "") for each in page.extrasamples]

    @property
    def has_alpha(self) -> bool:
        """Whether the last of two or four bands is alpha."""
        is_alpha = self._extra_samples[-1:] in (["ASSOCALPHA"], ["UNASSALPHA"])
        is_unmarked_rgba = self.photometric == "RGB" and not self._extra_samples
        return self.bands in (2, 4) and (is_alpha or is_unmarked_rgba)

    @property
    def needs_colour_conversion(self) -> bool:
        """Whether its values become colours only by a conversion that Pillow knows."""
        is_premultiplied = "ASSOCALPHA" in self._extra_samples
        is_other_space = self.photometric in ("SEPARATED", "YCBCR", "CIELAB")
        return self.bits == 8 and (is_premultiplied or is_other_space)

    @property
    def palette(self) -> Array | None:
        """Rows of red, green and blue bytes, for a file of 8-bit or narrower indices."""
        if self.photometric != "PALETTE" or self.bits > 8 or self._page.colormap is None:
            return None
        return np.asarray(self._page.colormap.T >> 8, np.uint8)

    @property
    def nodata(self) -> float | None:
        """The value that GDAL marks as missing data."""
        stated = self._page.tags.valueof(_GDAL_NODATA_TAG)
        return float(stated.replace(",", ".")) if stated else None

    def values(self) -> Array:
        """H×W, or H×W×bands."""
        values = self._image.asarray(maxworkers=1)
        if self._band_axis is not None:
            values = np.moveaxis(values, self._band_axis, -1)
        return turned(values, self._orientation)


def _band_axis_of_pages(series: Any) -> int | None:
    """Channels, and a short axis of an array that tifffile saved, are bands; depth is not."""
    if series.ndim != 3:
        return None
    axis = int(np.argmin(series.shape))
    is_array = series.kind == "shaped" and series.axes[0] == "Q"
    is_short = series.shape[axis] <= _MOST_BANDS_AS_PAGES
    return axis if series.axes[axis] == "C" or (is_array and is_short) else None


@contextmanager
def open_tiff(data: bytes, *, bands_may_be_pages: bool = False) -> Iterator[Tiff]:
    """The picture in a TIFF file's bytes. Anything that goes wrong raises InputError."""
    import tifffile  # It is slow to load, and most corpora hold no TIFF.

    with damage_as_input_error(), tifffile.TiffFile(io.BytesIO(data)) as file:
        page = file.pages.first
        ends = np.add(page.dataoffsets, page.databytecounts)
        if ends.max() > len(data):
            raise ValueError("its pixels end after the file does")
        yield Tiff(file, bands_may_be_pages=bands_may_be_pages)
