"""The confusion matrix. A click on a cell lists the cases with that confusion."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame, QTableView

from segviewer.analysis.query import Query
from segviewer.gui.copying import FULL_TEXT, menu_button, offer_copying, table_items, table_of
from segviewer.gui.overview.cards import make_card, paragraph
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import ModelIndex, tip
from segviewer.model.results import Results
from segviewer.pixels import Array
from segviewer.pixels.objects import NO_OBJECT
from segviewer.render.drawing import one_line

_TALLEST_PX = 460


class _ConfusionModel(QAbstractTableModel):
    def __init__(self, parent: QTableView, names: list[str], matrix: Array, unit: str) -> None:
        super().__init__(parent)
        self._names, self._matrix, self._unit = names, matrix, unit
        self._shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self._names)

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return len(self._names)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        name = self._names[section]
        if role == Qt.ItemDataRole.DisplayRole:
            return one_line(name)[:24]
        if role == FULL_TEXT:
            return name
        return tip(name) if role == Qt.ItemDataRole.ToolTipRole else None

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        at = index.row(), index.column()
        pixels, share = int(self._matrix[at]), float(self._shares[at])
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignCenter
        if not pixels:
            return None
        if role == FULL_TEXT or (role == Qt.ItemDataRole.DisplayRole and self._unit != "pixels"):
            return str(pixels)
        if role == Qt.ItemDataRole.DisplayRole:
            return f"{share:.1%}" if share >= 0.001 else "<0.1%"
        if role == Qt.ItemDataRole.BackgroundRole:
            color = QColor(theme().good if at[0] == at[1] else theme().bad)
            color.setAlphaF(0.06 + 0.5 * share**0.5)
            return color
        words = f"{self._names[at[0]]} read as {self._names[at[1]]}: {pixels:,} {self._unit}"
        return tip(words) if role == Qt.ItemDataRole.ToolTipRole else None


class ConfusionMatrix(QTableView):
    def __init__(
        self,
        ids: list[int],
        names: list[str],
        matrix: Array,
        unit: str,
        chosen: Callable[[int, int], object],
    ) -> None:
        super().__init__()
        self.setModel(_ConfusionModel(self, names, matrix, unit))
        offer_copying(self)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        line = self.fontMetrics().height() + 9
        self.verticalHeader().setDefaultSectionSize(line)
        self.horizontalHeader().setDefaultSectionSize(
            self.fontMetrics().horizontalAdvance("background") + 8
        )
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.setFixedHeight(min(line * (len(ids) + 1) + 14, _TALLEST_PX))

        def clicked(index: QModelIndex) -> None:
            if matrix[index.row(), index.column()]:
                chosen(ids[index.row()], ids[index.column()])

        self.clicked.connect(clicked)


def confusion_card(session: Session, results: Results, ids: list[int], matrix: Array) -> QFrame:
    stage, unit = session.pair[1], session.corpus.task.scorer.confusion_unit
    special = {results.protocol.ignore: "ignore", NO_OBJECT: "no object"}
    names = [special.get(class_id) or results.class_name(class_id) for class_id in ids]

    def open_cases(expected: int, predicted: int) -> None:
        query = Query(
            confusion=(stage, expected, predicted),
            class_id=predicted if expected == NO_OBJECT else expected,
            headline_only=not results.headline.all(),
        )
        session.show_cases(query)

    view = ConfusionMatrix(ids, names, matrix, unit, open_cases)
    note = f"Each row holds a reference class's {unit}, by what they were read as."
    hint = paragraph(f"{note} Click a cell for its cases.", "soft")
    tools = [menu_button(table_items(lambda: table_of(view)))]
    return make_card(QFrame(), f"Confusion of {stage}", view, hint, tools=tools)
