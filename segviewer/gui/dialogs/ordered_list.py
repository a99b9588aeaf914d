"""A short list whose entries can be added, removed, reordered and, if allowed, renamed."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QPoint, QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QMenu, QToolButton, QWidget

from segviewer.gui.copying import add_item, pop_up
from segviewer.gui.theme import icon
from segviewer.gui.widgets import STRETCH, column, label, menu_text, row, with_properties
from segviewer.render.drawing import one_line

Entry = tuple[Any, str]
"""A value and its name."""


class OrderedList(QWidget):
    def __init__(
        self,
        title: str,
        offered: Callable[[], dict[str, Entry]],
        changed: Callable[[], object],
        *,
        renames: bool = False,
    ) -> None:
        """`offered` gives the entries that can be added, by their text in the menu."""
        super().__init__()
        self._offered, self._changed, self._renames = offered, changed, renames
        self._values: list[Any] = []
        self.view = QListWidget()
        self.view.setAccessibleName(title)
        self.view.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.view.itemChanged.connect(lambda _: changed())
        self.up = self._button("up", "Move it up", partial(self._move, -1))
        self.down = self._button("down", "Move it down", partial(self._move, 1))
        self.remove = self._button("close", "Remove it", self._remove)
        self.add = self._button("add", "Add one", self._open_menu)
        tools = self.add, self.up, self.down, self.remove
        top = row(label(title, "heading"), STRETCH, *tools, spacing=0)
        self.setLayout(column(top, self.view, spacing=2))

    @staticmethod
    def _button(name: str, hint: str, run: Callable[[], object]) -> QToolButton:
        button = with_properties(QToolButton(), icon=icon(name), toolTip=hint, accessibleName=hint)
        button.clicked.connect(lambda: run())
        return button

    @property
    def entries(self) -> list[Entry]:
        return [(value, self.view.item(at).text()) for at, value in enumerate(self._values)]

    def set_entries(self, entries: list[Entry], current: int = 0) -> None:
        self._values = [value for value, _ in entries]
        with QSignalBlocker(self.view):
            self.view.clear()
            for _, name in entries:
                item = QListWidgetItem(one_line(name), self.view)
                if self._renames:
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                    item.setToolTip("Double-click, or press F2, to rename it.")
            self.view.setCurrentRow(min(current, len(entries) - 1))
        self._changed()

    def _move(self, step: int) -> None:
        entries, at = self.entries, self.view.currentRow()
        if at >= 0 and 0 <= at + step < len(entries):
            entries.insert(at + step, entries.pop(at))
            self.set_entries(entries, at + step)

    def _remove(self) -> None:
        entries, at = self.entries, self.view.currentRow()
        if at >= 0:
            self.set_entries(entries[:at] + entries[at + 1 :], at)

    def _append(self, entry: Entry) -> None:
        self.set_entries([*self.entries, entry], len(self._values))

    def _open_menu(self) -> None:
        def fill(menu: QMenu) -> None:
            for text, entry in self._offered().items():
                if entry[0] not in self._values:
                    add_item(menu, menu_text(text), partial(self._append, entry))

        pop_up(self.add, QPoint(0, self.add.height()), fill)
