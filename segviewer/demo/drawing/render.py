"""Paints a scene, and records from the same geometry what every pixel shows."""

from dataclasses import dataclass

import numpy as np

from segviewer.demo.drawing.lighting import cast_shadow, darken, developed
from segviewer.demo.drawing.scene import HEIGHT, WIDTH, Instance, Part, SyntheticScene
from segviewer.demo.drawing.shading import blend, shaded, soften, solid
from segviewer.demo.drawing.shapes import Coverage
from segviewer.pixels import Array
from segviewer.pixels.geometry import Box

_SHADOW_MARGIN_PX = 14
_DEFOCUS_PX = 6

Layer = tuple[Part, Box, Coverage]


@dataclass(frozen=True)
class Render:
    scene: SyntheticScene
    photo: Array
    """H×W×3 RGB bytes."""
    part_ids: Array
    """The frontmost part at each pixel's centre, counted through the scene from 1; 0 is none."""

    def mask(self, instance: Instance) -> Array:
        """The visible pixels of one of the scene's instances."""
        owned = [owner is instance for owner in self.scene.instances for _ in owner.parts]
        return np.array([False, *owned])[self.part_ids]

    def label_map(self, class_ids: dict[str, int]) -> Array:
        ids = [
            class_ids[part.category or owner.category]
            for owner in self.scene.instances
            for part in owner.parts
        ]
        return np.array([0, *ids], np.uint8)[self.part_ids]


def render(scene: SyntheticScene, *, flat: bool = False) -> Render:
    """`flat` paints each part in one colour, with no light or pattern; the ids are the same."""
    rng = np.random.default_rng(scene.seed)
    photo = np.ones((HEIGHT, WIDTH, 3), np.float32)
    part_ids = np.zeros((HEIGHT, WIDTH), np.uint16)
    part_id = 0
    for depth, instance in enumerate(scene.instances, 1):
        layers = _layers(instance)
        if instance.foot_y is not None and not flat:
            darken(photo, cast_shadow(_opacity(layers), instance.foot_y, scene))
        for layer in layers:
            part_id += 1
            _, window, coverage = layer
            part_ids[window.slices][coverage.centres] = part_id
            _paint(photo[window.slices], layer, flat, rng)
        if depth == scene.out_of_focus and not flat:
            photo = soften(photo, _DEFOCUS_PX)
    recorded = np.rint(photo * 255).astype(np.uint8) if flat else developed(photo, scene, rng)
    return Render(scene, recorded, part_ids)


def alpha(instance: Instance) -> Array:
    """The opacity, 0 to 1, with which `render` lays an instance over what is behind it."""
    return _opacity(_layers(instance))


def _layers(instance: Instance) -> list[Layer]:
    layers = []
    for part in instance.parts:
        margin = _SHADOW_MARGIN_PX if part.finish.shadow else 2
        window = part.shape.bounds().grown(margin, WIDTH, HEIGHT)
        if window.width < 1 or window.height < 1:
            # It lies outside the picture, but must keep its number.
            window = Box(0, 0, 1, 1)
        layers.append((part, window, part.shape.cover(window)))
    return layers


def _opacity(layers: list[Layer]) -> Array:
    clear = np.ones((HEIGHT, WIDTH), np.float32)
    for part, window, coverage in layers:
        clear[window.slices] *= 1 - coverage.share * part.opacity
    return 1 - clear


def _paint(canvas: Array, layer: Layer, flat: bool, rng: np.random.Generator) -> None:
    part, window, coverage = layer
    if flat:
        colour = solid(part.colour, window.height, window.width)
    else:
        colour = shaded(part, window, coverage, rng)
        if part.finish.shadow:
            dropped = np.pad(coverage.share, ((3, 0), (2, 0)), "edge")[:-3, :-2]
            darken(canvas, soften(dropped, 3) * part.finish.shadow)
    canvas[:] = blend(canvas, colour, coverage.share * part.opacity)
