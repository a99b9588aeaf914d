"""A picture of one case on which the zoom boxes of a figure are placed."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from segviewer.figure.plan import MOST_ZOOMS
from segviewer.gui.error_log import guarded
from segviewer.gui.theme import theme
from segviewer.gui.widgets import to_image
from segviewer.pixels.geometry import Box
from segviewer.render.look import Look
from segviewer.render.paint import paint_cached
from segviewer.render.scene import Scene
from segviewer.render.viewport import Viewport

Key = Qt.Key
_SMALLEST_PX = 6
_MOVES = {Key.Key_Left: (-1, 0), Key.Key_Right: (1, 0), Key.Key_Up: (0, -1), Key.Key_Down: (0, 1)}
_GROWTHS = {Key.Key_Plus: 1, Key.Key_Equal: 1, Key.Key_Minus: -1}


class ZoomEditor(QWidget):
    """Drag a box to move it, drag elsewhere to add one, and right-click to remove one.

    The arrows, + and - and Delete act on the last box touched. Insert adds one.
    """

    def __init__(self, edited: Callable[[tuple[Box, ...]], object]) -> None:
        super().__init__()
        self._edited = edited
        self._scene: Scene | None = None
        self.boxes: list[Box] = []
        self._active = 0
        self._drag: tuple[tuple[float, float], Box | None] | None = None
        """Where the drag began in the photo, and the box as it was; None for a new box."""
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Zoom boxes")
        self.setMinimumHeight(190)
        self.setCursor(Qt.CursorShape.CrossCursor)

    def show_case(self, scene: Scene | None, boxes: tuple[Box, ...] = ()) -> None:
        if self._drag is None:
            self._scene, self.boxes = scene, list(boxes)
            self._active = min(self._active, max(len(boxes) - 1, 0))
            self.update()

    def viewport(self) -> Viewport:
        """In points, where the picture itself is painted in device pixels."""
        assert self._scene is not None
        return Viewport.fitting(self._scene.whole, self.width(), self.height())

    def _point(self, event: QMouseEvent) -> tuple[float, float]:
        return self.viewport().to_image(event.position().x(), event.position().y())

    def _box_at(self, x: float, y: float) -> int | None:
        inside = (
            at
            for at, box in enumerate(self.boxes)
            if box.left <= x < box.right and box.top <= y < box.bottom
        )
        return next(inside, None)

    def _placed(self, left: float, top: float, width: float, height: float) -> Box:
        """A box of about this place and size that lies within the photo."""
        assert self._scene is not None
        across = min(max(round(width), _SMALLEST_PX), self._scene.width)
        down = min(max(round(height), _SMALLEST_PX), self._scene.height)
        x = min(max(round(left), 0), self._scene.width - across)
        y = min(max(round(top), 0), self._scene.height - down)
        return Box(x, y, x + across, y + down)

    def _finish(self) -> None:
        self._active = min(self._active, max(len(self.boxes) - 1, 0))
        self.update()
        self._edited(tuple(self.boxes))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._scene is None:
            return
        point = self._point(event)
        hit = self._box_at(*point)
        if event.button() == Qt.MouseButton.RightButton:
            if hit is not None:
                del self.boxes[hit]
                self._finish()
        elif hit is not None:
            self._active, self._drag = hit, (point, self.boxes[hit])
        elif len(self.boxes) < MOST_ZOOMS:
            self._active, self._drag = len(self.boxes), (point, None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag is None:
            return
        ((from_x, from_y), was), (x, y) = self._drag, self._point(event)
        if was:
            box = self._placed(was.left + x - from_x, was.top + y - from_y, was.width, was.height)
        else:
            box = self._placed(min(x, from_x), min(y, from_y), abs(x - from_x), abs(y - from_y))
        self.boxes[self._active : self._active + 1] = [box]
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._drag:
            self._drag = None
            self._finish()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, scene = Key(event.key()), self._scene
        if scene and key == Key.Key_Insert and len(self.boxes) < MOST_ZOOMS:
            width, height = scene.width / 5, scene.height / 5
            self._active = len(self.boxes)
            self.boxes.append(self._placed(2 * width, 2 * height, width, height))
        elif self.boxes and key in (Key.Key_Delete, Key.Key_Backspace):
            del self.boxes[self._active]
        elif self.boxes and (key in _MOVES or key in _GROWTHS):
            box = self.boxes[self._active]
            step = max(box.width // 8, 1)
            across, down = (step * each for each in _MOVES.get(key, (0, 0)))
            growth = step * _GROWTHS.get(key, 0)
            self.boxes[self._active] = self._placed(
                box.left + across - growth,
                box.top + down - growth,
                box.width + 2 * growth,
                box.height + 2 * growth,
            )
        else:
            super().keyPressEvent(event)
            return
        self._finish()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        scene, density = self._scene, self.devicePixelRatioF()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme().canvas))
            if scene is None:
                return
            size = round(self.width() * density), round(self.height() * density)
            whole = Viewport.fitting(scene.whole, *size)
            frame = paint_cached(scene, Look(view="change"), whole, density, theme().canvas)
            painter.drawImage(0, 0, to_image(frame.rgba, density))
            for at, box in enumerate(self.boxes):
                corners = (box.left, box.top), (box.right, box.bottom)
                top_left, bottom_right = (QPointF(*self.viewport().to_screen(*c)) for c in corners)
                is_active = at == self._active and self.hasFocus()
                for color, width in (
                    ("black", 3.5),
                    (theme().accent if is_active else "white", 1.5),
                ):
                    painter.setPen(QPen(QColor(color), width))
                    painter.drawRect(QRectF(top_left, bottom_right))
