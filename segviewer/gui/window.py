"""The main window. It only lays out pages and panels."""

from pathlib import Path

from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget

from segviewer.engine.runner import Runner
from segviewer.gui.actions.file_actions import open_sources_dialog
from segviewer.gui.keys import WindowActions
from segviewer.gui.pages.base import WindowPage
from segviewer.gui.panels.banners import Banners
from segviewer.gui.panels.queue import QueuePanel
from segviewer.gui.panels.start import StartPage
from segviewer.gui.panels.status import StatusBar
from segviewer.gui.panels.top_bar import TopBar
from segviewer.gui.registry import ACTION_GROUPS, PAGES
from segviewer.gui.state.persistence import Preferences
from segviewer.gui.state.requests import (
    FinishTyping,
    FocusPage,
    MoveByPage,
    MoveSideways,
    MoveVertically,
    OpenPalette,
)
from segviewer.gui.state.session import Session
from segviewer.gui.theme import app_icon, apply_theme, choose_theme
from segviewer.gui.widgets import column, framed, splitter
from segviewer.model.candidates import UndecidedSources
from segviewer.model.review import Reviewer
from segviewer.review.records import Record
from segviewer.support.errors import InputError


class MainWindow(QMainWindow):
    """The start screen, or the case list beside one of the pages."""

    def __init__(self, runner: Runner, reviewer: Reviewer, preferences: Preferences) -> None:
        super().__init__()
        choose_theme(preferences.theme)
        session = self.session = Session(self, runner, reviewer, preferences)
        actions = self.window_actions = WindowActions(self, session, ACTION_GROUPS)
        session.loader.undecided.connect(self._ask_for_sources)
        self.start = StartPage(session, actions)
        self.top_bar = TopBar(session, actions, page_ids=[page.id for page in PAGES])
        self.banners = Banners(session, actions)
        self.queue = QueuePanel(session, actions)
        self.pages = {page.id: page.create(session, actions) for page in PAGES}
        self.status = StatusBar(session, actions)
        self._page_stack = QStackedWidget()
        self._screens = QStackedWidget()
        self._warned_of_unsaved: list[Record] = []
        self._lay_out()
        # Under a style sheet, Qt styles a widget again each time that it gets a parent.
        apply_theme(preferences.theme)
        room = self.screen().availableSize()
        width, height = preferences.size
        self.resize(min(width, room.width()), min(height, room.height()))
        self.setWindowIcon(app_icon())
        self.setAcceptDrops(True)
        session.page_changed.connect(self._show_page)
        requests = session.requests
        requests.handle(FocusPage, lambda _: self._focus_page())
        requests.handle(OpenPalette, lambda _: self._open_palette())
        requests.handle(MoveVertically, lambda move: self.page.move_vertically(move.step))
        requests.handle(MoveSideways, lambda move: self.page.move_sideways(move.step))
        requests.handle(MoveByPage, lambda move: self.page.move_by_page(move.step))
        self._show_page()

    def _ask_for_sources(self, path: Path, question: UndecidedSources) -> None:
        open_sources_dialog(self.session, path, question)

    def _open_palette(self) -> None:
        from segviewer.gui.dialogs.palette import PaletteDialog

        PaletteDialog(self, self.session, self.window_actions).open()

    def _lay_out(self) -> None:
        for page in self.pages.values():
            self._page_stack.addWidget(page)
        self._screens.addWidget(self.start)
        self._screens.addWidget(splitter(self.queue, self._page_stack, stretching=1))
        layout = column(self.top_bar, self.banners, self._screens, spacing=0)
        layout.setStretchFactor(self._screens, 1)
        self.setCentralWidget(framed(layout))
        self.setStatusBar(self.status)
        self.window_actions.fill(self.menuBar())

    @property
    def page(self) -> WindowPage:
        return self.pages[self.session.state.page]

    def _show_page(self) -> None:
        is_open = self.session.is_open
        self.setWindowTitle(f"{self.session.corpus.name} — segviewer" if is_open else "segviewer")
        self.top_bar.setVisible(is_open)
        self._screens.setCurrentIndex(int(is_open))
        self._page_stack.setCurrentWidget(self.page)
        self._focus_page()

    def _focus_page(self) -> None:
        target = self.page if self.session.is_open else self.start.open
        target.setFocus()

    def close_now(self) -> None:
        """Closes even if typed text cannot be saved."""
        self._warned_of_unsaved = self._flush_reviews()
        self.close()

    def _flush_reviews(self) -> list[Record]:
        self.session.requests.send(FinishTyping())
        return self.session.reviews.flush()

    def showEvent(self, event: QShowEvent) -> None:
        self.windowHandle().installEventFilter(self.window_actions)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        self.session.loader.open(Path(paths[0]))

    def closeEvent(self, event: QCloseEvent) -> None:
        if popup := QApplication.activePopupWidget():
            popup.close()
        unsaved = self._flush_reviews()
        if unsaved and unsaved != self._warned_of_unsaved:
            self._warned_of_unsaved = unsaved
            self.banners.show_error(_unsaved_error(unsaved))
            event.ignore()
            return
        self.session.saved.set_preferences(size=(self.width(), self.height()))
        self.hide()
        self.session.close()


def _unsaved_error(records: list[Record]) -> InputError:
    case_ids = ", ".join(dict.fromkeys(record.case_id for record in records))
    return InputError(
        f"What you typed for {case_ids} still cannot be saved, so the window stays open.",
        "Make the review journal writable, or copy the text. Closing again discards it.",
    )
