"""Potted plants and cut flowers."""

import numpy as np

from segviewer.demo.drawing.curves import heading, lathe, leaf, oval, spline
from segviewer.demo.drawing.scene import (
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
from segviewer.demo.scenery.palettes import BRASS, CREAM, GREENS, Palette, Rng, pick
from segviewer.demo.scenery.tableware import decoration


def potted_plant(rng: Rng, palette: Palette) -> list[Part]:
    pot = lathe((13, 2), (17, 14), (18.5, 31))
    hoops = stroke(1.6, *(oval(0, y, 20, 4, 180, 360) for y in (19, 23)))
    return [
        Part(fill(pot), palette.main, TURNED_CLAY, ((hoops, CREAM),)),
        Part(fill(oval(0, 31, 18.5, 3.7)), lighter(palette.main, 0.3)),
        Part(fill(oval(0, 30.8, 16.5, 2.7)), rgb("#4b352c")),
        *pick(rng, (_broad_leaves, _fronds))(rng),
    ]


def _broad_leaves(rng: Rng) -> list[Part]:
    stems, leaves = [], []
    for index, lean in enumerate(np.linspace(-52, 52, 8) + rng.uniform(-5, 5, 8)):
        reach = rng.uniform(36, 46) if index % 2 else rng.uniform(18, 28)
        tip = heading(90 - lean) * reach + (0, 33)
        stems.append(spline((lean / 9, 30), (tip[0] * 0.42, 13 + tip[1] * 0.58), tip))
        angle, length, green = 90 - lean * 1.4, rng.uniform(24, 30), GREENS[index % 3]
        vein = stroke(0.5, [tip, tip + heading(angle) * length * 0.75])
        blade = fill(leaf(tip - heading(angle), angle, length, length * 0.56, -lean * 0.2))
        leaves.append(Part(blade, green, SATIN, ((vein, lighter(green, 0.4)),)))
    return [Part(stroke(1.1, *stems), GREENS[0], PAPER), *leaves]


def _fronds(rng: Rng) -> list[Part]:
    parts = []
    for index, lean in enumerate(np.array([-42, 42, -20, 20, 0]) + rng.uniform(-5, 5, 5)):
        tip = heading(90 - lean) * rng.uniform(52, 62) + (0, 30)
        stem = spline((lean / 9, 30), (tip[0] * 0.35, 12 + tip[1] * 0.6), tip)
        blades = [leaf(tip, 90 - lean * 1.4, 12, 5.5)]
        for step in range(8, 24, 3):
            dx, dy = stem[step + 1] - stem[step]
            along = np.degrees(np.arctan2(dy, dx))
            side = 1 if step % 2 else -1
            blades.append(leaf(stem[step], along + 48 * side, 15, 7, -15 * side))
        parts.append(Part(fill(*blades) | stroke(1, stem), GREENS[index % 3], SATIN))
    return parts


def flowers(rng: Rng, palette: Palette) -> list[Part]:
    stems, leaves, blooms = [], [], []
    for index, lean in enumerate(np.linspace(-36, 36, 5) + rng.uniform(-4, 4, 5)):
        head = heading(90 - lean) * (rng.uniform(44, 50) if index % 2 else 32) + (0, 42)
        stem = spline((lean / 14, 42), (head[0] * 0.35, 21 + head[1] / 2), head)
        stems.append(stem)
        leaves.append(leaf(stem[7], 90 - lean * 2 + rng.uniform(-20, 20), 17, 5.5, -lean))
        turn = rng.uniform(0, 40)
        petals = [leaf(head, turn + angle, 12, 6) for angle in range(0, 360, 36)]
        colour = (palette.second, CREAM, lighter(palette.second, 0.35))[index % 3]
        blooms.append(Part(fill(*petals), colour, SATIN))
        blooms.append(Part(fill(oval(head[0], head[1], 3.2)), darker(BRASS, 0.25), SATIN))
    vase = fill(lathe((10, 2), (18, 12), (17, 26), (7, 37), (8, 44)))
    pattern = decoration(rng, 19, 19, palette.third) if rng.random() < 0.4 else ()
    return [
        Part(vase, palette.main, TURNED_GLAZE, pattern, category="crockery"),
        Part(fill(oval(0, 44, 6.8, 1.2)), darker(palette.main, 0.5), category="crockery"),
        Part(stroke(1, *stems) | fill(*leaves), GREENS[1], SATIN),
        *blooms,
    ]
