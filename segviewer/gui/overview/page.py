"""The Overview: the answer, the evidence for it, and the details one click away."""

from PySide6.QtCore import Qt

from segviewer.gui.keys import WindowActions
from segviewer.gui.overview.answer_card import AnswerCard
from segviewer.gui.overview.details import Details
from segviewer.gui.overview.findings import Findings
from segviewer.gui.pages.base import PageSpec, WindowPage
from segviewer.gui.state.session import Session
from segviewer.gui.theme import GAP, SECTION, theme
from segviewer.gui.widgets import STRETCH, Fold, column, framed, row, scrolled

_LAYOUT_MS = 50
"""The page can be scrolled to new content only once Qt has laid it out."""


class OverviewPage(WindowPage):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__(session)
        self._shown: object = None
        self.answer = AnswerCard(session, actions)
        self.findings = Findings(session, actions)
        self.details = Details(session)
        self.fold = Fold("Details: breakdowns, classes, curves, pooled figures", self._refresh)
        sections = self.answer, self.findings, row(self.fold, STRETCH), self.details
        self.area = scrolled(framed(column(*sections, STRETCH, spacing=GAP, margin=SECTION)))
        self.area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(self.area))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._scroll_soon = session.pause(_LAYOUT_MS, self._scroll_to_details)
        soon = session.pause(0, self._refresh)
        for signal in (
            session.page_changed,
            session.corpus_changed,
            session.list_changed,
            session.theme_changed,
            session.reviews.changed,
            session.insights.answer_changed,
        ):
            signal.connect(soon.start)

    def move_vertically(self, step: int) -> None:
        bar = self.area.verticalScrollBar()
        bar.setValue(bar.value() + step * bar.pageStep() // 8)

    def move_sideways(self, step: int) -> None:
        """Right opens the details, and Left closes them."""
        self.fold.setChecked(step > 0)
        if step > 0 and self.fold.isVisible():
            self._scroll_soon.start()

    def _scroll_to_details(self) -> None:
        self.area.verticalScrollBar().setValue(self.fold.y() - GAP)

    def move_by_page(self, step: int) -> None:
        self.move_vertically(step * 6)

    def _refresh(self) -> None:
        session, loaded = self._session, self._session.presentation.loaded
        shown = session.results, session.pair, theme()
        if shown != self._shown:
            self._shown = shown
            self.findings.reset()
            self.details.reset()
        if session.state.page != "summary" or loaded is None:
            return
        reason, answer = self._why_empty(), session.insights.answer
        if answer and not reason:
            self.answer.show_answer(answer)
        else:
            self.answer.show_message(reason or "Working out the answer…")
        has_details = not reason and session.corpus.has_reference
        self.fold.setVisible(has_details)
        self.details.setVisible(has_details and self.fold.isChecked())
        if loaded.results and not reason:
            self.findings.refresh(loaded, loaded.results)
            if not self.details.isHidden():
                self.details.refresh(loaded, loaded.results)

    def _why_empty(self) -> str:
        session = self._session
        if not session.corpus.stages:
            return "There is no stage to score yet. Add one with File ▸ Sources."
        if not session.corpus.has_reference and not session.is_paired:
            return "There is no reference, so choose two stages to compare."
        if session.results is None:
            return "The answer appears when scoring ends. If it was cancelled, press Score."
        return ""


OVERVIEW_PAGE = PageSpec(
    id="summary", title="Overview", key="M", icon="summary", create=OverviewPage
)
