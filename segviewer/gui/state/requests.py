"""Typed requests, by which an action reaches a panel without knowing it.

A request is a frozen dataclass. One that serves a single feature is declared beside that
feature's actions; those here are shared by several.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from segviewer.pixels.geometry import Box


class WindowRequest:
    """Something for a part of the window to do now."""


_Request = TypeVar("_Request", bound=WindowRequest)


class RequestBus:
    """Delivers each request at once to the handlers of its type."""

    def __init__(self) -> None:
        self._handlers: dict[type[WindowRequest], list[Callable[[Any], object]]] = {}

    def handle(self, kind: type[_Request], handler: Callable[[_Request], object]) -> None:
        """Registers a handler for as long as the window lives."""
        self._handlers.setdefault(kind, []).append(handler)

    def send(self, request: WindowRequest) -> None:
        """Raises KeyError if nothing handles the request, since its key would do nothing."""
        for handler in self._handlers[type(request)]:
            handler(request)


@dataclass(frozen=True)
class FocusPage(WindowRequest):
    """Gives the keyboard back to the current page."""


@dataclass(frozen=True)
class FinishTyping(WindowRequest):
    """Saves the text being typed, before the window leaves the case that it belongs to."""


@dataclass(frozen=True)
class DismissMessages(WindowRequest):
    """Removes the error banner and the warnings that may go."""


@dataclass(frozen=True)
class FocusSearch(WindowRequest):
    """Puts the cursor in the search field."""


@dataclass(frozen=True)
class OpenFilterMenu(WindowRequest):
    """Opens the menu of filters."""


@dataclass(frozen=True)
class OpenSortMenu(WindowRequest):
    """Opens the menu of sort orders."""


@dataclass(frozen=True)
class OpenPalette(WindowRequest):
    """Opens the command palette."""


@dataclass(frozen=True)
class OpenCaseMenu(WindowRequest):
    """Opens the menu of the selected cases."""


@dataclass(frozen=True)
class ExtendSelection(WindowRequest):
    """Goes up (-1) or down (1) the list, and keeps the cases passed selected."""

    step: int


@dataclass(frozen=True)
class EditNote(WindowRequest):
    """Puts the cursor in the case's note."""


@dataclass(frozen=True)
class OpenReasonMenu(WindowRequest):
    """Opens the menu of reason tags."""


@dataclass(frozen=True)
class ToggleFit(WindowRequest):
    """Fits the whole photo, or the target if the photo is fitted already."""


@dataclass(frozen=True)
class ZoomTo(WindowRequest):
    """Fits a box of the photo."""

    box: Box


@dataclass(frozen=True)
class ZoomBy(WindowRequest):
    """Multiplies the zoom."""

    factor: float


@dataclass(frozen=True)
class ZoomToActualSize(WindowRequest):
    """Shows one image pixel on each screen pixel."""


@dataclass(frozen=True)
class Pan(WindowRequest):
    """Moves the view by whole steps, to the right and down."""

    across: int = 0
    down: int = 0


@dataclass(frozen=True)
class MoveVertically(WindowRequest):
    """Up (-1) or Down (1), as the current page understands them."""

    step: int


@dataclass(frozen=True)
class MoveSideways(WindowRequest):
    """Left (-1) or Right (1), as the current page understands them."""

    step: int


@dataclass(frozen=True)
class MoveByPage(WindowRequest):
    """Page Up (-1) or Page Down (1), as the current page understands them."""

    step: int
