"""Gates, comparisons, plots and breakdowns. Each part is worked out only while it is in sight."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from segviewer.analysis import wording
from segviewer.analysis.query import Query
from segviewer.analysis.tables import Cell, Table
from segviewer.gui.keys import WindowActions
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

_PARTS = ("leading", "plots", "filtered", "thresholds", "breakdown", "confusion", "rest", "reviews")


def _plots() -> ModuleType:
    return import_module("segviewer.gui.summary.plots")


class SummaryPage(QWidget):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__()
        self._session, self._actions = session, actions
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
        session.asked.connect(self._on_asked)

    def _on_asked(self, what: str, step: Any) -> None:
        if what == "scroll summary":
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
        is_new, self._inputs[part] = self._inputs.get(part) != inputs, inputs
        return is_new

    def _work(self, part: str, work: Callable, done: Callable, title: str = "") -> None:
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
        session, loaded, pair = self._session, self._session.loader.loaded, self._session.pair
        scorable = loaded and loaded.results and pair[0] and session.corpus.has_reference
        if self._is_new("all", loaded and loaded.results, bool(scorable)):
            self._inputs = {"all": self._inputs["all"]}
            for job in self._jobs.values():
                job.cancel()
            for layout in self.parts.values():
                clear(layout)
            self.parts["leading"].addWidget(paragraph(self._why_empty(bool(scorable)), "soft"))
        if not loaded or not loaded.results or not scorable or session.state.page != "summary":
            return
        results, query, ledger = loaded.results, session.state.query, session.reviews.ledger
        self._refresh_controls(results)
        if self._is_new("leading", pair):
            self._work(
                "leading",
                partial(content.corpus_content, loaded, pair),
                partial(self._show, results),
            )
        if self._is_new("plots", pair, session.metric.id, query, session.look.class_id):
            self._draw_plots(results)
        if self._is_new("thresholds", pair):
            self._sweep_thresholds(results)
        if self._is_new("filtered", pair, query, session.order.size):
            order, shown = session.order, bool(query != Query() and len(session.order))
            self._work(
                "filtered",
                lambda _: (
                    content.filtered_content(results, pair, order, query.describe())
                    if shown
                    else []
                ),
                partial(self._fill, "filtered"),
            )
        if self._is_new("breakdown", pair, tag := self.tag.value):
            self._work(
                "breakdown",
                lambda _: content.breakdown(results, pair, tag) if tag else [],
                partial(self._fill, "breakdown"),
            )
        if self._is_new("reviews", pair, ledger):
            self._work(
                "reviews",
                lambda _: content.review_content(results, pair, ledger),
                partial(self._fill, "reviews"),
            )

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

    def _show(self, results: Results, figures: content.Content) -> None:
        self._fill("leading", figures.leading)
        self._fill("rest", figures.rest)
        clear(self.parts["confusion"])
        if figures.confusion:
            session, (ids, matrix) = self._session, figures.confusion
            stage, scope = session.pair[1], not results.headline.all()
            names = [
                "ignore" if each == results.protocol.ignore else results.class_name(each)
                for each in ids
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
        shown = session.values("change" if session.is_paired else "test")[results.headline]
        if np.isnan(shown).all():
            return
        plots = row(_plots().histogram(session, results), spacing=10)
        if session.is_paired:
            plots.addWidget(_plots().scatter(session, results))
        if evaluation.corpus.task.uses_tolerance and evaluation.has_all_masks:
            self._work(
                "plots",
                lambda progress: evaluation.measurer.tolerance_sweep(evaluation.corpus, progress),
                lambda swept: plots.addWidget(_plots().tolerance_curves(session, swept)),
                "Sweeping the tolerance",
            )
        hint = paragraph(
            "Click a bar or a point for its cases. Blue is better and orange is worse."
            if session.is_paired
            else "Click a bar for its cases.",
            "soft",
        )
        of_class = (
            ""
            if session.look.class_id is None
            else f" of {results.class_name(session.look.class_id)}"
        )
        self.parts["plots"].addWidget(
            make_card(
                QFrame(), f"{session.metric.label}{of_class}, case by case", framed(plots), hint
            )
        )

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
            for stage, swept in zip(soft, sweeps, strict=True):
                plots = row(*_plots().threshold_curves(session, results, stage, swept), spacing=10)
                title = f"Threshold of {stage}, now {sources[stage].spec.threshold:g}"
                self.parts["thresholds"].addWidget(make_card(QFrame(), title, framed(plots)))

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
