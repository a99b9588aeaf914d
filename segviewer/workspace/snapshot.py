"""Pictures of one case, the same from the window and from the command line."""

from segviewer.model.config import TRIMAPS
from segviewer.model.referring import COMMAND_TAG
from segviewer.model.results import unknown_name
from segviewer.model.review import Pair
from segviewer.model.text import score_text
from segviewer.pixels import Array
from segviewer.render.captioned import captioned
from segviewer.render.framing import Zoom, framing
from segviewer.render.look import Look
from segviewer.render.paint import paint, pane_width
from segviewer.render.scene import Scene
from segviewer.render.views import VIEWS
from segviewer.sources.base import Corpus
from segviewer.support.errors import InputError
from segviewer.workspace.evaluation import Evaluation


def caption_lines(scene: Scene, look: Look) -> list[str]:
    """The case, the stages and the view; then the stages' scores, if the scene shows any."""
    stages = [name for role, name in scene.roles.items() if role != "reference"]
    names = " → ".join(map(scene.label, stages))
    sides = f", {scene.role_label('raw')} on the left" if look.layout != "single" else ""
    lines = [f"{scene.pixels.case_id} · {names} · {VIEWS[look.view].title} view{sides}"]
    reference = scene.pixels.reference
    if scene.shows_scores and stages and reference is not None:
        band = scene.pixels.layers.get(TRIMAPS)
        measured = [scene.task.measure(scene.layers[stage], reference, band) for stage in stages]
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
    if look.view not in corpus.task.views:
        raise unknown_name("view of this corpus", look.view, corpus.task.views)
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
