"""Shows the suggested and the pinned examples, and leads on to a figure or an export."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from segviewer.analysis import examples
from segviewer.analysis.examples import ROLES, Selection, absence_words
from segviewer.gui.actions.export_actions import compose_figure, export_bundle
from segviewer.gui.dialogs.base import Dialog
from segviewer.gui.dialogs.example_card import CARD_WIDTH, ExampleCard
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import (
    STRETCH,
    Choice,
    card,
    clear,
    framed,
    label,
    push_button,
    row,
    scrolled,
    with_properties,
)
from segviewer.model.review import ExampleEdits
from segviewer.workspace.exports import example_metric


class ExamplesDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, public: bool = False) -> None:
        super().__init__(parent, session, "Illustrative cases")
        assert session.results is not None
        self.results = session.results
        self.cards: list[ExampleCard] = []
        self._row = row(spacing=8)
        named = {metric.id: metric.label for metric in self.results.metrics}
        self.metric_choice = Choice(self._choose_metric).offer(
            named, example_metric(session.evaluation, self.edits)
        )
        self.metric_choice.setMinimumContentsLength(14)
        self.public = with_properties(
            QCheckBox("Only cases fit for a &public export"), checked=public
        )
        self.public.toggled.connect(lambda _: self.refresh())
        note = label(
            "Examples do not estimate typical quality. A bundle says which ones you chose. Press "
            "P on a case to pin it.",
            "soft",
            wrap=True,
        )
        self.cancel.setText("Close")
        export = partial(export_bundle, with_examples=True)
        self.export = push_button("&Export with them…", partial(self._lead_on, export))
        self.figure = push_button(
            "Make a &figure…", partial(self._lead_on, compose_figure), "primary"
        )
        self.figure.setDefault(False)
        self.lay_out(
            row(label("Suggest by"), self.metric_choice, self.public, STRETCH, spacing=10),
            scrolled(framed(self._row)),
            note,
            buttons=(self.export, self.figure) if parent is session.window else (),
        )
        self.resize(min(3 * CARD_WIDTH + 60, session.window.width() - 20), 660)
        self.refresh()

    def _lead_on(self, step: Callable[[Session], object]) -> None:
        self.accept()
        step(self.session)

    @property
    def edits(self) -> ExampleEdits:
        return self.session.reviews.ledger.examples(self.session.pair)

    def _choose_metric(self, metric_id: str) -> None:
        self.session.reviews.record("metric", text=metric_id)
        self.refresh()

    def refresh(self) -> None:
        self._retire_cards()
        results, pair, edits = self.results, self.session.pair, self.edits
        metric, public = self.metric_choice.value, self.public.isChecked()

        def choose(_: object) -> tuple[Selection, dict[str, list[int]]]:
            ranked = examples.candidates(
                results, pair, metric, examples.eligible_cases(results, edits, public)
            )
            return examples.select(
                results, pair, metric, "picks", edits=edits, public=public
            ), ranked

        self.work("select", choose, lambda found: self._show(*found))

    def _retire_cards(self) -> None:
        for shown in self.cards:
            shown.save()
            shown.job.cancel()

    def _show(self, selection: Selection, ranked: dict[str, list[int]]) -> None:
        self._retire_cards()
        clear(self._row)
        self.cards = []
        # A pinned case stays among the candidates for a role, so that ‹ can go back to it.
        shown = {each.index for each in selection.examples if each.role != "pinned"}
        for role in (*ROLES, "pinned"):
            for example in (each for each in selection.examples if each.role == role):
                free = [at for at in ranked.get(role, ()) if at == example.index or at not in shown]
                self.cards.append(ExampleCard(self, example, free))
                self._row.addWidget(self.cards[-1])
            if role in selection.empty_roles:
                words = label(absence_words(role, selection.empty_roles[role]), wrap=True)
                empty = card(role.replace("_", " ").capitalize(), words, STRETCH)
                empty.setFixedWidth(CARD_WIDTH // 2)
                self._row.addWidget(empty)
        self._row.addStretch(1)

    def done(self, result: int) -> None:
        self._retire_cards()
        super().done(result)
