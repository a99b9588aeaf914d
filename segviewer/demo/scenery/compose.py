"""Arranges a target, its setting and some distractors into a scene."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from segviewer.demo.drawing.curves import box, oval
from segviewer.demo.drawing.scene import (
    HEIGHT,
    WIDTH,
    Instance,
    Part,
    SyntheticScene,
    lighter,
    mix,
    placed,
    rgb,
)
from segviewer.demo.drawing.shapes import fill
from segviewer.demo.scenery import architecture as built
from segviewer.demo.scenery import fluff, furniture, landscape, plants, playthings, tableware
from segviewer.demo.scenery.palettes import GREENS, Palette, Rng, pick

_GARDEN_SHADES = (rgb("#1f5566"), rgb("#39467d"), rgb("#2c5d46"), rgb("#4d4278"))
_GARDEN_GLOW = rgb("#4f9c96")


class Subject(NamedTuple):
    model: Callable[[Rng, Palette], list[Part]]
    category: str


SUBJECTS = {
    "teapot": Subject(tableware.teapot, "crockery"),
    "mug": Subject(tableware.mug, "crockery"),
    "doughnut": Subject(tableware.doughnut, "food"),
    "oranges": Subject(tableware.oranges, "food"),
    "books": Subject(tableware.books, "unlabelled"),
    "plant": Subject(plants.potted_plant, "plant"),
    "flowers": Subject(plants.flowers, "plant"),
    "chair": Subject(furniture.chair, "furniture"),
    "lamp": Subject(furniture.lamp, "furniture"),
    "bicycle": Subject(playthings.bicycle, "bicycle"),
    "kite": Subject(playthings.kite, "flyer"),
    "balloons": Subject(playthings.balloons, "flyer"),
    "hot-air-balloon": Subject(playthings.hot_air_balloon, "flyer"),
    "dandelion": Subject(fluff.dandelion, "unlabelled"),
    "kitten": Subject(fluff.kitten, "unlabelled"),
    "feather": Subject(fluff.feather, "unlabelled"),
    "chick": Subject(fluff.chick, "unlabelled"),
    "bottle": Subject(fluff.bottle, "unlabelled"),
}


class Layout:
    """Collects instances from back to front. Positions are in pixels; `side` mirrors them."""

    def __init__(self, rng: Rng, palette: Palette, lighting: str) -> None:
        self.rng, self.palette, self.lighting = rng, palette, lighting
        self.side = pick(rng, (-1, 1))
        self.instances: list[Instance] = []

    def x(self, from_centre: float) -> float:
        return WIDTH / 2 + self.side * from_centre + self.rng.uniform(-12, 12)

    def add(self, *instances: Instance) -> None:
        self.instances += instances

    def put(
        self,
        name: str,
        x: float,
        y: float,
        scale: float,
        *,
        leading: bool = False,
        standing: bool = True,
        degrees: float = 0,
    ) -> None:
        """Adds a subject. Only a `leading` one wears the palette's main colour."""
        model, category = SUBJECTS[name]
        palette = self.palette
        if not leading:
            palette = pick(self.rng, (palette.rotated(), palette.rotated().rotated()))
        scale *= self.rng.uniform(0.94, 1.04)
        parts = placed(
            model(self.rng, palette), x, y, scale, mirrored=self.side < 0, degrees=degrees
        )
        self.add(Instance(name, category, parts, y if standing else None))

    def scene(self, horizon_y: float = HEIGHT, *, indoors: bool = True) -> SyntheticScene:
        seed = int(self.rng.integers(2**32))
        return SyntheticScene(tuple(self.instances), self.lighting, horizon_y, indoors, seed=seed)


def _still_life(layout: Layout, target: str, *, scale: float) -> SyntheticScene:
    rng, palette = layout.rng, layout.palette
    horizon = rng.uniform(325, 350)
    wall = pick(rng, (built.painted_wall, built.painted_wall, built.tiled_wall))
    layout.add(wall(rng, palette), built.table(rng, palette, horizon))
    layout.add(built.picture(rng, palette, layout.x(215), rng.uniform(105, 135)))
    tall = pick(rng, [name for name in ("plant", "flowers", "lamp") if name != target])
    layout.put(tall, layout.x(-215), horizon + 30, 2.1)
    low = pick(rng, [name for name in ("mug", "books", "oranges") if name != target])
    layout.put(low, layout.x(220), horizon + 55, 1.2)
    layout.put(target, layout.x(0), horizon + 85, scale, leading=True)
    if low != "oranges" and rng.random() < 0.5:
        layout.put("oranges", layout.x(-125), horizon + 108, 1.1)
    return layout.scene(horizon)


def _room(layout: Layout, target: str) -> SyntheticScene:
    rng, palette = layout.rng, layout.palette
    horizon, of_wall = rng.uniform(385, 400), target.endswith("wall")
    wall = built.panelled_wall if of_wall else built.painted_wall
    layout.add(wall(rng, palette), built.floor(palette, horizon))
    layout.add(built.window(rng, palette, layout.x(-190), rng.uniform(50, 70), shutters=False))
    layout.add(built.picture(rng, palette, layout.x(205), rng.uniform(105, 130)))
    layout.put("plant", layout.x(215), horizon + 32, 1.9)
    layout.put("chair", layout.x(10), horizon + 52, 2.4 if of_wall else 3.3, leading=True)
    return layout.scene(horizon)


