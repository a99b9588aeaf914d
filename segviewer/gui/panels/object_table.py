"""The objects of the photo shown, largest effect first."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView

from segviewer.gui.actions.object_actions import listed_objects, lists_objects
from segviewer.gui.copying import offer_copying
from segviewer.gui.error_log import guarded
from segviewer.gui.keys import WindowActions
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import ElidedLabel, ModelIndex, column, row, tip, tool_button
from segviewer.model.text import counted
from segviewer.pixels.objects import ANY_OBJECT
from segviewer.render.drawing import one_line
from segviewer.render.objects import ObjectRow, Side

DataRole = Qt.ItemDataRole
_VISIBLE_ROWS = 5


def _side_text(side: Side) -> str:
    return side.words if side.score is None else f"{side.words} · score {side.score:.2f}"


class _ObjectModel(QAbstractTableModel):
    def __init__(self, session: Session, parent: QTableView) -> None:
        super().__init__(parent)
        self._session = session
        self.numbers: list[int] = []
        self._rows: dict[int, ObjectRow] = {}

    def relist(self) -> None:
        self.beginResetModel()
        self._rows = listed_objects(self._session)
        self.numbers = list(self._rows)
        self.endResetModel()

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.numbers)

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return 5

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = DataRole.DisplayRole
    ) -> Any:
        names = ("Object", "Pixels", "What happened", *self._session.pair)
        if role == DataRole.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        is_heading = role == DataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return one_line(names[section]) if is_heading else None

    @guarded
    def data(self, index: ModelIndex, role: int = DataRole.DisplayRole) -> Any:
        found, scene = self._rows[self.numbers[index.row()]], self._session.photo_scene
        if role == DataRole.ForegroundRole and index.column() == 2:
            return QColor(theme().of_gain(round(found.gain, 2)))
        if role not in (DataRole.DisplayRole, DataRole.ToolTipRole) or scene is None:
            return None
        name = "object" if found.class_id == ANY_OBJECT else scene.class_name(found.class_id)
        sides = map(_side_text, (found.before, found.after))
        text = (name, f"{found.area:,}", found.fate, *sides)[index.column()]
        return one_line(text) if role == DataRole.DisplayRole else tip(text)


class ObjectTable(QFrame):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__()
        self._session = session
        self._listed: object = None
        self.view = view = QTableView(showGrid=False, wordWrap=False)
        self._model = _ObjectModel(session, view)
        view.setModel(self._model)
        view.setFrameShape(QFrame.Shape.NoFrame)
        view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        view.setSelectionBehavior(view.SelectionBehavior.SelectRows)
        view.setSelectionMode(view.SelectionMode.SingleSelection)
        view.setAccessibleName("Objects")
        line = self.fontMetrics().height() + 5
        view.verticalHeader().hide()
        view.verticalHeader().setMinimumSectionSize(line)
        view.verticalHeader().setDefaultSectionSize(line)
        view.setFixedHeight(line * (_VISIBLE_ROWS + 1) + 4)
        header = view.horizontalHeader()
        header.setHighlightSections(False)
        for section, widest in enumerate(("traffic light 00", "0,000,000", "What happened 0")):
            header.resizeSection(section, self.fontMetrics().horizontalAdvance(widest) + 8)
        for section in (3, 4):
            header.setSectionResizeMode(section, QHeaderView.ResizeMode.Stretch)
        view.pressed.connect(lambda index: self._toggle(self._model.numbers[index.row()]))
        offer_copying(view, text_columns=5)
        self.count = ElidedLabel("soft")
        tools = [tool_button(actions[name]) for name in ("by object", "missing object")]
        bar = row(self.count, *tools, margin=(8, 2, 6, 2))
        bar.setStretchFactor(self.count, 1)
        self.setLayout(column(bar, view, spacing=0))
        self.setProperty("role", "footer")
        self.hide()
        session.scene_changed.connect(self._refresh)
        session.look_changed.connect(self._refresh)

    def _toggle(self, number: int) -> None:
        scene = self._session.scene
        self._session.select_object(None if scene and scene.object_number == number else number)

    def _refresh(self) -> None:
        session, scene = self._session, self._session.scene
        is_shown = lists_objects(session) and session.corpus.has_reference
        self.setVisible(is_shown and not session.state.is_blind)
        listed = session.photo_scene, session.look.class_id
        if is_shown and listed != self._listed:
            self._listed = listed
            self._model.relist()
            for section in (2, 3):
                self.view.setColumnHidden(section, not session.is_paired)
        if not is_shown or scene is None:
            self._listed = None
            return
        numbers = self._model.numbers
        text = f"{counted(len(numbers), 'object')}. Click one, or press B."
        self.view.clearSelection()
        if scene.object_number in numbers:
            position = numbers.index(scene.object_number)
            self.view.selectRow(position)
            text = f"Object {position + 1:,} of {len(numbers):,}. Esc shows all."
        self.count.setText(text)
