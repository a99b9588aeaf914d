"""Turns declared actions into Qt actions, menus and key handling."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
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

from segviewer.gui.actions.base import ActionGroup, ActionSpec, Menu
from segviewer.gui.key_layouts import readings
from segviewer.gui.state.requests import FocusPage
from segviewer.gui.state.session import Session
from segviewer.gui.theme import icon
from segviewer.gui.widgets import tip


def _code(key: str) -> int:
    sequence: Any = QKeySequence(key)
    return int(sequence[0].toCombined())


Key = Qt.Key
_CONTROL_KEYS = (
    Key.Key_Space,
    Key.Key_Return,
    Key.Key_Up,
    Key.Key_Down,
    Key.Key_Left,
    Key.Key_Right,
)


def key_text(spec: ActionSpec) -> str:
    """The action's first key, as this platform writes it."""
    if not spec.keys:
        return ""
    key = QKeySequence(spec.keys[0]).toString(QKeySequence.SequenceFormat.NativeText)
    return f"hold {key}" if spec.release else key


def _action_for(event: QKeyEvent, by_key: Mapping[int, ActionSpec]) -> ActionSpec | None:
    return next((by_key[code] for code in readings(event) if code in by_key), None)


class WindowActions(QObject):
    """The Qt action of each declaration, by id, kept in step with the session.

    Keys are read from the window itself, since Qt's shortcuts know nothing of held keys.
    """

    def __init__(
        self, window: QMainWindow, session: Session, groups: Sequence[ActionGroup]
    ) -> None:
        super().__init__(window)
        self.specs = [spec for group in groups for spec in group.actions]
        self._window = window
        self._session = session
        self._groups = groups
        self._review_specs = [
            spec for group in groups if group.menu is Menu.REVIEW for spec in group.actions
        ]
        self._by_key = {_code(key): spec for spec in self.specs for key in spec.keys}
        self._actions = {spec.id: self._create(spec) for spec in self.specs}
        self._held: dict[int, ActionSpec] = {}
        self._had_scene = False
        self._sync_soon = QTimer(self, singleShot=True, interval=0)
        self._sync_soon.timeout.connect(self._sync_all)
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
        session.scene_changed.connect(self._on_scene_changed)
        session.theme_changed.connect(self._color_icons)
        self._color_icons()
        self._sync_all()

    def __getitem__(self, action_id: str) -> QAction:
        return self._actions[action_id]

    def _create(self, spec: ActionSpec) -> QAction:
        key = key_text(spec)
        action = QAction(f"{spec.text}\t{key}" if key else spec.text, self)
        action.setIconText(spec.button_text or spec.text)
        title = spec.text.rstrip("…")
        if key:
            title += f" ({key})"
        action.setToolTip(tip(f"{title}\n{spec.hint}".strip()))
        action.setCheckable(spec.checked is not None)
        action.triggered.connect(partial(self._on_triggered, spec))
        return action

    def _on_triggered(self, spec: ActionSpec, _: bool = False) -> None:
        # A menu item cannot be held, so it toggles what its key does while held.
        if spec.release and spec.checked and spec.checked(self._session):
            spec.release(self._session)
        else:
            spec.run(self._session)
        self._sync_soon.start()

    def _color_icons(self) -> None:
        for spec in self.specs:
            if spec.icon:
                self[spec.id].setIcon(icon(spec.icon))
                self[spec.id].setIconVisibleInMenu(spec.checked is None)

    def _on_scene_changed(self) -> None:
        """From case to case only the review actions change, and the next case must be quick."""
        has_scene = self._session.scene is not None
        self._sync(self._review_specs if has_scene == self._had_scene else self.specs)
        self._had_scene = has_scene
        if self._session.is_open and self._session.corpus.task.kind.lists_objects:
            self._sync_soon.start()

    def _sync_all(self) -> None:
        self._sync(self.specs)

    def _sync(self, specs: Iterable[ActionSpec]) -> None:
        for spec in specs:
            action = self[spec.id]
            action.setVisible(spec.visible(self._session))
            action.setEnabled(spec.enabled(self._session))
            if spec.checked:
                action.setChecked(spec.checked(self._session))

    def fill(self, bar: QMenuBar) -> None:
        menus = {menu: bar.addMenu(menu.value) for menu in Menu}
        for group in self._groups:
            if group.in_menu_bar:
                menu = menus[group.menu]
                if not menu.isEmpty():
                    menu.addSeparator()
                menu.addActions([self[spec.id] for spec in group.actions])

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            # The release of a held key goes to whichever window has the focus by then.
            for key in list(self._held):
                self._release(key)
        if not isinstance(event, QKeyEvent):
            return False
        if event.type() == QEvent.Type.KeyRelease:
            return self._on_key_release(event)
        if self._session.scene:
            self._session.keep_current_case()
        return event.type() == QEvent.Type.KeyPress and self._on_key_press(event)

    def _on_key_press(self, event: QKeyEvent) -> bool:
        spec = _action_for(event, self._by_key)
        if spec is None or self._belongs_to_widget(event):
            return False
        if spec.enabled(self._session) and (spec.repeats or not event.isAutoRepeat()):
            if spec.release:
                self._held[event.key()] = spec
            spec.run(self._session)
        return True

    def _on_key_release(self, event: QKeyEvent) -> bool:
        if event.key() not in self._held:
            return False
        if not event.isAutoRepeat():
            self._release(event.key())
        return True

    def _release(self, key: int) -> None:
        release = self._held.pop(key).release
        if release and self._session.is_open:
            release(self._session)

    def _belongs_to_widget(self, event: QKeyEvent) -> bool:
        if QApplication.activePopupWidget() or QApplication.activeModalWidget():
            return True
        focus = self._window.focusWidget()
        if focus is None or not focus.isVisible():
            return False
        if isinstance(focus, QMenuBar):
            return True
        if event.key() == Key.Key_Escape:
            self._session.requests.send(FocusPage())
        if isinstance(focus, QLineEdit | QPlainTextEdit | QAbstractSpinBox):
            return True
        is_control = isinstance(focus, QAbstractButton | QComboBox | QAbstractSlider | QLabel)
        return is_control and event.key() in _CONTROL_KEYS
