"""Walls, floors, and what is set into them or hung on them."""

from itertools import pairwise

import numpy as np

from segviewer.demo.drawing.curves import box, leaf, oval, spline
from segviewer.demo.drawing.scene import (
    HEIGHT,
    JOINERY,
    PLASTER,
    TIMBER,
    WIDTH,
    Colour,
    Decal,
    Instance,
    Part,
    darker,
    lighter,
    mix,
    rgb,
)
from segviewer.demo.drawing.shapes import Shape, fill, stroke
from segviewer.demo.scenery.palettes import BRASS, CREAM, GREENS, INK, Palette, Rng, pick

_BRICKS = (rgb("#c9704f"), rgb("#d89a72"), rgb("#b95f4c"))


def _band(top: float, bottom: float) -> Shape:
    return fill(box(-20, top, WIDTH + 20, bottom))


def _wall(name: str, colour: Colour, decals: tuple[Decal, ...]) -> Instance:
    return Instance(name, "background", (Part(_band(-20, HEIGHT + 20), colour, PLASTER, decals),))


def _courses(rng: Rng, colour: Colour, width: int, height: int, spread: float) -> tuple[Decal, ...]:
    """Blocks in running bond, in three tones."""
    blocks = [
        box(x + 1, y + 1, x + width - 1, y + height - 1)
        for row, y in enumerate(range(-6, HEIGHT, height))
        for x in range(-(row % 2) * width // 2 - 9, WIDTH, width)
    ]
    tones = colour, lighter(colour, spread), darker(colour, spread * 0.7)
    choices = rng.integers(3, size=len(blocks))
    return tuple(
        (fill(*(blocks[i] for i in np.flatnonzero(choices == index))), tone)
        for index, tone in enumerate(tones)
    )


def painted_wall(rng: Rng, palette: Palette) -> Instance:
    stripes = fill(*(box(x, 0, x + 26, HEIGHT) for x in range(-8, WIDTH, 52)))
    x = rng.uniform(220, 420)
    arch = fill(box(x - 170, 50, x + 170, HEIGHT + 200, 170))
    pattern = pick(rng, ((), ((stripes, 0.1),), ((arch, 0.2),)))
    decals = tuple((shape, lighter(palette.wall, share)) for shape, share in pattern)
    return _wall("painted-wall", palette.wall, decals)


def brick_wall(rng: Rng, palette: Palette, *, whitewashed: bool = False) -> Instance:
    brick = palette.wall if whitewashed else pick(rng, _BRICKS)
    mortar = darker(brick, 0.1) if whitewashed else lighter(brick, 0.45)
    return _wall("brick-wall", mortar, _courses(rng, brick, 54, 21, 0.06 if whitewashed else 0.13))


def tiled_wall(rng: Rng, palette: Palette) -> Instance:
    width, height = pick(rng, ((72, 36), (46, 46)))
    tiles = _courses(rng, palette.wall, width, height, 0.07)
    return _wall("tiled-wall", lighter(palette.wall, 0.5), tiles)


def panelled_wall(rng: Rng, palette: Palette) -> Instance:
    pitch, rail = int(rng.integers(100, 135)), rng.uniform(250, 275)
    panels = [
        box(x + 12, top, x + pitch - 12, bottom)
        for x in range(-30, WIDTH, pitch)
        for top, bottom in ((22, rail - 18), (rail + 20, 365))
    ]
    shade = stroke(2.5, *(panel[1:] for panel in panels), [(0, rail + 3), (WIDTH, rail + 3)])
    shine = stroke(2, *(panel[[3, 0, 1]] for panel in panels), [(0, rail), (WIDTH, rail)])
    decals = (
        (fill(*panels), darker(palette.wall, 0.04)),
        (shade, darker(palette.wall, 0.2)),
        (shine, lighter(palette.wall, 0.3)),
    )
    return _wall("panelled-wall", palette.wall, decals)


def table(rng: Rng, palette: Palette, horizon: float) -> Instance:
    top = _band(horizon, HEIGHT + 20)
    part = Part(top, darker(palette.wood, 0.08), TIMBER, fade=lighter(palette.wood, 0.15))
    if rng.random() < 0.35:
        across = pairwise(horizon + np.linspace(0, 1, 8) ** 1.4 * (HEIGHT - horizon))
        rows = fill(*[box(0, y0, WIDTH, y1) for y0, y1 in across][::2])
        columns = fill(*[np.vstack([a, b[::-1]]) for a, b in pairwise(_receding(horizon, 38))][::2])
        check = mix(CREAM, palette.third, 0.25)
        part = Part(top, CREAM, PLASTER, ((rows, mix(CREAM, check, 0.55)), (columns, check)))
    return Instance("table", "ground", (part,))


def floor(palette: Palette, horizon: float, *, paved: bool = False) -> Instance:
    colour = rgb("#cfc4b8") if paved else palette.wood
    joints = list(_receding(horizon, 110 if paved else 52))
    if paved:
        joints += [np.array([(0, horizon + y), (WIDTH, horizon + y)]) for y in (24, 62)]
    decals = ((stroke(1.2, *joints), darker(colour, 0.22)),)
    ground = Part(_band(horizon, HEIGHT + 20), colour, PLASTER if paved else TIMBER, decals)
    skirting = Part(_band(horizon - 17, horizon), lighter(colour, 0.2) if paved else CREAM, JOINERY)
    return Instance("floor", "ground", (ground, skirting))


def _receding(horizon: float, pitch: int) -> np.ndarray:
    """Lines on the ground that run away from the viewer."""
    offsets = np.arange(-WIDTH // 2 - pitch, WIDTH // 2 + pitch, pitch)
    return np.array([[(WIDTH / 2 + x, horizon), (WIDTH / 2 + x * 1.7, HEIGHT)] for x in offsets])


def window(rng: Rng, palette: Palette, x: float, top: float, *, shutters: bool) -> Instance:
    half, bottom = rng.uniform(52, 62), top + rng.uniform(165, 190)
    opening = box(x - half, top, x + half, bottom)
    if not shutters and rng.random() < 0.6:
        opening = np.vstack([oval(x, top + half, half, None, 180, 360), opening[:2]])
    hill = fill(oval(x + 30, bottom + 15, 110, 60)), lighter(GREENS[2], 0.25)
    cloud = fill(box(x - 44, top + 42, x + 8, top + 56, 7), oval(x - 16, top + 42, 13)), CREAM
    bars = [[(x - half, y), (x + half, y)] for y in np.linspace(top, bottom, 4)[1:3]]
    frame = stroke(10, np.vstack([opening, opening[:1]])) | stroke(
        4, [(x, top), (x, bottom)], *bars
    )
    parts = [
        Part(fill(opening), rgb("#7db9de"), decals=(hill, cloud), fade=rgb("#e4f0ee")),
        Part(frame, CREAM, JOINERY),
        Part(fill(box(x - half - 14, bottom, x + half + 14, bottom + 12, 2)), CREAM, JOINERY),
    ]
    for left in (x - half - 40, x + half + 4) if shutters else ():
        slats = [[(left + 7, y), (left + 29, y)] for y in np.arange(top + 8, bottom - 8, 8)]
        paint = rgb("#35747c")
        shutter = fill(box(left, top - 4, left + 36, bottom - 2))
        parts.append(Part(shutter, paint, JOINERY, ((stroke(2, *slats), darker(paint, 0.35)),)))
    return Instance("window", "frame", tuple(parts))


def picture(rng: Rng, palette: Palette, x: float, y: float) -> Instance:
    w, h = rng.uniform(36, 50), rng.uniform(44, 58)
    art: tuple[Decal, ...]
    if rng.random() < 0.5:
        ridge = spline((x - w, y + 14), (x - 12, y), (x + 14, y + 16), (x + w, y + 6))
        hills = fill(np.vstack([ridge, [(x + w, y + h), (x - w, y + h)]]))
        art = (fill(oval(x + 9, y - 15, 12)), palette.second), (hills, palette.third)
    else:
        sprig = [leaf((x, y + dy), a, 22, 9) for dy in (-6, 8, 22) for a in (-140, -40)]
        stem = stroke(1.3, [(x, y + 32), (x, y - 14)]) | fill(leaf((x, y - 10), -90, 22, 9))
        art = (fill(oval(x - 5, y - 5, 21)), palette.second), (fill(*sprig) | stem, GREENS[0])
    outer = box(x - w, y - h, x + w, y + h)
    mount = fill(outer).without(box(x - w + 12, y - h + 12, x + w - 12, y + h - 12))
    frame = fill(outer).without(box(x - w + 5, y - h + 5, x + w - 5, y + h - 5))
    wire = stroke(1.4, [(x - w / 2, y - h), (x, y - h - 20), (x + w / 2, y - h)])
    parts = (
        Part(wire, INK, category="cord"),
        Part(fill(outer), lighter(palette.second, 0.7), decals=(*art, (mount, CREAM))),
        Part(frame, pick(rng, (BRASS, darker(palette.wood, 0.35))), JOINERY),
    )
    return Instance("picture", "frame", parts)


def shelf(palette: Palette, x: float, y: float) -> Instance:
    brackets = stroke(4, *([(x + dx, y + 8), (x + dx, y + 30)] for dx in (-75, 75)))
    board = fill(box(x - 110, y, x + 110, y + 11, 2))
    parts = Part(brackets, BRASS, JOINERY), Part(board, palette.wood, JOINERY)
    return Instance("shelf", "furniture", parts)
