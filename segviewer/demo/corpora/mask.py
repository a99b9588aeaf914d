"""The binary-mask demo: coarse GrabCut from a box, then the built-in refiners."""

import cv2
import numpy as np

from segviewer.demo.corpora.encoding import as_grey_png, as_jpeg
from segviewer.demo.corpora.recipe import Recipe
from segviewer.demo.drawing.render import render
from segviewer.demo.plan import CasePlan
from segviewer.demo.scenery.compose import SHARP_TARGETS
from segviewer.pixels import Array
from segviewer.pixels.geometry import Box, bounding_box
from segviewer.refiners import grabcut_band, guided_filter, morphological_cleanup
from segviewer.refiners.grabcut import seeded_grabcut

_SHRINK = 4
_PADDING_PX = 6
_SURFACE_SHARE = 0.6
_LAB_BIN = 6

_CONFIGURATION = """\
name = "segviewer-demo"
task = "mask"
scope = "Synthetic scenes drawn by segviewer. They show the tool and say nothing of real photos."
limitations = [
    "Every picture is synthetic, and its reference comes from the drawn geometry.",
    "Boxes come from the references, so finding the target is not tested.",
    "Nothing is held out: the stages and gates were chosen by looking at such scenes.",
]

[stages]
raw = { path = "raw", about = "Quarter-size GrabCut from the reference's padded box" }
test = { path = "test", about = "grabcut-band on raw: full size, near the outline" }
candidate = { path = "candidate", about = "guided-filter on test, then cleanup, at their defaults" }

[[gate]]
metric = "boundary_f1"
compare = ["raw", "test"]
min_gain = 0.02

[[gate]]
metric = "iou"
compare = ["raw", "test"]
min_gain = -0.005
by = "track"

[[gate]]
metric = "leakage"
stage = "test"
max = 0.2
"""


def coarse_grabcut(photo_rgb: Array, box: Box) -> Array:
    """What GrabCut finds inside `box` on a shrunken photo, scaled back up."""
    height, width = photo_rgb.shape[:2]
    small = cv2.resize(
        photo_rgb, None, fx=1 / _SHRINK, fy=1 / _SHRINK, interpolation=cv2.INTER_AREA
    )
    inside = np.zeros(small.shape[:2], np.bool_)
    inside[Box(*(round(edge / _SHRINK) for edge in box)).slices] = True
    labels = np.full(inside.shape, cv2.GC_BGD, np.uint8)
    labels[inside] = np.where(_first_guess(small, inside), cv2.GC_PR_FGD, cv2.GC_PR_BGD)[inside]
    found = seeded_grabcut(small, labels, iterations=1).astype(np.float32)
    return cv2.resize(found, (width, height), interpolation=cv2.INTER_LINEAR) >= 0.5


def _first_guess(photo_rgb: Array, inside: Array) -> Array:
    """Which colours may be the target's. From a whole box, GrabCut keeps every hole filled."""
    # Lightness counts half, so that a shadow stays close to what it falls on.
    colours = cv2.cvtColor(photo_rgb, cv2.COLOR_RGB2Lab) * np.array([0.5, 1, 1])
    if inside.mean() > _SURFACE_SHARE:
        # So large a box leaves too little outside to learn from; take its prevailing colour.
        distance = np.linalg.norm(colours - np.median(colours[inside], axis=0), axis=2)
        near: Array = distance <= 2.5 * np.median(distance[inside])
        return near
    levels = 256 // _LAB_BIN + 1
    bins = (colours // _LAB_BIN).astype(np.intp) @ (levels**2, levels, 1)
    within, beyond = (
        np.bincount(bins[region], minlength=levels**3) / max(region.sum(), 1)
        for region in (inside, ~inside)
    )
    kept: Array = (within >= 2 * beyond)[bins]
    return kept


def _make_files(plan: CasePlan) -> dict[str, bytes]:
    scene, target = plan.scene()
    picture = render(scene)
    jpeg, photo = as_jpeg(picture.photo)
    reference = picture.mask(target)
    box = bounding_box(reference)
    assert box is not None, "every setting leaves its target in view"
    height, width = reference.shape
    raw = coarse_grabcut(photo, box.grown(_PADDING_PX, width, height))
    test = grabcut_band(photo, raw)
    candidate = morphological_cleanup(photo, guided_filter(photo, test))
    masks = {"reference": reference, "raw": raw, "test": test, "candidate": candidate}
    return {"images": jpeg} | {folder: as_grey_png(mask) for folder, mask in masks.items()}


RECIPE = Recipe(
    tuple(SHARP_TARGETS),
    ("images", "reference", "raw", "test", "candidate"),
    _make_files,
    _CONFIGURATION,
)
