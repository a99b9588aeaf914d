"""A table as a card, with links from its counts to their cases."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QLabel, QScrollArea, QSizePolicy, QWidget

from segviewer.analysis.tables import Cell, Table
from segviewer.gui.copying import menu_button, offer_menu, table_items
from segviewer.gui.theme import GAP, SECTION, TIGHT, theme
from segviewer.gui.widgets import colored, column, label, row, shrinkable

_MOST_ROWS = 400


def make_card(
    frame: QFrame, title: str, *parts: QWidget | None, tools: Sequence[QWidget] = ()
) -> QFrame:
    heading = label(title, "title", wrap=True)
    shrinkable(heading)
    top = row(heading, *tools)
    top.setStretchFactor(heading, 1)
    frame.setLayout(column(top, *parts, spacing=TIGHT, margin=(SECTION, GAP, SECTION, GAP)))
    frame.setProperty("role", "card")
    return frame


def paragraph(text: str, role: str = "") -> QLabel:
    made = label(text, role, wrap=True)
    shrinkable(made)
    return made


class _Sideways(QScrollArea):
    """As tall as its table, and scrolls only when that is too wide."""

    def __init__(self, grid: QLabel) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._size = grid.sizeHint() + QSize(0, 10)
        self.setWidget(grid)
        grid.setAutoFillBackground(False)
        self.viewport().setAutoFillBackground(False)

    def sizeHint(self) -> QSize:
        return self._size

    def minimumSizeHint(self) -> QSize:
        return self._size


class TableCard(QFrame):
    def __init__(self, table: Table, follow: Callable[[Cell], object]) -> None:
        super().__init__()
        self.table = table
        self.links: list[Cell] = []
        self.grid = label(self._markup(), rich=True)
        self.grid.setAlignment(Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft)
        flags = Qt.TextInteractionFlag
        self.grid.setTextInteractionFlags(
            flags.LinksAccessibleByMouse | flags.LinksAccessibleByKeyboard
        )
        self.grid.linkActivated.connect(lambda number: follow(self.links[int(number)]))
        note = table.note
        if len(table.rows) > _MOST_ROWS:
            note += f" Showing {_MOST_ROWS} of {len(table.rows)} rows."
        parts: list[QWidget] = [paragraph(table.lead)] if table.lead else []
        if table.rows:
            parts.append(_Sideways(self.grid))
        if note:
            parts.append(paragraph(note, "soft"))
        copy = table_items(lambda: table)
        offer_menu(self.grid, copy)
        self.copy_button = menu_button(copy)
        make_card(self, table.title, *parts, tools=[self.copy_button] if table.rows else [])

    def _markup(self) -> str:
        colors, table = theme(), self.table

        def td(at: int, content: str) -> str:
            side = "left" if at < table.text_columns else "right"
            style = f"white-space: pre; padding: 3px 9px; border-bottom: 1px solid {colors.rule}"
            return f'<td align="{side}" style="{style}">{content}</td>'

        def content(cell: Cell) -> str:
            if cell.query is None:
                return colored(cell.text, colors.tone(cell.tone), bold=cell.tone == "bad")
            self.links.append(cell)
            text = colored(cell.text, colors.tone(cell.tone), bold=cell.tone == "bad")
            return f'<a href="{len(self.links) - 1}">{text}</a>'

        lines = [[colored(name, colors.soft) for name in table.header]]
        lines += [[content(cell) for cell in cells] for cells in table.rows[:_MOST_ROWS]]
        body = "".join(
            "<tr>" + "".join(td(*each) for each in enumerate(line)) + "</tr>" for line in lines
        )
        return f'<table cellspacing="0" style="border-collapse: collapse">{body}</table>'
