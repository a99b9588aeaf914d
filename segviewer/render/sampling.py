"""Samples pictures at screen resolution, so that drawing costs the same for any size of photo."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from weakref import WeakValueDictionary

import cv2
import numpy as np

from segviewer.pixels import Array
from segviewer.pixels.geometry import Box, bounding_box
from segviewer.render.viewport import Viewport

_Level = tuple[Array, ...]


def _level(scale: float, width: int, height: int) -> int:
    """How often to halve the picture for a screen pixel to cover one or two cells."""
    wanted = max(0, math.floor(math.log2(1 / scale) + 1e-9))
    return min(wanted, max(width, height).bit_length())


class _Pyramid:
    """A picture at its own size, a half, a quarter and so on. Levels are made when asked for."""

    def __init__(self, whole: _Level, halve: Callable[[_Level], _Level]) -> None:
        self._levels = {0: whole}
        self._halve = halve

    def at(self, number: int) -> _Level:
        if number in self._levels:
            return self._levels[number]
        if number == 2 and 1 not in self._levels:
            # The first level is thrice the size of all later ones, so it is kept only if used.
            finer = self._halve(self._levels[0])
        else:
            finer = self.at(number - 1)
        self._levels[number] = self._halve(finer)
        return self._levels[number]

    @property
    def reduced_arrays(self) -> list[Array]:
        # The copy is safe from a loading thread that adds a level.
        return [array for number, level in self._levels.copy().items() if number for array in level]


def _own_bytes(array: Array) -> int:
    """A read-only array belongs to the case, whose memory is counted once elsewhere."""
    return array.nbytes if array.flags.writeable else 0


@dataclass(frozen=True)
class _ScreenAxis:
    """The screen pixels from `start` on, with the first and last cell that each one covers."""

    start: int
    first: Array
    last: Array

    @classmethod
    @lru_cache(maxsize=64)
    def of(cls, origin: float, scale: float, screen: int, low: int, high: int) -> "_ScreenAxis":
        if scale >= 1:
            first = last = np.floor(origin + (np.arange(screen) + 0.5) / scale).astype(np.intp)
        else:
            # Each cell goes to the screen pixel that holds its centre, so none is skipped.
            bounds = np.ceil(origin + np.arange(screen + 1) / scale - 0.5).astype(np.intp)
            first, last = bounds[:-1], np.maximum(bounds[1:] - 1, bounds[:-1])
        start, stop = int(np.searchsorted(last, low)), int(np.searchsorted(first, high))
        first, last = (np.clip(cells[start:stop], low, high - 1) for cells in (first, last))
        return cls(start, first, last)

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + len(self.first))


def _axes(viewport: Viewport, level: int, box: Box) -> tuple[_ScreenAxis, _ScreenAxis]:
    cell = 1 << level
    scale = viewport.scale * cell
    top, bottom = box.top // cell, math.ceil(box.bottom / cell)
    left, right = box.left // cell, math.ceil(box.right / cell)
    rows = _ScreenAxis.of(viewport.top / cell, scale, viewport.height, low=top, high=bottom)
    columns = _ScreenAxis.of(viewport.left / cell, scale, viewport.width, low=left, high=right)
    return rows, columns


def _pick(cells: Array, rows: Array, columns: Array) -> Array:
    window = cells[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    # Picking columns is the slow step, so it is done on whichever array has fewer rows.
    if len(window) < len(rows):
        narrowed: Array = window.take(columns - columns[0], axis=1)
        picked: Array = narrowed.take(rows - rows[0], axis=0)
    else:
        narrowed = window.take(rows - rows[0], axis=0)
        picked = narrowed.take(columns - columns[0], axis=1)
    return picked


@dataclass(frozen=True)
class PlaneSample:
    """The least and the most of the values under each screen pixel of `place`."""

    place: tuple[slice, slice]
    least: Array
    most: Array


class Plane:
    """Integers that keep their extremes when zoomed out, so a hair or a pinhole never vanishes.

    With `flags`, each bit is a mask of its own.
    """

    def __init__(self, values: Array, *, flags: bool = False, everywhere: bool = False) -> None:
        self.values = values
        self._least = np.bitwise_and if flags else np.minimum
        self._most = np.bitwise_or if flags else np.maximum
        self._levels = _Pyramid((values, values), partial(_halved_extremes, flags=flags))
        self._everywhere = everywhere
        self._samples_in_use: WeakValueDictionary[Viewport, PlaneSample] = WeakValueDictionary()

    @property
    def nbytes(self) -> int:
        return sum(_own_bytes(array) for array in (self.values, *self._levels.reduced_arrays))

    @cached_property
    def box(self) -> Box | None:
        """The box around all that is not zero."""
        height, width = self.values.shape
        return Box(0, 0, width, height) if self._everywhere else bounding_box(self.values)

    def prepare(self, scale: float) -> int:
        """Builds what sampling at this scale needs."""
        level = _level(scale, *self.values.shape) if self.box else 0
        self._levels.at(level)
        return level

    def sample(self, viewport: Viewport) -> PlaneSample | None:
        """Samples the part that is not all zero. Returns None if none of that is on screen."""
        # A frame samples one plane for its spotlight, and again for its outlines.
        sample = self._samples_in_use.get(viewport) or self._sampled(viewport)
        if sample:
            self._samples_in_use[viewport] = sample
        return sample

    def _sampled(self, viewport: Viewport) -> PlaneSample | None:
        if self.box is None:
            return None
        level = self.prepare(viewport.scale)
        # The margin keeps the zeros that share a screen pixel with the box's edge.
        box = self.box.grown(2 << level, *self.values.shape[::-1])
        rows, columns = _axes(viewport, level, box)
        if not len(rows.first) or not len(columns.first):
            return None
        place = rows.span, columns.span
        if viewport.scale >= 1:
            picked = _pick(self.values, rows.first, columns.first)
            return PlaneSample(place, picked, picked)
        least, most = self._levels.at(level)
        return PlaneSample(
            place,
            _pooled(least, rows, columns, self._least),
            _pooled(most, rows, columns, self._most),
        )


def _halved_extremes(level: _Level, *, flags: bool) -> _Level:
    least, most = level
    if flags:
        return _halved(least, np.bitwise_and), _halved(most, np.bitwise_or)
    return _halved(least, np.minimum), _halved(most, np.maximum)


def _halved(cells: Array, join: np.ufunc) -> Array:
    if cells.shape[0] % 2 or cells.shape[1] % 2:
        cells = np.pad(cells, ((0, cells.shape[0] % 2), (0, cells.shape[1] % 2)), "edge")
    cells = join(cells[0::2], cells[1::2])
    halved: Array = join(cells[:, 0::2], cells[:, 1::2])
    return halved


def _pooled(cells: Array, rows: _ScreenAxis, columns: _ScreenAxis, join: np.ufunc) -> Array:
    left = columns.first[0]
    cells = cells[:, left : columns.last[-1] + 1]
    cells = join(cells[rows.first], cells[rows.last])
    # Picking rows of the turned array is quicker than picking columns.
    turned = _transposed(cells)
    return _transposed(join(turned[columns.first - left], turned[columns.last - left]))


def _transposed(cells: Array) -> Array:
    return cv2.transpose(cells) if cells.dtype == np.uint8 else np.ascontiguousarray(cells.T)


class ColorPlane:
    """A colour picture that is drawn in blocks when magnified, and smoothed when reduced."""

    def __init__(self, rgb: Array) -> None:
        self.height, self.width = rgb.shape[:2]
        self._rgb = rgb
        self._levels = _Pyramid((rgb,), _halved_picture)

    @property
    def nbytes(self) -> int:
        return sum(_own_bytes(array) for array in (self._rgb, *self._levels.reduced_arrays))

    def prepare(self, scale: float) -> int:
        level = _level(scale, self.width, self.height)
        self._levels.at(level)
        return level

    def sample(self, viewport: Viewport) -> tuple[tuple[slice, slice], Array] | None:
        level = self.prepare(viewport.scale)
        rows, columns = _axes(viewport, level, Box(0, 0, self.width, self.height))
        if not len(rows.first) or not len(columns.first):
            return None
        [cells], place = self._levels.at(level), (rows.span, columns.span)
        if viewport.scale >= 1:
            top, left = rows.first[0], columns.first[0]
            in_view = _rgba(cells[top : rows.first[-1] + 1, left : columns.first[-1] + 1])
            picked = _pick(in_view.view(np.uint32)[..., 0], rows.first - top, columns.first - left)
            return place, picked[..., None].view(np.uint8)
        cell = 1 << level
        x, y = viewport.to_image(columns.start + 0.5, rows.start + 0.5)
        step = 1 / viewport.scale / cell
        # Only the part in view is warped, since OpenCV 4 refuses a side of 32,767 pixels or more.
        left, top = max(int(x / cell) - 2, 0), max(int(y / cell) - 2, 0)
        right = left + math.ceil(len(columns.first) * step) + 5
        bottom = top + math.ceil(len(rows.first) * step) + 5
        to_cells = np.array([[step, 0, x / cell - 0.5 - left], [0, step, y / cell - 0.5 - top]])
        return place, cv2.warpAffine(
            _rgba(cells[top:bottom, left:right]),
            to_cells,
            (len(columns.first), len(rows.first)),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )


def _halved_picture(level: _Level) -> _Level:
    [picture] = level
    odd_rows, odd_columns = picture.shape[0] % 2, picture.shape[1] % 2
    if odd_rows or odd_columns:
        picture = cv2.copyMakeBorder(picture, 0, odd_rows, 0, odd_columns, cv2.BORDER_REPLICATE)
    return (cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),)


def _rgba(picture: Array) -> Array:
    return cv2.cvtColor(picture, cv2.COLOR_GRAY2RGBA if picture.ndim == 2 else cv2.COLOR_RGB2RGBA)


def borders(sample: PlaneSample, line_px: int) -> Array:
    """Marks the screen pixels at which a plane's value changes."""
    ids = sample.most
    edges = sample.least != ids
    edges[:, 1:] |= ids[:, 1:] != ids[:, :-1]
    edges[1:] |= ids[1:] != ids[:-1]
    # An even line straddles the border between the two pixels.
    anchor = (line_px - 1) // 2
    kernel = np.ones((line_px, line_px), np.uint8)
    return cv2.dilate(edges.view(np.uint8), kernel, anchor=(anchor, anchor))
