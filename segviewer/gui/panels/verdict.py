"""Verdict, reason tags, note and pin of the shown case."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QFrame, QMenu, QPlainTextEdit, QSizePolicy, QToolButton

from segviewer.gui.actions import review_actions
from segviewer.gui.actions.conditions import can_review
from segviewer.gui.keys import WindowActions
from segviewer.gui.state.requests import EditNote, FinishTyping, FocusPage, OpenReasonMenu
from segviewer.gui.state.reviews import VERDICT_NAMES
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
        self.note = NoteBox(self._finish_note, lambda: session.requests.send(FocusPage()))
        self.note.textChanged.connect(self._on_typed)
        self._autosave = QTimer(self, singleShot=True, interval=700)
        self._autosave.timeout.connect(self._finish_note)
        self.menu = QMenu(self)
        self._tag_button = tool_button(actions["reason"], text=False)
        buttons = [self._button(actions, verdict) for verdict in VERDICT_NAMES]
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
        session.requests.handle(FinishTyping, lambda _: self._finish_note())
        session.requests.handle(EditNote, self._edit_note)
        session.requests.handle(OpenReasonMenu, self._open_reason_menu)
        self.setProperty("role", "footer")

    @staticmethod
    def _button(actions: WindowActions, name: str) -> QToolButton:
        button = tool_button(actions[name], role="framed")
        button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        button.setMinimumWidth(50)
        return button

    def _edit_note(self, _: EditNote) -> None:
        self._session.update(page="case")
        self.note.setFocus()
        self.note.moveCursor(self.note.textCursor().MoveOperation.End)

    def _on_typed(self) -> None:
        session = self._session
        case_id = session.state.case_id
        if case_id and not self._save_note:
            masks = review_actions.shown_masks(session)
            sides = session.presentation.sides(case_id)
            self._save_note = session.reviews.note_writer(case_id, masks, sides)
        self._autosave.start()

    def _finish_note(self) -> None:
        save = self._save_note
        self._save_note = None
        if save:
            save(self.note.toPlainText())

    def _open_reason_menu(self, _: OpenReasonMenu) -> None:
        session, reviews = self._session, self._session.reviews
        session.update(page="case")
        given = reviews.visible_tags(session.state.case_id or "")
        self.menu.clear()
        for number, reason in enumerate(review_actions.reason_choices(session), 1):
            mnemonic = f"&{number}  " if number < 10 else ""
            action = self.menu.addAction(mnemonic + menu_text(reason))
            action.setCheckable(True)
            action.setChecked(reason in given)
            action.triggered.connect(partial(self._toggle_reason, reason))
        self.menu.addSeparator()
        new_tag = self.menu.addAction("&New tag…")
        new_tag.triggered.connect(lambda: review_actions.ask_for_new_reason(session))
        self.menu.popup(self._tag_button.mapToGlobal(QPoint(0, -self.menu.sizeHint().height())))

    def _toggle_reason(self, reason: str, _: bool = False) -> None:
        review_actions.toggle_reason(self._session, reason)

    def _refresh(self) -> None:
        session, reviews = self._session, self._session.reviews
        case_id = session.state.case_id
        if not session.is_open or case_id is None:
            return
        self.setVisible(not session.evaluation.parity_of)
        who = reviews.reviewer
        self.heading.setText(session.presentation.verdict_heading)
        self.heading.setToolTip(tip(f"You are reviewing as {who.name} ({who.kind})."))
        self.tags.setText(", ".join(reviews.visible_tags(case_id)) or "Reason tags (T)")
        read_only = not can_review(session)
        if self.note.isReadOnly() != read_only:
            self.note.setReadOnly(read_only)
        note = reviews.visible_note(case_id)
        if not self._save_note and self.note.toPlainText() != note:
            with QSignalBlocker(self.note):
                self.note.setPlainText(note)
        remarks = session.presentation.remarks(case_id)
        self.remarks.setText("\n".join(remarks[:3]))
        self.remarks.setVisible(bool(remarks))
