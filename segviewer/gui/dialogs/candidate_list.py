"""The Sources dialog's row of candidates, each with a picture and what it holds."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from segviewer.gui.theme import theme
from segviewer.gui.widgets import (
    column,
    label,
    push_button,
    row,
    tip,
    to_pixmap,
)
from segviewer.model.candidates import Candidate, Use
from segviewer.model.config import PHOTOS, REFERENCE
from segviewer.pixels import Array

THUMBNAIL_SIZE = 80, 60
NEW_STAGE = ""
_ITEM_SIZE = QSize(262, 68)


class CandidateList(QWidget):
    """`chosen` gets a candidate and its role: a reserved name, or `NEW_STAGE`."""

    def __init__(self, lead: str, chosen: Callable[[Candidate, str], object]) -> None:
        super().__init__()
        self.candidates: Sequence[Candidate] = ()
        self.list = QListWidget()
        self.list.setAccessibleName("What this folder holds")
        self.list.setFlow(QListWidget.Flow.LeftToRight)
        self.list.setIconSize(QSize(*THUMBNAIL_SIZE))
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setHorizontalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.list.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setFixedHeight(_ITEM_SIZE.height() + 18)
        self.list.currentRowChanged.connect(self._on_selected)
        self.description = label(role="soft", wrap=True)

        def choose(role: str) -> Callable[[], object]:
            return lambda: chosen(self.candidates[self.list.currentRow()], role)

        self.buttons = {
            REFERENCE: push_button("Use as the r&eference", choose(REFERENCE)),
            NEW_STAGE: push_button("Add as a s&tage", choose(NEW_STAGE)),
            PHOTOS: push_button("Use as the &photos", choose(PHOTOS)),
        }
        actions = row(*self.buttons.values(), self.description)
        actions.setStretch(len(self.buttons), 1)
        self.setLayout(column(label(lead, wrap=True), self.list, actions))
        self._on_selected(-1)

    def offer(self, candidates: Sequence[Candidate]) -> None:
        self.candidates = candidates
        for candidate in candidates:
            summary = candidate.holds.partition(". ")[0]
            item = QListWidgetItem(_framed(None), f"{candidate.label}\n{summary}")
            item.setSizeHint(_ITEM_SIZE)
            item.setToolTip(tip(f"{candidate.label}\n{candidate.holds}"))
            self.list.addItem(item)
        unread = (at for at, candidate in enumerate(candidates) if candidate.use is Use.NONE)
        self.list.setCurrentRow(next(unread, 0))

    def show_thumbnails(self, pictures: Sequence[Array | None]) -> None:
        for index, picture in enumerate(pictures):
            self.list.item(index).setIcon(_framed(picture))

    def _on_selected(self, index: int) -> None:
        candidate = self.candidates[index] if index >= 0 else None
        self.description.setText(candidate.holds if candidate else "")
        for role, button in self.buttons.items():
            is_readable = candidate is not None and candidate.use is not Use.NONE
            has_pictures = candidate is not None and candidate.example is not None
            button.setEnabled(is_readable and (has_pictures or role != PHOTOS))


def _framed(picture: Array | None) -> QIcon:
    """Every icon has one size, so that the texts line up, and keeps its colours when selected."""
    frame = QPixmap(*THUMBNAIL_SIZE)
    frame.fill(QColor(theme().canvas))
    if picture is not None:
        pixmap = to_pixmap(picture)
        with QPainter(frame) as painter:
            left, top = frame.width() - pixmap.width(), frame.height() - pixmap.height()
            painter.drawPixmap(left // 2, top // 2, pixmap)
    icon = QIcon(frame)
    icon.addPixmap(frame, QIcon.Mode.Selected)
    return icon
