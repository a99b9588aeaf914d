"""Every stage of the selected case beside its reference, with one zoom for all."""

import math
from dataclasses import dataclass, replace

from PySide6.QtCore import QPointF, QRect, QSize, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from segviewer.gui.error_log import guarded
from segviewer.gui.panels import canvas_marks
from segviewer.gui.panels.canvas import why_blank
from segviewer.gui.state.requests import Pan, ToggleFit, ZoomBy, ZoomToActualSize
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import tip, to_image
from segviewer.model.config import REFERENCE
from segviewer.model.metric import TIE
from segviewer.model.text import change_text, score_text
from segviewer.render.colors import stage_colors
from segviewer.render.drawing import one_line
from segviewer.render.framing import Zoom, framing
from segviewer.render.grid import GridStyle, best_columns, grid_stages, paint_grid
from segviewer.render.scene import Scene
from segviewer.render.viewport import Viewport

_GAP = 6
_CELL_ASPECT = 4 / 3
_PAN_SHARE = 0.15


@dataclass(frozen=True)
class _Plan:
    """How the grid draws a case. It touches no widget, so cases can be drawn ahead."""

    style: GridStyle
    cell: tuple[int, int]
    zoom: Zoom | Viewport

    def viewport(self, scene: Scene) -> Viewport:
        if isinstance(self.zoom, str):
            return framing(scene, self.style.look, self.zoom, *self.cell)
        sized = replace(self.zoom, width=self.cell[0], height=self.cell[1])
        return sized.kept_on(scene.width, scene.height)

    def draw_ahead(self, scene: Scene) -> None:
        paint_grid(scene, self.style, self.viewport(scene))


