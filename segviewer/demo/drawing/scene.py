"""What a picture holds. A scene has no pixels, so one geometry can be rendered in several ways."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from segviewer.demo.drawing.curves import heading
from segviewer.demo.drawing.shapes import Shape

WIDTH, HEIGHT = 640, 480

Colour = tuple[float, float, float]
Decal = tuple[Shape, Colour]


def rgb(code: str) -> Colour:
    red, green, blue = bytes.fromhex(code.removeprefix("#"))
    return red / 255, green / 255, blue / 255


def mix(first: Colour, second: Colour, share: float) -> Colour:
    red, green, blue = (a + (b - a) * share for a, b in zip(first, second, strict=True))
    return red, green, blue


def lighter(colour: Colour, share: float) -> Colour:
    return mix(colour, (1.0, 0.99, 0.95), share)


def darker(colour: Colour, share: float) -> Colour:
    return mix(colour, (0.12, 0.08, 0.14), share)


@dataclass(frozen=True)
class Finish:
    relief: Literal["flat", "bevelled", "round", "turned"] = "flat"
    gloss: float = 0.0
    texture: Literal["plaster", "wood"] | None = None
    shadow: float = 0.0
    """How much the part darkens what lies just behind it."""


PLAIN = Finish()
PAPER = Finish(shadow=0.2)
PLASTER = Finish(texture="plaster")
TIMBER = Finish(texture="wood")
JOINERY = Finish("bevelled", 0.1, "plaster", 0.3)
SATIN = Finish("round", 0.12, None, 0.22)
GLAZE = Finish("round", 0.55, None, 0.22)
TURNED_CLAY = Finish("turned", 0.06, "plaster", 0.22)
TURNED_GLAZE = Finish("turned", 0.55, None, 0.22)


@dataclass(frozen=True)
class Part:
    shape: Shape
    colour: Colour
    finish: Finish = PLAIN
    decals: tuple[Decal, ...] = ()
    """Patterns painted on the part. They never reach beyond it, so they change no reference."""
    fade: Colour | None = None
    """The colour at the bottom, if it differs from that at the top."""
    opacity: float = 1.0
    category: str | None = None
    """Its class in a label map, if that is not its instance's."""


@dataclass(frozen=True)
class Instance:
    """One thing, as parts from back to front."""

    name: str
    category: str
    parts: tuple[Part, ...]
    foot_y: float | None = None
    """The row where it meets the ground, if it stands there and casts a shadow."""


@dataclass(frozen=True)
class SyntheticScene:
    instances: tuple[Instance, ...]
    """From back to front."""
    lighting: str = "daylight"
    horizon_y: float = HEIGHT
    """The row where the ground meets the wall or the sky."""
    indoors: bool = True
    out_of_focus: int = 0
    """How many of the rearmost instances the lens blurs."""
    seed: int = 0


def placed(
    parts: Iterable[Part],
    x: float,
    y: float,
    scale: float,
    *,
    mirrored: bool = False,
    degrees: float = 0,
) -> tuple[Part, ...]:
    """Parts modelled with y upwards, moved so that their origin lands on pixel (x, y)."""
    cos, sin = heading(degrees)
    matrix = np.array([[cos, -sin], [-sin, -cos]]) * (-scale if mirrored else scale, scale)
    offset = np.array([x, y])
    return tuple(
        replace(
            part,
            shape=part.shape.transformed(matrix, offset),
            decals=tuple((shape.transformed(matrix, offset), ink) for shape, ink in part.decals),
        )
        for part in parts
    )
