"""The Overview's details: every table, breakdowns, curves and the confusion matrix."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QFrame, QLineEdit

from segviewer.analysis import wording
from segviewer.analysis.object_curves import Curve, class_curves
from segviewer.analysis.query import Query
from segviewer.analysis.tables import Table
from segviewer.gui.overview import content
from segviewer.gui.overview.cards import make_card, paragraph
from segviewer.gui.overview.confusion import confusion_card
from segviewer.gui.overview.section import Section
from segviewer.gui.state.loader import LoadedCorpus
from segviewer.gui.state.requests import FocusPage
from segviewer.gui.state.session import Session
from segviewer.gui.theme import GAP, SECTION
from segviewer.gui.widgets import (
    Choice,
    ElidedLabel,
    clear,
    column,
    framed,
    label,
    row,
    with_properties,
)
from segviewer.model.case import CREDIT_TAGS
from segviewer.model.results import Results
from segviewer.support.errors import InputError

_PARTS = ("leading", "plots", "curves", "filtered", "thresholds", "breakdown", "confusion", "rest")


class Details(Section):
    def __init__(self, session: Session) -> None:
        super().__init__(session, _PARTS)
        self._facts = ElidedLabel("soft")
        self.tag = Choice(self._on_tag_chosen, "The tag or attribute to break results down by")
        self.tag.setMinimumContentsLength(12)
        self.tolerance = with_properties(
            QLineEdit(), toolTip="Pixels, or a share of the diagonal such as 0.8%. Enter re-scores."
        )
        self.tolerance.setFixedWidth(56)
        self.tolerance.returnPressed.connect(self._change_tolerance)
        self._tag_control = framed(row(label("Break down by"), self.tag))
        self._tolerance_control = framed(row(label("Tolerance"), self.tolerance))
        bar = row(self._facts, self._tag_control, self._tolerance_control, spacing=SECTION)
        bar.setStretchFactor(self._facts, 1)
        self.setLayout(column(bar, *self.parts.values(), spacing=GAP))

    def _on_tag_chosen(self, _: object) -> None:
        loaded = self.session.presentation.loaded
        if loaded and loaded.results:
            self.refresh(loaded, loaded.results)

    def _change_tolerance(self) -> None:
        try:
            self.session.loader.adjust(tolerance=self.tolerance.text())
        except InputError as error:
            self.session.background.failed.emit(error)
        self.session.requests.send(FocusPage())

    def refresh(self, loaded: LoadedCorpus, results: Results) -> None:
        session, pair = self.session, self.session.pair
        self._refresh_controls(loaded, results)
        if self.is_new("leading"):
            work = partial(content.corpus_content, loaded, pair)
            self.work("leading", work, partial(self._show, results))
        if self.is_new("plots", session.metric.id, session.state.query, session.look.class_id):
            self._draw_plots(results)
        if self.is_new("thresholds"):
            self._sweep_thresholds(results)
        if session.corpus.task.kind.lists_objects and self.is_new("curves"):
            self.work(
                "curves",
                lambda _: {stage: class_curves(results, stage) for stage in results.stages},
                partial(self._show_curves, results),
            )
        self._refresh_tables(results.with_more(tags=loaded.index.tags))

    def _show_curves(self, results: Results, curves: dict[str, dict[int, Curve]]) -> None:
        from segviewer.gui.overview.object_curves import CurvesCard

        if any(curves.values()):
            self.parts["curves"].addWidget(CurvesCard(self.session, results, curves))

    def _refresh_tables(self, results: Results) -> None:
        """Recomputes the tables that follow the filter and the chosen tag."""
        session = self.session
        pair, query, order = session.pair, session.state.query, session.queue.matching
        tag = self.tag.value

        def filtered() -> list[Table]:
            if query == Query() or not len(order):
                return []
            return content.filtered_content(results, pair, order, query.describe())

        if self.is_new("filtered", pair, query, order.size):
            self.fill_later("filtered", filtered)
        if self.is_new("breakdown", pair, tag):
            self.fill_later(
                "breakdown", lambda: content.breakdown(results, pair, tag) if tag else []
            )

    def _refresh_controls(self, loaded: LoadedCorpus, results: Results) -> None:
        session, grouping, known = self.session, loaded.tag_values, loaded.index.tags
        tags = sorted(
            (tag for tag in known if tag not in CREDIT_TAGS),
            key=lambda tag: (
                len(grouping.get(tag, ())) < 2,
                tag in known.attributes,
                len(grouping.get(tag, ())),
            ),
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

    def _show(self, results: Results, figures: content.DetailsContent) -> None:
        self.fill("leading", figures.leading)
        self.fill("rest", figures.rest)
        clear(self.parts["confusion"])
        if figures.confusion:
            self.parts["confusion"].addWidget(
                confusion_card(self.session, results, *figures.confusion)
            )

    def _draw_plots(self, results: Results) -> None:
        session, evaluation = self.session, self.session.evaluation
        clear(self.parts["plots"])
        self.cancel("plots")
        shown = session.presentation.values("change" if session.is_paired else "test")[
            results.headline
        ]
        if np.isnan(shown).all():
            return
        from segviewer.gui.overview import plots

        line = row(plots.histogram(session, results), spacing=10)
        if session.is_paired:
            line.addWidget(plots.scatter(session, results))
        if evaluation.corpus.task.uses_tolerance and evaluation.has_all_masks:
            self.work(
                "plots",
                lambda progress: evaluation.measurer.tolerance_sweep(evaluation.corpus, progress),
                lambda swept: line.addWidget(plots.tolerance_curves(session, swept)),
                "Sweeping the tolerance",
            )
        hint = "Click a bar for its cases. Right-click a plot to copy or save it."
        if session.is_paired:
            hint = "Click a bar or a point for its cases. Right-click a plot to copy it."
        subject = session.metric.label
        if session.look.class_id is not None:
            subject += f" of {results.class_name(session.look.class_id)}"
        card = make_card(
            QFrame(), f"{subject}, case by case", framed(line), paragraph(hint, "soft")
        )
        self.parts["plots"].addWidget(card)

    def _sweep_thresholds(self, results: Results) -> None:
        session, evaluation = self.session, self.session.evaluation
        clear(self.parts["thresholds"])
        sources = evaluation.corpus.sources
        soft = [
            stage
            for stage in dict.fromkeys(session.pair)
            if sources[stage].spec.threshold is not None
        ]

        def show(sweeps: list[Results]) -> None:
            from segviewer.gui.overview import plots

            for stage, swept in zip(soft, sweeps, strict=True):
                line = row(*plots.threshold_curves(session, results, stage, swept), spacing=10)
                title = f"Threshold of {stage}, now {sources[stage].spec.threshold:g}"
                self.parts["thresholds"].addWidget(make_card(QFrame(), title, framed(line)))

        if soft and not evaluation.parity_of:
            sweep = partial(evaluation.measurer.threshold_sweep, evaluation.corpus)
            self.work(
                "thresholds",
                lambda progress: [sweep(stage, progress) for stage in soft],
                show,
                "Sweeping the threshold",
            )
        else:
            self.cancel("thresholds")
