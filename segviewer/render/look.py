"""The user's choices of what to draw."""

from typing import Literal

import msgspec

from segviewer.render.colors import ROLE_COLORS
from segviewer.tasks.base import Task
from segviewer.tasks.kind import View as View

Role = Literal["raw", "test", "reference"]
Layout = Literal["single", "wipe", "side"]

ROLES: tuple[Role, ...] = ("raw", "test", "reference")
VIEW_NAMES: dict[View, str] = {
    "layers": "Layers",
    "change": "Change",
    "error": "Error",
    "boundary": "Boundary",
    "alpha": "Alpha",
    "composite": "Composite",
    "band": "Band",
}


class Look(msgspec.Struct, frozen=True):
    view: View = "layers"
    layout: Layout = "single"
    fills: frozenset[Role] = frozenset()
    outlines: frozenset[Role] = frozenset(ROLES)
    guides: frozenset[Role] = frozenset()
    """The outlines of the other views, where they would hide the very pixels in question."""
    opacity: float = 0.4
    colors: dict[str, str] = msgspec.field(default_factory=ROLE_COLORS.copy)
    class_id: int | None = None
    backdrop: str | None = None
    """Behind a composite; None is a checkerboard."""
    wipe: float = 0.5
    flipped: bool = False
    photo_only: bool = False

    @property
    def shown_outlines(self) -> frozenset[Role]:
        return self.outlines if self.view == "layers" else self.guides

    def with_outline_toggled(self, role: Role) -> "Look":
        which = "outlines" if self.view == "layers" else "guides"
        return msgspec.structs.replace(self, **{which: self.shown_outlines ^ {role}})

    def with_fill_toggled(self, role: Role) -> "Look":
        """Fills show only in the layers view, so asking for one elsewhere goes there."""
        fills = self.fills ^ {role} if self.view == "layers" else self.fills | {role}
        return msgspec.structs.replace(self, view="layers", fills=fills)


def views_of(task: Task) -> tuple[View, ...]:
    return task.views


def first_look(task: Task, has_stage: bool = True) -> Look:
    if task.kind.has_classes:
        filled: Role = "test" if has_stage else "reference"
        return Look(fills=frozenset({filled}), outlines=frozenset({"reference"}), opacity=0.55)
    # Where whole objects go right or wrong, a fill shows that at a glance.
    fills: frozenset[Role] = frozenset({"test"} if task.scorer.judges_whole_objects else ())
    return Look(view=views_of(task)[0], fills=fills)
