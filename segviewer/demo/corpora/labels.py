"""The label-map demo: a coarse classifier seeded by clicks, then guided filtering."""

import cv2
import numpy as np

from segviewer.demo.corpora.encoding import as_jpeg, as_png
from segviewer.demo.corpora.recipe import Recipe
from segviewer.demo.drawing.render import render
from segviewer.demo.plan import CasePlan
from segviewer.demo.scenery.compose import SHARP_TARGETS
from segviewer.pixels import Array
from segviewer.refiners import GuidedFilter

IGNORE = 255
_COLOURS = {
    "background": "#20242c",
    "ground": "#a1887f",
    "crockery": "#e6a23c",
    "plant": "#5cb85c",
    "furniture": "#4a90e2",
    "frame": "#b07fe0",
    "bicycle": "#e8554e",
    "food": "#f48fb1",
    "flyer": "#3cc8c8",
    "cord": "#f5f05a",
}
_CLASS_IDS = {name: index for index, name in enumerate(_COLOURS)} | {"unlabelled": IGNORE}
_PALETTE = bytes.fromhex("".join(_COLOURS.values()).replace("#", "")).ljust(3 * IGNORE, b"\0")
_PALETTE += b"\xe0\xe0\xe0"

_SHRINK = 4
_CLICKS_PER_ROOT_AREA = 0.3
# One pixel of distance counts as much as this difference of colour, in 8-bit Lab units.
_DISTANCE_WEIGHT = 0.22
_TEMPERATURE = 6.0

_CLASS_LINES = "\n".join(
    f'{_CLASS_IDS[name]} = {{ name = "{name}", color = "{colour}" }}'
    for name, colour in _COLOURS.items()
)
_CONFIGURATION = f"""\
name = "segviewer-demo-labels"
task = "labels"
scope = "Synthetic scenes drawn by segviewer. They show the tool and say nothing of real photos."
limitations = [
    "Every picture is synthetic, and its reference comes from the drawn geometry.",
    "The classifier's clicks come from the references, so it knows which classes are present.",
    "Nothing is held out: the stages and gates were chosen by looking at such scenes.",
    "Books belong to no class and are ignored.",
]

[stages]
raw = {{ path = "raw", about = "Nearest click in colour and position, at quarter size" }}
test = {{ path = "test", about = "Guided filter on raw's class scores: radius 4, epsilon 0.001" }}

[protocol]
ignore = {IGNORE}

[classes]
{_CLASS_LINES}

[[gate]]
metric = "miou"
compare = ["raw", "test"]
min_gain = 0.0

[[gate]]
metric = "iou"
compare = ["raw", "test"]
min_gain = -0.01
by = "class"
"""


def sample_clicks(reference: Array, rng: np.random.Generator) -> dict[int, Array]:
    """(row, column) points of each class; their number grows with the root of its area."""
    clicks = {}
    for class_id in np.flatnonzero(np.bincount(reference.ravel())[:IGNORE]):
        pixels = np.argwhere(reference == class_id)
        count = int(np.ceil(np.sqrt(len(pixels)) * _CLICKS_PER_ROOT_AREA))
        clicks[int(class_id)] = rng.choice(pixels, count, replace=False)
    return clicks


def coarse_scores(photo_rgb: Array, clicks: dict[int, Array]) -> list[Array]:
    """A probability map per class, from the nearest click in colour and position."""
    height, width = photo_rgb.shape[:2]
    lab = cv2.cvtColor(photo_rgb, cv2.COLOR_RGB2Lab)
    position = np.indices((height, width), np.float32) * _DISTANCE_WEIGHT
    features = np.dstack([lab, *position])
    small = cv2.resize(features, None, fx=1 / _SHRINK, fy=1 / _SHRINK, interpolation=cv2.INTER_AREA)
    planes = np.ascontiguousarray(np.moveaxis(small, 2, 0))
    squared = np.full((len(clicks), *small.shape[:2]), np.inf, np.float32)
    for nearest, points in zip(squared, clicks.values(), strict=True):
        for row, column in points:
            offsets = planes - features[row, column, :, None, None]
            np.minimum(nearest, np.square(offsets).sum(0), out=nearest)
    distances = np.sqrt(squared)
    weights = np.exp((distances.min(0) - distances) / _TEMPERATURE)
    return [cv2.resize(plane, (width, height)) for plane in weights / weights.sum(0)]


def _make_files(plan: CasePlan) -> dict[str, bytes]:
    scene, _ = plan.scene()
    picture = render(scene)
    jpeg, photo = as_jpeg(picture.photo)
    reference = picture.label_map(_CLASS_IDS)
    clicks = sample_clicks(reference, np.random.default_rng(scene.seed))
    class_ids = np.array(list(clicks), np.uint8)
    scores = coarse_scores(photo, clicks)
    guide = GuidedFilter(photo)
    maps = {
        "reference": reference,
        "raw": class_ids[np.argmax(scores, axis=0)],
        "test": class_ids[np.argmax([guide(plane) for plane in scores], axis=0)],
    }
    return {"images": jpeg} | {folder: as_png(ids, _PALETTE) for folder, ids in maps.items()}


RECIPE = Recipe(
    tuple(SHARP_TARGETS), ("images", "reference", "raw", "test"), _make_files, _CONFIGURATION
)
