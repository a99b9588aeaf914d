"""Filled and stroked regions, and the pixels that they cover."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from segviewer.pixels import Array
from segviewer.pixels.geometry import Box

# Odd, so that one sample of each pixel lies at its centre.
_SAMPLES = 3
_FRACTION_BITS = 4


class Stroke(NamedTuple):
    paths: tuple[Array, ...]
    width: float


class Coverage(NamedTuple):
    share: Array
    """How much of each pixel is covered, 0 to 1."""
    centres: Array
    """Whether each pixel's centre is covered."""


@dataclass(frozen=True, eq=False)
class Shape:
    """The union of `fills`, less `holes`, plus `strokes`."""

    fills: tuple[Array, ...] = ()
    holes: tuple[Array, ...] = ()
    strokes: tuple[Stroke, ...] = ()

    def __or__(self, other: "Shape") -> "Shape":
        return Shape(
            self.fills + other.fills, self.holes + other.holes, self.strokes + other.strokes
        )

    def without(self, *holes: Array) -> "Shape":
        return Shape(self.fills, self.holes + holes, self.strokes)

    def transformed(self, matrix: Array, offset: Array) -> "Shape":
        def moved(paths: tuple[Array, ...]) -> tuple[Array, ...]:
            return tuple(path @ matrix.T + offset for path in paths)

        scale = float(np.hypot(*matrix[0]))
        strokes = tuple(Stroke(moved(paths), width * scale) for paths, width in self.strokes)
        return Shape(moved(self.fills), moved(self.holes), strokes)

    def bounds(self) -> Box:
        paths = [*self.fills, *(path for stroke in self.strokes for path in stroke.paths)]
        points = np.concatenate(paths)
        reach = 1 + max((stroke.width / 2 for stroke in self.strokes), default=0)
        low, high = np.floor(points.min(0) - reach), np.ceil(points.max(0) + reach)
        return Box(int(low[0]), int(low[1]), int(high[0]), int(high[1]))

    def cover(self, window: Box) -> Coverage:
        canvas = np.zeros((window.height * _SAMPLES, window.width * _SAMPLES), np.uint8)

        def fixed(path: Array) -> Array:
            samples = (path - (window.left, window.top)) * _SAMPLES - 0.5
            fixed_point: Array = np.rint(samples * 2**_FRACTION_BITS).astype(np.int32)
            return fixed_point

        # One call per outline, because OpenCV would cancel their overlaps.
        for outlines, value in ((self.fills, 255), (self.holes, 0)):
            for outline in outlines:
                cv2.fillPoly(canvas, [fixed(outline)], (value,), shift=_FRACTION_BITS)
        for paths, width in self.strokes:
            thickness = max(1, round(width * _SAMPLES))
            lines = [fixed(path) for path in paths]
            cv2.polylines(canvas, lines, False, (255,), thickness, shift=_FRACTION_BITS)
        share = cv2.resize(canvas, (window.width, window.height), interpolation=cv2.INTER_AREA)
        centre = slice(_SAMPLES // 2, None, _SAMPLES)
        return Coverage(share.astype(np.float32) / 255, canvas[centre, centre] > 0)


def fill(*outlines: ArrayLike) -> Shape:
    return Shape(fills=tuple(np.asarray(outline, float) for outline in outlines))


def stroke(width: float, *paths: ArrayLike) -> Shape:
    """Lines with round ends. Those finer than a pixel come out translucent, as hair does."""
    return Shape(strokes=(Stroke(tuple(np.asarray(path, float) for path in paths), width),))
