"""Light that belongs to the whole scene: cast shadows, sunbeams, tint and sensor noise."""

from typing import NamedTuple

import cv2
import numpy as np

from segviewer.demo.drawing.scene import HEIGHT, WIDTH, Colour, SyntheticScene
from segviewer.demo.drawing.shading import soften, tinted
from segviewer.pixels import Array


class Lighting(NamedTuple):
    tint: Colour
    sunbeam: Colour
    vignette: float
    noise: float


LIGHTINGS = {
    "daylight": Lighting((1.0, 1.0, 1.0), (0.07, 0.065, 0.045), 0.10, 0.005),
    "golden": Lighting((1.0, 0.94, 0.86), (0.15, 0.14, 0.08), 0.16, 0.007),
    "dusk": Lighting((0.90, 0.87, 0.92), (0.20, 0.12, 0.0), 0.28, 0.013),
}
_ROWS, _COLUMNS = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
_SQUARED_RADIUS = ((_COLUMNS / WIDTH - 0.42) ** 2 + (_ROWS / HEIGHT - 0.42) ** 2) * 2


def darken(photo: Array, shadow: Array) -> None:
    """Shadows keep more blue than red, since the sky still lights them."""
    photo *= tinted(shadow, (-1.0, -1.0, -0.84), (1, 1, 1))


def cast_shadow(silhouette: Array, foot_y: float, scene: SyntheticScene) -> Array:
    """The shadow of something that stands on row `foot_y`, on the ground and the wall behind."""

    def projected(lean: float, squash: float, right: float, down: float, blur: float) -> Array:
        matrix = [[1, -lean, lean * foot_y + right], [0, squash, (1 - squash) * foot_y + down]]
        # Squashing skips rows, which would leave the shadow in blotches.
        averaged = cv2.blur(silhouette, (1, round(1 / squash)))
        return soften(cv2.warpAffine(averaged, np.array(matrix), (WIDTH, HEIGHT)), blur)

    shadow = 0.26 * projected(0.42, 0.26, 4, 1, 4) + 0.24 * projected(0, 0.07, 2, 4, 3)
    horizon = int(scene.horizon_y)
    shadow[:horizon] = 0
    if scene.indoors:
        gap = max(foot_y - horizon, 0)
        shadow[:horizon] = 0.2 * projected(0.06, 0.92, 10 + gap * 0.5, -gap * 0.1, 6)[:horizon]
    return shadow


def developed(photo: Array, scene: SyntheticScene, rng: np.random.Generator) -> Array:
    """The painted scene as a camera would record it, in bytes."""
    lighting = LIGHTINGS[scene.lighting]
    beams = _sunbeams(rng) if scene.indoors else np.maximum(1 - 2 * _SQUARED_RADIUS, 0) / 2
    photo = photo * tinted(beams, lighting.sunbeam, lighting.tint)
    darken(photo, _SQUARED_RADIUS * lighting.vignette)
    photo += tinted(rng.standard_normal((HEIGHT, WIDTH), np.float32), (lighting.noise,) * 3)
    result: Array = (np.clip(photo, 0, 1) * 255 + 0.5).astype(np.uint8)
    return result


def _sunbeams(rng: np.random.Generator) -> Array:
    """The slanting patch of light from a window with four panes."""
    across = np.abs(_COLUMNS - 0.38 * _ROWS - rng.uniform(60, 330))
    down = np.abs(_ROWS - 0.3 * _COLUMNS - rng.uniform(20, 110))
    panes = (across > 8) & (across < 130) & (down > 7) & (down < 170)
    return soften(panes.astype(np.float32), 6)
