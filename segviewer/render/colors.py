"""Colours that carry meaning. Those shown together differ in lightness as well as hue."""

import colorsys
from collections.abc import Mapping

import cv2
import numpy as np

from segviewer.model.config import ClassSpec
from segviewer.pixels import Array
from segviewer.tasks.kind import Rgb

ROLE_COLORS = {"raw": "#ffb84d", "test": "#24e3c2", "reference": "#ffffff"}
# After Okabe and Ito's palette for colour-blind readers, brightened for a dimmed photo.
GOOD = "#56b4e9"
BAD = "#ff5a1f"
NEUTRAL = "#e8e4d0"
LEAKED = "#ffc21a"
MISSED = "#4d7cff"
UNMATCHED_REFERENCE = "#f5e642"
BAND = "#b48cff"
IGNORED = "#8a8f98"
BACKDROP = "#15171c"

_GOLDEN = 0x9E3779B9


def rgb(color: str) -> Rgb:
    return int(color[1:3], 16), int(color[3:5], 16), int(color[5:7], 16)


def hex_of(color: Rgb) -> str:
    return "#{:02x}{:02x}{:02x}".format(*color)


def class_color(class_id: int, classes: Mapping[int, ClassSpec]) -> str:
    spec = classes.get(class_id)
    if spec and spec.color:
        return spec.color.lower()
    if class_id == 0:
        return "#30343c"
    # In integers, so that neighbouring ids stay apart however large they are.
    hue = (class_id * _GOLDEN % 2**32) / 2**32
    red, green, blue = colorsys.hls_to_rgb(hue, (0.62, 0.5, 0.72)[class_id % 3], 0.8)
    return hex_of((round(red * 255), round(green * 255), round(blue * 255)))


def heat_colors() -> Array:
    """256 RGB rows, from dark to bright."""
    ramp = np.linspace(60, 255, 256).astype(np.uint8)[:, None]
    return cv2.applyColorMap(ramp, cv2.COLORMAP_INFERNO)[:, 0, ::-1]
