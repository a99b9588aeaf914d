"""The queue of cases."""

import math
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView

from segviewer.analysis.query import Column, SortKey
from segviewer.gui.error_log import guarded
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import ModelIndex, tip
from segviewer.model.metric import SHARE, Metric
from segviewer.model.text import change_text, score_text
from segviewer.pixels import Array
from segviewer.render.drawing import one_line

DataRole = Qt.ItemDataRole

COLUMNS: tuple[SortKey, ...] = ("verdict", "case", "raw", "test", "change")
_VALUE_COLUMNS: tuple[Column, ...] = ("raw", "test", "change")
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_ALIGNMENTS = (
    Qt.AlignmentFlag.AlignCenter,
    Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter,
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
_SUBJECT_TAGS = ("target", "category")


def _subject(session: Session, row: int) -> str:
    """What the case shows, which tells cases apart better than the digits of an id."""
    tags = session.corpus.tags
    return next(
        (tags[tag][session.queue.order[row]][:16] for tag in _SUBJECT_TAGS if tag in tags), ""
    )


class CaseModel(QAbstractTableModel):
    """Reads straight from the session's arrays; sorting is theirs, as a proxy model is too slow."""

    def __init__(self, session: Session, parent: QTableView) -> None:
        super().__init__(parent)
        self._view = parent
        self._session = session
        self._rows = 0
        self._values: dict[str, Array] = {}
        self._metric: Metric | None = None

    def relist(self) -> None:
        session = self._session
        self.beginResetModel()
        self._rows = len(session.queue)
        self._values = {}
        self._metric = None
        if session.is_open:
            self._values = {name: session.presentation.values(name) for name in _VALUE_COLUMNS}
            self._metric = session.metric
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
        if state.audit or key != sorted_by:
            return ""
        return "▴" if state.reverse else "▾"

    @guarded
    def data(self, index: ModelIndex, role: int = _DISPLAY) -> Any:
        if role == _ALIGNMENT:
            return _ALIGNMENTS[index.column()]
        if role not in (_DISPLAY, _FOREGROUND, _TOOLTIP) or index.row() >= len(self._session.queue):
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
            subject = _subject(session, row)
            text = case_id
            if subject.lower().replace(" ", "-") not in case_id.lower():
                text += f" {subject}"
            pinned = session.reviews.has("pinned", case_id)
            return f"{text} ★" if pinned else text, colors.ink, text
        value = float(self._values[name][session.queue.order[row]])
        if math.isnan(value) or metric is None:
            return "–" if session.results else "", colors.soft, "No score"
        if name == "change":
            text = change_text(value, metric.unit, suffix=False)
            return text, colors.of_gain(value * metric.sign), f"Change in {metric.label}"
        return score_text(value, metric.unit, 3), colors.soft, metric.label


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
        # Ids tend to share their start and differ at the end.
        self.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("Cases")
        rows, header = self.verticalHeader(), self.horizontalHeader()
        rows.hide()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 8)
        header.setHighlightSections(False)
        header.setMinimumSectionSize(16)
        header.sectionClicked.connect(self._sort_by)
        self.pressed.connect(lambda index: session.go_to(session.queue.case_at(index.row())))
        self.doubleClicked.connect(lambda _: session.update(page="case"))
        session.list_changed.connect(self._relist)
        session.case_selected.connect(self._follow)
        session.reviews.changed.connect(self.viewport().update)

    def _sort_by(self, section: int) -> None:
        state, key = self._session.state, COLUMNS[section]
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

    def _shown_value_columns(self) -> tuple[Column, ...]:
        session = self._session
        if session.presentation.loaded is None:
            return ()
        if not session.is_paired:
            return ("test",)
        if self.width() >= _WIDE_ENOUGH_FOR_RAW:
            return _VALUE_COLUMNS
        return "raw" if session.state.sort == "raw" else "test", "change"

    def _follow(self) -> None:
        row = self._session.row
        if row is None:
            self.clearSelection()
            return
        self.selectRow(row)
        # Keep the cases that come next in sight.
        for ahead in (min(row + 2, self._model.rowCount() - 1), max(row - 1, 0), row):
            self.scrollTo(self._model.index(ahead, 1))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()
        if event.size().height() != event.oldSize().height():
            self.scrollToTop()
            self._follow()
