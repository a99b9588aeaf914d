"""The photo and its layers, with pan and zoom.

The whole frame comes from `render`, at screen resolution, and is shown as one image. That is
several times faster than a scene graph of image items, and the same picture as a snapshot.
"""

import math
from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, QRect, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from segviewer.gui.actions.object_actions import lists_objects, select_object_at
from segviewer.gui.error_log import guarded
from segviewer.gui.panels import canvas_marks
from segviewer.gui.state.requests import Pan, ToggleFit, ZoomBy, ZoomTo, ZoomToActualSize
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import to_image
from segviewer.pixels.geometry import Box
from segviewer.render.framing import Zoom, framing
from segviewer.render.paint import SIDE_GAP_PX, paint_cached, pane_width
from segviewer.render.viewport import Viewport

_GRIP_PX = 10
_CLICK_PX = 3
_PAN_SHARE = 0.15


class CaseCanvas(QWidget):
    """Paints the session's scene, and moves its camera."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._camera = session.camera
        self._framing: Zoom | Box | None = "target"
        """What to keep in view as the canvas resizes; None once the user pans or zooms."""
        self._shown: tuple[str, int | None, int | None] | None = None
        self._pressed_at: QPointF | None = None
        self._dragged_from: QPointF | None = None
        self._wiping = False
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(320, 200)
        self.setAccessibleName("Photo and layers")
        session.scene_changed.connect(self._refresh)
        session.look_changed.connect(self._refresh)
        session.theme_changed.connect(self.update)
        session.list_changed.connect(self.update)
        session.requests.handle(ToggleFit, lambda _: self._toggle_fit())
        session.requests.handle(ZoomTo, self._zoom_to)
        session.requests.handle(ZoomBy, self._zoom_by)
        session.requests.handle(ZoomToActualSize, lambda _: self._zoom(1))
        session.requests.handle(Pan, self._pan)

    def _refresh(self) -> None:
        session, scene = self._session, self._session.scene
        showing = None
        if scene:
            showing = scene.pixels.case_id, session.look.class_id, scene.object_number
        if session.state.zoom_locked and self._shown:
            self._framing = None
        elif showing != self._shown:
            self._framing = session.first_zoom
        self._shown = showing
        self._reframe()

    def _reframe(self) -> None:
        session, scene, density = self._session, self._session.scene, self.devicePixelRatioF()
        width = pane_width(math.ceil(self.width() * density), session.look)
        height = math.ceil(self.height() * density)
        viewport = replace(self._camera.viewport, width=width, height=height)
        if scene and isinstance(self._framing, Box):
            viewport = Viewport.fitting(self._framing, width, height, 0.12)
        elif scene and isinstance(self._framing, str):
            viewport = framing(scene, session.look, self._framing, width, height)
        self._camera.density = density
        self._move_camera(viewport)

    def _move_camera(self, viewport: Viewport) -> None:
        if scene := self._session.scene:
            viewport = viewport.kept_on(scene.width, scene.height)
        self._camera.move_to(viewport)
        self.update()

    def _zoom(self, scale: float, at: tuple[float, float] | None = None) -> None:
        scene, viewport = self._session.scene, self._camera.viewport
        if scene:
            smallest = min(Viewport.fitting(scene.whole, viewport.width, viewport.height).scale, 1)
            self._framing = None
            x, y = at or (viewport.width / 2, viewport.height / 2)
            self._move_camera(viewport.zoomed(max(scale, smallest), x, y))

    def _toggle_fit(self) -> None:
        self._framing = "target" if self._framing == "photo" else "photo"
        self._camera.change_number = None
        self._reframe()

    def _zoom_to(self, request: ZoomTo) -> None:
        self._framing = request.box
        self._reframe()

    def _zoom_by(self, request: ZoomBy) -> None:
        self._zoom(self._camera.viewport.scale * request.factor)

    def _pan(self, request: Pan) -> None:
        viewport = self._camera.viewport
        step = -_PAN_SHARE * min(viewport.width, viewport.height)
        self._framing = None
        self._move_camera(viewport.panned(request.across * step, request.down * step))

    def _in_pane(self, position: QPointF) -> tuple[float, float]:
        """Device pixels from the corner of the pane under the pointer."""
        x, y = position.x() * self._camera.density, position.y() * self._camera.density
        second = self._camera.viewport.width + SIDE_GAP_PX
        if self._session.look.layout == "side" and x >= second:
            x -= second
        return x, y

    def _on_grip(self, position: QPointF) -> bool:
        look = self._session.look
        return look.layout == "wipe" and abs(position.x() - look.wipe * self.width()) <= _GRIP_PX

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._reframe()

    def wheelEvent(self, event: QWheelEvent) -> None:
        factor = 1.25 ** (event.angleDelta().y() / 120)
        self._zoom(self._camera.viewport.scale * factor, self._in_pane(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragged_from = self._pressed_at = event.position()
        self._wiping = self._on_grip(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed_at, self._pressed_at, self._dragged_from = self._pressed_at, None, None
        if pressed_at is None or not lists_objects(self._session):
            return
        if (event.position() - pressed_at).manhattanLength() <= _CLICK_PX:
            x, y = self._camera.viewport.to_image(*self._in_pane(event.position()))
            select_object_at(self._session, math.floor(x), math.floor(y))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._toggle_fit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        session, position = self._session, event.position()
        if self._dragged_from is not None and self._wiping:
            session.set_look(wipe=min(max(position.x() / self.width(), 0), 1))
        elif self._dragged_from is not None:
            moved = (position - self._dragged_from) * self._camera.density
            self._dragged_from, self._framing = position, None
            self._move_camera(self._camera.viewport.panned(moved.x(), moved.y()))
        shapes = Qt.CursorShape
        self.setCursor(shapes.SplitHCursor if self._on_grip(position) else shapes.CrossCursor)
        # The centre of the screen pixel, which is where the picture was sampled.
        x, y = (math.floor(value) + 0.5 for value in self._in_pane(position))
        self._camera.pointer_moved.emit((x, y))

    def leaveEvent(self, event: QEvent) -> None:
        self._camera.pointer_moved.emit(None)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        session, scene = self._session, self._session.scene
        if self._camera.density != self.devicePixelRatioF():
            self._reframe()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme().canvas))
            if message := why_blank(session):
                canvas_marks.draw_message(painter, self.rect().adjusted(40, 0, -40, 0), message)
            elif scene:
                viewport, density = self._camera.viewport, self._camera.density
                frame = paint_cached(scene, session.look, viewport, density, theme().canvas)
                painter.drawImage(0, 0, to_image(frame.rgba, density))
                canvas_marks.draw_marks(painter, QRect(self.rect()), session, scene, frame)
        # A hidden canvas is painted too, when a picture is taken of it.
        if self.isVisible():
            session.on_screen.report(
                scene.identity if scene and not session.lists_nothing else None
            )


def why_blank(session: Session) -> str:
    scene = session.scene
    if not session.is_open or scene is None:
        return "Loading…"
    if session.lists_nothing:
        return canvas_marks.NO_MATCH
    if not scene.is_blank:
        return ""
    if session.evaluation.is_recorded:
        return (
            "This bundle holds no pixels for this case, only its scores.\n"
            "Bundles exported with masks or visuals can be looked at."
        )
    problems = [problem.describe() for problem in scene.pixels.problems[:3]]
    return "\n".join(["Nothing of this case can be read.", *problems])
