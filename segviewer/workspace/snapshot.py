"""Pictures of one case, the same from the window and from the command line."""

from typing import Literal

from segviewer.model.config import TRIMAPS
from segviewer.model.referring import COMMAND_TAG
from segviewer.model.results import unknown_name
from segviewer.model.review import Pair
from segviewer.model.text import score_text
from segviewer.pixels import Array
from segviewer.render.captioned import captioned
from segviewer.render.look import ROLES, VIEW_NAMES, Look, views_of
from segviewer.render.paint import paint, pane_width
from segviewer.render.regions import with_context
from segviewer.render.scene import Scene
from segviewer.render.viewport import Viewport
from segviewer.sources.base import Corpus
from segviewer.support.errors import InputError
from segviewer.workspace.evaluation import Evaluation

Zoom = Literal["photo", "target", "change"]
_MARGINS = {"photo": 0.0, "target": 0.06, "change": 0.12}


def framing(scene: Scene, look: Look, zoom: Zoom, width: int, height: int) -> Viewport:
    box = scene.whole if zoom == "photo" else with_context(scene.target(look.class_id))
    if zoom == "change" and (spots := scene.hot_spots(look.class_id)):
        box = with_context(spots[0].box)
    whole = Viewport.fitting(scene.whole, width, height)
    close = Viewport.fitting(box, width, height, _MARGINS[zoom])
    return close.kept_on(scene.width, scene.height) if close.scale > whole.scale else whole


def caption_lines(scene: Scene, look: Look, *, with_scores: bool = True) -> list[str]:
    stages = [role for role in ROLES[:2] if role in scene.layers]
    names = " → ".join(scene.names[role] for role in stages)
    sides = f", {scene.names['raw']} on the left" if look.layout != "single" else ""
    lines = [f"{scene.pixels.case_id} · {names} · {VIEW_NAMES[look.view]} view{sides}"]
    if with_scores and stages and "reference" in scene.layers:
        band = scene.pixels.layers.get(TRIMAPS)
        measured = [
            scene.task.measure(scene.layers[r], scene.layers["reference"], band) for r in stages
        ]
        figures = (
            f"{m.short} " + " → ".join(score_text(m.formula(each), m.unit, 3) for each in measured)
            for m in scene.task.metrics[:4]
        )
        lines.append(" · ".join(figures))
    return lines


def command_lines(corpus: Corpus, case_id: str) -> list[str]:
    """The request that a referring case answers; its masks mean nothing without it."""
    if COMMAND_TAG not in corpus.tags or case_id not in corpus.case_ids:
        return []
    return [f"“{corpus.tags[COMMAND_TAG][corpus.case_ids.index(case_id)]}”"]


def snapshot(
    evaluation: Evaluation, case_id: str, pair: Pair, look: Look, zoom: Zoom, size: tuple[int, int]
) -> tuple[Array, Scene]:
    corpus = evaluation.corpus
    if case_id not in corpus.case_ids:
        raise unknown_name("case", case_id, corpus.case_ids)
    if look.view not in views_of(corpus.task):
        raise unknown_name("view of this corpus", look.view, views_of(corpus.task))
    pixels = evaluation.load(case_id, pair, None)
    if pixels.photo is None and not pixels.layers:
        cause = (
            "" if evaluation.is_recorded or not pixels.problems else pixels.problems[0].describe()
        )
        raise InputError(f"There are no pixels to draw for {case_id}.", cause or "Open its corpus.")
    scene = Scene(pixels, pair, corpus.task, corpus.classes)
    viewport = framing(scene, look, zoom, pane_width(size[0], look), size[1])
    lines = caption_lines(scene, look) + command_lines(corpus, case_id)
    return captioned(paint(scene, look, viewport), lines), scene
