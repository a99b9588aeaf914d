"""Tells from its pixels what kind of picture a file holds."""

from dataclasses import dataclass
from enum import Enum

import cv2
import numpy as np

from segviewer.model.config import SourceSpec
from segviewer.pixels import Array
from segviewer.pixels.channels import (
    class_scores,
    distinct,
    holds_class_scores,
    packed_colors,
    plane_of,
    rounded,
)
from segviewer.pixels.decode import Raster

REVISION = 1
"""Part of the cache's keys. Raise it when `describe` gives another answer for the same file."""

_PIXELS_EXAMINED = 1_000_000
_PIXELS_COMPARED = 50_000
_MANY_VALUES = 24
_MANY_COLOURS = 300
_JPEG_NOISE = 40


class Kind(Enum):
    """The values are what messages call each kind."""

    IDS = "maps of ids"
    COLOURS = "colour masks"
    SOFT = "probabilities or alpha"
    LOSSY = "lossy masks"
    SCORES = "class scores"
    PHOTO = "photos"


@dataclass(frozen=True)
class Sample:
    """What one file holds."""

    kind: Kind
    values: frozenset[int] = frozenset()
    """The ids or packed colours other than 0; for scores, the classes other than the first."""
    has_zero: bool = True
    has_voc_palette: bool = False
    pixels: int = 0
    may_be_photo: bool = False
    """Whether its grey levels are spread and textured as a photo's are."""

    @property
    def ids(self) -> frozenset[int]:
        """Its values without the negative ones, which can only mark void."""
        return frozenset(value for value in self.values if value > 0)

    @property
    def is_binary(self) -> bool:
        return self.kind in (Kind.IDS, Kind.COLOURS) and len(self.values) <= 1

    @property
    def is_flat(self) -> bool:
        """Whether every pixel has the same value, other than 0."""
        return len(self.values) == 1 and not self.has_zero

    @property
    def is_one_colour(self) -> bool:
        return self.kind is Kind.COLOURS and self.is_flat

    @property
    def has_void_rim(self) -> bool:
        """Whether it is a mask of 0 and 1 with the usual void value."""
        return self.kind is Kind.IDS and self.values == {1, 255}

    @property
    def is_photo(self) -> bool:
        """Nobody saves probabilities as JPEG and leaves hardly any of them near 0 or 1."""
        return self.kind is Kind.PHOTO or (self.kind is Kind.LOSSY and self.may_be_photo)


def describe(raster: Raster, spec: SourceSpec) -> Sample:
    """Raises InputError for a volume, or a channel that the file lacks."""
    size = raster.values.size
    if holds_class_scores(raster):
        classes = len(class_scores(raster, spec))
        return Sample(Kind.SCORES, frozenset(range(1, classes)), pixels=size)
    values = rounded(plane_of(raster, spec)).pixels
    values = values[:: values.shape[0] * values.shape[1] // _PIXELS_EXAMINED + 1]
    if values.ndim == 3:
        return _describe_colours(values, raster)
    if values.dtype.kind == "f":
        # Rasters mark missing data with NaN or a vast number, and neither is an id.
        values = np.where(np.abs(values) < 2**32, values, 0)
    if values.dtype.kind == "f" and (values != np.round(values)).any():
        return Sample(Kind.SOFT, pixels=size)
    found = distinct(values).astype(np.int64)
    if raster.lossy or _is_soft(values, found):
        kind = Kind.LOSSY if raster.lossy else Kind.SOFT
        return Sample(kind, pixels=size, may_be_photo=_is_like_a_grey_photo(values))
    return _exact(Kind.IDS, found, raster)


def _exact(kind: Kind, found: Array, raster: Raster) -> Sample:
    palette = raster.palette
    is_voc = palette is not None and palette[[1, 15]].tolist() == [[128, 0, 0], [192, 128, 128]]
    values = frozenset(found.tolist())
    return Sample(kind, values - {0}, 0 in values, is_voc, raster.values.size)


def _describe_colours(colours: Array, raster: Raster) -> Sample:
    found = np.unique(packed_colors(colours))
    area = colours.shape[0] * colours.shape[1]
    has_many = len(found) > min(_MANY_COLOURS, max(area // 2, _MANY_VALUES))
    if raster.lossy:
        is_photo = has_many and not _has_two_colours(colours)
        return Sample(Kind.PHOTO if is_photo else Kind.LOSSY, pixels=raster.values.size)
    # A map of objects on black may give each of hundreds its own colour, but fills regions with it.
    is_lit = np.count_nonzero(colours.max(axis=2) > 16) * 2 > area
    if has_many and (is_lit or len(found) * 20 > np.count_nonzero(colours.any(axis=2))):
        return Sample(Kind.PHOTO, pixels=raster.values.size)
    return _exact(Kind.COLOURS, found, raster)


def _has_two_colours(colours: Array) -> bool:
    """Whether it is a background and one other colour, but for the noise of compression."""
    pixels = colours.reshape(-1, 3)
    pixels = pixels[:: len(pixels) // _PIXELS_COMPARED + 1].astype(np.int32)
    for _ in range(2):
        is_near = np.abs(pixels - np.median(pixels, axis=0)).max(axis=1) <= _JPEG_NOISE
        if is_near.mean() < 0.4:
            return False
        pixels = pixels[~is_near]
        if not len(pixels):
            break
    return True


def _is_soft(values: Array, found: Array) -> bool:
    """An id fills regions, where a level seldom equals its neighbours."""
    if len(found) < 4 or found[-2] < 64:
        return False
    if len(found) < _MANY_VALUES and found[-1] not in (255, 65535):
        return False
    inner = values[:-1, :-1]
    is_flat = (inner == values[1:, :-1]) & (inner == values[:-1, 1:])
    index = np.searchsorted(found, inner)
    flat = np.bincount(index[is_flat], minlength=len(found))
    every = np.bincount(index.ravel(), minlength=len(found))
    return bool(np.count_nonzero(flat * 3 < every) * 2 >= len(found))


def _is_like_a_grey_photo(values: Array) -> bool:
    """A model's levels crowd near two values, and are smooth between; a photo's do neither."""
    rows = values[:: values.size // _PIXELS_COMPARED + 1].astype(np.float32)
    low, high = float(rows.min()), float(rows.max())
    if rows.shape[1] < 3 or high - low < _JPEG_NOISE:
        return False
    levels = (rows - low) / (high - low)
    if np.mean((levels < 0.04) | (levels > 0.96)) > 0.5 or not np.diff(rows, 2).any():
        return False
    _, is_light = cv2.threshold((levels * 255).astype(np.uint8), 0, 1, cv2.THRESH_OTSU)
    is_dark = is_light == 0
    gap = levels[~is_dark].mean() - levels[is_dark].mean()
    explained_by_two_levels = is_dark.mean() * (1 - is_dark.mean()) * gap**2 / levels.var()
    return bool(explained_by_two_levels < 0.87)
