"""Paths and outlines, as (N, 2) arrays of points. Angles are in degrees."""

import numpy as np
from numpy.typing import ArrayLike

from segviewer.pixels import Array

_STEPS_PER_SPAN = 12


def spline(*knots: ArrayLike, closed: bool = False) -> Array:
    """A Catmull-Rom curve through the knots. Giving a knot twice makes a corner."""
    points = np.array(knots, float)
    ends = (points[-1:], points, points[:2]) if closed else (points[:1], points, points[-1:])
    padded = np.concatenate(ends)[:, None]
    a, b, c, d = padded[:-3], padded[1:-2], padded[2:-1], padded[3:]
    t = np.linspace(0, 1, _STEPS_PER_SPAN, endpoint=False)[:, None]
    spans = b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))
    return np.concatenate([spans.reshape(-1, 2), padded[-2]])


def heading(degrees: ArrayLike) -> Array:
    """Unit vectors, turned from the x axis towards the y axis."""
    radians = np.radians(degrees)
    return np.stack([np.cos(radians), np.sin(radians)], axis=-1)


def oval(
    x: float, y: float, rx: float, ry: float | None = None, start: float = 0, stop: float = 360
) -> Array:
    return heading(np.linspace(start, stop, 73)) * (rx, rx if ry is None else ry) + (x, y)


def box(x0: float, y0: float, x1: float, y1: float, radius: float = 0) -> Array:
    """A rectangle with x0 < x1 and y0 < y1, its corners rounded by `radius`."""
    x0, y0, x1, y1 = x0 + radius, y0 + radius, x1 - radius, y1 - radius
    corners = np.array([(x1, y1), (x0, y1), (x0, y0), (x1, y0)], float)
    if not radius:
        return corners
    arcs = heading(np.linspace(0, 90, 8) + np.arange(0, 360, 90)[:, None])
    points: Array = (corners[:, None] + radius * arcs).reshape(-1, 2)
    return points


def ribbon(path: Array, *widths: float) -> Array:
    """The outline of `path` drawn with a width that passes through evenly spaced `widths`."""
    tangent = np.gradient(path, axis=0)
    normal = tangent[:, ::-1] * (-1, 1) / (np.hypot(*tangent.T)[:, None] + 1e-9)
    profile = spline(*enumerate(widths))
    width = np.interp(np.linspace(0, len(widths) - 1, len(path)), *profile.T)
    offset = normal * width[:, None] / 2
    return np.concatenate([path + offset, (path - offset)[::-1]])


def lathe(*profile: tuple[float, float], tilt: float = 0.2) -> Array:
    """A turned body seen from slightly above, from (radius, height) knots given bottom first."""
    side = spline(*profile)
    (foot, bottom), (mouth, top) = side[0], side[-1]
    return np.concatenate(
        [
            side,
            oval(0, top, mouth, mouth * tilt, 0, 180),
            side[::-1] * (-1, 1),
            oval(0, bottom, foot, foot * tilt, 180, 360),
        ]
    )


def leaf(base: ArrayLike, degrees: float, length: float, width: float, bend: float = 0) -> Array:
    start = np.asarray(base, float)
    middle = start + heading(degrees) * length / 2
    spine = spline(start, middle, middle + heading(degrees + bend) * length / 2)
    return ribbon(spine, 0, width * 0.85, width, width * 0.65, 0)


def strands(roots: Array, degrees: ArrayLike, length: ArrayLike, curl: ArrayLike = 0) -> Array:
    """(N, 6, 2) paths that leave `roots` on a heading and turn by `curl` on their way."""
    turn = np.reshape(degrees, (-1, 1)) + np.reshape(curl, (-1, 1)) * np.linspace(0, 1, 5)
    steps = heading(turn) * np.reshape(length, (-1, 1, 1)) / 5
    travelled = np.pad(np.cumsum(steps, axis=1), ((0, 0), (1, 0), (0, 0)))
    points: Array = np.reshape(roots, (-1, 1, 2)) + travelled
    return points
