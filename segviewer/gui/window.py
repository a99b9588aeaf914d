"""The main window. It only lays out panels."""

from pathlib import Path
from typing import Any

from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget

from segviewer.engine.runner import Runner
from segviewer.gui.dialogs.requests import Requests
from segviewer.gui.keys import WindowActions
from segviewer.gui.panels.banners import Banners
from segviewer.gui.panels.pages import CasePage, GalleryPage, splitter
from segviewer.gui.panels.queue import QueuePanel
from segviewer.gui.panels.start import StartPage
from segviewer.gui.panels.status import StatusBar
from segviewer.gui.panels.top_bar import TopBar
from segviewer.gui.state.persistence import Preferences
from segviewer.gui.state.session import Session
from segviewer.gui.summary.page import SummaryPage
from segviewer.gui.theme import app_icon, apply_theme
from segviewer.gui.widgets import column, framed
from segviewer.model.review import Reviewer


class MainWindow(QMainWindow):
    def __init__(self, runner: Runner, reviewer: Reviewer, preferences: Preferences) -> None:
        super().__init__()
        apply_theme(preferences.theme)
        session = self.session = Session(self, runner, reviewer, preferences)
        actions = self.commands = WindowActions(self, session)
        self.requests = Requests(self, session)
        self.start = StartPage(session, actions)
        self.top_bar, self.banners = TopBar(session, actions), Banners(session, actions)
        self.queue = QueuePanel(session, actions)
        self.case_page, self.gallery_page = (
            CasePage(session, actions),
            GalleryPage(session, actions),
        )
        self.summary_page = SummaryPage(session, actions)
        self.status = StatusBar(session, actions)
        self._pages, self._screens = QStackedWidget(), QStackedWidget()
        for page in (self.case_page, self.gallery_page, self.summary_page):
            self._pages.addWidget(page)
        self._screens.addWidget(self.start)
        self._screens.addWidget(splitter(self.queue, self._pages, stretching=1))
        layout = column(self.top_bar, self.banners, self._screens, spacing=0)
        layout.setStretchFactor(self._screens, 1)
        self.setCentralWidget(framed(layout))
        self.setStatusBar(self.status)
        actions.fill(self.menuBar())
        self.setWindowIcon(app_icon())
        self.setAcceptDrops(True)
        room = self.screen().availableSize()
        self.resize(min(preferences.size[0], room.width()), min(preferences.size[1], room.height()))
        session.page_changed.connect(self._turn_page)
        session.asked.connect(self._on_asked)
        self._turn_page()

    def _turn_page(self) -> None:
        session = self.session
        self.setWindowTitle(
            f"{session.corpus.name} — segviewer" if session.is_open else "segviewer"
        )
        self.top_bar.setVisible(session.is_open)
        self._screens.setCurrentIndex(int(session.is_open))
        self._pages.setCurrentIndex(("case", "gallery", "summary").index(session.state.page))
        self._on_asked("focus canvas", None)

    def _on_asked(self, what: str, detail: Any) -> None:
        if what == "focus canvas":
            page = self._pages.currentWidget()
            (page if page and self.session.is_open else self.start.open).setFocus()
        elif what == "theme":
            apply_theme(detail)
            self.session.prefer(theme=detail)
            self.session.theme_changed.emit()
        elif what == "quit":
            self.close()

    def showEvent(self, event: QShowEvent) -> None:
        self.windowHandle().installEventFilter(self.commands)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        self.session.loader.open(Path(paths[0]))

    def closeEvent(self, event: QCloseEvent) -> None:
        if popup := QApplication.activePopupWidget():
            popup.close()
        self.session.prefer(size=(self.width(), self.height()))
        self.hide()
        self.session.close()
