"""A contact sheet of the listed cases. Only the thumbnails in sight are ever drawn."""

import math
from collections import OrderedDict
from functools import partial
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from segviewer.gui.error_log import guarded
from segviewer.gui.panels.canvas_marks import draw_message
from segviewer.gui.panels.case_list import review_mark
from segviewer.gui.state.background import BackgroundJob
from segviewer.gui.state.scenes import SceneSource
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import to_pixmap
from segviewer.model.text import change_text, score_text
from segviewer.pixels import Array
from segviewer.render.look import Look
from segviewer.render.paint import paint
from segviewer.support.progress import Progress
from segviewer.workspace.snapshot import framing

_WIDTH, _HEIGHT, _GAP = 232, 174, 10
_MOST_KEPT = 240


def _thumbnail(
    source: SceneSource,
    case_id: str,
    look: Look,
    crop: bool,
    density: float,
    backdrop: str,
    _: Progress,
) -> Array | None:
    scene = source.load(case_id)
    if scene.pixels.photo is None and not scene.layers:
        return None
    size = round(_WIDTH * density), round(_HEIGHT * density)
    viewport = framing(scene, look, "change" if crop else "target", *size)
    return paint(scene, look, viewport, density, backdrop).rgba


class Gallery(QAbstractScrollArea):
    """Not a list view, which lays out every item and so stalls on 100,000 of them."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.thumbnails: OrderedDict[str, QPixmap | None] = OrderedDict()
        self._jobs: dict[str, BackgroundJob] = {}
        self._style: object = None
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Gallery")
        self.verticalScrollBar().setSingleStep(40)
        for signal in (session.list_changed, session.case_selected, session.page_changed):
            signal.connect(self._follow)
        for signal in (
            session.look_changed,
            session.corpus_changed,
            session.reviews.changed,
            session.theme_changed,
        ):
            signal.connect(self.viewport().update)
        session.asked.connect(self._on_asked)

    @property
    def _columns(self) -> int:
        return max((self.viewport().width() - _GAP) // (_WIDTH + _GAP), 1)

    @property
    def _pitch(self) -> int:
        return _HEIGHT + self.fontMetrics().height() + 6 + _GAP

    def place_of(self, row: int) -> QRect:
        line, place = divmod(row, self._columns)
        spare = (self.viewport().width() - self._columns * _WIDTH) // (self._columns + 1)
        top = _GAP + line * self._pitch - self.verticalScrollBar().value()
        return QRect(spare + place * (_WIDTH + spare), top, _WIDTH, _HEIGHT)

    def _rows_in_sight(self) -> range:
        top = self.verticalScrollBar().value()
        first, last = top // self._pitch, (top + self.viewport().height()) // self._pitch + 1
        return range(first * self._columns, min(last * self._columns, len(self._session.order)))

    def _on_asked(self, what: str, step: Any) -> None:
        if what == "gallery row":
            self._session.step(step * self._columns)

    def _follow(self) -> None:
        if self._session.state.page != "gallery":
            self._keep_jobs(set())
            return
        bar, height, row = self.verticalScrollBar(), self.viewport().height(), self._session.row
        bar.setRange(
            0,
            max(
                math.ceil(len(self._session.order) / self._columns) * self._pitch + _GAP - height, 0
            ),
        )
        bar.setPageStep(height)
        if row is not None:
            top = row // self._columns * self._pitch
            bar.setValue(min(max(bar.value(), top + self._pitch + _GAP - height), top))
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._follow()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for row in self._rows_in_sight():
            if self.place_of(row).adjusted(0, 0, 0, 20).contains(event.position().toPoint()):
                self._session.go_to(self._session.case_at(row))
                break

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._session.update(page="case")

    def _keep_jobs(self, case_ids: set[str]) -> None:
        for case_id in self._jobs.keys() - case_ids:
            self._jobs.pop(case_id).cancel()

    def _request(self, case_ids: list[str]) -> None:
        session = self._session
        look = replace(session.look, layout="single")
        source, options = (
            session.scene_source,
            (look, session.state.crop_thumbnails, self.devicePixelRatioF(), theme().card),
        )
        if (source, options) != self._style:
            self._style = source, options
            self.thumbnails.clear()
            self._keep_jobs(set())
        self._keep_jobs(set(case_ids))
        for case_id in case_ids:
            if case_id not in self.thumbnails and case_id not in self._jobs:
                draw = partial(_thumbnail, source, case_id, *options)
                self._jobs[case_id] = session.background.run(
                    "thumbnails", draw, partial(self._arrived, case_id)
                )

    def _arrived(self, case_id: str, rgba: Array | None) -> None:
        del self._jobs[case_id]
        self.thumbnails[case_id] = (
            None if rgba is None else to_pixmap(rgba, self.devicePixelRatioF())
        )
        if len(self.thumbnails) > _MOST_KEPT:
            self.thumbnails.popitem(last=False)
        self.viewport().update()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        session, rows = self._session, self._rows_in_sight()
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), QColor(theme().canvas))
            if not session.is_open or not len(session.order):
                draw_message(
                    painter,
                    self.viewport().rect(),
                    "No case matches the filter.\nPress Backspace to clear it.",
                )
                return
            self._request([session.case_at(row) for row in rows])
            values, current = session.values("change" if session.is_paired else "test"), session.row
            for row in rows:
                self._draw_cell(painter, row, float(values[session.order[row]]), row == current)

    def _draw_cell(self, painter: QPainter, row: int, value: float, is_current: bool) -> None:
        session, colors, place = self._session, theme(), self.place_of(row)
        case_id, metric, metrics = session.case_at(row), session.metric, self.fontMetrics()
        card = place.adjusted(0, 0, 0, metrics.height() + 6)
        painter.fillRect(card, QColor(colors.card))
        if pixmap := self.thumbnails.get(case_id):
            painter.drawPixmap(place.topLeft(), pixmap)
        else:
            draw_message(painter, place, "no pixels" if case_id in self.thumbnails else "…")
        line, align = (
            QRect(place.left() + 6, place.bottom() + 4, _WIDTH - 12, metrics.height()),
            Qt.AlignmentFlag,
        )
        figure = (
            ""
            if math.isnan(value)
            else (change_text if session.is_paired else score_text)(value, metric.unit)
        )
        sign, tone, _ = review_mark(session, case_id)
        room = line.width() - metrics.horizontalAdvance(figure) - 24
        for text, color, area, side in (
            (
                figure,
                colors.of_gain(value * metric.sign) if session.is_paired else colors.soft,
                line,
                align.AlignRight,
            ),
            (sign, colors.tone(tone), line, align.AlignLeft),
            (
                metrics.elidedText(case_id, Qt.TextElideMode.ElideLeft, room),
                colors.ink,
                line.adjusted(16 * bool(sign), 0, 0, 0),
                align.AlignLeft,
            ),
        ):
            painter.setPen(QColor(color))
            painter.drawText(area, side, text)
        if is_current:
            painter.setPen(QPen(QColor(colors.accent), 3))
            painter.drawRect(card.adjusted(-1, -1, 1, 1))
