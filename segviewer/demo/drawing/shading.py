"""The colour of one part: paint, texture, and the relief that its outline suggests."""

import cv2
import numpy as np

from segviewer.demo.drawing.scene import Colour, Part
from segviewer.demo.drawing.shapes import Coverage
from segviewer.pixels import Array
from segviewer.pixels.geometry import Box, as_bytes

# Unit vectors; x runs right, y down and z towards the viewer.
_LIGHT = (-0.52, -0.52, 0.68)
_GLINT = (-0.43, -0.33, 0.84)
_BEVEL_PX = 2.5


def solid(colour: Colour, height: int, width: int) -> Array:
    return cv2.repeat(np.array([[colour]], np.float32), height, width)


def blend(below: Array, above: Array, share: Array) -> Array:
    return cv2.blendLinear(below, above, 1 - share, share)


def tinted(plane: Array, weights: Colour, offsets: Colour = (0, 0, 0)) -> Array:
    """One plane spread over three channels, each `plane` × weight + offset."""
    return cv2.merge([plane * w + offset for w, offset in zip(weights, offsets, strict=True)])


def soften(plane: Array, sigma: float) -> Array:
    """Nearly a Gaussian blur, at a cost that does not grow with `sigma`."""
    side = 2 * max(1, round(sigma - 0.5)) + 1
    for _ in range(3):
        plane = cv2.blur(plane, (side, side))
    return plane


def smooth_noise(rng: np.random.Generator, window: Box, cell_x: float, cell_y: float) -> Array:
    cells = int(window.height / cell_y) + 2, int(window.width / cell_x) + 2
    noise = rng.standard_normal(cells, np.float32)
    return cv2.resize(noise, (window.width, window.height), interpolation=cv2.INTER_CUBIC)


def shaded(part: Part, window: Box, coverage: Coverage, rng: np.random.Generator) -> Array:
    """Float RGB for every pixel of `window`, as if the part covered it all."""
    colour = _paint(part, window)
    if part.finish.texture:
        texture = _texture(part.finish.texture, window, rng)
        colour *= tinted(texture, (0.85, 1.0, 1.15), (1, 1, 1))
    if part.finish.relief == "flat":
        return colour
    normal = _normals(_relief(part.finish.relief, coverage))
    lit, glint = (
        np.maximum(x * normal[0] + y * normal[1] + z * normal[2], 0) for x, y, z in (_LIGHT, _GLINT)
    )
    # Shade is cool and light is warm, and the ground throws a little back on the undersides.
    lit += 0.22 * np.maximum(normal[0] * 0.7 + normal[1] * 0.7, 0) ** 2
    colour *= tinted(lit, (0.52, 0.54, 0.47), (0.62, 0.60, 0.65))
    highlight = (0.8 * cv2.pow(glint, 70) + 0.25 * cv2.pow(glint, 10)) * part.finish.gloss
    return blend(colour, solid((1, 1, 0.97), window.height, window.width), highlight)


def _paint(part: Part, window: Box) -> Array:
    colour = solid(part.colour, window.height, window.width)
    if part.fade is not None:
        ramp = np.linspace(part.colour, part.fade, window.height, dtype=np.float32)
        colour = cv2.repeat(ramp[:, None], 1, window.width)
    for shape, ink in part.decals:
        colour = blend(colour, solid(ink, window.height, window.width), shape.cover(window).share)
    return colour


def _texture(kind: str, window: Box, rng: np.random.Generator) -> Array:
    if kind == "wood":
        rings = np.sin(9 * smooth_noise(rng, window, 330, 26))
        grain: Array = 0.022 * rings + 0.022 * smooth_noise(rng, window, 45, 1.5)
        return grain
    return 0.007 * smooth_noise(rng, window, 45, 45) + 0.011 * smooth_noise(rng, window, 2, 2)


def _relief(kind: str, coverage: Coverage) -> Array:
    """Height towards the viewer, in pixels."""
    if kind == "turned":
        # Each row of a turned body is a half circle as wide as the row.
        columns = np.arange(coverage.share.shape[1], dtype=np.float32)
        widths = coverage.share.sum(1, keepdims=True)
        centre = (coverage.share * columns).sum() / max(widths.sum(), 1)
        radii = cv2.GaussianBlur(widths / 2 + 1, (1, 0), 0, sigmaY=2.5)
        heights: Array = np.sqrt(np.maximum(radii**2 - (columns - centre) ** 2, 0))
        return heights
    if not coverage.centres.any():
        return coverage.share
    depth = cv2.distanceTransform(as_bytes(coverage.centres), cv2.DIST_L2, 5)
    radius = min(float(depth.max()), _BEVEL_PX if kind == "bevelled" else 120)
    depth = np.minimum(depth, radius)
    # Blurring hides the creases that a distance map has along its skeleton.
    return soften(np.sqrt(depth * (2 * radius - depth)), radius / 6)


def _normals(height: Array) -> tuple[Array, Array, Array]:
    x = cv2.Sobel(height, cv2.CV_32F, 1, 0, scale=-1 / 8)
    y = cv2.Sobel(height, cv2.CV_32F, 0, 1, scale=-1 / 8)
    z = 1 / np.sqrt(1 + x * x + y * y)
    return x * z, y * z, z