class StageGrid(QWidget):
    """A click on a stage makes it the test stage, and a double click opens the pair."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._zoom: Zoom | Viewport = "target"
        self._pressed_at: QPointF | None = None
        self._dragged_from: QPointF | None = None
        self.cells: dict[str, QRect] = {}
        """The picture of each source, as last painted."""
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("All stages")
        session.case_selected.connect(self._reset_zoom)
        for signal in (
            session.scene_changed,
            session.look_changed,
            session.theme_changed,
            session.list_changed,
        ):
            signal.connect(self.update)
        session.requests.handle(ToggleFit, lambda _: self._toggle_fit())
        session.requests.handle(ZoomBy, lambda request: self._zoom_by(request.factor))
        session.requests.handle(ZoomToActualSize, lambda _: self._zoom_by(None))
        session.requests.handle(Pan, self._pan)

    def _reset_zoom(self) -> None:
        if not self._session.state.zoom_locked:
            self._zoom = self._session.first_zoom

    def _lay_out(self) -> _Plan:
        session, density = self._session, self.devicePixelRatioF()
        colors = stage_colors(session.corpus.stages)
        names = grid_stages(list(session.corpus.stages), session.pair)
        if session.corpus.has_reference:
            names.insert(0, REFERENCE)
            colors[REFERENCE] = session.look.colors["reference"]
        caption = self.fontMetrics().height() + 8
        room = self.size() - QSize(_GAP, _GAP + caption + 10)
        across = best_columns(len(names), room.width(), room.height(), _CELL_ASPECT)
        pitch = room.width() // across, room.height() // math.ceil(len(names) / across)
        size = QSize(max(pitch[0] - _GAP, 8), max(pitch[1] - _GAP - caption, 8))
        self.cells = {}
        for at, name in enumerate(names):
            line, place = divmod(at, across)
            corner = _GAP + place * pitch[0], _GAP + line * pitch[1]
            self.cells[name] = QRect(*corner, size.width(), size.height())
        cells = tuple((name, colors[name]) for name in names)
        style = GridStyle(session.look, cells, density, theme().card)
        cell = round(size.width() * density), round(size.height() * density)
        return _Plan(style, cell, self._zoom)

    @property
    def viewport(self) -> Viewport | None:
        """That of every cell, or None while the grid is not shown."""
        scene = self._session.current_scene
        return self._lay_out().viewport(scene) if scene and self.isVisible() else None

    def _move_to(self, zoom: Zoom | Viewport) -> None:
        self._zoom = zoom
        self.update()

    def _toggle_fit(self) -> None:
        self._move_to("target" if self._zoom == "photo" else "photo")

    def _zoom_by(self, factor: float | None, at: QPointF | None = None) -> None:
        """No factor means actual pixels."""
        scene, viewport = self._session.scene, self.viewport
        if scene and viewport:
            smallest = min(Viewport.fitting(scene.whole, viewport.width, viewport.height).scale, 1)
            scale = max(viewport.scale * factor, smallest) if factor else 1
            at = at or QPointF(viewport.width, viewport.height) / 2
            self._move_to(viewport.zoomed(scale, at.x(), at.y()))

    def _pan(self, request: Pan) -> None:
        if viewport := self.viewport:
            step = -_PAN_SHARE * min(viewport.width, viewport.height)
            self._move_to(viewport.panned(request.across * step, request.down * step))

    def _source_at(self, position: QPointF) -> str | None:
        below = self.fontMetrics().height() + 8
        for name, cell in self.cells.items():
            if cell.adjusted(0, 0, 0, below).contains(position.toPoint()):
                return name
        return None

    def wheelEvent(self, event: QWheelEvent) -> None:
        if name := self._source_at(event.position()):
            at = (event.position() - self.cells[name].topLeft()) * self.devicePixelRatioF()
            self._zoom_by(1.25 ** (event.angleDelta().y() / 120), at)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = self._dragged_from = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged_from is not None and (viewport := self.viewport):
            moved = (event.position() - self._dragged_from) * self.devicePixelRatioF()
            self._dragged_from = event.position()
            self._move_to(viewport.panned(moved.x(), moved.y()))
        else:
            self.setToolTip(tip(self._all_scores(self._source_at(event.position()))))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        session, name = self._session, self._source_at(event.position())
        is_click = self._pressed_at == event.position()
        self._pressed_at = self._dragged_from = None
        if is_click and name and name not in (REFERENCE, *session.pair):
            session.update(pair=(session.pair[0], name))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._session.update(page="case")

    def _all_scores(self, stage: str | None) -> str:
        results, index = self._session.results, self._session.index
        if results is None or index is None or stage not in results.stages or stage is None:
            return ""
        lines = [
            f"{metric.label}: {score_text(results.score(index, stage, metric.id), metric.unit)}"
            for metric in results.metrics
        ]
        return "\n".join([stage, *lines])

    def captions(self) -> dict[str, tuple[str, str]]:
        """Each stage's score with its change from the baseline, and the colour of that text."""
        session, loaded, index = self._session, self._session.loader.loaded, self._session.index
        if loaded is None or index is None:
            return {}
        metric, baseline, class_id = session.metric, session.pair[0], session.look.class_id
        scores = {
            stage: float(loaded.index.values((stage, stage), metric.id, "test", class_id)[index])
            for stage in self.cells
            if stage != REFERENCE
        }
        scores = {stage: score for stage, score in scores.items() if not math.isnan(score)}
        best = max((score * metric.sign for score in scores.values()), default=0)
        captions = {}
        for stage, score in scores.items():
            text, color = f"{metric.short} {score_text(score, metric.unit, 3)}", theme().soft
            if stage != baseline and baseline in scores:
                change = score - scores[baseline]
                text += f"  {change_text(change, metric.unit)}"
                color = theme().of_gain(change * metric.sign)
            is_best = best - score * metric.sign <= TIE and len(set(scores.values())) > 1
            captions[stage] = f"best · {text}" if is_best else text, color
        return captions

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        session, scene = self._session, self._session.current_scene
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme().canvas))
            if session.is_open and session.pair[0]:
                plan = self._lay_out()
                ahead = plan if session.state.zoom_locked else replace(plan, zoom="target")
                session.camera.predraw_grid = ahead.draw_ahead
                if scene is None or why_blank(session):
                    canvas_marks.draw_message(
                        painter, self.rect(), why_blank(session) or "Loading…"
                    )
                else:
                    self._draw_cells(painter, scene, plan)
        if self.isVisible():
            is_shown = scene is not None and not session.lists_nothing
            session.on_screen.report(scene.identity if scene and is_shown else None)

    def _draw_cells(self, painter: QPainter, scene: Scene, plan: _Plan) -> None:
        viewport, density = plan.viewport(scene), plan.style.density
        frames, captions = paint_grid(scene, plan.style, viewport), self.captions()
        for (name, cell), frame in zip(self.cells.items(), frames, strict=True):
            painter.drawImage(cell.topLeft(), to_image(frame.rgba, density))
            corner = QPointF(cell.topLeft())
            canvas_marks.draw_labels(painter, corner, frame.labels[0], viewport, density)
            missing = "" if name in scene.layers else "no mask"
            self._draw_caption(painter, name, *captions.get(name, (missing, theme().soft)))
        canvas_marks.draw_locator(
            painter, next(iter(self.cells.values())), scene, viewport, density
        )
        tested = frames[list(self.cells).index(self._session.pair[1])]
        legend = [replace(entry, pixels=None) for entry in tested.legend if entry.color]
        own = self._session.pair[1]
        canvas_marks.draw_legend(painter, self.rect(), [e for e in legend if e.label != own])

    def _draw_caption(self, painter: QPainter, name: str, score: str, color: str) -> None:
        session, cell, font = self._session, self.cells[name], self.fontMetrics()
        line = QRect(cell.left(), cell.bottom() + 1, cell.width(), font.height() + 8)
        is_tested = name == session.pair[1]
        painter.fillRect(line, QColor(theme().selected if is_tested else theme().card))
        line.adjust(6, 0, -6, 0)
        centred = Qt.AlignmentFlag.AlignVCenter
        painter.setPen(QColor(color))
        painter.drawText(line, centred | Qt.AlignmentFlag.AlignRight, score)
        colors = theme().stage_colors(session.corpus.stages)
        painter.setPen(QColor(colors.get(name, theme().ink)))
        room = line.width() - font.horizontalAdvance(score) - 8
        title = font.elidedText(one_line(name), Qt.TextElideMode.ElideMiddle, room)
        painter.drawText(line, centred, title)
