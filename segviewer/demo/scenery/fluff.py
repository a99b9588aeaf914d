"""Subjects with no sharp outline, for mattes.

None of their parts drops a shadow, so the photo is exactly the subject laid over its backdrop.
"""

import numpy as np

from segviewer.demo.drawing.curves import heading, lathe, leaf, oval, ribbon, spline, strands
from segviewer.demo.drawing.scene import Colour, Finish, Part, darker, lighter, mix, rgb
from segviewer.demo.drawing.shapes import fill, stroke
from segviewer.demo.scenery.palettes import CREAM, GREENS, INK, Palette, Rng, pick

_SOFT = Finish("round")
_SHINY = Finish("round", 0.8)
_HAIR = 0.08


def _fur(rng: Rng, x: float, y: float, rx: float, ry: float, colour: Colour) -> list[Part]:
    """An oval body under three coats of hair that fall away from its middle."""
    parts = [Part(fill(oval(x, y, rx, ry)), colour, _SOFT)]
    for tone, inner in ((darker(colour, 0.14), 0.5), (colour, 0.6), (lighter(colour, 0.4), 0.05)):
        count = int(16 * (rx + ry))
        angles = rng.uniform(0, 360, count)
        roots = heading(angles) * np.sqrt(rng.uniform(inner, 1, (count, 1))) * (rx, ry) + (x, y)
        droop = -40 * heading(angles)[:, 0] + rng.normal(0, 25, count)
        hairs = strands(roots, angles + rng.normal(0, 12, count), rng.uniform(2, 8, count), droop)
        parts.append(Part(stroke(_HAIR, *hairs), lighter(tone, 0.1), fade=darker(tone, 0.12)))
    return parts


def _eyes(x: float, y: float, apart: float, radius: float) -> Part:
    glints = fill(*(oval(x + dx - 0.7, y + 0.9, radius / 3) for dx in (-apart, apart)))
    pupils = fill(*(oval(x + dx, y, radius) for dx in (-apart, apart)))
    return Part(pupils, INK, decals=((glints, CREAM),))


def chick(rng: Rng, palette: Palette) -> list[Part]:
    down, horn = mix(rgb("#fbd34f"), CREAM, rng.uniform(0, 0.3)), rgb("#ee8836")
    toes = [[(x, 18), (x, 4), (x + dx, 0)] for x in (-10, 9) for dx in (-6, 0, 6)]
    return [
        Part(stroke(2, *toes), horn, _SOFT),
        *_fur(rng, -2, 38, rng.uniform(28, 33), 25, down),
        *_fur(rng, 7, 70, 20, 19, lighter(down, 0.12)),
        _eyes(10, 73, 8.5, 2.4),
        Part(fill([(6, 68), (10.5, 70.5), (15, 68), (10.5, 62)]), horn, _SOFT),
    ]


def kitten(rng: Rng, palette: Palette) -> list[Part]:
    coat, pink = pick(rng, (rgb("#eda35c"), rgb("#b9b4bd"), rgb("#f3e4cf"))), rgb("#ee9a9a")
    sides = (-1, 1)
    ears = fill(*(leaf((13 * s, 70), 90 - 20 * s, 30, 19) for s in sides))
    lining = fill(*(leaf((15 * s, 77), 90 - 20 * s, 19, 9) for s in sides))
    tail = spline((18, 9), (38, 12), (45, 28), (41, 44))
    roots = tail[rng.integers(len(tail), size=700)]
    brush = strands(roots, rng.uniform(-60, 200, 700), rng.uniform(5, 11, 700), 25)
    whiskers = [
        spline((6 * s, 60), (22 * s, 61 + y / 2), (40 * s, 59 + y))
        for s in sides
        for y in (-6, 0, 6)
    ]
    mouth = [oval(2.3 * s, 59.5, 2.3, 2.3, 180, 360) for s in sides]
    return [
        Part(stroke(9, tail), coat, _SOFT),
        Part(stroke(_HAIR, *brush), lighter(coat, 0.3), fade=darker(coat, 0.12)),
        *_fur(rng, 0, 28, 25, 26, coat),
        Part(fill(oval(-9, 3, 7.5, 5), oval(9, 3, 7.5, 5)), lighter(coat, 0.6), _SOFT),
        Part(ears, coat, _SOFT, ((lining, pink),)),
        *_fur(rng, 0, 66, 23, 18, lighter(coat, 0.1)),
        _eyes(0, 68, 9.5, 3.3),
        Part(stroke(0.5, *mouth), darker(coat, 0.6)),
        Part(fill([(-2.6, 63), (2.6, 63), (0, 59.5)]), darker(pink, 0.15)),
        Part(stroke(0.2, *whiskers), CREAM),
    ]


