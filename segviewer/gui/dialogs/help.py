"""The sheet of keys, and the About box."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from segviewer.gui.actions.base import Menu
from segviewer.gui.dialogs.base import Dialog
from segviewer.gui.error_log import log_path
from segviewer.gui.keys import key_text
from segviewer.gui.registry import ACTION_GROUPS
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import colored, escaped, framed, label, row, scrolled
from segviewer.support.version import __version__

_COLUMNS = (
    {"Decide": (Menu.REVIEW,), "Results": (Menu.RESULTS, Menu.HELP)},
    {"Find": (Menu.GO,)},
    {"Look": (Menu.VIEW,)},
    {"Layers": (Menu.LAYERS,), "Files": (Menu.FILE,)},
)


def _section(session: Session, title: str, menus: tuple[Menu, ...]) -> str:
    heading = colored(title, theme().soft, bold=True)
    rows = [f'<tr><td colspan="2" style="padding-top: 6px">{heading}</td></tr>']
    specs = [spec for group in ACTION_GROUPS if group.menu in menus for spec in group.actions]
    for spec in specs:
        if spec.keys and spec.visible(session):
            key = colored(key_text(spec), theme().accent, bold=True)
            text = escaped(spec.text.rstrip("…"))
            rows.append(f'<tr><td style="padding-right: 8px">{key}</td><td>{text}</td></tr>')
    return "".join(rows)


class HelpDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "Keys")
        self.columns = []
        for sections in _COLUMNS:
            rows = "".join(_section(session, title, menus) for title, menus in sections.items())
            table = label(f"<table>{rows}</table>", rich=True)
            table.setAlignment(Qt.AlignmentFlag.AlignTop)
            self.columns.append(table)
        sheet = framed(row(*self.columns, spacing=26))
        mouse = label(
            "Wheel zooms, drag pans, double click fits. No key fires while you type; Esc leaves "
            "a field.",
            "soft",
        )
        self.cancel.setText("Close")
        self.lay_out(scrolled(sheet), mouse)
        wanted, room = sheet.sizeHint(), parent.size()
        self.resize(
            min(wanted.width() + 50, room.width() - 20),
            min(wanted.height() + 110, room.height() - 20),
        )


class AboutDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "About segviewer")
        text = label(
            f"Built on Qt (PySide6), pyqtgraph, NumPy, OpenCV and HDF5.\nIts log is {log_path()}",
            "soft",
        )
        self.cancel.setText("Close")
        self.lay_out(label(f"segviewer {__version__}", "title"), text)
