"""Every stage of one case, and its reference, side by side."""

import math
from dataclasses import dataclass

from msgspec.structs import replace

from segviewer.model.config import REFERENCE
from segviewer.render.drawing import Drawing
from segviewer.render.look import Look
from segviewer.render.paint import PaintedFrame, paint_drawing
from segviewer.render.scene import Scene
from segviewer.render.viewport import Viewport
from segviewer.render.views import drawing_of, drawing_of_source

MOST_STAGES = 12


@dataclass(frozen=True)
class GridStyle:
    """All that a grid's pictures depend on besides the scene and the viewport."""

    look: Look
    colors: tuple[tuple[str, str], ...]
    """Each cell's source and its colour, in the order of the cells."""
    density: float
    backdrop: str


def grid_stages(stages: list[str], pair: tuple[str, str]) -> list[str]:
    """The stages that a grid shows, in the corpus's order. The pair is always among them."""
    kept = set(list(dict.fromkeys([*pair, *stages]))[:MOST_STAGES])
    return [stage for stage in stages if stage in kept]


def best_columns(cells: int, width: float, height: float, aspect: float) -> int:
    """The number of columns at which pictures of this aspect are largest."""

    def picture_width(columns: int) -> float:
        return min(width / columns, height / math.ceil(cells / columns) * aspect)

    return max(range(1, cells + 1), key=picture_width)


def paint_grid(scene: Scene, style: GridStyle, viewport: Viewport) -> list[PaintedFrame]:
    """A frame for each cell. The last ones painted are kept, for a case that was prefetched."""
    key = style, viewport
    last = scene.last_frame
    if last is None or last[0] != key:
        frames = [
            paint_drawing(
                scene,
                _cell_drawing(scene, style.look, name, color),
                viewport,
                class_id=style.look.class_id,
                density=style.density,
                backdrop=style.backdrop,
            )
            for name, color in style.colors
        ]
        packed = [PaintedFrame(f.rgba.copy(), f.legend, f.labels) for f in frames]
        last = scene.last_frame = key, packed
    painted: list[PaintedFrame] = last[1]
    return painted


def _cell_drawing(scene: Scene, look: Look, name: str, color: str) -> Drawing:
    if look.photo_only:
        return Drawing(scene.photo())
    baseline = scene.pair[0]
    is_plain = look.view == "layers" or (look.view == "change" and name == baseline)
    if is_plain or name == REFERENCE:
        # A dimmed surround already shows the inside, so the fill need not hide the photo.
        is_lit = look.dims_surround and scene.has_kinds(look.class_id)
        faint = replace(look, opacity=look.opacity / 3) if is_lit else look
        return drawing_of_source(scene, faint, name, color)
    return drawing_of(scene.comparing((baseline, name)), replace(look, layout="single"))