def dandelion(rng: Rng, palette: Palette) -> list[Part]:
    centre, radius = np.array([-8, 60]), rng.uniform(25, 30)
    angles = rng.uniform(0, 360, 190)
    # Seeds cover a sphere, so most of them appear near its rim.
    tips = centre + heading(angles) * radius * np.sqrt(1 - rng.random((190, 1)) ** 2)
    stalks = [np.array([centre, tip]) for tip in tips]
    adrift = np.column_stack([np.linspace(34, 68, 5), rng.uniform(55, 92, 5)])
    stalks += [np.array([tip - (4, 9), tip]) for tip in adrift]
    roots = np.repeat(np.vstack([tips, adrift]), 11, axis=0)
    facing = np.repeat([*angles, *[65] * 5], 11) + rng.uniform(-95, 95, len(roots))
    heart = strands(centre, rng.uniform(0, 360, 420), rng.uniform(9, 21, 420))
    return [
        Part(stroke(2.4, spline((2, -20), (-1, 22), centre)), GREENS[2], _SOFT),
        Part(fill(oval(-8, 60, 8)) | stroke(_HAIR, *heart), CREAM),
        Part(stroke(_HAIR, *stalks), CREAM, opacity=0.8),
        Part(fill(oval(-8, 60, 4.5)), rgb("#b59a62"), _SOFT),
        Part(stroke(_HAIR, *strands(roots, facing, 6)), (1, 1, 1), opacity=0.9),
    ]


def feather(rng: Rng, palette: Palette) -> list[Part]:
    quill = spline((-34, 4), (-8, 34 + rng.uniform(0, 10)), (36, 88))
    along = np.linspace(0.2, 1, 330)
    roots = np.column_stack([np.interp(along, np.linspace(0, 1, 25), axis) for axis in quill.T])
    reach = 7 + 21 * np.sin(np.pi * along**1.1) ** 0.7
    colour, tip = lighter(palette.second, 0.15), lighter(palette.main, 0.3)
    parts = [Part(fill(ribbon(quill[6:], 2, 16, 18, 14, 2)), tip, fade=colour)]
    for side in (-1, 1):
        # Barbs cling together in locks, which leaves gaps between them.
        locks = np.repeat(rng.normal(0, 4, 22), 15)
        angles = 50 + side * (58 - 36 * along) + locks + rng.normal(0, 1.5, 330)
        barbs = strands(roots, angles, reach * rng.uniform(0.85, 1.1, 330), -side * 18)
        down = strands(roots[:70], 50 + side * rng.uniform(40, 130, 70), 15, rng.normal(0, 70, 70))
        parts.append(Part(stroke(_HAIR, *barbs), tip, fade=colour))
        parts.append(Part(stroke(_HAIR, *down), CREAM))
    return [*parts, Part(fill(ribbon(quill, 2, 2, 1.2, 0.3)), CREAM, _SOFT)]


def bottle(rng: Rng, palette: Palette) -> list[Part]:
    belly, level = rng.uniform(21, 26), rng.uniform(38, 46)
    glass = lathe((belly - 3, 3), (belly, 14), (belly, 48), (9, 67), (7, 78), (8, 86))
    drink = lathe((belly - 5, 5), (belly - 2, 14), (belly - 1, level))
    label = lathe((belly + 0.4, 17), (belly + 0.8, 31), tilt=0.05)
    shine = spline((5 - belly, 36), (5 - belly, 49), (-7, 63))
    return [
        Part(fill(lathe((5, 79), (6.5, 95))), rgb("#c99a66"), Finish("turned", 0, "plaster")),
        Part(fill(glass), rgb("#d5f2ea"), _SHINY, opacity=0.28),
        Part(fill(drink), palette.second, Finish("turned", 0.4), opacity=0.7),
        Part(stroke(1, glass), CREAM, opacity=0.55),
        Part(stroke(2.2, shine), (1, 1, 1), opacity=0.7),
        Part(fill(label), CREAM, Finish("turned"), ((fill(oval(0, 24, 5)), palette.main),)),
    ]
