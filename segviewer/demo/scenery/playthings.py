"""Bicycles, kites and balloons: large colours held together by thin lines."""

import numpy as np

from segviewer.demo.drawing.curves import box, heading, lathe, oval, spline
from segviewer.demo.drawing.scene import (
    GLAZE,
    JOINERY,
    PLASTER,
    SATIN,
    Finish,
    Part,
    darker,
    lighter,
    rgb,
)
from segviewer.demo.drawing.shapes import fill, stroke
from segviewer.demo.scenery.palettes import CREAM, INK, STEEL, Palette, Rng

_WICKER = rgb("#c48f55")
# Nothing lies close behind things in the sky, so they drop no shadow.
_RUBBER = Finish("round", 0.6)
_CANVAS = Finish("turned", 0.1, "plaster")


def bicycle(rng: Rng, palette: Palette) -> list[Part]:
    parts = []
    for x in (-40, 40):
        rays = heading(np.arange(0, 360, 22.5) + rng.uniform(0, 20))
        spokes = stroke(0.3, *([(x, 26), ray * 22 + (x, 26)] for ray in rays))
        parts += [
            Part(spokes | stroke(1.6, oval(x, 26, 22)), lighter(STEEL, 0.4)),
            Part(stroke(4, oval(x, 26, 24.3)), INK, SATIN),
            Part(stroke(2.6, oval(x, 26, 28, None, 25, 170)), palette.main, GLAZE),
        ]
    crank, seat, head = (-6, 23), (-17, 60), (27, 63)
    bar = [seat, head] if rng.random() < 0.6 else spline((-11, 38), (8, 45), head)
    tubes = stroke(3.6, [seat, crank, (29, 55)], bar, [(26, 66), (33, 42), (40, 26)])
    stays = stroke(2.4, [crank, (-40, 26), seat])
    steering = spline((26, 66), (24, 75), (17, 78), (10, 76))
    saddle = spline((-29, 72), (-21, 73), (-10, 71), (-12, 69), (-25, 67), closed=True)
    parts += [
        Part(stroke(0.8, [(-6, 29), (-40, 28.5), (-40, 23.5), (-6, 17)]), INK),
        Part(stroke(2, [seat, (-20, 70)], steering), STEEL, GLAZE),
        Part(tubes | stays, palette.main, GLAZE),
        Part(fill(oval(-6, 23, 6.5), oval(-40, 26, 2.5), oval(40, 26, 2.5)), STEEL, GLAZE),
        Part(stroke(1.8, [crank, (1, 13)], [(-3, 13), (5, 13)]), INK, SATIN),
        Part(fill(saddle) | stroke(3, [(15, 77.6), (9, 76)]), rgb("#7d4a30"), SATIN),
    ]
    if rng.random() < 0.7:
        weave = stroke(0.7, *([(28, y), (52, y)] for y in np.arange(60, 74, 2.6)))
        basket = fill([(31, 58), (47, 58), (50, 74), (28, 74)])
        parts.append(Part(basket, _WICKER, JOINERY, ((weave, darker(_WICKER, 0.3)),)))
    return parts


def kite(rng: Rng, palette: Palette) -> list[Part]:
    half = rng.uniform(27, 33)
    top, left, bottom, right, cross = (0, 104), (-half, 78), (0, 28), (half, 78), (0, 78)
    sway = rng.uniform(6, 11)
    tail = spline(bottom, (sway, 15), (-sway, 2), (-sway - 8, -14), (-34, -18), (-46, -30))
    bow = np.array([(-5, -3.5), (-5, 3.5), (5, -3.5), (5, 3.5)])
    bows = [bow + point for point in tail[10::10]]
    panels = (
        (fill([top, cross, right]), palette.second),
        (fill([left, cross, bottom]), palette.third),
        (fill([right, cross, bottom]), lighter(palette.main, 0.15)),
        (fill(oval(0, 78, 9)), CREAM),
        (stroke(0.8, [top, bottom], [left, right]), darker(palette.wood, 0.4)),
    )
    return [
        Part(stroke(0.6, tail), INK, category="cord"),
        Part(fill(*bows[::2]), palette.main),
        Part(fill(*bows[1::2]), palette.second),
        Part(fill([top, left, bottom, right]), palette.main, PLASTER, panels),
    ]


def balloons(rng: Rng, palette: Palette) -> list[Part]:
    colours = (palette.third, palette.second, palette.main, CREAM, palette.main)
    spots = np.array([(-14, 86), (16, 88), (-31, 62), (32, 63), (0, 62)])
    strings, skins = [], []
    for (x, y), colour in zip(spots + rng.uniform(-4, 4, (5, 2)), colours, strict=True):
        cos, sin = heading(-x * 0.55)
        turn = np.array([[cos, sin], [-sin, cos]])
        knots = (0, -19), (11, -11), (15.5, 3), (10, 15), (0, 18), (-10, 15), (-15.5, 3), (-11, -11)
        skin = spline(*knots, closed=True) @ turn + (x, y)
        neck = np.array([(0, -17), (2.4, -22), (-2.4, -22)]) @ turn + (x, y)
        strings.append(spline(neck.mean(0), (x * 0.25, 24), (0, 10), (x * 0.15, -6)))
        skins.append(Part(fill(skin, neck), colour, _RUBBER))
    return [Part(stroke(0.45, *strings), INK, category="cord"), *skins]


def hot_air_balloon(rng: Rng, palette: Palette) -> list[Part]:
    profile = (8, 22), (19, 36), (33, 56), (36, 73), (29, 90), (15, 99), (0.5, 101)
    side = spline(*profile)
    seams = np.sin(np.linspace(-np.pi / 2, np.pi / 2, 2 * rng.integers(4, 6)))
    gores = [
        np.concatenate([side * (a, 1), side[::-1] * (b, 1)])
        for a, b in zip(seams[1:-1:2], seams[2::2], strict=True)
    ]
    stripes = (fill(*gores), palette.second), (stroke(5, [(-20, 22), (20, 22)]), palette.third)
    ropes = stroke(0.5, *([(x * 7.5, 23), (x * 5.5, 9)] for x in (-1, -0.35, 0.35, 1)))
    return [
        Part(ropes, INK, category="cord"),
        Part(fill(box(-6.5, 0, 6.5, 10, 2)), _WICKER, _CANVAS),
        Part(fill(lathe(*profile)), palette.main, _CANVAS, stripes),
    ]
