"""Close-ups of the largest changes, under the canvas."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from segviewer.gui.actions.navigation_actions import go_to_change
from segviewer.gui.actions.object_actions import lists_objects
from segviewer.gui.actions.video_actions import has_frames
from segviewer.gui.error_log import guarded
from segviewer.gui.keys import WindowActions
from segviewer.gui.panels.canvas_marks import draw_message
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import tip, to_image
from segviewer.render.drawing import one_line
from segviewer.render.look import ROLES
from segviewer.render.paint import SIDE_GAP_PX
from segviewer.render.regions import Region
from segviewer.render.scene import Scene
from segviewer.render.tiles import TILE_PX, change_tiles

_GAP = 8
_WIDTH = 2 * TILE_PX + SIDE_GAP_PX


class ChangeStrip(QWidget):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__()
        self._session = session
        self._places: dict[int, QRect] = {}
        self._style: object = None
        self.setFixedHeight(TILE_PX + self.fontMetrics().height() + 14)
        self.setToolTip(
            tip(
                "The largest changes, raw beside test, with the pixels fixed (+) and broken "
                "(−).\nPress E to zoom to each in turn."
            )
        )
        session.scene_changed.connect(self._refresh)
        session.theme_changed.connect(self.update)
        session.look_changed.connect(self._restyle)
        session.camera.moved.connect(self._restyle)

    def _refresh(self) -> None:
        """A table of objects, or a timeline, takes its place."""
        session = self._session
        has_table = lists_objects(session) and session.corpus.has_reference
        self.setVisible(not (has_frames(session) or (has_table and not session.state.is_blind)))
        self.update()

    def _restyle(self) -> None:
        session = self._session
        style = session.look.class_id, session.look.colors, session.camera.change_number
        if style != self._style:
            self._style = style
            self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for number, place in self._places.items():
            if place.contains(event.position().toPoint()):
                go_to_change(self._session, number)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        session, scene = self._session, self._session.scene
        self._places = {}
        if scene is None or not scene.layers:
            return
        room = min(max((self.width() - _GAP) // (_WIDTH + _GAP), 1), 6)
        first = (session.camera.change_number or 0) // room * room
        tiles = change_tiles(scene, session.look, session.camera.density, first)[:room]
        with QPainter(self) as painter:
            if not tiles:
                draw_message(painter, self.rect(), _why_empty(scene))
            for number, tile in enumerate(tiles, first):
                place = QRect(_GAP + (number - first) * (_WIDTH + _GAP), 7, _WIDTH, TILE_PX)
                self._places[number] = place
                image = to_image(tile.rgba, session.camera.density)
                painter.drawImage(place.topLeft(), image)
                if number == session.camera.change_number:
                    painter.setPen(QPen(QColor(theme().accent), 2))
                    painter.drawRect(
                        QRect(place.topLeft(), image.deviceIndependentSize().toSize()).adjusted(
                            -1, -1, 1, 1
                        )
                    )
                self._caption(painter, place, number, tile.region)

    def _caption(self, painter: QPainter, place: QRect, number: int, region: Region) -> None:
        colors, x = theme(), place.left()
        parts = [(f"#{number + 1}", colors.soft), (f"{region.pixels:,} px", colors.ink)]
        if region.caption:
            parts[1:] = [(region.caption, colors.of_gain(region.fixed - region.broken))]
        elif region.fixed or region.broken:
            counts = (region.fixed, "+", colors.good), (region.broken, "−", colors.bad)
            parts[1:] = [(f"{sign}{n:,}", color) for n, sign, color in counts if n]
            if region.pixels < 1000:
                parts.append(("px", colors.soft))
        for text, color in parts:
            painter.setPen(QColor(color))
            line = QRect(x, place.bottom() + 4, place.right() - x, self.fontMetrics().height())
            painter.drawText(line, Qt.AlignmentFlag.AlignLeft, text)
            x += self.fontMetrics().horizontalAdvance(text) + 7


def _why_empty(scene: Scene) -> str:
    raw, test, reference = (one_line(scene.role_label(role)) for role in ROLES)
    if "raw" in scene.roles and "test" in scene.roles:
        return f"No visible change from {raw} to {test} in this case."
    if scene.can_judge(scene.pair[1]):
        return f"{test} matches {reference} in this case."
    return "There are not two layers to compare in this case."
