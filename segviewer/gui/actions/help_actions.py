"""The sheet of keys, and the About box."""

from segviewer.gui.actions.base import ActionGroup, ActionSpec, Menu
from segviewer.gui.actions.conditions import always
from segviewer.gui.state.session import Session


def _show_keys(session: Session) -> None:
    from segviewer.gui.dialogs.help import HelpDialog

    HelpDialog(session.window, session).open()


def _show_about(session: Session) -> None:
    from segviewer.gui.dialogs.help import AboutDialog

    AboutDialog(session.window, session).open()


HELP = ActionGroup(
    Menu.HELP,
    [
        ActionSpec("help", "Keys", _show_keys, keys=("?",), enabled=always, icon="help"),
        ActionSpec("about", "About segviewer", _show_about, enabled=always),
    ],
)
