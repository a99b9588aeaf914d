"""The queue of cases."""

import math
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView

from segviewer.analysis.query import Column, SortKey
from segviewer.gui.error_log import guarded
from segviewer.gui.state.session import Session
from segviewer.gui.state.verdicts import VERDICT_NAMES
from segviewer.gui.theme import theme
from segviewer.gui.widgets import tip
from segviewer.model.metric import SHARE, Metric
from segviewer.model.text import change_text, score_text
from segviewer.pixels import Array

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

COLUMNS: tuple[SortKey, ...] = ("verdict", "case", "raw", "test", "change")
_VALUE_COLUMNS: tuple[Column, ...] = ("raw", "test", "change")
_MARKS = {
    "stale": ("↻", "unsure", "The verdict is stale: a mask changed since"),
    "worse": ("▼", "bad", VERDICT_NAMES["worse"]),
    "same": ("=", "soft", VERDICT_NAMES["same"]),
    "better": ("▲", "good", VERDICT_NAMES["better"]),
    "reference_wrong": ("≠", "unsure", VERDICT_NAMES["reference_wrong"]),
    "unsure": ("?", "unsure", VERDICT_NAMES["unsure"]),
}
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
    for role in (Role.DisplayRole, Role.ForegroundRole, Role.TextAlignmentRole, Role.ToolTipRole)
)
_WIDE_ENOUGH_FOR_RAW = 330
_SUBJECT_TAGS = ("target", "category")


def review_mark(session: Session, case_id: str) -> tuple[str, str, str]:
    """A sign, its tone and its meaning. Blind, a verdict's direction would give the sides away."""
    if session.blind:
        return (
            ("✓", "soft", "Reviewed") if session.reviews.has("reviewed", case_id) else ("", "", "")
        )
    found = (mark for state, mark in _MARKS.items() if session.reviews.has(state, case_id))
    return next(found, ("", "", ""))


def _subject(session: Session, row: int) -> str:
    """What the case shows, which tells cases apart better than the digits of an id."""
    tags = session.corpus.tags
    return next((tags[tag][session.order[row]][:16] for tag in _SUBJECT_TAGS if tag in tags), "")


class CaseModel(QAbstractTableModel):
    """Reads straight from the session's arrays; sorting is theirs, as a proxy model is too slow."""

    def __init__(self, session: Session, parent: QTableView) -> None:
        super().__init__(parent)
        self._session = session
        self._rows = 0
        self._values: dict[str, Array] = {}
        self._metric: Metric | None = None

    def relist(self) -> None:
        session = self._session
        self.beginResetModel()
        self._rows = len(session.order)
        self._values = (
            {name: session.values(name) for name in _VALUE_COLUMNS} if session.is_open else {}
        )
        self._metric = session.metric if session.is_open else None
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return self._rows

    def columnCount(self, parent: Index | None = None) -> int:
        return len(COLUMNS)

    @guarded
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        session, name = self._session, COLUMNS[section] if section < len(COLUMNS) else ""
        if role not in (_DISPLAY, _ALIGNMENT, _TOOLTIP) or not name or not session.is_open:
            return None
        if role == _ALIGNMENT:
            return _ALIGNMENTS[section]
        if role == _TOOLTIP:
            return tip(f"Sort by {name}; again to reverse")
        change = "Δ pp" if session.metric.unit == SHARE else "Δ"
        text = {
            "verdict": "",
            "case": "Case",
            "change": change,
            "test": "test" if session.is_paired else "score",
        }.get(name, name)
        sorted_by = (
            session.state.sort if session.is_paired or session.state.sort != "change" else "test"
        )
        arrow = " ▴" if session.state.reverse else " ▾"
        return (text + arrow).strip() if name == sorted_by and not session.state.audit else text

    @guarded
    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role == _ALIGNMENT:
            return _ALIGNMENTS[index.column()]
        if role not in (_DISPLAY, _FOREGROUND, _TOOLTIP) or index.row() >= len(self._session.order):
            return None
        text, color, hint = self._cell(index.row(), COLUMNS[index.column()])
        return text if role == _DISPLAY else QColor(color) if role == _FOREGROUND else tip(hint)

    def _cell(self, row: int, name: str) -> tuple[str, str, str]:
        session, colors, metric = self._session, theme(), self._metric
        case_id = session.case_at(row)
        if name == "verdict":
            sign, tone, meaning = review_mark(session, case_id)
            return sign, colors.tone(tone), meaning
        if name == "case":
            subject = _subject(session, row)
            text = (
                case_id
                if subject.lower().replace(" ", "-") in case_id.lower()
                else f"{case_id} {subject}"
            )
            pinned = session.reviews.has("pinned", case_id)
            return f"{text} ★" if pinned else text, colors.ink, text
        value = float(self._values[name][session.order[row]])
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
        self.pressed.connect(lambda index: session.go_to(session.case_at(index.row())))
        self.doubleClicked.connect(lambda _: session.update(page="case"))
        session.list_changed.connect(self._relist)
        session.case_selected.connect(self._follow)
        session.reviews.changed.connect(self.viewport().update)

    def _sort_by(self, section: int) -> None:
        place, key = self._session.state, COLUMNS[section]
        self._session.update(sort=key, reverse=place.sort == key and not place.reverse)

    def _relist(self) -> None:
        self._model.relist()
        self._fit_columns()
        self._follow()

    def _fit_columns(self) -> None:
        session, header, width = (
            self._session,
            self.horizontalHeader(),
            self.fontMetrics().horizontalAdvance,
        )
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        is_share = not session.is_open or session.metric.unit == SHARE
        samples = ("0.000", "0.000", "+00.00") if is_share else ("0.00000", "0.00000", "+0.0000")
        for section, sample in zip((0, 2, 3, 4), ("▼", *samples), strict=True):
            header.resizeSection(section, width(sample) + 10)
        by_raw, roomy = (
            session.state.sort == "raw" and session.is_paired,
            self.width() >= _WIDE_ENOUGH_FOR_RAW,
        )
        shown = {
            2: session.is_paired and (roomy or by_raw),
            3: roomy or not by_raw,
            4: session.is_paired,
        }
        for section, wanted in shown.items():
            self.setColumnHidden(section, session.blind or not wanted)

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
