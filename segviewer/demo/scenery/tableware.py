"""Things that stand on a table."""

import numpy as np

from segviewer.demo.drawing.curves import box, heading, lathe, leaf, oval, ribbon, spline, strands
from segviewer.demo.drawing.scene import (
    GLAZE,
    JOINERY,
    SATIN,
    TURNED_GLAZE,
    Colour,
    Decal,
    Part,
    darker,
    lighter,
    rgb,
)
from segviewer.demo.drawing.shapes import fill, stroke
from segviewer.demo.scenery.palettes import BRASS, CREAM, GREENS, Palette, Rng, pick


def decoration(rng: Rng, radius: float, y: float, accent: Colour) -> tuple[Decal, ...]:
    """A pattern that wraps round a turned body at height `y`."""

    def hoop(offset: float) -> np.ndarray:
        return oval(0, y + offset, radius * 1.08, radius * 0.2, 180, 360)

    style = rng.integers(4)
    if style == 0:
        return (stroke(3, hoop(-8), hoop(8)), CREAM), (stroke(6, hoop(0)), accent)
    if style == 1:
        dots = [
            oval(radius * x, y + row * 11 + radius * 0.2 * z, -3.2 * z, 3.2)
            for row in (-1, 0, 1)
            for x, z in heading(np.arange(195 + 13 * (row % 2), 350, 26))
        ]
        return ((fill(*dots), CREAM),)
    if style == 2:
        wave = hoop(0) + np.outer(np.sin(np.arange(73) * 0.7), (0, 3))
        return (stroke(17, hoop(0)), CREAM), (stroke(2.2, wave), accent)
    petals = [leaf((0, y - 3), angle, 16, 6.5) for angle in range(0, 360, 40)]
    return (fill(*petals), CREAM), (fill(oval(0, y - 3, 4.2)), accent)


def mug(rng: Rng, palette: Palette) -> list[Part]:
    top, foot = rng.uniform(66, 80), rng.uniform(22, 30)
    handle = spline((28, top - 15), (50, top - 11), (59, top / 2 + 4), (47, 21), (25, 14))
    body = lathe((foot, 4), (foot + 4, 14), (33, top / 2), (34, top))
    drink = (fill(oval(0, top - 4, 30, 6)), rgb("#6b3f2a"))
    parts = [
        Part(stroke(8, handle), palette.main, GLAZE),
        Part(fill(body), palette.main, TURNED_GLAZE, decoration(rng, 33, top / 2, palette.second)),
        Part(fill(oval(0, top, 33, 6.6)), darker(CREAM, 0.18), decals=(drink,)),
        Part(stroke(2, oval(0, top, 33.2, 6.6)), CREAM),
    ]
    if rng.random() < 0.6:
        spoon = ribbon(spline((-12, top - 3), (-21, top + 12), (-31, top + 25)), 2, 2, 3, 5)
        parts.append(Part(fill(spoon, oval(-31, top + 25, 2.5)), BRASS, GLAZE))
    return parts


def teapot(rng: Rng, palette: Palette) -> list[Part]:
    belly, top = rng.uniform(37, 42), rng.uniform(56, 64)
    spout = spline((-30, 20), (-48, 27), (-56, 46), (-68, top - 2))
    body = lathe((22, 4), (belly - 5, 14), (belly, 31), (belly - 7, top - 11), (19, top))
    lid = lathe((21, top), (17, top + 5), (8, top + 9), (1, top + 10))
    if rng.random() < 0.5:
        grip = spline((28, top - 13), (51, top - 7), (63, 39), (53, 22), (32, 16))
        handle = Part(stroke(6, grip), palette.main, GLAZE)
    else:
        handle = Part(stroke(4, oval(0, top, 30, 37, -25, 205)), darker(palette.wood, 0.3), SATIN)
    return [
        handle,
        Part(fill(ribbon(spout, 22, 14, 9, 7)), palette.main, GLAZE),
        Part(fill(body), palette.main, TURNED_GLAZE, decoration(rng, belly, 34, palette.second)),
        Part(fill(oval(0, top + 14, 5)), palette.second, GLAZE),
        Part(fill(lid), lighter(palette.main, 0.12), TURNED_GLAZE),
    ]


def doughnut(rng: Rng, palette: Palette) -> list[Part]:
    angles = np.linspace(0, 360, 145)
    phase = rng.uniform(0, 6)
    drips = 2 * np.sin(np.radians(angles) * 9 + phase) + 1.3 * np.sin(np.radians(angles) * 4)
    edge = heading(angles) * (41 + drips[:, None]) * (1, 0.9) + (0, 46)
    spots = heading(rng.uniform(0, 360, 60)) * rng.uniform(23, 35, (60, 1)) * (1, 0.9) + (0, 46)
    sprinkles = strands(spots, rng.uniform(0, 360, 60), 3.6)
    inks = (CREAM, palette.second, palette.third, palette.main)
    icing = pick(rng, (rgb("#f58fae"), rgb("#6d3f2e"), rgb("#ee6f91")))
    return [
        Part(fill(oval(0, 43, 47, 44)).without(oval(0, 45, 13, 11)), rgb("#e8ad66"), SATIN),
        Part(
            fill(edge).without(oval(0, 46, 17, 15)),
            icing,
            GLAZE,
            tuple((stroke(1.7, *sprinkles[i::4]), ink) for i, ink in enumerate(inks)),
        ),
    ]


def oranges(rng: Rng, palette: Palette) -> list[Part]:
    peel = pick(rng, (rgb("#f7962f"), rgb("#f4c63f")))
    return [
        Part(fill(oval(-22, 27, 25, 23)), peel, SATIN),
        Part(fill(leaf((-22, 47), 50, 30, 11, -40)), GREENS[1], SATIN),
        Part(fill(oval(18, 20, 24, 22)), peel, SATIN, ((fill(oval(20, 36, 2, 1.3)), GREENS[0]),)),
    ]


def books(rng: Rng, palette: Palette) -> list[Part]:
    parts = []
    for level, colour in enumerate((palette.third, palette.main, palette.second)):
        left, y = rng.uniform(-54, -42) + 3 * level, level * 16
        right = left + 96 - 7 * level
        bands = stroke(2, *([(x, y), (x, y + 16)] for x in (left + 9, left + 14, right - 10)))
        title = fill(box(left + 28, y + 6, right - 26, y + 10))
        spine = fill(box(left, y, right, y + 16, 2.5))
        parts.append(Part(spine, colour, JOINERY, ((bands | title, CREAM),)))
    return parts
