"""One example: its pictures, its runners-up, its heading and its credits."""

from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLineEdit, QToolButton

from segviewer.analysis import examples
from segviewer.analysis.changes import gains
from segviewer.analysis.examples import HEADINGS, Example
from segviewer.gui.dialogs.base import form
from segviewer.gui.dialogs.previews import Preview
from segviewer.gui.state.presentation import SceneSource
from segviewer.gui.theme import icon
from segviewer.gui.widgets import (
    STRETCH,
    ElidedLabel,
    Fold,
    column,
    framed,
    label,
    push_button,
    row,
    tip,
    with_properties,
)
from segviewer.model.staleness import mask_hashes
from segviewer.model.text import change_text
from segviewer.pixels import Array
from segviewer.render.kinds import style_of
from segviewer.render.look import Look

if TYPE_CHECKING:
    from segviewer.gui.dialogs.examples import ExamplesDialog

_CREDITS = {
    "photo_author": "Author",
    "photo_title": "Title",
    "photo_source_url": "Source",
    "photo_license": "Licence",
    "photo_license_url": "Its URL",
    "reference_attribution": "Reference",
}
CARD_WIDTH = 380
_CHANGE_SIZE = CARD_WIDTH - 20, 220
_CLOSE_UP_SIZE = CARD_WIDTH - 20, 150


class ExampleCard(QFrame):
    def __init__(self, dialog: "ExamplesDialog", example: Example, ranked: list[int]) -> None:
        super().__init__()
        session, results, edits = dialog.session, dialog.results, dialog.edits
        self._dialog, self.example, self._ranked = dialog, example, ranked
        self.case_id = results.case_ids[example.index]
        self.preview, self.close_up = Preview(*_CHANGE_SIZE), Preview(*_CLOSE_UP_SIZE)
        self.preview.setToolTip("Blue is fixed and orange is broken.")
        self.close_up.setToolTip(tip(" beside ".join(session.pair)))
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
        is_pinned = example.role == "pinned" or self.case_id in edits.pins
        top = row(
            label(example.role.replace("_", " ").capitalize() + " ★" * is_pinned, "heading"),
            STRETCH,
            *tools,
            spacing=2,
        )
        fields = framed(form(*((caption, self.credits[tag]) for tag, caption in _CREDITS.items())))
        self.fold = Fold("Credits", lambda: fields.setVisible(self.fold.isChecked()))
        pictures = self.preview, self.close_up
        words = name, figure, self.heading, row(self.fold, STRETCH), fields
        self.setLayout(column(top, *pictures, *words, STRETCH, spacing=4, margin=9))
        fields.hide()
        self.setProperty("role", "card")
        self.setFixedWidth(CARD_WIDTH)
        gain = float(gains(results, session.pair, dialog.metric_choice.value)[example.index])
        draw = partial(self._draw, session.presentation.scene_source(), session.is_paired, gain)
        self.job = session.background.run("previews", lambda _: draw(), self._show_pictures)

    def _draw(self, source: SceneSource, is_paired: bool, gain: float) -> tuple[Array, Array]:
        scene = source.load(self.case_id)
        whole = self.preview.draw(scene, Look(view="change" if is_paired else "error"), "target")
        look = replace(style_of(scene.task).tile_look(), layout="side" if is_paired else "single")
        return whole, self.close_up.draw(scene, look, scene.proposed_zoom(gain))

    def _show_pictures(self, pictures: tuple[Array, Array]) -> None:
        self.preview.show_picture(pictures[0])
        self.close_up.show_picture(pictures[1])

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
