"""The Overview below the answer: what changed, why, where, all stages, gates and reviews."""

from functools import partial

from PySide6.QtWidgets import QFrame, QWidget

from segviewer.analysis.answer import Answer
from segviewer.analysis.kinds import kinds_words
from segviewer.analysis.unreferenced import parity_tables
from segviewer.gui.copying import menu_button
from segviewer.gui.keys import WindowActions
from segviewer.gui.overview import content
from segviewer.gui.overview.cards import make_card, paragraph
from segviewer.gui.overview.extremes import extremes_card
from segviewer.gui.overview.section import Section
from segviewer.gui.state.loader import LoadedCorpus
from segviewer.gui.state.session import Session
from segviewer.gui.theme import GAP
from segviewer.gui.widgets import STRETCH, clear, column, row, tool_button
from segviewer.model.results import Results

_PARTS = ("intervals", "kinds", "gains", "losses", "stages", "where", "gates", "reviews", "marks")
_WAITING_HEIGHT = 250


class Findings(Section):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__(session, _PARTS)
        self._actions = actions
        layouts = list(self.parts.values())
        plots, extremes = row(*layouts[:2], spacing=GAP), row(*layouts[2:4], spacing=GAP)
        self._plots = plots
        for pair in (plots, extremes):
            pair.setStretch(0, 1)
            pair.setStretch(1, 1)
        stages, *rest = layouts[4:]
        self.setLayout(column(plots, stages, extremes, *rest, spacing=GAP))

    def refresh(self, loaded: LoadedCorpus, results: Results) -> None:
        session, pair = self.session, self.session.pair
        if not session.corpus.has_reference:
            if self.is_new("stages"):
                self.fill_later("stages", partial(parity_tables, results, pair))
        elif self.is_new("stages"):
            self.fill_later("stages", partial(content.stages_content, loaded, pair))
            self.fill_later("gates", partial(content.gates_content, loaded))
            if session.is_paired:
                self._explain(loaded, results)
        answer = session.insights.answer
        if session.is_paired and session.corpus.has_reference and self.is_new("intervals", answer):
            self._show_intervals(results, answer)
        if self.is_new("reviews", session.reviews.ledger):
            reviews = partial(content.review_content, results, pair, session.reviews.ledger)
            self.fill_later("reviews", reviews)
            self._offer_marks()

    def _put(self, part: str, card: QWidget) -> None:
        clear(self.parts[part])
        self.parts[part].addWidget(card)

    def _wait(self, part: str, title: str, text: str = "Working it out…") -> None:
        card = make_card(QFrame(), title, paragraph(text, "soft"), STRETCH)
        card.setMinimumHeight(_WAITING_HEIGHT)
        self._put(part, card)

    def _show_intervals(self, results: Results, answer: Answer | None) -> None:
        title = "What changed"
        if answer is None:
            self._wait("intervals", title)
            return
        from segviewer.gui.overview.change_plots import interval_plot

        if plot := interval_plot(self.session, results, answer):
            hint = paragraph("A filled dot is a clear change. ↑ is better when higher.", "soft")
            tools = [menu_button(plot.fill_menu)]
            self._put("intervals", make_card(QFrame(), title, hint, STRETCH, plot, tools=tools))
        else:
            self._wait("intervals", title, "No figure has a value in both stages.")

    def _explain(self, loaded: LoadedCorpus, results: Results) -> None:
        self._wait("kinds", "Why")
        self._plots.setStretch(1, 1)
        self._put("gains", extremes_card(self, results, 1))
        self._put("losses", extremes_card(self, results, -1))
        work = partial(content.why_content, loaded, self.session.pair)
        self.work("where", work, partial(self._show_why, results), title="Explaining")

    def _show_why(self, results: Results, why: content.WhyContent) -> None:
        from segviewer.gui.overview.change_plots import kinds_plot

        clear(self.parts["kinds"])
        if why.kinds and why.kinds.changes:
            plot = kinds_plot(self.session, results, why.kinds)
            words = paragraph(kinds_words(why.kinds.changes, why.kinds.subject))
            tools = [menu_button(plot.fill_menu)]
            title = "Why, by kind of error"
            self._put("kinds", make_card(QFrame(), title, words, STRETCH, plot, tools=tools))
        self._plots.setStretch(1, self.parts["kinds"].count())
        self.fill("where", why.tables)
        self.session.loader.add_attributes()

    def _offer_marks(self) -> None:
        clear(self.parts["marks"])
        if marked := len(self.session.reviews.wrong_references):
            text = paragraph(f"Cases whose reference is marked as wrong: {marked:,}.")
            names = "exclude marked", "relabel"
            tools = [tool_button(self._actions[name], role="framed") for name in names]
            self._put("marks", make_card(QFrame(), "Wrong references", text, tools=tools))
