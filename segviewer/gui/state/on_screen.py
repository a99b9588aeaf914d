"""Tracks which case the user can have seen when they pressed a key."""

from collections.abc import Hashable

from PySide6.QtCore import QObject, QTimer

from segviewer.render.scene import Scene

# The first turn may be the one that painted, and the last may run timers before it reads input.
_EVENT_LOOP_TURNS = 3


class OnScreen(QObject):
    """A case counts as seen once it is painted and all earlier input has been handled.

    Keys pressed while the window is stalled wait in a queue, and Qt may deliver them after it
    has painted a later case. So painting alone does not show that a key was meant for that case.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._painted: Hashable | None = None
        self._turns_left = 0
        self._timer = QTimer(self, interval=0)
        self._timer.timeout.connect(self._count_turn)

    @property
    def is_settling(self) -> bool:
        """Whether input from before the last painting may still arrive."""
        return self._turns_left > 0

    def report(self, identity: Hashable | None) -> None:
        """A page calls this as it paints, with the selected case's `Scene.identity` or None."""
        if identity != self._painted:
            self._painted = identity
            self._turns_left = _EVENT_LOOP_TURNS
            self._timer.start()

    def shows(self, scene: Scene) -> bool:
        return scene.identity == self._painted and not self.is_settling

    def _count_turn(self) -> None:
        self._turns_left -= 1
        if not self.is_settling:
            self._timer.stop()
