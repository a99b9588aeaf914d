"""A contact sheet of the listed cases. Only the thumbnails in sight are ever drawn."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial

from cachetools import LRUCache
from msgspec.structs import replace
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from segviewer.gui.copying import offer_menu
from segviewer.gui.error_log import guarded
from segviewer.gui.panels.canvas_marks import NO_MATCH, draw_message
from segviewer.gui.panels.case_menu import fill_case_menu
from segviewer.gui.panels.case_names import CaseNames
from segviewer.gui.state.background import BackgroundJob
from segviewer.gui.state.presentation import SceneSource
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import to_pixmap
from segviewer.model.text import change_text, score_text
from segviewer.pixels import Array
from segviewer.render.framing import framing
from segviewer.render.look import Look
from segviewer.render.paint import paint
from segviewer.support.progress import Progress

_GAP = 10
_BLANK_BYTES = 200_000
_CACHE_BYTES = 160_000_000


@dataclass(frozen=True)
class _ThumbnailStyle:
    """All that a thumbnail depends on besides its case."""

    source: SceneSource
    look: Look
    crop: bool
    size: tuple[int, int]
    density: float
    backdrop: str

    def draw(self, case_id: str, _: Progress) -> tuple[Hashable, Array | None]:
        scene = self.source.load(case_id)
        if scene.is_blank:
            return scene.identity, None
        size = round(self.size[0] * self.density), round(self.size[1] * self.density)
        viewport = framing(scene, self.look, "change" if self.crop else "target", *size)
        return scene.identity, paint(scene, self.look, viewport, self.density, self.backdrop).rgba


@dataclass(frozen=True)
class Thumbnail:
    identity: Hashable
    """That of the scene which it shows."""
    pixmap: QPixmap | None


def _charged_bytes(thumbnail: Thumbnail) -> int:
    pixmap = thumbnail.pixmap
    return 4 * pixmap.width() * pixmap.height() if pixmap else _BLANK_BYTES


class Gallery(QAbstractScrollArea):
    """Not a list view, which lays out every item and so stalls on 100,000 of them."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.thumbnails = LRUCache[str, Thumbnail](_CACHE_BYTES, getsizeof=_charged_bytes)
        self._jobs: dict[str, BackgroundJob] = {}
        self._style: _ThumbnailStyle | None = None
        self._names: CaseNames | None = None
        offer_menu(self, lambda menu: fill_case_menu(session, [session.state.case_id or ""], menu))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Gallery")
        self.verticalScrollBar().setSingleStep(40)
        for signal in (
            session.list_changed,
            session.case_selected,
            session.page_changed,
            session.look_changed,
        ):
            signal.connect(self._follow)
        for signal in (
            session.corpus_changed,
            session.reviews.changed,
            session.theme_changed,
        ):
            signal.connect(self.viewport().update)

    @property
    def _width(self) -> int:
        return self._session.state.thumbnail_width

    @property
    def _height(self) -> int:
        return self._width * 3 // 4

    @property
    def columns(self) -> int:
        return max((self.viewport().width() - _GAP) // (self._width + _GAP), 1)

    @property
    def _pitch(self) -> int:
        return self._height + self.fontMetrics().height() + 6 + _GAP

    def cell_rect(self, row: int) -> QRect:
        line, place = divmod(row, self.columns)
        spare = (self.viewport().width() - self.columns * self._width) // (self.columns + 1)
        top = _GAP + line * self._pitch - self.verticalScrollBar().value()
        return QRect(spare + place * (self._width + spare), top, self._width, self._height)

    def _rows_in_sight(self) -> range:
        top = self.verticalScrollBar().value()
        first, last = top // self._pitch, (top + self.viewport().height()) // self._pitch + 1
        return range(first * self.columns, min(last * self.columns, len(self._session.queue)))

    def _follow(self) -> None:
        if self._session.state.page != "gallery":
            self._keep_jobs(set())
            return
        bar, height, row = self.verticalScrollBar(), self.viewport().height(), self._session.row
        lines = math.ceil(len(self._session.queue) / self.columns)
        bar.setRange(0, max(lines * self._pitch + _GAP - height, 0))
        bar.setPageStep(height)
        if row is not None:
            top = row // self.columns * self._pitch
            bar.setValue(min(max(bar.value(), top + self._pitch + _GAP - height), top))
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._follow()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for row in self._rows_in_sight():
            if self.cell_rect(row).adjusted(0, 0, 0, 20).contains(event.position().toPoint()):
                self._session.go_to(self._session.queue.case_at(row))
                break

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._session.update(page="case")

    def _keep_jobs(self, case_ids: set[str]) -> None:
        for case_id in self._jobs.keys() - case_ids:
            self._jobs.pop(case_id).cancel()

    def _request(self, case_ids: list[str]) -> None:
        session = self._session
        style = _ThumbnailStyle(
            source=session.presentation.scene_source(),
            look=replace(session.look, layout="single"),
            crop=session.state.crop_thumbnails,
            size=(self._width, self._height),
            density=self.devicePixelRatioF(),
            backdrop=theme().card,
        )
        if style != self._style:
            self._style = style
            self._names = CaseNames(session.corpus)
            self.thumbnails.clear()
            self._keep_jobs(set())
        self._keep_jobs(set(case_ids))
        for case_id in case_ids:
            if case_id not in self.thumbnails and case_id not in self._jobs:
                self._jobs[case_id] = session.background.run(
                    "thumbnails", partial(style.draw, case_id), partial(self._on_drawn, case_id)
                )

    def _on_drawn(self, case_id: str, drawn: tuple[Hashable, Array | None]) -> None:
        del self._jobs[case_id]
        identity, rgba = drawn
        pixmap = None if rgba is None else to_pixmap(rgba, self.devicePixelRatioF())
        self.thumbnails[case_id] = Thumbnail(identity, pixmap)
        self.viewport().update()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        session, rows = self._session, self._rows_in_sight()
        current = session.row
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), QColor(theme().canvas))
            if session.queue:
                self._request([session.queue.case_at(row) for row in rows])
                values = session.presentation.values("change" if session.is_paired else "test")
                for row in rows:
                    value = float(values[session.queue.order[row]])
                    self._draw_cell(painter, row, value, is_current=row == current)
            else:
                draw_message(painter, self.viewport().rect(), NO_MATCH)
        if self.isVisible():
            selected = self.thumbnails.get(session.state.case_id or "") if current in rows else None
            session.on_screen.report(selected.identity if selected else None)

    def _draw_cell(self, painter: QPainter, row: int, value: float, *, is_current: bool) -> None:
        case_id = self._session.queue.case_at(row)
        cell = self.cell_rect(row)
        line_height = self.fontMetrics().height()
        card = cell.adjusted(0, 0, 0, line_height + 6)
        painter.fillRect(card, QColor(theme().card))
        thumbnail = self.thumbnails.get(case_id)
        if thumbnail and thumbnail.pixmap:
            painter.drawPixmap(cell.topLeft(), thumbnail.pixmap)
        else:
            draw_message(painter, cell, "no pixels" if thumbnail else "…")
        line = QRect(cell.left() + 6, cell.bottom() + 4, self._width - 12, line_height)
        self._draw_caption(painter, line, case_id, value)
        if is_current:
            painter.setPen(QPen(QColor(theme().accent), 3))
            painter.drawRect(card.adjusted(-1, -1, 1, 1))

    def _draw_caption(self, painter: QPainter, line: QRect, case_id: str, value: float) -> None:
        session, colors, font = self._session, theme(), self.fontMetrics()
        metric = session.metric
        if math.isnan(value):
            figure, color = "", colors.soft
        elif session.is_paired:
            figure, color = change_text(value, metric.unit), colors.of_gain(value * metric.sign)
        else:
            figure, color = score_text(value, metric.unit), colors.soft
        painter.setPen(QColor(color))
        painter.drawText(line, Qt.AlignmentFlag.AlignRight, figure)
        room = line.width() - font.horizontalAdvance(figure) - 24
        mark = session.presentation.review_mark(case_id)
        if mark.sign:
            painter.setPen(QColor(colors.tone(mark.tone)))
            painter.drawText(line, Qt.AlignmentFlag.AlignLeft, mark.sign)
            line = line.adjusted(16, 0, 0, 0)
        painter.setPen(QColor(colors.ink))
        assert self._names and session.loader.loaded
        name = self._names.fitted(session.loader.loaded.index.index_of[case_id], font, room)
        painter.drawText(line, Qt.AlignmentFlag.AlignLeft, name)
