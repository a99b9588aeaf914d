"""Which part of the photo the canvas shows."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from segviewer.render.scene import Scene
from segviewer.render.viewport import Viewport


class Camera(QObject):
    """The canvas sets it. The other panels, and prefetching, follow it."""

    moved = Signal()
    pointer_moved = Signal(object)
    """Carries the pointer's (x, y) in device pixels of its pane, or None once it has left."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.viewport = Viewport(width=800, height=600, scale=1, centre_x=0, centre_y=0)
        self.density = 1.0
        """Device pixels per point."""
        self.change_number: int | None = None
        """Which of the scene's largest changes is zoomed to, from 0."""
        self.predraw_grid: Callable[[Scene], None] = lambda _: None
        """Draws a case as the grid now would. The grid sets it, and any thread may call it."""

    def move_to(self, viewport: Viewport) -> None:
        self.viewport = viewport
        self.moved.emit()
