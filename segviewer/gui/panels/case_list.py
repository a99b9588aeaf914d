"""The queue of cases."""

import math
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QItemSelectionModel, QPoint, Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView

from segviewer.analysis.query import Column, SortKey
from segviewer.gui.actions.navigation_actions import toggle_group
from segviewer.gui.copying import FULL_TEXT, pop_up, table_items, table_of
from segviewer.gui.error_log import guarded
from segviewer.gui.panels.case_menu import fill_case_menu
from segviewer.gui.panels.case_names import CaseNames
from segviewer.gui.state.case_queue import extra_values, mean_of_defined
from segviewer.gui.state.requests import ExtendSelection, OpenCaseMenu
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import ModelIndex, tip
from segviewer.model.metric import SHARE, Metric
from segviewer.model.text import change_text, score_text
from segviewer.pixels import Array
from segviewer.render.drawing import one_line
from segviewer.workspace.disagreement import DEFINITION

DataRole = Qt.ItemDataRole

COLUMNS: tuple[SortKey, ...] = ("verdict", "case", "raw", "test", "change", "attribute")
"""The last holds the disagreement or the attribute by which the list is sorted."""
_VALUE_COLUMNS: tuple[Column, ...] = ("raw", "test", "change")
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_ALIGNMENTS = (
    Qt.AlignmentFlag.AlignCenter,
    Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter,
    _RIGHT,
    _RIGHT,
    _RIGHT,
    _RIGHT,
)
_DISPLAY, _FOREGROUND, _ALIGNMENT, _TOOLTIP = (
    int(role)
    for role in (
        DataRole.DisplayRole,
        DataRole.ForegroundRole,
        DataRole.TextAlignmentRole,
        DataRole.ToolTipRole,
    )
)
_WIDE_ENOUGH_FOR_RAW = 330
_WIDEST_STAGE_NAME_PX = 64


