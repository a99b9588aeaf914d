"""The bar over all pages: pages, the stages compared, the headline, Score and Export."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame

from segviewer.analysis import wording
from segviewer.analysis.changes import compare
from segviewer.analysis.means import stage_means
from segviewer.analysis.query import Query
from segviewer.gui.keys import WindowActions
from segviewer.gui.panels.headline import Headline, HeadlinePart, figure_versions, gate_parts
from segviewer.gui.state.background import BackgroundJob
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
from segviewer.model.comparison import Comparison, StageMeans
from segviewer.model.results import Results
from segviewer.model.review import Pair

_SEPARATOR = "  ·  "
_HINT = "The counts are improved, declined and tied cases. Click a change for those that declined."


@dataclass(frozen=True)
class _PairFigures:
    results: Results
    pair: Pair
    figures: Comparison | StageMeans
    hint: str = ""


def _compute_figures(results: Results, pair: Pair) -> _PairFigures:
    if pair[0] == pair[1]:
        return _PairFigures(results, pair, stage_means(results, pair[0]))
    comparison = compare(results, pair, with_intervals=False)
    hint = f"{wording.comparison_words(results, comparison)}\n{_HINT}"
    return _PairFigures(results, pair, comparison, hint)


def _why_no_figures(session: Session) -> str:
    if session.results is None or session.loader.pending:
        return "Scoring…" if session.loader.busy else "Not scored: press Score"
    if not session.corpus.stages:
        return "No stage to score yet. Add one with File ▸ Sources."
    if not session.corpus.has_reference:
        return "No reference, so no scores. Try Results ▸ Parity."
    return ""


class TopBar(QFrame):
    def __init__(self, session: Session, actions: WindowActions, page_ids: Sequence[str]) -> None:
        super().__init__()
        self._session = session
        self._job: BackgroundJob | None = None
        self._computed: _PairFigures | None = None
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
        score = tool_button(actions["score"])
        export = tool_button(actions["export"], role="primary")
        layout = row(
            *pages, self._pair, self.headline, score, export, spacing=3, margin=(8, 5, 8, 5)
        )
        layout.setStretchFactor(self.headline, 1)
        self.setLayout(layout)
        self.setProperty("role", "bar")
        session.corpus_changed.connect(self._refresh)
        for signal in (session.list_changed, session.theme_changed, session.background.progressed):
            signal.connect(self._show_headline)

    def _refresh(self) -> None:
        session = self._session
        if self._job:
            self._job.cancel()
        if not session.is_open:
            return
        results, pair = session.results, session.pair
        self._pair.setVisible(len(session.corpus.stages) > 1 and not session.state.audit)
        self.raw.offer(session.corpus.stages, pair[0])
        self.test.offer(session.corpus.stages, pair[1])
        if results and pair[0]:
            self._job = session.background.run(
                "headline", lambda _: _compute_figures(results, pair), self._on_computed
            )
        self._show_headline()

    def _on_computed(self, computed: _PairFigures) -> None:
        self._computed = computed
        self._show_headline()

    def _current_figures(self) -> _PairFigures | None:
        """The figures of the scores and the pair shown, or None until they are computed."""
        computed, session = self._computed, self._session
        if computed and computed.results is session.results and computed.pair == session.pair:
            return computed
        return None

    def _versions(self) -> list[Headline]:
        session = self._session
        loaded = session.presentation.loaded
        if loaded is None:
            return [[]]
        if reason := _why_no_figures(session):
            return [[HeadlinePart(reason, "soft")]]
        gates = gate_parts(loaded.gates, session.pair)
        current = self._current_figures()
        if current is None:
            return [gates]
        versions = figure_versions(current.figures, session.metric, session.corpus.task.metrics)
        return [gates + version for version in versions]

    def _fits(self, parts: Headline) -> bool:
        text = _SEPARATOR.join(part.text for part in parts)
        return self.fontMetrics().horizontalAdvance(text) < self.headline.width() - 12

    def _show_headline(self) -> None:
        versions = self._versions()
        self._parts = next(filter(self._fits, versions), versions[-1])
        phrases = []
        for number, part in enumerate(self._parts):
            markup = colored(part.text, theme().tone(part.tone))
            phrases.append(link(number, markup) if part.opens_summary or part.lists else markup)
        joined = colored(_SEPARATOR, theme().soft).join(phrases)
        self.headline.setText(f'<span style="white-space: pre">{joined}</span>')
        current = self._current_figures()
        self.headline.setToolTip(tip(current.hint) if current else "")

    def _follow_link(self, number: str) -> None:
        session, part = self._session, self._parts[int(number)]
        if part.opens_summary:
            session.update(page="summary")
        elif session.results:
            has_held_out = not session.results.headline.all()
            session.show_cases(Query(outcome=part.lists, headline_only=has_held_out))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_headline()
