"""Previews the suggested examples, steps to runners-up, and edits headings and credits."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFrame, QLineEdit, QToolButton, QWidget

from segviewer.analysis import examples
from segviewer.analysis.examples import HEADINGS, ROLES, Example, Selection
from segviewer.gui.dialogs.base import Dialog, form
from segviewer.gui.dialogs.previews import Preview
from segviewer.gui.state.session import Session
from segviewer.gui.theme import icon, theme
from segviewer.gui.widgets import (
    STRETCH,
    Choice,
    ElidedLabel,
    clear,
    column,
    framed,
    label,
    push_button,
    row,
    scrolled,
    with_properties,
)
from segviewer.model.review import ExampleEdits
from segviewer.model.staleness import mask_hashes
from segviewer.model.text import change_text
from segviewer.render.kinds import first_look
from segviewer.workspace.exports import example_metric

_CREDITS = {
    "photo_author": "Author",
    "photo_title": "Title",
    "photo_source_url": "Source",
    "photo_license": "Licence",
    "photo_license_url": "Its URL",
    "reference_attribution": "Reference",
}
_PREVIEW = 296, 190


class ExampleCard(QFrame):
    def __init__(self, dialog: "ExamplesDialog", example: Example, ranked: list[int]) -> None:
        super().__init__()
        session, results, edits = dialog.session, dialog.results, dialog.edits
        self._dialog, self.example, self._ranked = dialog, example, ranked
        self.case_id = results.case_ids[example.index]
        self.preview = Preview(*_PREVIEW)
        self.heading = QLineEdit(
            edits.headings.get(self.case_id, ""), placeholderText=HEADINGS[example.role]
        )
        stored = examples.credits_of(results, example.index, edits)
        self.credits = {tag: QLineEdit(stored[tag], cursorPosition=0) for tag in _CREDITS}
        for field in (self.heading, *self.credits.values()):
            field.editingFinished.connect(self.save)
        name, figure = ElidedLabel(mode=Qt.TextElideMode.ElideLeft), ElidedLabel("soft")
        name.setText(self.case_id)
        figure.setText(self._describe())
        self.earlier, self.later = (
            with_properties(
                QToolButton(), icon=icon("left"), toolTip="Back towards the rule's choice"
            ),
            with_properties(QToolButton(), icon=icon("right"), toolTip="The next runner-up"),
        )
        self._rank = ranked.index(example.index) if example.index in ranked else 1
        for button, step in ((self.earlier, -1), (self.later, 1)):
            button.setEnabled(0 <= self._rank + step < len(ranked))
            button.clicked.connect(partial(self._step, step))
        self.unpin = push_button("Unpin", self._unpin)
        tools = (self.unpin,) if example.role == "pinned" else (self.earlier, self.later)
        top = row(
            label(example.role.replace("_", " ").capitalize(), "heading"),
            STRETCH,
            *tools,
            spacing=2,
        )
        fields = form(
            ("Heading", self.heading),
            *((caption, self.credits[tag]) for tag, caption in _CREDITS.items()),
        )
        fields.setSpacing(3)
        self.setLayout(
            column(top, self.preview, name, figure, fields, STRETCH, spacing=4, margin=9)
        )
        self.setProperty("role", "card")
        self.setFixedWidth(_PREVIEW[0] + 20)
        source = session.presentation.scene_source()
        look = replace(first_look(session.corpus.task), colors=session.look.colors)
        case_id, draw = self.case_id, self.preview.draw
        self.job = session.background.run(
            "previews",
            lambda _: draw(source.load(case_id), look, "target"),
            self.preview.show_picture,
        )

    def _describe(self) -> str:
        dialog = self._dialog
        metric = dialog.results.metric(dialog.metric_choice.value)
        before, after = (
            dialog.results.score(self.example.index, stage, metric.id)
            for stage in dialog.session.pair
        )
        change = change_text(
            None if before is None or after is None else after - before, metric.unit
        )
        return (
            f"{metric.short} {change} · chosen by "
            f"{'you' if self.example.chosen_by == 'user' else 'rule'}"
        )

    def save(self) -> None:
        reviews = self._dialog.session.reviews
        if self.heading.isModified():
            reviews.record("heading", self.case_id, text=self.heading.text().strip())
        for tag, field in self.credits.items():
            if field.isModified():
                reviews.record("credit", self.case_id, credits={tag: field.text()})
        for field in (self.heading, *self.credits.values()):
            field.setModified(False)

    def _step(self, step: int, _: bool = False) -> None:
        rank = self._rank + step
        chosen = self._dialog.results.case_ids[self._ranked[rank]] if rank else ""
        self._dialog.session.reviews.record("example", chosen, text=self.example.role)
        self._dialog.refresh()

    def _unpin(self) -> None:
        session = self._dialog.session
        if not session.reviews.review(self.case_id).pinned:
            session.status_message.emit(
                "Another reviewer pinned this case; only they can unpin it."
            )
        masks = mask_hashes(self._dialog.results, self.case_id, session.pair)
        session.reviews.record("pin", self.case_id, pinned=False, masks=masks)
        self._dialog.refresh()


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
        self.lay_out(
            row(label("Suggest by"), self.metric_choice, self.public, STRETCH, spacing=10),
            scrolled(framed(self._row)),
            note,
        )
        self.resize(min(1004, parent.window().screen().availableSize().width() - 20), 650)
        self.refresh()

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
        for card in self.cards:
            card.save()
            card.job.cancel()

    def _show(self, selection: Selection, ranked: dict[str, list[int]]) -> None:
        self._retire_cards()
        clear(self._row)
        self.cards = []
        shown = {each.index for each in selection.examples}
        for role in (*ROLES, "pinned"):
            for example in (each for each in selection.examples if each.role == role):
                free = [at for at in ranked.get(role, ()) if at == example.index or at not in shown]
                self.cards.append(ExampleCard(self, example, free))
                self._row.addWidget(self.cards[-1])
            if role in selection.empty_roles:
                reason = Preview(*_PREVIEW)
                reason.setText(selection.empty_roles[role])
                reason.setStyleSheet(f"color: {theme().unsure}")
                self._row.addWidget(
                    framed(
                        column(
                            label(f"No {role.replace('_', ' ')}", "heading"),
                            reason,
                            STRETCH,
                            margin=9,
                        ),
                        "card",
                    )
                )
        self._row.addStretch(1)

    def done(self, result: int) -> None:
        self._retire_cards()
        super().done(result)