class CaseModel(QAbstractTableModel):
    """Reads straight from the session's arrays; sorting is theirs, as a proxy model is too slow."""

    def __init__(self, session: Session, parent: QTableView) -> None:
        super().__init__(parent)
        self._view = parent
        self._session = session
        self._rows = 0
        self._values: dict[str, Array] = {}
        self._metric: Metric | None = None
        self.names: CaseNames | None = None

    @property
    def has_extra_column(self) -> bool:
        return "attribute" in self._values

    def relist(self) -> None:
        session = self._session
        self.beginResetModel()
        self._rows = len(session.queue)
        self._values = {}
        self._metric = None
        if session.is_open:
            self._values = {name: session.presentation.values(name) for name in _VALUE_COLUMNS}
            self._metric = session.metric
            loaded, disagreement = session.presentation.loaded, session.insights.disagreement
            extra = extra_values(loaded.index, session.state, disagreement) if loaded else None
            if extra is not None:
                self._values["attribute"] = extra
        self.endResetModel()

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return self._rows

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return len(COLUMNS)

    @guarded
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if section >= len(COLUMNS) or not self._session.is_open:
            return None
        key = COLUMNS[section]
        if role == _ALIGNMENT:
            return _ALIGNMENTS[section]
        if role == FULL_TEXT:
            return self._stage_of(key) or self.title(key) or "Verdict"
        if role == _TOOLTIP and key == "attribute":
            state = self._session.state
            return tip(DEFINITION if state.sort == "disagreement" else state.sort_attribute)
        if role == _TOOLTIP:
            return tip(f"Sort by {self._stage_of(key) or key}; again to reverse")
        if role == _DISPLAY:
            return f"{self.title(key)} {self._sort_arrow(key)}".strip()
        return None

    def _stage_of(self, key: SortKey) -> str:
        raw, test = self._session.presentation.stage_labels
        return {"raw": raw, "test": test}.get(key, "")

    def title(self, key: SortKey) -> str:
        """A column's heading. A column of scores is headed by its stage's name."""
        if key == "verdict":
            return ""
        if key == "case":
            return "Case"
        if key == "attribute":
            state = self._session.state
            return "differ" if state.sort == "disagreement" else one_line(state.sort_attribute)[:9]
        if key == "change":
            return "Δ pp" if self._session.metric.unit == SHARE else "Δ"
        if not self._session.is_paired:
            return "score"
        name = one_line(self._stage_of(key))
        mode = Qt.TextElideMode.ElideMiddle
        return self._view.fontMetrics().elidedText(name, mode, _WIDEST_STAGE_NAME_PX)

    def _sort_arrow(self, key: SortKey) -> str:
        state = self._session.state
        sorted_by = "test" if state.sort == "change" and not state.is_paired else state.sort
        if sorted_by == "disagreement":
            sorted_by = "attribute"
        if state.audit or key != sorted_by:
            return ""
        return "▴" if state.reverse else "▾"

    @guarded
    def data(self, index: ModelIndex, role: int = _DISPLAY) -> Any:
        if role == _ALIGNMENT:
            return _ALIGNMENTS[index.column()]
        if index.row() >= len(self._session.queue):
            return None
        if role == FULL_TEXT and COLUMNS[index.column()] == "case":
            group = self._session.queue.groups.get(index.row())
            is_closed = group and not group.is_open
            return group.name if group and is_closed else self._session.queue.case_at(index.row())
        if role not in (_DISPLAY, _FOREGROUND, _TOOLTIP):
            return None
        text, color, hint = self._cell(index.row(), COLUMNS[index.column()])
        if role == _DISPLAY:
            return one_line(text)
        return QColor(color) if role == _FOREGROUND else tip(hint)

    def _cell(self, row: int, name: str) -> tuple[str, str, str]:
        session, colors, metric = self._session, theme(), self._metric
        case_id = session.queue.case_at(row)
        if name == "verdict":
            sign, tone, meaning = session.presentation.review_mark(case_id)
            return sign, colors.tone(tone), meaning
        if name == "case":
            return self._name_cell(row)
        value = self._value(row, name)
        if math.isnan(value) or metric is None:
            return "–" if session.results else "", colors.soft, "No score"
        if name == "attribute":
            is_share = session.state.sort == "disagreement"
            return f"{value:.1%}" if is_share else f"{value:.6g}", colors.ink, ""
        if name == "change":
            text = change_text(value, metric.unit, suffix=False)
            return text, colors.of_gain(value * metric.sign), f"Change in {metric.label}"
        return score_text(value, metric.unit, 3), colors.soft, metric.label

    def _value(self, row: int, name: str) -> float:
        """A closed group shows the mean of its listed cases."""
        queue, values = self._session.queue, self._values.get(name)
        group = queue.groups.get(row)
        if values is None:
            return math.nan
        if group and not group.is_open:
            return mean_of_defined(values[group.cases])
        return float(values[queue.order[row]])

    def _name_cell(self, row: int) -> tuple[str, str, str]:
        session, font = self._session, self._view.fontMetrics()
        index, case_id = int(session.queue.order[row]), session.queue.case_at(row)
        group, results = session.queue.groups.get(row), session.results
        room = self._view.columnWidth(COLUMNS.index("case")) - 10
        if group and not group.is_open:
            count = f" ({len(group.cases):,})"
            room -= font.horizontalAdvance(f"▸ {count}")
            name = font.elidedText(one_line(group.name), Qt.TextElideMode.ElideMiddle, room)
            return f"▸ {name}{count}", theme().ink, f"{group.name}: double-click to open it"
        before = "▾ " if group else "   " if session.queue.groups else ""
        after = " ★" if session.reviews.has("pinned", case_id) else ""
        room -= font.horizontalAdvance(before + after)
        name = self.names.fitted(index, font, room) if self.names else case_id
        if results and results.excluded[index]:
            return before + name + after, theme().thumb, f"{case_id}, excluded"
        return before + name + after, theme().ink, case_id


