"""The user's choices of what to draw."""

from typing import Literal, TypedDict

import msgspec

from segviewer.render.colors import ROLE_COLORS
from segviewer.tasks.kind import View as View

LayerRole = Literal["raw", "test", "reference"]
PaneLayout = Literal["single", "wipe", "side"]

ROLES: tuple[LayerRole, ...] = ("raw", "test", "reference")


class Look(msgspec.Struct, frozen=True):
    """How a scene is drawn. The field names are stored in `place.json` and must not change."""

    view: View = "layers"
    layout: PaneLayout = "single"
    fills: frozenset[LayerRole] = frozenset()
    outlines: frozenset[LayerRole] = frozenset(ROLES)
    guides: frozenset[LayerRole] = frozenset()
    """The outlines of the other views, where they would hide the very pixels in question."""
    opacity: float = 0.4
    colors: dict[str, str] = msgspec.field(default_factory=ROLE_COLORS.copy)
    class_id: int | None = None
    backdrop: str | None = None
    """Behind a composite; None is a checkerboard."""
    wipe: float = 0.5
    flipped: bool = False
    photo_only: bool = False
    by_object: bool = False
    """Gives each object its own colour, in place of its outcome's."""
    by_kind: bool = False
    """Colours the Change and Error views by kind of error."""
    dims_surround: bool = True
    """Darkens what lies outside the stage's mask, so that its inside is plain."""

    @property
    def shown_outlines(self) -> frozenset[LayerRole]:
        return self.outlines if self.view == "layers" else self.guides

    def with_outline_toggled(self, role: LayerRole) -> "Look":
        if self.view == "layers":
            return msgspec.structs.replace(self, outlines=self.outlines ^ {role})
        return msgspec.structs.replace(self, guides=self.guides ^ {role})

    def with_fill_shown(self, role: LayerRole) -> "Look":
        return msgspec.structs.replace(self, fills=self.fills | {role})

    def with_fill_toggled(self, role: LayerRole) -> "Look":
        """Fills show only in the layers view, so asking for one elsewhere goes there."""
        fills = self.fills ^ {role} if self.view == "layers" else self.fills | {role}
        return msgspec.structs.replace(self, view="layers", fills=fills)


class LookChanges(TypedDict, total=False):
    """The fields of `Look` as keyword arguments, so that a type checker can check them."""

    view: View
    layout: PaneLayout
    fills: frozenset[LayerRole]
    outlines: frozenset[LayerRole]
    guides: frozenset[LayerRole]
    opacity: float
    colors: dict[str, str]
    class_id: int | None
    backdrop: str | None
    wipe: float
    flipped: bool
    photo_only: bool
    by_object: bool
    by_kind: bool
    dims_surround: bool
