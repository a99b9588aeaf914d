"""The close-up of an illustrated case: where to look, and what changed there."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from segviewer.model.case import CasePixels
from segviewer.model.config import REFERENCE
from segviewer.pixels.geometry import Box
from segviewer.pixels.indexed import IndexedPicture
from segviewer.render import colors
from segviewer.render.marks import BROKEN, FIXED, STILL_WRONG
from segviewer.render.scene import Scene
from segviewer.tasks.base import Task

CHANGE_VIEW = "change-view.png"
_MARKS = (
    (STILL_WRONG, colors.STILL_WRONG, 140),
    (FIXED, colors.GOOD, 255),
    (BROKEN, colors.BAD, 255),
)


def close_up(task: Task, layers: Mapping[str, Any], gain: float) -> tuple[Box, IndexedPicture]:
    """A box, and a picture of its fixed, broken and still wrong pixels. `layers` are by role."""
    width, height = task.kind.size(layers[REFERENCE])
    scene = Scene(CasePixels("", width, height, None, layers), ("raw", "test"), task)
    box, change = scene.proposed_zoom(gain), scene.change(None)
    assert change is not None
    palette = np.zeros((1 << len(change.counts), 4), np.uint8)
    for bit, color, alpha in _MARKS:
        palette[np.arange(len(palette)) >> bit & 1 == 1] = (*colors.rgb(color), alpha)
    return box, IndexedPicture(np.ascontiguousarray(change.plane.values[box.slices]), palette)
