"""The first screen: open, drop a folder, recent corpora, the demo."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from segviewer.gui.keys import WindowActions
from segviewer.gui.state.session import Session
from segviewer.gui.theme import app_icon
from segviewer.gui.widgets import (
    STRETCH,
    clear,
    column,
    framed,
    label,
    menu_text,
    push_button,
    row,
    tip,
)

_WIDTH = 560


class StartPage(QWidget):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__()
        self._session = session
        logo = label()
        logo.setPixmap(app_icon().pixmap(72, 72))
        question = label("Is the new model really better, and can you prove it?", "soft")
        title = row(
            logo,
            column(STRETCH, label("segviewer", "hero"), question, STRETCH, spacing=2),
            STRETCH,
            spacing=14,
        )
        self.open = push_button("Open a folder…", actions["open"].trigger, "primary")
        self.demo = push_button("Try the demo", actions["demo"].trigger)
        buttons = row(
            STRETCH,
            self.open,
            push_button("Open a file…", actions["open file"].trigger),
            self.demo,
            STRETCH,
        )
        texts = (
            label("Drop a corpus or a bundle here", "title"),
            label(
                "A folder with images, reference, raw and test inside needs no set-up.\nCOCO, "
                "VOC, LabelMe, YOLO and others are detected.",
                "soft",
            ),
        )
        for each in texts:
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.recent = column(spacing=2)
        drop = framed(column(*texts, buttons, spacing=12, margin=28), "drop")
        body = framed(column(title, drop, self.recent, spacing=20))
        body.setFixedWidth(_WIDTH)
        self.setLayout(column(STRETCH, row(STRETCH, body, STRETCH), STRETCH, STRETCH))
        session.corpus_changed.connect(self._list_recent)
        self._list_recent()

    def _list_recent(self) -> None:
        if self._session.is_open:
            return
        clear(self.recent)
        if self._session.saved.preferences.recent:
            self.recent.addWidget(label("Recent", "heading"))
        for name in self._session.saved.preferences.recent:
            path = Path(name)
            folder = self.fontMetrics().elidedText(
                str(path.parent), Qt.TextElideMode.ElideLeft, _WIDTH // 2
            )
            button = push_button(
                f"{menu_text(path.name)}    —    {menu_text(folder)}",
                partial(self._session.loader.open, path),
            )
            button.setFlat(True)
            button.setToolTip(tip(name))
            button.setStyleSheet("text-align: left; padding: 4px;")
            self.recent.addWidget(button)
