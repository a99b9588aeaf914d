"""Every skipped file and unscored case, with its remedy."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from segviewer.gui.dialogs.base import Dialog
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import label, push_button, with_properties
from segviewer.model.problem import Problem

Index = QModelIndex | QPersistentModelIndex
_COLUMNS = {"severity": "", "file": "File", "cause": "Cause", "remedy": "Remedy"}
_MOST_ROWS_FITTED = 300


class _Model(QAbstractTableModel):
    def __init__(self, parent: QWidget, problems: Sequence[Problem]) -> None:
        super().__init__(parent)
        self._problems = problems

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self._problems)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        is_caption = (
            role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        )
        return list(_COLUMNS.values())[section] if is_caption else None

    def data(self, index: Index, role: int = 0) -> Any:
        problem = self._problems[index.row()]
        if role == Qt.ItemDataRole.ForegroundRole and not index.column():
            return QColor(theme().bad if problem.severity == "error" else theme().unsure)
        text = getattr(problem, list(_COLUMNS)[index.column()]) or problem.source
        return text if role == Qt.ItemDataRole.DisplayRole else None


class ProblemsDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "Problems")
        found = session.results.problems if session.results else session.corpus.problems
        self.problems = sorted(found, key=lambda problem: problem.severity)
        self.table = with_properties(
            QTableView(), showGrid=False, alternatingRowColors=True, tabKeyNavigation=False
        )
        self.table.setModel(_Model(self, self.problems))
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().lineSpacing() * 3 + 6)
        if len(found) <= _MOST_ROWS_FITTED:
            self.table.verticalHeader().setSectionResizeMode(
                QHeaderView.ResizeMode.ResizeToContents
            )
        header = self.table.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        header.resizeSection(0, 70)
        self.table.activated.connect(lambda _: self._show_case())
        self.table.selectRow(0)
        self.table.setVisible(bool(found))
        lead = (
            "An error cost a score or a picture. A warning records a decision, or a file left "
            "aside."
        )
        notes = label(
            "\n".join(f"Detected: {note}" for note in session.corpus.notes[:8]), "soft", wrap=True
        )
        self.cancel.setText("Close")
        show = push_button("Show the case", self._show_case, "primary")
        show.setEnabled(bool(found))
        self.lay_out(
            label(lead if found else "Every file was read and paired."),
            self.table,
            notes,
            buttons=(show,),
        )
        self.resize(*((min(1000, parent.width() - 40), 480) if found else (480, 120)))

    def _show_case(self) -> None:
        row = self.table.currentIndex().row()
        if row >= 0 and (case_id := self.problems[row].case_id):
            self.accept()
            self.session.update(page="case")
            self.session.go_to(case_id)
