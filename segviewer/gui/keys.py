"""Turns the command table into actions, menus and key handling."""

import sys
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QKeyCombination, QObject, Qt, QTimer
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QMainWindow,
    QMenuBar,
    QPlainTextEdit,
)

from segviewer.gui.actions.table import COMMANDS, MENUS, REVIEW, Command
from segviewer.gui.state.session import Session
from segviewer.gui.theme import icon
from segviewer.gui.widgets import tip


def _code(key: str) -> int:
    sequence: Any = QKeySequence(key)
    return sequence[0].toCombined()


Key, Modifier = Qt.Key, Qt.KeyboardModifier
_BY_KEY = {_code(key): each for each in COMMANDS for key in each.keys}
_CONTROL_KEYS = (
    Key.Key_Space,
    Key.Key_Return,
    Key.Key_Up,
    Key.Key_Down,
    Key.Key_Left,
    Key.Key_Right,
)
# Shift turns 1, 2 and 3 into symbols that differ by layout; their place on the keyboard does not.
_SHIFTED_DIGITS = {Key.Key_Exclam: Key.Key_1, Key.Key_At: Key.Key_2, Key.Key_NumberSign: Key.Key_3}
_SCAN_CODE_OF_1 = {"linux": 10, "win32": 2}.get(sys.platform)


def key_words(command: Command) -> str:
    native = QKeySequence.SequenceFormat.NativeText
    key = QKeySequence(command.keys[0]).toString(native) if command.keys else ""
    return f"hold {key}" if command.release else key


def _command_for(event: QKeyEvent) -> Command | None:
    modifiers = event.modifiers() & ~(Modifier.KeypadModifier | Modifier.GroupSwitchModifier)
    key = Key.Key_Return if event.key() == Key.Key_Enter else Key(event.key())
    if _SCAN_CODE_OF_1 and 0 <= event.nativeScanCode() - _SCAN_CODE_OF_1 < 3:
        key = Key(Key.Key_1 + event.nativeScanCode() - _SCAN_CODE_OF_1)
    elif modifiers == Modifier.ShiftModifier:
        key = _SHIFTED_DIGITS.get(key, key)
    found = _BY_KEY.get(QKeyCombination(modifiers, key).toCombined())
    if found is None and 0x20 < key < 0x7F and not chr(key).isalnum():
        # Symbols such as ? need Shift on some layouts.
        found = _BY_KEY.get(QKeyCombination(modifiers & ~Modifier.ShiftModifier, key).toCombined())
    return found


class WindowActions(QObject):
    """Keys are read from the window itself, since Qt's shortcuts know nothing of held keys."""

    def __init__(self, window: QMainWindow, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self._held: dict[int, Command] = {}
        self._actions = {command.id: self._action(command) for command in COMMANDS}
        self._sync_soon = QTimer(self, singleShot=True, interval=0)
        self._sync_soon.timeout.connect(self.sync)
        for signal in (
            session.corpus_changed,
            session.list_changed,
            session.look_changed,
            session.page_changed,
            session.theme_changed,
            session.reviews.changed,
            session.background.progressed,
        ):
            signal.connect(self._sync_soon.start)
        self._had_scene = False
        session.scene_changed.connect(self._on_scene_changed)
        session.theme_changed.connect(self._colour_icons)
        self._colour_icons()
        self.sync()

    def __getitem__(self, command_id: str) -> QAction:
        return self._actions[command_id]

    def _action(self, command: Command) -> QAction:
        key = key_words(command)
        action = QAction(f"{command.text}\t{key}" if key else command.text, self)
        action.setIconText(command.short or command.text)
        title = command.text.rstrip("…") + (f" ({key})" if key else "")
        action.setToolTip(tip(f"{title}\n{command.hint}".strip()))
        action.setCheckable(command.checked is not None)
        action.triggered.connect(partial(self._triggered, command))
        return action

    def _triggered(self, command: Command, _: bool = False) -> None:
        is_on = command.checked and command.checked(self._session)
        (command.release if command.release and is_on else command.run)(self._session)
        self._sync_soon.start()

    def _colour_icons(self) -> None:
        for command in COMMANDS:
            if command.icon:
                self[command.id].setIcon(icon(command.icon))
                self[command.id].setIconVisibleInMenu(command.checked is None)

    def _on_scene_changed(self) -> None:
        """From case to case only the review commands change, and the next case must be quick."""
        had_scene, self._had_scene = self._had_scene, self._session.scene is not None
        self.sync(REVIEW if had_scene == self._had_scene else None)

    def sync(self, menu: str | None = None) -> None:
        for command in (each for each in COMMANDS if menu in (None, each.menu)):
            action = self[command.id]
            action.setVisible(bool(command.visible(self._session)))
            action.setEnabled(bool(command.enabled(self._session)))
            if command.checked:
                action.setChecked(bool(command.checked(self._session)))

    def fill(self, bar: QMenuBar) -> None:
        for title in MENUS:
            menu = bar.addMenu(title)
            for command in (each for each in COMMANDS if each.menu == title):
                if command.starts_group:
                    menu.addSeparator()
                menu.addAction(self[command.id])

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            # The release of a held key goes to whichever window has the focus by then.
            for key in list(self._held):
                self._release(key)
        if not isinstance(event, QKeyEvent):
            return False
        if event.type() == QEvent.Type.KeyRelease:
            return event.key() in self._held and (
                event.isAutoRepeat() or self._release(event.key())
            )
        if self._session.scene:
            self._session.keep_current_case()
        command = _command_for(event) if event.type() == QEvent.Type.KeyPress else None
        if command is None or self._belongs_to_widget(event):
            return False
        if command.enabled(self._session) and (command.repeats or not event.isAutoRepeat()):
            if command.release:
                self._held[event.key()] = command
            command.run(self._session)
        return True

    def _release(self, key: int) -> bool:
        release = self._held.pop(key).release
        if release and self._session.is_open:
            release(self._session)
        return True

    def _belongs_to_widget(self, event: QKeyEvent) -> bool:
        if QApplication.activePopupWidget() or QApplication.activeModalWidget():
            return True
        focus = self._window.focusWidget()
        if focus is None or not focus.isVisible():
            return False
        if isinstance(focus, QMenuBar):
            return True
        if event.key() == Key.Key_Escape:
            self._session.asked.emit("focus canvas", None)
        if isinstance(focus, QLineEdit | QPlainTextEdit | QAbstractSpinBox):
            return True
        is_control = isinstance(focus, QAbstractButton | QComboBox | QAbstractSlider | QLabel)
        return is_control and event.key() in _CONTROL_KEYS
