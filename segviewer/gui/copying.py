"""Copies any table as Markdown, LaTeX or CSV, and any plot as a picture."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QAbstractItemModel, QPoint, Qt
from PySide6.QtWidgets import QApplication, QMenu, QTableView, QToolButton, QWidget

from segviewer.analysis.markup import as_csv, as_latex, as_markdown
from segviewer.analysis.tables import Cell, Table
from segviewer.gui.dialogs.base import ask_for_path
from segviewer.gui.state.session import Session
from segviewer.gui.theme import icon
from segviewer.gui.widgets import with_properties
from segviewer.support.errors import InputError

MenuFiller = Callable[[QMenu], None]
FULL_TEXT = Qt.ItemDataRole.UserRole
"""The role under which a model gives a cell's text, if it shows a shortened one."""
_FORMATS = {"&Markdown": as_markdown, "&LaTeX": as_latex, "&CSV": as_csv}


def add_item(menu: QMenu, text: str, run: Callable[[], object]) -> None:
    menu.addAction(text).triggered.connect(lambda: run())


def table_items(table: Callable[[], Table]) -> MenuFiller:
    def copy(written: Callable[[Table], str]) -> None:
        QApplication.clipboard().setText(written(table()))

    def fill(menu: QMenu) -> None:
        for name, written in _FORMATS.items():
            add_item(menu, f"Copy the table as {name}", partial(copy, written))

    return fill


def picture_items(session: Session, widget: QWidget) -> MenuFiller:
    def save(path: Path) -> None:
        if picture.save(str(path), "PNG"):
            session.status_message.emit(f"Saved {path}")
        else:
            error = InputError(f"{path} cannot be written.", "Choose another place.")
            session.background.failed.emit(error)

    def ask() -> None:
        start = session.corpus.root.parent / "plot.png"
        ask_for_path(session.window, "Save the plot", start, save, kinds="PNG (*.png)", saving=True)

    picture = widget.grab()

    def fill(menu: QMenu) -> None:
        add_item(menu, "Copy the &picture", lambda: QApplication.clipboard().setPixmap(picture))
        add_item(menu, "&Save the picture…", ask)

    return fill


def pop_up(parent: QWidget, position: QPoint, *fillers: MenuFiller) -> None:
    """Opens a menu at a position in the parent, with a separator between the fillers' items."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for fill in fillers:
        if not menu.isEmpty():
            menu.addSeparator()
        fill(menu)
    menu.popup(parent.mapToGlobal(position))


def offer_menu(widget: QWidget, fill: MenuFiller) -> None:
    widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    widget.customContextMenuRequested.connect(lambda position: pop_up(widget, position, fill))


def menu_button(fill: MenuFiller) -> QToolButton:
    button = with_properties(QToolButton(), icon=icon("copy"), toolTip="Copy or save")
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.clicked.connect(lambda: pop_up(button, QPoint(0, button.height()), fill))
    return button


def table_of(view: QTableView, text_columns: int = 1) -> Table:
    """The visible columns of a view, with its row headings if it shows them."""
    model = view.model()
    columns = [at for at in range(model.columnCount()) if not view.isColumnHidden(at)]
    header = [_heading(model, at, Qt.Orientation.Horizontal) for at in columns]
    has_row_names = not view.verticalHeader().isHidden()
    rows = []
    for row in range(model.rowCount()):
        indices = (model.index(row, at) for at in columns)
        texts = [index.data(FULL_TEXT) or index.data() or "" for index in indices]
        if has_row_names:
            texts.insert(0, _heading(model, row, Qt.Orientation.Vertical))
        rows.append([Cell(str(text)) for text in texts])
    return Table("", [""] * has_row_names + header, rows, text_columns=text_columns)


def _heading(model: QAbstractItemModel, section: int, side: Qt.Orientation) -> str:
    return str(model.headerData(section, side, FULL_TEXT) or model.headerData(section, side) or "")


def offer_copying(view: QTableView, text_columns: int = 1) -> None:
    offer_menu(view, table_items(partial(table_of, view, text_columns)))
