"""The confusion matrix. A click on a cell lists the cases with that confusion."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame, QTableView

from segviewer.gui.theme import theme
from segviewer.gui.widgets import ModelIndex, tip
from segviewer.pixels import Array
from segviewer.render.drawing import one_line

_TALLEST_PX = 460


class _ConfusionModel(QAbstractTableModel):
    def __init__(self, parent: QTableView, names: list[str], matrix: Array) -> None:
        super().__init__(parent)
        self._names, self._matrix = names, matrix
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
        return tip(name) if role == Qt.ItemDataRole.ToolTipRole else None

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        at = index.row(), index.column()
        pixels, share = int(self._matrix[at]), float(self._shares[at])
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignCenter
        if not pixels:
            return None
        if role == Qt.ItemDataRole.DisplayRole:
            return f"{share:.1%}" if share >= 0.001 else "<0.1%"
        if role == Qt.ItemDataRole.BackgroundRole:
            color = QColor(theme().good if at[0] == at[1] else theme().bad)
            color.setAlphaF(0.06 + 0.5 * share**0.5)
            return color
        words = f"{pixels:,} pixels of {self._names[at[0]]} were read as {self._names[at[1]]}"
        return tip(words) if role == Qt.ItemDataRole.ToolTipRole else None


class ConfusionMatrix(QTableView):
    def __init__(
        self, ids: list[int], names: list[str], matrix: Array, chosen: Callable[[int, int], object]
    ) -> None:
        super().__init__()
        self.setModel(_ConfusionModel(self, names, matrix))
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