class CaseList(QTableView):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._model = CaseModel(session, self)
        self.setModel(self._model)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setAutoScroll(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("Cases")
        rows, header = self.verticalHeader(), self.horizontalHeader()
        rows.hide()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 8)
        header.setHighlightSections(False)
        header.setMinimumSectionSize(16)
        header.sectionClicked.connect(self._sort_by)
        self._is_clicking = False
        self.pressed.connect(self._on_pressed)
        self.doubleClicked.connect(self._on_double_clicked)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._open_menu)
        session.requests.handle(OpenCaseMenu, lambda _: self._open_menu(self._current_position()))
        session.requests.handle(ExtendSelection, self._extend_selection)
        session.loader.opened.connect(self._name_cases)
        session.loader.changed.connect(self._name_cases)
        session.list_changed.connect(self._relist)
        session.case_selected.connect(self._follow)
        session.playback_stopped.connect(self._follow)
        session.reviews.changed.connect(self.viewport().update)

    def _name_cases(self) -> None:
        self._model.names = CaseNames(self._session.corpus) if self._session.is_open else None

    def _on_pressed(self, index: ModelIndex) -> None:
        """Shows the case, and leaves the selection as the click has made it."""
        self._is_clicking = True
        self._session.go_to(self._session.queue.case_at(index.row()))
        self._is_clicking = False

    def _extend_selection(self, request: ExtendSelection) -> None:
        flags = QItemSelectionModel.SelectionFlag
        self._is_clicking = True
        self._session.step(request.step)
        self._is_clicking = False
        if self._session.row is not None:
            index = self._model.index(self._session.row, 0)
            self.selectionModel().select(index, flags.Select | flags.Rows)

    def _on_double_clicked(self, index: ModelIndex) -> None:
        if index.row() in self._session.queue.groups:
            toggle_group(self._session)
        else:
            self._session.update(page="case")

    def selected_cases(self) -> list[str]:
        """A closed group stands for all of its listed cases."""
        queue, indices = self._session.queue, list[int]()
        for span in self.selectionModel().selection().toList():
            for row in range(span.top(), span.bottom() + 1):
                group = queue.groups.get(row)
                is_closed = group and not group.is_open
                indices += group.cases.tolist() if group and is_closed else [int(queue.order[row])]
        return [self._session.corpus.case_ids[index] for index in dict.fromkeys(indices)]

    def _current_position(self) -> QPoint:
        return self.visualRect(self._model.index(self._session.row or 0, 1)).bottomLeft()

    def _open_menu(self, position: QPoint) -> None:
        cases = partial(fill_case_menu, self._session, self.selected_cases())
        pop_up(self.viewport(), position, cases, table_items(partial(table_of, self, 2)))

    def _sort_by(self, section: int) -> None:
        state, key = self._session.state, COLUMNS[section]
        if key == "attribute":
            key = state.sort
        self._session.update(sort=key, reverse=state.sort == key and not state.reverse)

    def _relist(self) -> None:
        self._model.relist()
        self._fit_columns()
        self._follow()

    def _fit_columns(self) -> None:
        session, header = self._session, self.horizontalHeader()
        text_width = self.fontMetrics().horizontalAdvance
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionResizeMode(COLUMNS.index("case"), QHeaderView.ResizeMode.Stretch)
        header.resizeSection(COLUMNS.index("verdict"), text_width("▼") + 10)
        is_share = not session.is_open or session.metric.unit == SHARE
        score, change = ("0.000", "+00.00") if is_share else ("0.00000", "+0.0000")
        shown = self._shown_value_columns()
        for key in _VALUE_COLUMNS:
            width = text_width(change if key == "change" else score)
            if key != "change" and session.is_paired:
                width = max(width, text_width(f"{self._model.title(key)} ▾"))
            header.resizeSection(COLUMNS.index(key), width + 10)
            self.setColumnHidden(COLUMNS.index(key), key not in shown)
        header.resizeSection(COLUMNS.index("attribute"), text_width("fragments ▾") + 8)
        self.setColumnHidden(COLUMNS.index("attribute"), not self._model.has_extra_column)

    def _shown_value_columns(self) -> tuple[Column, ...]:
        session = self._session
        if session.presentation.loaded is None or not session.corpus.has_reference:
            return ()
        if not session.is_paired:
            return ("test",)
        if self._model.has_extra_column:
            return ("change",)
        if self.width() >= _WIDE_ENOUGH_FOR_RAW:
            return _VALUE_COLUMNS
        return "raw" if session.state.sort == "raw" else "test", "change"

    def _follow(self) -> None:
        if self._session.is_playing:
            return
        row = self._session.row
        if row is None:
            self.clearSelection()
            return
        if not self._is_clicking:
            flags = QItemSelectionModel.SelectionFlag
            first = self._model.index(row, 0)
            self.selectionModel().setCurrentIndex(first, flags.ClearAndSelect | flags.Rows)
        # Keep the cases that come next in sight.
        for ahead in (min(row + 2, self._model.rowCount() - 1), max(row - 1, 0), row):
            self.scrollTo(self._model.index(ahead, 1))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()
        if event.size().height() != event.oldSize().height():
            self.scrollToTop()
            self._follow()
