"""The dialog that lists problems by cause, and the files that each cause affects."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView, QTableWidget, QTableWidgetItem, QWidget

from segviewer.gui.copying import offer_copying
from segviewer.gui.dialogs.base import Dialog
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import label, push_button, tip
from segviewer.model.problem import Problem
from segviewer.model.problem_groups import ProblemGroup, group_problems

Index = QModelIndex | QPersistentModelIndex
_CAUSE_HEADER = ("", "Count", "Source", "Cause, from one example", "Remedy")
_FILE_HEADER = ("File", "Cause")
_MOST_NOTES = 8
_EXPLANATION = (
    "An error means that a score or a picture is missing. A suspect source may be misread, so its "
    "gates cannot pass. A warning records a decision or a skipped file."
)


class _FileModel(QAbstractTableModel):
    """A row for each problem of one cause. There may be tens of thousands."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.problems: Sequence[Problem] = ()

    def show(self, problems: Sequence[Problem]) -> None:
        self.beginResetModel()
        self.problems = problems
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.problems)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(_FILE_HEADER)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal:
            return _FILE_HEADER[section]
        return None

    def data(self, index: Index, role: int = 0) -> Any:
        problem = self.problems[index.row()]
        text = problem.cause if index.column() else problem.file or problem.source
        if role == Qt.ItemDataRole.ToolTipRole:
            return tip(text)
        return text if role == Qt.ItemDataRole.DisplayRole else None


class ProblemsDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "Problems")
        found = session.results.problems if session.results else session.corpus.problems
        self.groups = group_problems(found)
        self.causes = _cause_table(self.groups)
        self._files = _FileModel(self)
        self.table = _file_table(self._files)
        self.show_button = push_button("Show the case", self._show_case, "primary")
        self.show_button.setEnabled(False)
        self.cancel.setText("Close")
        self.causes.itemSelectionChanged.connect(self._list_files)
        self.causes.selectRow(0)
        notes = "\n".join(f"Detected: {note}" for note in session.corpus.notes[:_MOST_NOTES])
        self.lay_out(
            label(_EXPLANATION if found else "Every file was read and paired.", wrap=True),
            self.causes,
            self.table,
            label(notes, "soft", wrap=True),
            buttons=(self.show_button,),
        )
        for view in (self.causes, self.table):
            view.activated.connect(lambda _: self._show_case())
            view.setVisible(bool(found))
        if found:
            self.resize(min(1000, parent.width() - 40), 560)
        else:
            self.resize(480, 120)

    @property
    def problems(self) -> Sequence[Problem]:
        """The problems of the selected cause."""
        return self._files.problems

    def _list_files(self) -> None:
        group = self.groups[self.causes.currentRow()]
        self._files.show(group.problems)
        self.table.selectRow(0)
        self.show_button.setEnabled(any(problem.case_id for problem in group.problems))

    def _show_case(self) -> None:
        row = self.table.currentIndex().row()
        if row >= 0 and (case_id := self.problems[row].case_id):
            self.accept()
            self.session.update(page="case")
            self.session.go_to(case_id)


def _set_up(view: QTableView) -> None:
    view.setShowGrid(False)
    view.setAlternatingRowColors(True)
    view.setTabKeyNavigation(False)
    view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    view.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
    offer_copying(view, text_columns=view.model().columnCount())
    view.verticalHeader().hide()
    view.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    view.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)


def _cause_table(groups: Sequence[ProblemGroup]) -> QTableWidget:
    table = QTableWidget(len(groups), len(_CAUSE_HEADER))
    table.setHorizontalHeaderLabels(_CAUSE_HEADER)
    _set_up(table)
    table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    table.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    for column, width in enumerate((70, 60, 120)):
        table.horizontalHeader().setSectionResizeMode(column, QHeaderView.ResizeMode.Interactive)
        table.setColumnWidth(column, width)
    for row, group in enumerate(groups):
        example = group.example
        is_error = example.severity == "error"
        level = "suspect" if example.suspect and not is_error else example.severity
        texts = level, f"{len(group.problems):,}", example.source, example.cause, example.remedy
        items = [QTableWidgetItem(text) for text in texts]
        items[0].setForeground(QColor(theme().unsure if level == "warning" else theme().bad))
        for column, item in enumerate(items):
            table.setItem(row, column, item)
    return table


def _file_table(model: _FileModel) -> QTableView:
    view = QTableView()
    view.setModel(model)
    _set_up(view)
    view.setWordWrap(False)
    view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    view.verticalHeader().setDefaultSectionSize(view.fontMetrics().lineSpacing() + 8)
    view.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Interactive)
    view.setColumnWidth(0, 320)
    return view
