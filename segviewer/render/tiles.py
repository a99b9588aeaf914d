"""Small close-ups of a scene's largest changes, raw beside test."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec.structs import replace

from segviewer.pixels import Array
from segviewer.render.drawing import Drawing
from segviewer.render.kinds import style_of
from segviewer.render.look import Look
from segviewer.render.paint import paint, paint_drawing
from segviewer.render.regions import Region, with_context
from segviewer.render.scene import Scene
from segviewer.render.viewport import Viewport

TILE_PX = 72
_AT_ONCE = 6
_LOCATOR_PX = 104


@dataclass(frozen=True)
class Tile:
    """A close-up of one changed region."""

    region: Region
    rgba: Array


def change_tiles(scene: Scene, look: Look, density: float, first: int = 0) -> list[Tile]:
    """A few tiles, from the `first` largest change on. They ignore the view that `look` has."""
    tile_look = replace(
        style_of(scene.task, look.class_id).tile_look(),
        layout="side" if "raw" in scene.roles else "single",
        colors=look.colors,
        class_id=look.class_id,
    )
    side = round(TILE_PX * density)

    def tile(region: Region) -> Tile:
        viewport = Viewport.fitting(with_context(region.box), side, side)
        viewport = viewport.kept_on(scene.width, scene.height)
        return Tile(region, paint(scene, tile_look, viewport, density).rgba)

    key = scene.pair, look.class_id, tuple(look.colors.values()), density
    regions = scene.largest_changes(look.class_id)[first : first + _AT_ONCE]
    return [scene.cached(("tile", region, key), partial(tile, region)) for region in regions]


def locator_picture(scene: Scene, density: float) -> Array:
    """The whole photo, small, for showing which part of it is in view."""

    def compute() -> Array:
        scale = _LOCATOR_PX * density / max(scene.width, scene.height)
        width, height = (max(round(side * scale), 1) for side in (scene.width, scene.height))
        viewport = Viewport.fitting(scene.whole, width, height)
        return np.ascontiguousarray(paint_drawing(scene, Drawing(scene.photo()), viewport).rgba)

    return scene.cached(("locator", density), compute)
