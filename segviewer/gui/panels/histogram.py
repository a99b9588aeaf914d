"""A small histogram over the case list. A click on a bar lists its cases."""

import math

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from segviewer.analysis.histogram import Bar, bars
from segviewer.analysis.query import Column, Range
from segviewer.gui.error_log import guarded
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import tip
from segviewer.model.text import change_text, counted, score_text


class ScoreHistogram(QWidget):
    """Drawn by hand: it is on the first screen, which must not wait for pyqtgraph to load."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._bars: list[Bar] = []
        self._step = 1.0
        self.setFixedHeight(38 + self.fontMetrics().height())
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        session.list_changed.connect(self._rebin)

    @property
    def _column(self) -> Column:
        return "change" if self._session.is_paired else "test"

    def _rebin(self) -> None:
        session = self._session
        shown = session.results is not None and not session.state.audit
        self._bars, self._step = (
            bars(session.presentation.values(self._column), 22) if shown else ([], 1.0)
        )
        self.setVisible(any(bar.centre for bar in self._bars))
        self.update()

    def _slots(self) -> list[tuple[Bar, QRectF]]:
        """Each bar's full-height slot. Ties get one of their own, between worse and better."""
        numbers = [self._slot_number(bar) for bar in self._bars]
        first, last = min(0, *numbers), max(0, *numbers)
        width = self.width() / (last - first + 1)
        height = self.height() - self.fontMetrics().height() - 2
        return [
            (bar, QRectF((n - first) * width, 0, width, height))
            for bar, n in zip(self._bars, numbers, strict=True)
        ]

    def _slot_number(self, bar: Bar) -> int:
        if not bar.centre:
            return 0
        return round(bar.centre / self._step + math.copysign(0.5, bar.centre))

    def _bar_at(self, event: QMouseEvent) -> Bar | None:
        x = event.position().x()
        return next((bar for bar, slot in self._slots() if slot.left() <= x < slot.right()), None)

    def _range(self, bar: Bar) -> Range:
        return Range(self._session.metric.id, self._column, bar.low, bar.high)

    def _text(self, value: float) -> str:
        unit = self._session.metric.unit
        return change_text(value, unit) if self._session.is_paired else score_text(value, unit, 2)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        bar = self._bar_at(event)
        text = ""
        if bar:
            text = f"{counted(bar.count, 'case')}: {self._text(bar.low)} to {self._text(bar.high)}"
        self.setToolTip(tip(text))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if bar := self._bar_at(event):
            chosen = (self._range(bar),)
            self._session.set_query(
                ranges=() if self._session.state.query.ranges == chosen else chosen
            )

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._bars:
            return
        session, colors, tallest = self._session, theme(), max(bar.count for bar in self._bars)
        ranges = session.state.query.ranges
        with QPainter(self) as painter:
            for bar, slot in self._slots():
                color = QColor(
                    colors.of_gain(bar.centre * session.metric.sign)
                    if session.is_paired
                    else colors.accent
                )
                color.setAlpha(255 if not ranges or self._range(bar) in ranges else 80)
                height = max(2.0, slot.height() * bar.count / tallest)
                painter.fillRect(
                    QRectF(slot.left(), slot.bottom() - height, slot.width() - 1, height), color
                )
            painter.setPen(QColor(colors.soft))
            align = Qt.AlignmentFlag
            painter.drawText(
                self.rect(), align.AlignBottom | align.AlignLeft, self._text(self._bars[0].low)
            )
            painter.drawText(
                self.rect(), align.AlignBottom | align.AlignRight, self._text(self._bars[-1].high)
            )
