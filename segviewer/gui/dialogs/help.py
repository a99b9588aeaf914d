"""The sheet of keys, and the About box."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from segviewer.gui.actions import table as commands
from segviewer.gui.dialogs.base import Dialog
from segviewer.gui.error_log import log_path
from segviewer.gui.keys import key_words
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import colored, escaped, framed, label, row, scrolled
from segviewer.support.version import __version__

_COLUMNS = (
    (("Decide", (commands.REVIEW,)), ("Results", (commands.RESULTS, commands.HELP))),
    (("Find", (commands.GO,)),),
    (("Look", (commands.VIEW, "")),),
    (("Layers", (commands.LAYERS,)), ("Files", (commands.FILE,))),
)


def _section(title: str, menus: tuple[str, ...]) -> str:
    rows = [
        '<tr><td colspan="2" style="padding-top: '
        f'6px">{colored(title, theme().soft, True)}</td></tr>'
    ]
    for command in commands.COMMANDS:
        if command.menu in menus and command.keys:
            key = colored(key_words(command), theme().accent, True)
            rows.append(
                '<tr><td style="padding-right: '
                f'8px">{key}</td><td>{escaped(command.text.rstrip("…"))}</td></tr>'
            )
    return "".join(rows)


class HelpDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "Keys")
        self.columns = [
            label(f"<table>{''.join(_section(*each) for each in group)}</table>", rich=True)
            for group in _COLUMNS
        ]
        for each in self.columns:
            each.setAlignment(Qt.AlignmentFlag.AlignTop)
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
