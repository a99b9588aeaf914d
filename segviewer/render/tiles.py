"""Small close-ups of a scene's largest changes, raw beside test."""

from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from segviewer.pixels import Array
from segviewer.render.look import Look
from segviewer.render.paint import paint
from segviewer.render.regions import Region, with_context
from segviewer.render.scene import Scene
from segviewer.render.viewport import Viewport

TILE_PX = 72
_AT_ONCE = 6


@dataclass(frozen=True)
class Tile:
    region: Region
    rgba: Array


def change_tiles(scene: Scene, look: Look, density: float, first: int = 0) -> list[Tile]:
    """A few, from the `first` largest on. They keep one look, whatever the canvas shows."""
    plain = Look(
        layout="side" if "raw" in scene.layers else "single",
        fills=frozenset({"test"}),
        outlines=frozenset({"test", "reference"}),
        opacity=0.25,
        colors=look.colors,
        class_id=look.class_id,
    )
    if scene.shows_all_classes(look.class_id):
        plain = replace(plain, outlines=frozenset({"reference"}), opacity=0.6)
    elif scene.task.kind.has_opacity:
        plain = replace(plain, view="alpha")
    side = round(TILE_PX * density)

    def tile(region: Region) -> Tile:
        viewport = Viewport.fitting(with_context(region.box), side, side)
        return Tile(
            region, paint(scene, plain, viewport.kept_on(scene.width, scene.height), density).rgba
        )

    style = look.class_id, tuple(look.colors.values()), density
    spots = scene.hot_spots(look.class_id)[first : first + _AT_ONCE]
    return [scene.once(("tile", region, style), partial(tile, region)) for region in spots]
