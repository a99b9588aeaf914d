"""A small picture of a case, for dialogs."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from segviewer.gui.theme import theme
from segviewer.gui.widgets import to_pixmap
from segviewer.pixels import Array
from segviewer.render.framing import Zoom, framing
from segviewer.render.look import Look
from segviewer.render.paint import paint
from segviewer.render.scene import Scene


class Preview(QLabel):
    def __init__(self, width: int, height: int) -> None:
        super().__init__(alignment=Qt.AlignmentFlag.AlignCenter, wordWrap=True)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", "soft")
        self.setFixedSize(width, height)
        self._density = self.screen().devicePixelRatio()
        self._pixels = round(width * self._density), round(height * self._density)

    def draw(self, scene: Scene, look: Look, zoom: Zoom) -> Array:
        """Touches no widget, so it may run in the background."""
        return paint(
            scene, look, framing(scene, look, zoom, *self._pixels), self._density, theme().canvas
        ).rgba

    def show_picture(self, rgba: Array) -> None:
        self.setPixmap(to_pixmap(rgba, self._density))
