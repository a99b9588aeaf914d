"""Sky, clouds and hills."""

import numpy as np

from segviewer.demo.drawing.curves import box, leaf, oval, spline
from segviewer.demo.drawing.scene import (
    HEIGHT,
    PLASTER,
    WIDTH,
    Finish,
    Instance,
    Part,
    darker,
    lighter,
    mix,
    rgb,
)
from segviewer.demo.drawing.shapes import fill
from segviewer.demo.scenery.palettes import CREAM, GREENS, Rng

_SKIES = {
    "daylight": (rgb("#79bde6"), rgb("#eaf5ee")),
    "golden": (rgb("#93c9df"), rgb("#ffe2b8")),
    "dusk": (rgb("#8f9bd8"), rgb("#ffc7a6")),
}


def sky(rng: Rng, lighting: str) -> Instance:
    zenith, haze = _SKIES[lighting]
    x, y = rng.uniform(60, WIDTH - 60), rng.uniform(290, 340)
    parts = [
        Part(fill(box(-20, -20, WIDTH + 20, HEIGHT + 20)), zenith, fade=haze),
        Part(fill(oval(x, y, 58)), CREAM, opacity=0.25),
        Part(fill(oval(x, y, 36)), rgb("#fff6d6"), opacity=0.9),
    ]
    for x, y in zip(rng.permutation([70, 240, 420, 580]), (70, 140, 210, 270), strict=True):
        size = rng.uniform(0.7, 1.3)
        puffs = box(-66, -22, 66, 0, 11), oval(-28, -23, 20), oval(6, -31, 28), oval(37, -20, 17)
        cloud = fill(*(puff * size + (x, y) for puff in puffs))
        parts.append(Part(cloud, (1, 1, 1), fade=mix(CREAM, zenith, 0.15), opacity=0.85))
    return Instance("sky", "background", tuple(parts))


def hills(rng: Rng, lighting: str) -> Instance:
    zenith, haze = _SKIES[lighting]
    parts = []
    for y, distance in ((365, 0.7), (405, 0.35), (445, 0.0)):
        xs = np.linspace(-40, WIDTH + 40, 5)
        ridge = spline(*np.column_stack([xs, y + rng.uniform(-26, 18, 5)]))
        colour = mix(GREENS[2] if distance else GREENS[1], mix(zenith, haze, 0.3), distance)
        if distance < 0.5:
            roots = ridge[rng.integers(4, len(ridge) - 4, 5)] + (0, 8)
            trees = [leaf(root, -90, rng.uniform(36, 58) * (1 - distance), 15) for root in roots]
            parts.append(Part(fill(*trees), darker(colour, 0.2), Finish("round")))
        slope = fill(np.vstack([ridge, [(WIDTH + 40, HEIGHT + 9), (-40, HEIGHT + 9)]]))
        parts.append(Part(slope, colour, PLASTER, fade=lighter(colour, 0.2)))
    return Instance("hills", "ground", tuple(parts))
