"""The matte demo: alpha from nearby known colours, then guided filtering."""

import cv2
import numpy as np

from segviewer.demo.corpora.encoding import as_grey_png, as_jpeg, as_png
from segviewer.demo.corpora.recipe import Recipe
from segviewer.demo.drawing.render import alpha, render
from segviewer.demo.drawing.shading import soften
from segviewer.demo.plan import CasePlan
from segviewer.demo.scenery.compose import SOFT_TARGETS
from segviewer.pixels import Array
from segviewer.pixels.geometry import as_bytes
from segviewer.refiners import soft_guided_filter

BACKGROUND, UNKNOWN, FOREGROUND = 0, 128, 255
_SHRINK = 2

_CONFIGURATION = """\
name = "segviewer-demo-matte"
task = "matte"
trimaps = "trimaps"
scope = "Synthetic scenes drawn by segviewer. They show the tool and say nothing of real photos."
limitations = [
    "Every picture is synthetic, and its reference is the alpha it was composited with.",
    "Trimaps come from the references, so their known regions are never wrong.",
    "Nothing is held out: the stages and gates were chosen by looking at such scenes.",
]

[stages]
raw = { path = "raw", about = "Mixture of the nearby known colours, at half size" }
test = { path = "test", about = "Guided filter on raw: radius 4, epsilon 0.0001" }

[[gate]]
metric = "band_sad"
compare = ["raw", "test"]
min_gain = 0.0

[[gate]]
metric = "sad"
stage = "test"
max = 8.0
"""


def make_trimap(reference: Array) -> Array:
    """Known regions that stay clear of every pixel that is partly transparent."""
    trimap = np.full(reference.shape, UNKNOWN, np.uint8)
    for value, region, side in ((BACKGROUND, reference == 0, 17), (FOREGROUND, reference == 1, 5)):
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
        trimap[cv2.erode(as_bytes(region), disc) != 0] = value
    return trimap


def coarse_alpha(photo_rgb: Array, trimap: Array) -> Array:
    """Where each colour lies on the line from the nearby background to the nearby foreground."""

    def shrunk(planes: Array) -> Array:
        scale = 1 / _SHRINK
        return cv2.resize(
            planes.astype(np.float32), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
        )

    colour = shrunk(photo_rgb)
    behind, front = (_spread(colour, shrunk(trimap == known)) for known in (BACKGROUND, FOREGROUND))
    line = front - behind
    share = ((colour - behind) * line).sum(2) / ((line * line).sum(2) + 1)
    return _constrained(cv2.resize(np.clip(share, 0, 1), trimap.shape[::-1]), trimap)


def _spread(colour: Array, known: Array) -> Array:
    """Carries the known colours everywhere; the nearest ones count most."""
    weighted = np.dstack([colour * known[..., None], known]).astype(np.float64)
    total = weighted.mean((0, 1)) * 1e-9
    for sigma in (3, 9, 27):
        total = total + soften(weighted, sigma) / sigma**4
    colors: Array = total[..., :3] / np.maximum(total[..., 3:], 1e-30)
    return colors


def _constrained(estimate: Array, trimap: Array) -> Array:
    return np.where(trimap == UNKNOWN, np.clip(estimate, 0, 1), trimap == FOREGROUND)


def _make_files(plan: CasePlan) -> dict[str, bytes]:
    scene, target = plan.scene()
    jpeg, photo = as_jpeg(render(scene).photo)
    reference = alpha(target)
    trimap = make_trimap(reference)
    raw = coarse_alpha(photo, trimap)
    test = _constrained(soft_guided_filter(photo, raw, epsilon=0.0001), trimap)
    mattes = {"reference": reference, "raw": raw, "test": test}
    files = {folder: as_grey_png(matte) for folder, matte in mattes.items()}
    return files | {"images": jpeg, "trimaps": as_png(trimap)}


RECIPE = Recipe(
    tuple(SOFT_TARGETS),
    ("images", "reference", "trimaps", "raw", "test"),
    _make_files,
    _CONFIGURATION,
)
