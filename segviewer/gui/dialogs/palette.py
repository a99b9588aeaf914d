"""Finds any action or case by a few typed letters."""

from collections.abc import Callable
from functools import partial
from itertools import islice

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from segviewer.gui.dialogs.base import Dialog
from segviewer.gui.keys import WindowActions, key_text
from segviewer.gui.state.session import Session
from segviewer.gui.theme import GAP
from segviewer.gui.widgets import column
from segviewer.render.drawing import one_line

_MOST_CASES = 30
_STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class PaletteDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, actions: WindowActions) -> None:
        super().__init__(parent, session, "Find an action or a case")
        self._actions = actions
        self._runs: list[Callable[[], object]] = []
        self.field = QLineEdit(placeholderText="Type part of an action, a case's id or a tag")
        self.field.textChanged.connect(self._search)
        self.field.returnPressed.connect(self._run)
        self.matches = QListWidget()
        self.matches.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.matches.itemClicked.connect(lambda _: self._run())
        self.setLayout(column(self.field, self.matches, margin=GAP))
        self.resize(560, 380)
        self._search("")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = _STEPS.get(Qt.Key(event.key()))
        if step and self._runs:
            self.matches.setCurrentRow((self.matches.currentRow() + step) % len(self._runs))
        else:
            super().keyPressEvent(event)

    def _search(self, text: str) -> None:
        words = text.casefold().split()
        found = self._matching_actions(words) | self._matching_cases(words)
        self._runs = list(found.values())
        self.matches.clear()
        self.matches.addItems([one_line(line) for line in found] or ["Nothing matches."])
        self.matches.setCurrentRow(0 if found else -1)

    def _matching_actions(self, words: list[str]) -> dict[str, Callable[[], object]]:
        """Those that match by their name come before those that match by their hint."""
        session, found = self.session, {}
        specs = [s for s in self._actions.specs if s.visible(session) and s.enabled(session)]
        for uses_hint in (False, True):
            for spec in specs:
                text = f"{spec.text} {spec.hint * uses_hint}".casefold()
                if spec.id != "palette" and all(word in text for word in words):
                    key = f"   ({key_text(spec)})" if spec.keys else ""
                    found[spec.text + key] = self._actions[spec.id].trigger
        return dict(found)

    def _matching_cases(self, words: list[str]) -> dict[str, Callable[[], object]]:
        loaded = self.session.loader.loaded
        if loaded is None or not words:
            return {}
        texts = zip(loaded.index.case_ids, loaded.index.prepare_search(), strict=True)
        matching = (case_id for case_id, text in texts if all(word in text for word in words))
        return {
            f"Case {case_id}": partial(self._open_case, case_id)
            for case_id in islice(matching, _MOST_CASES)
        }

    def _open_case(self, case_id: str) -> None:
        self.session.update(page="case")
        self.session.go_to(case_id)

    def _run(self) -> None:
        if self._runs:
            run = self._runs[self.matches.currentRow()]
            self.accept()
            run()
