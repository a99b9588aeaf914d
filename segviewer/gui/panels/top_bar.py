"""The bar over all pages: pages, the stages compared, the answer, Score and Export."""

from collections.abc import Sequence

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame

from segviewer.gui.keys import WindowActions
from segviewer.gui.panels.headline import Headline, HeadlinePart, answer_versions, gate_parts
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import (
    Choice,
    colored,
    framed,
    label,
    link,
    row,
    shrinkable,
    tip,
    tool_button,
)

_SEPARATOR = " · "


def _why_no_figures(session: Session) -> str:
    if session.results is None or session.loader.pending:
        return "Scoring…" if session.loader.busy else "Not scored: press Score"
    if not session.corpus.stages:
        return "No stage to score yet. Add one with File ▸ Sources."
    if not session.corpus.has_reference and not session.is_paired:
        return "There is no reference, so choose two stages to compare."
    return ""


class TopBar(QFrame):
    def __init__(self, session: Session, actions: WindowActions, page_ids: Sequence[str]) -> None:
        super().__init__()
        self._session = session
        self._parts: Headline = []
        self.raw = Choice(
            lambda stage: session.update(pair=(stage, session.pair[1])), "The stage that plays raw"
        )
        self.test = Choice(
            lambda stage: session.update(pair=(session.pair[0], stage)), "The stage that plays test"
        )
        self._pair = framed(
            row(self.raw, label("→", "soft"), self.test, spacing=4, margin=(8, 0, 8, 0))
        )
        self.headline = label(rich=True)
        shrinkable(self.headline)
        self.headline.linkActivated.connect(self._follow_link)
        pages = [tool_button(actions[page_id]) for page_id in page_ids]
        self.score = tool_button(actions["score"], role="primary")
        export = tool_button(actions["export"], role="primary")
        layout = row(
            *pages, self._pair, self.headline, self.score, export, spacing=3, margin=(8, 5, 8, 5)
        )
        layout.setStretchFactor(self.headline, 1)
        self.setLayout(layout)
        self.setProperty("role", "bar")
        session.corpus_changed.connect(self._refresh)
        for signal in (
            session.list_changed,
            session.theme_changed,
            session.background.progressed,
            session.insights.answer_changed,
        ):
            signal.connect(self._show_headline)

    def _refresh(self) -> None:
        session = self._session
        if not session.is_open:
            return
        self._pair.setVisible(len(session.corpus.stages) > 1 and not session.state.audit)
        self.raw.offer(session.corpus.stages, session.pair[0])
        self.test.offer(session.corpus.stages, session.pair[1])
        for choice in (self.raw, self.test):
            choice.setMinimumContentsLength(min(max(len(choice.currentText()), 4), 14))
        self._show_headline()

    def _versions(self) -> list[Headline]:
        session = self._session
        loaded, answer = session.presentation.loaded, session.insights.answer
        if loaded is None:
            return [[]]
        if reason := _why_no_figures(session):
            return [[HeadlinePart(reason, "soft")]]
        gates = gate_parts(loaded.gates, session.pair)
        if answer is None:
            return [gates]
        *fuller, shortest = answer_versions(answer)
        return [*(gates + version for version in (*fuller, shortest)), gates[:1] + shortest]

    def _fits(self, parts: Headline) -> bool:
        text = _SEPARATOR.join(part.text for part in parts)
        return self.fontMetrics().horizontalAdvance(text) < self.headline.width() - 12

    def _show_headline(self) -> None:
        session = self._session
        self.score.setVisible(session.loader.results is None and not session.loader.busy)
        versions = self._versions()
        self._parts = next(filter(self._fits, versions), versions[-1])
        phrases = [
            link(number, colored(part.text, theme().tone(part.tone)))
            for number, part in enumerate(self._parts)
        ]
        joined = colored(_SEPARATOR, theme().soft).join(phrases)
        self.headline.setText(f'<span style="white-space: pre">{joined}</span>')
        answer = session.insights.answer if session.results else None
        sentences = [sentence.text for sentence in answer.sentences] if answer else []
        self.headline.setToolTip(tip("\n".join(sentences)))

    def _follow_link(self, number: str) -> None:
        query = self._parts[int(number)].query
        if query is None:
            self._session.update(page="summary")
        else:
            self._session.show_cases(query)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_headline()
