"""Verdict, reason tags, note and pin of the shown case."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QFrame, QMenu, QPlainTextEdit, QSizePolicy, QToolButton

from segviewer.gui.keys import WindowActions
from segviewer.gui.state import verdicts
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import (
    ElidedLabel,
    column,
    label,
    menu_text,
    row,
    shrinkable,
    tip,
    tool_button,
)
from segviewer.model.review import Review

_BUTTONS = {
    "worse": "Worse  J",
    "same": "Same  K",
    "better": "Better  L",
    "reference_wrong": "Bad reference  ;",
    "unsure": "Unsure  U",
}


class NoteBox(QPlainTextEdit):
    def __init__(self, finish: Callable[[], None], leave: Callable[[], None]) -> None:
        super().__init__(placeholderText="Note (N); Enter saves it", tabChangesFocus=True)
        self._finish, self._leave = finish, leave
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFixedHeight(self.fontMetrics().lineSpacing() * 2 + 18)
        self.setAccessibleName("Note")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._finish()
            self._leave()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._finish()
        super().focusOutEvent(event)


class VerdictPanel(QFrame):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__()
        self._session = session
        self._save_note: Callable[[str], None] | None = None
        """Set while the note has unsaved typing, and bound to the case it was typed for."""
        self.heading, self.tags = ElidedLabel("heading"), ElidedLabel("soft")
        self.remarks = label(role="soft", wrap=True)
        shrinkable(self.remarks)
        self.note = NoteBox(self._finish_note, lambda: session.asked.emit("focus canvas", None))
        self.note.textChanged.connect(self._typed)
        self._autosave = QTimer(self, singleShot=True, interval=700)
        self._autosave.timeout.connect(self._finish_note)
        self.menu = QMenu(self)
        self._tag_button = tool_button(actions["reason"], text=False)
        buttons = [self._button(actions, name, text) for name, text in _BUTTONS.items()]
        self.setLayout(
            column(
                row(
                    self.heading,
                    tool_button(actions["undo"], text=False),
                    tool_button(actions["pin"], text=False),
                    spacing=2,
                ),
                row(*buttons[:3], spacing=3),
                row(*buttons[3:], spacing=3),
                row(self._tag_button, self.tags, spacing=2),
                self.note,
                self.remarks,
                spacing=4,
                margin=(10, 4, 10, 8),
            )
        )
        for signal in (session.case_selected, session.reviews.changed):
            signal.connect(self._refresh)
        session.asked.connect(self._on_asked)
        self.setProperty("role", "footer")

    @staticmethod
    def _button(actions: WindowActions, name: str, text: str) -> QToolButton:
        actions[name].setIconText(text)
        button = tool_button(actions[name], role="framed")
        button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        button.setMinimumWidth(50)
        return button

    def _on_asked(self, what: str, _: object) -> None:
        if what == "finish typing":
            self._finish_note()
        elif what in ("note", "reason"):
            self._session.update(page="case")
            if what == "note":
                self.note.setFocus()
                self.note.moveCursor(self.note.textCursor().MoveOperation.End)
            else:
                self._offer_reasons()

    def _typed(self) -> None:
        session = self._session
        if session.state.case_id and not self._save_note:
            shown = verdicts.seen_masks(session), verdicts.sides(session)
            self._save_note = session.reviews.note_writer(session.state.case_id, *shown)
        self._autosave.start()

    def _finish_note(self) -> None:
        save, self._save_note = self._save_note, None
        if save:
            save(self.note.toPlainText())

    def _offer_reasons(self) -> None:
        session, reviews = self._session, self._session.reviews
        given = reviews.visible_tags(session.state.case_id or "")
        used = sorted({tag for review in reviews.ledger.reviews() for tag in review.tags})
        self.menu.clear()
        for number, reason in enumerate(dict.fromkeys((*verdicts.REASONS, *used)), 1):
            action = self.menu.addAction(
                f"&{number}  {menu_text(reason)}" if number < 10 else menu_text(reason)
            )
            action.setCheckable(True)
            action.setChecked(reason in given)
            action.triggered.connect(
                lambda _=False, reason=reason: verdicts.toggle_reason(session, reason)
            )
        self.menu.addSeparator()
        self.menu.addAction("&New tag…").triggered.connect(
            lambda: session.asked.emit("dialog", "new reason")
        )
        self.menu.popup(self._tag_button.mapToGlobal(QPoint(0, -self.menu.sizeHint().height())))

    def _refresh(self) -> None:
        session, reviews, case_id = (
            self._session,
            self._session.reviews,
            self._session.state.case_id,
        )
        if not session.is_open or case_id is None:
            return
        self.setVisible(not session.evaluation.parity_of)
        review, who = reviews.review(case_id), reviews.reviewer
        heading = "Verdict" if reviews.journal else "Verdict (read-only)"
        self.heading.setText("B against A" if session.blind else heading)
        self.heading.setToolTip(tip(f"You are reviewing as {who.name} ({who.kind})."))
        self.tags.setText(", ".join(reviews.visible_tags(case_id)) or "Reason tags (T)")
        if self.note.isReadOnly() == verdicts.can_review(session):
            self.note.setReadOnly(not self.note.isReadOnly())
        note = reviews.visible_note(case_id)
        if not self._save_note and self.note.toPlainText() != note:
            with QSignalBlocker(self.note):
                self.note.setPlainText(note)
        remarks = (
            []
            if session.blind
            else [_remark(each) for each in reviews.others(case_id) if each.verdict]
        )
        if reviews.has("stale", case_id) and review.verdict and not session.blind:
            remarks.insert(
                0, f"Stale: “{verdicts.VERDICT_NAMES[review.verdict]}” was given on other masks."
            )
        self.remarks.setText("\n".join(remarks[:3]))
        self.remarks.setVisible(bool(remarks))


def _remark(review: Review) -> str:
    assert review.verdict
    who = review.reviewer
    return f"{who.name} ({who.kind}): {verdicts.VERDICT_NAMES[review.verdict].lower()}"
