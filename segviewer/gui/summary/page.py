"""Gates, comparisons, plots and breakdowns. Each part is worked out only while it is in sight."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QLineEdit

from segviewer.analysis import wording
from segviewer.analysis.query import Query
from segviewer.analysis.tables import Cell, Table
from segviewer.gui.keys import WindowActions
from segviewer.gui.pages.base import PageSpec, WindowPage
from segviewer.gui.state.background import BackgroundJob
from segviewer.gui.state.session import Session
from segviewer.gui.summary import content
from segviewer.gui.summary.cards import TableCard, make_card, paragraph
from segviewer.gui.summary.confusion import ConfusionMatrix
from segviewer.gui.theme import theme
from segviewer.gui.widgets import (
    STRETCH,
    Choice,
    ElidedLabel,
    clear,
    column,
    framed,
    label,
    row,
    scrolled,
    tool_button,
    with_properties,
)
from segviewer.model.case import CREDIT_TAGS
from segviewer.model.results import Results
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress

_Figures = TypeVar("_Figures")
_PARTS = ("leading", "plots", "filtered", "thresholds", "breakdown", "confusion", "rest", "reviews")


class SummaryPage(WindowPage):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__(session)
        self._inputs: dict[str, object] = {}
        self._jobs: dict[str, BackgroundJob] = {}
        self.parts = {name: column(spacing=10) for name in _PARTS}
        self._facts = ElidedLabel("soft")
        self.tag = Choice(lambda _: self._refresh(), "The tag to break results down by")
        self.tolerance = with_properties(
            QLineEdit(), toolTip="Pixels, or a share of the diagonal such as 0.8%. Enter re-scores."
        )
        self.tolerance.setFixedWidth(56)
        self.tolerance.returnPressed.connect(self._change_tolerance)
        self._tag_control = framed(row(label("Break down by"), self.tag))
        self._tolerance_control = framed(row(label("Tolerance"), self.tolerance))
        bar = row(
            self._facts,
            self._tag_control,
            self._tolerance_control,
            tool_button(actions["gates"]),
            spacing=14,
            margin=(12, 3, 6, 3),
        )
        bar.setStretchFactor(self._facts, 1)
        self.area = scrolled(framed(column(*self.parts.values(), STRETCH, spacing=10, margin=12)))
        self.area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(framed(bar, "bar"), self.area, spacing=0))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        soon = QTimer(self, singleShot=True, interval=0)
        soon.timeout.connect(self._refresh)
        for signal in (
            session.page_changed,
            session.corpus_changed,
            session.list_changed,
            session.theme_changed,
            session.reviews.changed,
        ):
            signal.connect(soon.start)

    def move_by_page(self, step: int) -> None:
        bar = self.area.verticalScrollBar()
        bar.setValue(bar.value() + step * bar.pageStep() * 3 // 4)

    def _change_tolerance(self) -> None:
        try:
            self._session.loader.adjust(tolerance=self.tolerance.text())
        except InputError as error:
            self._session.background.failed.emit(error)
        self.setFocus()

    def _is_new(self, part: str, *inputs: object) -> bool:
        inputs = (*inputs, theme())
        is_new = self._inputs.get(part) != inputs
        self._inputs[part] = inputs
        return is_new

    def _work(
        self,
        part: str,
        work: Callable[[Progress], _Figures],
        done: Callable[[_Figures], object],
        title: str = "",
    ) -> None:
        lane = "sweeps" if title else "summary"
        self._jobs[part] = self._session.background.run(
            lane, work, done, title=title, replaces=self._jobs.get(part)
        )

    def _fill(self, part: str, tables: list[Table]) -> None:
        clear(self.parts[part])
        for table in tables:
            self.parts[part].addWidget(TableCard(table, self._follow))

    def _follow(self, cell: Cell) -> None:
        assert cell.query is not None
        self._session.show_cases(cell.query, cell.pair)

    def _refresh(self) -> None:
        session, loaded, pair = self._session, self._session.presentation.loaded, self._session.pair
        scorable = loaded and loaded.results and pair[0] and session.corpus.has_reference
        if self._is_new("all", session.results, pair, bool(scorable)):
            self._inputs = {"all": self._inputs["all"]}
            for job in self._jobs.values():
                job.cancel()
            for layout in self.parts.values():
                clear(layout)
            self.parts["leading"].addWidget(paragraph(self._why_empty(bool(scorable)), "soft"))
        if not loaded or not loaded.results or not scorable or session.state.page != "summary":
            return
        results = loaded.results
        self._refresh_controls(results)
        if self._is_new("leading", pair):
            work = partial(content.corpus_content, loaded, pair)
            self._work("leading", work, partial(self._show, results))
        if self._is_new(
            "plots", pair, session.metric.id, session.state.query, session.look.class_id
        ):
            self._draw_plots(results)
        if self._is_new("thresholds", pair):
            self._sweep_thresholds(results)
        self._refresh_tables(results)

    def _refresh_tables(self, results: Results) -> None:
        """Recomputes the tables that follow the filter, the chosen tag and the reviews."""
        session = self._session
        pair, query, order = session.pair, session.state.query, session.queue.order
        tag, ledger = self.tag.value, session.reviews.ledger

        def filtered() -> list[Table]:
            if query == Query() or not len(order):
                return []
            return content.filtered_content(results, pair, order, query.describe())

        if self._is_new("filtered", pair, query, order.size):
            self._fill_later("filtered", filtered)
        if self._is_new("breakdown", pair, tag):
            self._fill_later(
                "breakdown", lambda: content.breakdown(results, pair, tag) if tag else []
            )
        if self._is_new("reviews", pair, ledger):
            self._fill_later("reviews", lambda: content.review_content(results, pair, ledger))

    def _fill_later(self, part: str, compute: Callable[[], list[Table]]) -> None:
        self._work(part, lambda _: compute(), partial(self._fill, part))

    def _why_empty(self, scorable: bool) -> str:
        session = self._session
        if not session.is_open or scorable:
            return "Summing up…"
        if not session.corpus.stages:
            return "There is no stage to score yet. Add one with File ▸ Sources."
        if not session.corpus.has_reference:
            return (
                "There is no reference to score against. Results ▸ Parity of two stages needs none."
            )
        return "The figures appear when scoring ends. If it was cancelled, press Score."

    def _refresh_controls(self, results: Results) -> None:
        session, loaded = self._session, self._session.loader.loaded
        grouping = (loaded and loaded.tag_values) or {}
        tags = sorted(
            (tag for tag in results.tags if tag not in CREDIT_TAGS),
            key=lambda tag: (len(grouping.get(tag, ())) < 2, len(grouping.get(tag, ()))),
        )
        self.tag.offer(tags, self.tag.value)
        self._tag_control.setVisible(bool(tags))
        self._tolerance_control.setVisible(session.corpus.task.uses_tolerance)
        self.tolerance.setEnabled(session.evaluation.has_all_masks)
        if not self.tolerance.hasFocus():
            self.tolerance.setText(
                str((session.loader.pending or session.evaluation).corpus.task.protocol.tolerance)
            )
        self._facts.setText(wording.corpus_words(results, session.corpus.task))

    def _show(self, results: Results, figures: content.SummaryContent) -> None:
        self._fill("leading", figures.leading)
        self._fill("rest", figures.rest)
        clear(self.parts["confusion"])
        if figures.confusion:
            session, (ids, matrix) = self._session, figures.confusion
            stage, scope = session.pair[1], not results.headline.all()
            names = [
                "ignore" if class_id == results.protocol.ignore else results.class_name(class_id)
                for class_id in ids
            ]
            table = ConfusionMatrix(
                ids,
                names,
                matrix,
                lambda was, read: session.show_cases(
                    Query(confusion=(stage, was, read), class_id=was, headline_only=scope)
                ),
            )
            note = paragraph(
                "Each row is a reference class, shared out by what it was read as. Click a cell "
                "for its cases.",
                "soft",
            )
            self.parts["confusion"].addWidget(
                make_card(QFrame(), f"Confusion of {stage}", table, note)
            )

    def _draw_plots(self, results: Results) -> None:
        session, evaluation = self._session, self._session.evaluation
        clear(self.parts["plots"])
        if "plots" in self._jobs:
            self._jobs["plots"].cancel()
        shown = session.presentation.values("change" if session.is_paired else "test")[
            results.headline
        ]
        if np.isnan(shown).all():
            return
        from segviewer.gui.summary import plots

        line = row(plots.histogram(session, results), spacing=10)
        if session.is_paired:
            line.addWidget(plots.scatter(session, results))
        if evaluation.corpus.task.uses_tolerance and evaluation.has_all_masks:
            self._work(
                "plots",
                lambda progress: evaluation.measurer.tolerance_sweep(evaluation.corpus, progress),
                lambda swept: line.addWidget(plots.tolerance_curves(session, swept)),
                "Sweeping the tolerance",
            )
        hint = "Click a bar for its cases."
        if session.is_paired:
            hint = "Click a bar or a point for its cases. Blue is better and orange is worse."
        subject = session.metric.label
        if session.look.class_id is not None:
            subject += f" of {results.class_name(session.look.class_id)}"
        card = make_card(
            QFrame(), f"{subject}, case by case", framed(line), paragraph(hint, "soft")
        )
        self.parts["plots"].addWidget(card)

    def _sweep_thresholds(self, results: Results) -> None:
        session, evaluation = self._session, self._session.evaluation
        clear(self.parts["thresholds"])
        sources = evaluation.corpus.sources
        soft = [
            stage
            for stage in dict.fromkeys(session.pair)
            if sources[stage].spec.threshold is not None
        ]

        def show(sweeps: list[Results]) -> None:
            from segviewer.gui.summary import plots

            for stage, swept in zip(soft, sweeps, strict=True):
                line = row(*plots.threshold_curves(session, results, stage, swept), spacing=10)
                title = f"Threshold of {stage}, now {sources[stage].spec.threshold:g}"
                self.parts["thresholds"].addWidget(make_card(QFrame(), title, framed(line)))

        if soft and not evaluation.parity_of:
            sweep = partial(evaluation.measurer.threshold_sweep, evaluation.corpus)
            self._work(
                "thresholds",
                lambda progress: [sweep(stage, progress) for stage in soft],
                show,
                "Sweeping the threshold",
            )
        elif "thresholds" in self._jobs:
            self._jobs["thresholds"].cancel()


SUMMARY_PAGE = PageSpec(id="summary", title="Summary", key="M", icon="summary", create=SummaryPage)
