"""A shelf and a table of plainly coloured things, each of which words can pick out."""

from dataclasses import dataclass

import numpy as np

from segviewer.demo.drawing.curves import box, lathe, oval
from segviewer.demo.drawing.scene import (
    GLAZE,
    HEIGHT,
    JOINERY,
    TIMBER,
    TURNED_GLAZE,
    WIDTH,
    Instance,
    Part,
    SyntheticScene,
    darker,
    lighter,
    placed,
    rgb,
)
from segviewer.demo.drawing.shapes import fill, stroke
from segviewer.demo.scenery import architecture, tableware
from segviewer.demo.scenery.palettes import CREAM, STEEL, Palette, Rng, pick

COLOURS = {
    "red": rgb("#dd4b45"),
    "yellow": rgb("#f2bd2e"),
    "green": rgb("#3f9e62"),
    "blue": rgb("#3479c4"),
    "purple": rgb("#8b55bd"),
}
_WALLS = tuple(map(rgb, ("#d5e0dc", "#ecdfd8", "#d9e0ea", "#e9e4d6", "#e1dce8")))
_WOOD = rgb("#dcc9b6")
_SHELF_Y, _HORIZON_Y, _TABLE_Y = 196, 352, 424


@dataclass(frozen=True)
class Thing:
    number: int
    """Its id in the instance map."""
    kind: str
    colour: str
    on_shelf: bool
    x: float
    instance: Instance


def _vase(rng: Rng, palette: Palette) -> list[Part]:
    belly, top = rng.uniform(25, 29), rng.uniform(104, 114)
    body = lathe((15, 3), (belly - 3, 18), (belly, 40), (17, 70), (10, top - 18), (15, top))
    pattern = tableware.decoration(rng, belly, 38, palette.second)
    return [
        Part(fill(body), palette.main, TURNED_GLAZE, pattern),
        Part(fill(oval(0, top, 14, 3)), darker(palette.main, 0.4)),
    ]


def _ball(rng: Rng, palette: Palette) -> list[Part]:
    star = [
        (radius * np.sin(angle) - 5, radius * np.cos(angle) + 42)
        for angle, radius in zip(np.arange(10) * np.pi / 5 + rng.random(), (19, 8) * 5, strict=True)
    ]
    seam = stroke(5, oval(0, 58, 44, 30, 200, 340))
    pattern = pick(rng, (fill(star), fill(star), seam))
    return [Part(fill(oval(0, 37, 37)), palette.main, GLAZE, ((pattern, CREAM),))]


def _bowl(rng: Rng, palette: Palette) -> list[Part]:
    rim, top = rng.uniform(48, 53), rng.uniform(38, 43)
    body = lathe((19, 3), (22, 7), (rim - 11, 18), (rim, top))
    dots = fill(*(oval(x, top - 21 + x * x / 260, 3) for x in range(-30, 31, 15)))
    return [
        Part(fill(body), palette.main, TURNED_GLAZE, ((dots, CREAM),)),
        Part(fill(oval(0, top, rim, rim * 0.2)), lighter(palette.main, 0.2)),
        Part(fill(oval(0, top - 0.6, rim - 3, rim * 0.2 - 2)), darker(palette.main, 0.25)),
    ]


_MODELS = {"mug": tableware.mug, "vase": _vase, "ball": _ball, "bowl": _bowl}
KINDS = tuple(_MODELS)


def _setting(rng: Rng) -> list[Instance]:
    wall = pick(rng, _WALLS)
    build = pick(rng, (architecture.painted_wall, architecture.tiled_wall))
    top = fill(box(-20, _HORIZON_Y, WIDTH + 20, HEIGHT + 20))
    table = Part(top, darker(_WOOD, 0.06), TIMBER, fade=lighter(_WOOD, 0.2))
    brackets = stroke(5, *([(x, _SHELF_Y + 10), (x, _SHELF_Y + 34)] for x in (130, 510)))
    board = fill(box(70, _SHELF_Y, 570, _SHELF_Y + 13, 3))
    shelf = Part(brackets, darker(STEEL, 0.25), JOINERY), Part(board, darker(_WOOD, 0.12), JOINERY)
    return [
        build(rng, Palette(wall, _WOOD, wall, wall, wall)),
        Instance("table", "ground", (table,)),
        Instance("shelf", "furniture", shelf),
    ]


def _cast(rng: Rng) -> list[tuple[str, str]]:
    """Seven kinds and colours, no two alike: three of one kind, two of another, one of the rest."""
    kinds = [KINDS[at] for at in rng.permutation(len(KINDS))]
    colours = [list(COLOURS)[at] for at in rng.permutation(len(COLOURS))]
    cast = [
        (kinds[k], colours[c])
        for k, c in zip((0, 0, 0, 1, 1, 2, 3), (0, 1, 2, 3, 0, 1, 3), strict=True)
    ]
    return [cast[at] for at in rng.permutation(len(cast))]


def display(rng: Rng) -> tuple[SyntheticScene, list[Thing]]:
    """The things come in reading order: the shelf from the left, then the table."""
    spots = [(x, True) for x in (160, 320, 480)] + [(x, False) for x in (96, 245, 395, 544)]
    things = []
    for number, ((kind, colour), (x, on_shelf)) in enumerate(
        zip(_cast(rng), spots, strict=True), 1
    ):
        main = COLOURS[colour]
        parts = _MODELS[kind](rng, Palette(main, main, main, darker(main, 0.2), main))
        centre = x + rng.uniform(-6, 6)
        foot = _SHELF_Y - 1 if on_shelf else _TABLE_Y + rng.uniform(-16, 14)
        mirrored, scale = bool(rng.integers(2)), rng.uniform(1.15, 1.32)
        # A mug is modelled round its body, so its handle would lean into the next thing.
        shift = 12 * scale * (1 if mirrored else -1) * (kind == "mug")
        shown = placed(parts, centre + shift, foot, scale, mirrored=mirrored)
        instance = Instance(kind, kind, shown, None if on_shelf else foot)
        things.append(Thing(number, kind, colour, on_shelf, centre, instance))
    instances = (*_setting(rng), *(thing.instance for thing in things))
    lighting = pick(rng, ("daylight", "daylight", "golden"))
    return SyntheticScene(instances, lighting, _HORIZON_Y, seed=int(rng.integers(2**32))), things
