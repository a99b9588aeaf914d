"""Each stage's score by frame. It needs pyqtgraph, so only a corpus of videos imports it."""

from collections.abc import Callable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QWidget

from segviewer.analysis.tracks import Track, largest_drops
from segviewer.gui.plot import Plot
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.model.metric import SHARE
from segviewer.model.text import score_text

_HEIGHT = 110


class TimelinePlot(Plot):
    """A click or a drag shows the frame under the pointer. Triangles mark the largest drops."""

    def __init__(self, session: Session, track: Track, show: Callable[[int], object]) -> None:
        metric, loaded = session.metric, session.loader.loaded
        assert loaded is not None
        super().__init__(session, "", metric.short, height=_HEIGHT)
        self._track, self._show, self._frame = track, show, 0
        self._scores = {}
        self.drops: dict[str, list[int]] = {}
        """The frames that are marked, by stage."""
        for stage, color in theme().stage_colors(session.corpus.stages).items():
            values = loaded.index.values((stage, stage), metric.id, "test", session.look.class_id)
            scores = self._scores[stage] = values[track.cases]
            self.curve(track.frames, scores, color, stage, has_points=False)
            drops = largest_drops(scores, metric.sign)
            self.drops[stage] = track.frames[drops].tolist()
            marks = pg.ScatterPlotItem(
                track.frames[drops], scores[drops], symbol="t", size=11, brush=color, pen=None
            )
            self.addItem(marks)
        if metric.unit == SHARE:
            self.setYRange(0, 1, padding=0.08)
        self.describe = self._describe
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        # A widget, not an item of the plot: moving an item would repaint every curve.
        self.cursor_line = QWidget(self)
        self.cursor_line.setStyleSheet(f"background: {theme().ink}")
        self.cursor_line.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.getPlotItem().vb.sigTransformChanged.connect(lambda: self.move_cursor(self._frame))

    def _position_at(self, x: float) -> int:
        return int(np.abs(self._track.frames - x).argmin())

    def _describe(self, x: float, _: float) -> str:
        at, unit = self._position_at(x), self.session.metric.unit
        scores = {stage: values[at] for stage, values in self._scores.items()}
        lines = [
            f"{stage}: {score_text(s, unit, 3)}" for stage, s in scores.items() if not np.isnan(s)
        ]
        return "\n".join([f"Frame {self._track.frames[at]}", *lines])

    def move_cursor(self, frame: int) -> None:
        self._frame = frame
        area = self.getPlotItem().vb.sceneBoundingRect()
        left = round(self.position_of(frame, 0).x())
        self.cursor_line.setGeometry(left, round(area.top()), 1, round(area.height()))

    def _scrub(self, position: QPointF) -> None:
        self._show(self._position_at(self.point_at(position)[0]))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._scrub(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._scrub(event.position())
