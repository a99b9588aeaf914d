"""The registry of how each kind of layer is drawn. A new kind is one module and one line here."""

from segviewer.render.kinds.alpha import AlphaStyle
from segviewer.render.kinds.base import KindStyle
from segviewer.render.kinds.classes import ClassesStyle
from segviewer.render.kinds.objects import ObjectsStyle
from segviewer.render.look import Look
from segviewer.tasks.base import Task

_REGIONS = KindStyle()
STYLES: dict[str, KindStyle] = {
    "mask": _REGIONS,
    "labels": ClassesStyle(),
    "matte": AlphaStyle(),
    "objects": ObjectsStyle(),
}
"""By the name of the `LayerKind`. A kind that is not listed is drawn as its regions."""


def style_of(task: Task, class_id: int | None = None) -> KindStyle:
    """How the task's layers are drawn, with one class chosen or all."""
    return STYLES.get(task.kind.name, _REGIONS).for_class(class_id)


def first_look(task: Task, has_stage: bool = True) -> Look:
    """The look with which a corpus first opens."""
    return style_of(task).first_look(task, has_stage)
