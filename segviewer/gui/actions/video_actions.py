"""Stepping through a video's frames, and playing them."""

from dataclasses import dataclass

from segviewer.gui.actions.base import ActionGroup, ActionSpec, Menu, sends
from segviewer.gui.actions.conditions import can_filter
from segviewer.gui.state.requests import WindowRequest
from segviewer.gui.state.session import Session
from segviewer.model.video import SEQUENCE_TAG


@dataclass(frozen=True)
class StepFrame(WindowRequest):
    """Shows the same object one frame later (1) or earlier (-1)."""

    step: int


@dataclass(frozen=True)
class TogglePlayback(WindowRequest):
    """Plays the frames from here on, or stops."""


@dataclass(frozen=True)
class GoToLoss(WindowRequest):
    """Shows the next frame in which a stage lost its object."""


def has_frames(session: Session) -> bool:
    return can_filter(session) and SEQUENCE_TAG in session.corpus.tags


def _action(
    action_id: str, text: str, request: WindowRequest, key: str, icon: str = ""
) -> ActionSpec:
    return ActionSpec(
        action_id,
        text,
        sends(request),
        keys=(key,),
        enabled=has_frames,
        visible=has_frames,
        repeats=isinstance(request, StepFrame),
        icon=icon,
    )


FRAMES = ActionGroup(
    Menu.GO,
    [
        _action("previous frame", "Previous frame", StepFrame(-1), ",", "left"),
        _action("next frame", "Next frame", StepFrame(1), ".", "right"),
        _action("play", "Play or stop", TogglePlayback(), "R", "score"),
        _action("lost object", "Where it was lost", GoToLoss(), "Shift+X"),
    ],
)
