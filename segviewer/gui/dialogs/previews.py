"""A small picture of a case, for dialogs."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from segviewer.gui.theme import theme
from segviewer.gui.widgets import to_pixmap
from segviewer.pixels import Array
from segviewer.pixels.geometry import Box
from segviewer.render.framing import Zoom, framing
from segviewer.render.look import Look
from segviewer.render.paint import paint, pane_width
from segviewer.render.scene import Scene
from segviewer.render.viewport import Viewport


class Preview(QLabel):
    def __init__(self, width: int, height: int) -> None:
        super().__init__(alignment=Qt.AlignmentFlag.AlignCenter, wordWrap=True)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", "soft")
        self.setFixedSize(width, height)
        self._density = self.screen().devicePixelRatio()
        self._pixels = round(width * self._density), round(height * self._density)

    def draw(self, scene: Scene, look: Look, zoom: Zoom | Box) -> Array:
        """Touches no widget, so it may run in the background."""
        size = pane_width(self._pixels[0], look), self._pixels[1]
        if isinstance(zoom, Box):
            viewport = Viewport.fitting(zoom, *size).kept_on(scene.width, scene.height)
        else:
            viewport = framing(scene, look, zoom, *size)
        return paint(scene, look, viewport, self._density, theme().canvas).rgba

    def show_picture(self, rgba: Array) -> None:
        self.setPixmap(to_pixmap(rgba, self._density))
