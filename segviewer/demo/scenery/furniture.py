"""Chairs and lamps."""

import numpy as np

from segviewer.demo.drawing.curves import box, lathe, oval, ribbon, spline
from segviewer.demo.drawing.scene import (
    GLAZE,
    PAPER,
    SATIN,
    TURNED_CLAY,
    TURNED_GLAZE,
    Part,
    darker,
    lighter,
    rgb,
)
from segviewer.demo.drawing.shapes import fill, stroke
from segviewer.demo.scenery.palettes import BRASS, CREAM, INK, Palette, Rng, pick


def chair(rng: Rng, palette: Palette) -> list[Part]:
    return pick(rng, (_spindle_chair, _armchair))(rng, palette)


def _spindle_chair(rng: Rng, palette: Palette) -> list[Part]:
    def legs(top: float, foot: float, y: float) -> list[np.ndarray]:
        return [ribbon(spline((s * top, 44), (s * foot, y)), 4, 4.6, 2.8) for s in (-1, 1)]

    fan = np.linspace(-1, 1, rng.integers(5, 8))
    spindles = stroke(2, *([(16 * x, 48), (22 * x, 92 - 2 * x * x)] for x in fan))
    crest = stroke(9, spline((-24, 91), (0, 95), (24, 91)))
    seat = spline((-26, 44), (0, 40), (26, 44), (20, 51), (-20, 51), closed=True)
    rungs = stroke(2, [(-22, 19), (22, 19)], [(-22, 19), (-15, 25)], [(22, 19), (15, 25)])
    return [
        Part(fill(*legs(13, 17, 7)), darker(palette.main, 0.22), SATIN),
        Part(rungs | fill(*legs(18, 25, -1)), palette.main, SATIN),
        Part(spindles, palette.main, SATIN),
        Part(crest, palette.main, SATIN),
        Part(fill(seat), palette.main, SATIN),
        Part(fill(box(-20, 45, 20, 54, 4.5)), palette.second, SATIN),
    ]


def _armchair(rng: Rng, palette: Palette) -> list[Part]:
    legs = [ribbon(spline((x, 28), (x * 1.3, y)), 5, 2.4) for x, y in ((27, -1), (17, 6))]
    buttons = fill(*(oval(x, y, 1.2) for x in (-15, 0, 15) for y in (64, 77)))
    tufting = ((buttons, darker(palette.main, 0.35)),)
    side = pick(rng, (-8, 8))
    corners = (side - 13, 44), (side + 12, 43), (side + 14, 67), (side - 11, 69)
    return [
        Part(fill(*legs, *(leg * (-1, 1) for leg in legs)), darker(palette.wood, 0.4), SATIN),
        Part(fill(box(-32, 30, 32, 92, 15)), palette.main, SATIN, tufting),
        Part(fill(box(-36, 23, 36, 36, 5)), darker(palette.main, 0.12), SATIN),
        Part(fill(spline(*corners, closed=True)), palette.second, SATIN),
        Part(fill(box(-30, 33, 30, 46, 6)), lighter(palette.main, 0.12), SATIN),
        Part(fill(box(-42, 26, -29, 60, 6.5), box(29, 26, 42, 60, 6.5)), palette.main, SATIN),
    ]


def lamp(rng: Rng, palette: Palette) -> list[Part]:
    return pick(rng, (_desk_lamp, _table_lamp))(rng, palette)


def _desk_lamp(rng: Rng, palette: Palette) -> list[Part]:
    elbow, neck = np.array([rng.uniform(-46, -36), 52]), np.array([6, rng.uniform(84, 92)])
    arms = [np.array([(-20, 8), elbow, neck]) + shift for shift in ((-2, 1.5), (2, -1.5))]
    aim = np.array([[0.82, 0.57], [-0.57, 0.82]])
    dome = lathe((22, -32), (19, -19), (9, -9), (7, 2), (3, 5), tilt=0.05) @ aim + neck
    cord = spline((-34, 3), (-46, 5), (-54, -1), (-64, -3), (-72, 4))
    return [
        Part(stroke(0.9, cord), INK, category="cord"),
        Part(stroke(1.8, *arms), BRASS, GLAZE),
        Part(fill(lathe((19, 2), (18, 6), (5, 11)) - (20, 0)), palette.main, TURNED_GLAZE),
        Part(fill(oval(elbow[0], elbow[1], 4.4)), palette.main, GLAZE),
        Part(fill(oval(0, -32, 8) @ aim + neck), rgb("#fff3c4")),
        Part(fill(dome), palette.main, GLAZE),
    ]


def _table_lamp(rng: Rng, palette: Palette) -> list[Part]:
    belly, top = rng.uniform(15, 20), rng.uniform(15, 22)
    base = lathe((10, 2), (belly, 13), (belly - 2, 28), (6, 41), (4, 47))
    pleats = stroke(
        0.6, *([(33 * x, 52), (top * x, 100)] for x in np.sin(np.linspace(-1.3, 1.3, 15)))
    )
    cord = spline((8, 5), (24, 6), (33, 0), (46, -2), (56, 5))
    return [
        Part(stroke(0.9, cord), INK, category="cord"),
        Part(stroke(2.5, [(0, 44), (0, 60)]) | fill(oval(13, 42, 1.5)), BRASS, GLAZE),
        Part(stroke(0.6, [(13, 58), (13, 43)]), BRASS, PAPER, category="cord"),
        Part(fill(base), palette.main, TURNED_GLAZE),
        Part(
            fill(lathe((32, 59), (top, 96), tilt=0.12)),
            lighter(palette.second, 0.25),
            TURNED_CLAY,
            ((pleats, darker(palette.second, 0.05)),),
            fade=lighter(palette.second, 0.6),
        ),
        Part(fill(oval(0, 96, top - 0.6, top * 0.11)), CREAM),
    ]
