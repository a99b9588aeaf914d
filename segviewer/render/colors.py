"""Colours that carry meaning. Those shown together differ in lightness as well as hue."""

import colorsys
from collections.abc import Iterable, Mapping
from itertools import cycle

import cv2
import numpy as np

from segviewer.model.config import ClassSpec
from segviewer.pixels import Array
from segviewer.tasks.kind import Rgb

ROLE_COLORS = {"raw": "#ffb84d", "test": "#24e3c2", "reference": "#ffffff"}
# After Okabe and Ito's palette for colour-blind readers, brightened for a dimmed photo.
GOOD = "#56b4e9"
BAD = "#ff5a1f"
STILL_WRONG = "#f5d0fe"
LEAKED = "#ffc21a"
MISSED = "#4d7cff"
CHANGED = "#e879f9"
ADDED = "#7ee081"
REMOVED = CHANGED
UNMATCHED_REFERENCE = "#f5e642"
BAND = "#b48cff"
IGNORED = "#8a8f98"
BACKDROP = "#15171c"
# Extra pixels are warm like leaked ones, and missing pixels are cool like missed ones.
KIND_COLORS = {
    "edge_outside": "#fff59a",
    "spill": LEAKED,
    "island": "#ff7b72",
    "filled_gap": "#c98a4b",
    "edge_inside": "#b9f0ff",
    "missing_part": MISSED,
    "missed_piece": "#b48cff",
    "hole": "#2fd0a5",
}

# Each stage's colour on a photo or a dark panel, with its twin for white paper. None of them is
# the blue of better or the orange of worse.
_STAGE_COLORS = {
    ROLE_COLORS["raw"]: "#b36b00",
    ROLE_COLORS["test"]: "#0c8573",
    "#c9a0ff": "#7c4dcc",
    "#ff8fc0": "#c72c76",
    "#b5e550": "#587f00",
    "#d9b8a0": "#80583c",
    "#f566ff": "#a512b0",
    "#fff59a": "#7d7400",
    "#4fc46a": "#17642b",
    "#aab6c8": "#4f5d73",
    "#c4fbff": "#00525c",
    "#e0677d": "#8c1730",
}

_GOLDEN = 0x9E3779B9


def stage_colors(stages: Iterable[str], *, on_light: bool = False) -> dict[str, str]:
    """One colour for each of a corpus's stages, which must all be given, in the corpus's order.

    Stages named raw and test keep the colours of those roles, and a lone stage has that of test.
    """
    names = list(stages)
    fixed: dict[str, str] = {name: ROLE_COLORS[name] for name in ("raw", "test") if name in names}
    if len(names) == 1:
        fixed = {names[0]: ROLE_COLORS["test"]}
    free = cycle(color for color in _STAGE_COLORS if color not in fixed.values())
    chosen = {name: fixed.get(name) or next(free) for name in names}
    if on_light:
        return {name: for_light_background(color) for name, color in chosen.items()}
    return chosen


def for_light_background(color: str) -> str:
    """The darker twin of a stage's colour. Any other colour is returned as it is."""
    return _STAGE_COLORS.get(color, color)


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
