"""Wrapped rich text that is cheap to replace."""

import math

from PySide6.QtCore import Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextDocument,
)
from PySide6.QtWidgets import QLabel

from segviewer.gui.error_log import guarded
from segviewer.gui.widgets import shrinkable


class TextBlock(QLabel):
    """Lays its text out once. A plain label does so at several widths, to guess at a size."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText)
        self._markup = ""
        self._document = QTextDocument(self, undoRedoEnabled=False, documentMargin=0)
        self._document.setDefaultFont(self.font())
        self.setMouseTracking(True)
        shrinkable(self)

    def text(self) -> str:
        return self._markup

    def setText(self, markup: str) -> None:
        if markup != self._markup:
            self._markup = markup
            self._document.setHtml(markup)
            self.setAccessibleName(self._document.toPlainText())
            self._fit()
        self.setVisible(bool(markup))

    def _fit(self) -> None:
        self.setFixedHeight(math.ceil(self._document.size().height()))
        self.update()

    def _link_at(self, event: QMouseEvent) -> str:
        return self._document.documentLayout().anchorAt(event.position())

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._document.textWidth() != self.width():
            self._document.setTextWidth(self.width())
            self._fit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        shapes = Qt.CursorShape
        self.setCursor(shapes.PointingHandCursor if self._link_at(event) else shapes.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if target := self._link_at(event):
            self.linkActivated.emit(target)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        context = QAbstractTextDocumentLayout.PaintContext()
        context.palette = self.palette()
        with QPainter(self) as painter:
            self._document.documentLayout().draw(painter, context)
