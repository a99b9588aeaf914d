"""Chooses the part of a scene that is in view at first."""

from typing import Literal

from segviewer.render.kinds import style_of
from segviewer.render.look import Look
from segviewer.render.regions import with_context
from segviewer.render.scene import Scene
from segviewer.render.viewport import Viewport

Zoom = Literal["photo", "target", "change"]
_MARGINS: dict[Zoom, float] = {"photo": 0.0, "target": 0.06, "change": 0.12}


def framing(scene: Scene, look: Look, zoom: Zoom, width: int, height: int) -> Viewport:
    """Fits the photo, all that the layers mark, or the largest change; never beyond the photo."""
    if zoom == "photo":
        box = scene.whole
    elif zoom == "change" and (changes := scene.largest_changes(look.class_id)):
        box = with_context(changes[0].box)
    else:
        box = with_context(style_of(scene.task, look.class_id).target(scene, look.class_id))
    whole = Viewport.fitting(scene.whole, width, height)
    close = Viewport.fitting(box, width, height, _MARGINS[zoom])
    if close.scale <= whole.scale:
        return whole
    return close.kept_on(scene.width, scene.height)