def _kitchen(layout: Layout, target: str) -> SyntheticScene:
    rng, palette = layout.rng, layout.palette
    horizon, x, y = rng.uniform(365, 385), layout.x(140), rng.uniform(150, 175)
    layout.add(built.tiled_wall(rng, palette), built.table(rng, palette, horizon))
    layout.add(built.window(rng, palette, layout.x(-170), rng.uniform(40, 60), shutters=False))
    layout.add(built.shelf(palette, x, y))
    layout.put("plant", x + 55, y - 1, 1.2, standing=False)
    layout.put("mug", x - 50, y - 1, 0.72, standing=False)
    layout.put("teapot", layout.x(60), horizon + 52, 1.9, leading=True)
    layout.put(pick(rng, ("oranges", "mug")), layout.x(-150), horizon + 62, 1.1)
    return layout.scene(horizon)


def _street(layout: Layout, target: str) -> SyntheticScene:
    rng, palette = layout.rng, layout.palette
    horizon, of_wall = rng.uniform(385, 400), target.endswith("wall")
    layout.add(built.brick_wall(rng, palette, whitewashed=not of_wall))
    layout.add(built.floor(palette, horizon, paved=True))
    if of_wall:
        for offset in (-150, 150):
            layout.add(built.window(rng, palette, layout.x(offset), 52, shutters=True))
        layout.put("plant", layout.x(-210), horizon + 28, 1.6)
        layout.put("bicycle", layout.x(70), horizon + 42, 2.1, leading=True)
    else:
        layout.add(built.window(rng, palette, layout.x(-150), -40, shutters=True))
        layout.put("plant", layout.x(-272), horizon + 18, 1.5)
        layout.put("bicycle", layout.x(30), horizon + 48, 3.6, leading=True)
    return layout.scene(horizon)


def _open_air(
    layout: Layout, target: str, *, y: float, scale: float, tilt: float
) -> SyntheticScene:
    rng = layout.rng
    layout.add(landscape.sky(rng, layout.lighting), landscape.hills(rng, layout.lighting))
    for offset, size in ((-225, 1.0), (225, 0.65)):
        other = pick(rng, [name for name in ("kite", "hot-air-balloon") if name != target])
        layout.put(other, layout.x(offset), rng.uniform(160, 290), size, standing=False)
    degrees = -layout.side * tilt * rng.uniform(0.5, 1)
    layout.put(target, layout.x(0), y, scale, leading=True, standing=False, degrees=degrees)
    return layout.scene(indoors=False)


def _portrait(layout: Layout, target: str, *, standing: bool) -> SyntheticScene:
    """A garden thrown out of focus, with nothing in front of the target."""
    rng, horizon = layout.rng, 385
    shade = pick(rng, _GARDEN_SHADES)
    parts = [
        Part(fill(box(-9, -9, WIDTH + 9, HEIGHT + 9)), shade, fade=mix(shade, _GARDEN_GLOW, 0.6))
    ]
    for x, y, radius in rng.uniform((0, 0, 14), (WIDTH, HEIGHT, 52), (26, 3)):
        glow = pick(rng, (GREENS[2], lighter(shade, 0.5), layout.palette.second))
        parts.append(Part(fill(oval(x, y, radius)), glow, opacity=rng.uniform(0.12, 0.45)))
    layout.add(Instance("garden", "background", tuple(parts)))
    if standing:
        layout.add(built.table(rng, layout.palette, horizon))
        layout.put("flowers", layout.x(-225), horizon + 20, 2.2)
    layout.put(target, layout.x(0), 440, 3.8, leading=True, standing=standing)
    return replace(layout.scene(horizon, indoors=False), out_of_focus=len(layout.instances) - 1)


Setting = Callable[[Layout, str], SyntheticScene]

# Neighbours in these tables look unlike each other, so that the first few cases show the range.
SHARP_TARGETS: dict[str, Setting] = {
    "teapot": partial(_still_life, scale=2.8),
    "bicycle": _street,
    "plant": partial(_still_life, scale=3.4),
    "brick-wall": _street,
    "hot-air-balloon": partial(_open_air, y=410, scale=3.5, tilt=4),
    "mug": partial(_still_life, scale=2.7),
    "chair": _room,
    "tiled-wall": _kitchen,
    "kite": partial(_open_air, y=335, scale=2.9, tilt=28),
    "doughnut": partial(_still_life, scale=2.7),
    "lamp": partial(_still_life, scale=3.3),
    "panelled-wall": _room,
    "balloons": partial(_open_air, y=425, scale=3.5, tilt=8),
    "flowers": partial(_still_life, scale=3.5),
}
SOFT_TARGETS: dict[str, Setting] = {
    "kitten": partial(_portrait, standing=True),
    "dandelion": partial(_portrait, standing=False),
    "chick": partial(_portrait, standing=True),
    "feather": partial(_portrait, standing=False),
    "bottle": partial(_portrait, standing=True),
}


def compose(
    target: str, palette: Palette, lighting: str, rng: Rng
) -> tuple[SyntheticScene, Instance]:
    """A scene, and the one instance in it that is named `target`."""
    setting = (SHARP_TARGETS | SOFT_TARGETS)[target]
    scene = setting(Layout(rng, palette, lighting), target)
    (instance,) = (instance for instance in scene.instances if instance.name == target)
    return scene, instance
