"""How an action is declared. Menus, buttons, keys and the help sheet all read the declarations."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from enum import Enum

from segviewer.gui.actions.conditions import Condition, always, is_open
from segviewer.gui.state.requests import WindowRequest
from segviewer.gui.state.session import Session

ActionHandler = Callable[[Session], object]


class Menu(Enum):
    """The menus, in the order of the menu bar."""

    FILE = "&File"
    GO = "&Go"
    VIEW = "&View"
    LAYERS = "&Layers"
    REVIEW = "&Review"
    RESULTS = "Re&sults"
    HELP = "&Help"


@dataclass(frozen=True)
class ActionSpec:
    """One thing that the user can do, by a key, a menu item or a button."""

    id: str
    text: str
    run: ActionHandler
    _: KW_ONLY
    keys: tuple[str, ...] = ()
    enabled: Condition = is_open
    visible: Condition = always
    checked: Condition | None = None
    release: ActionHandler | None = None
    """Runs when the key is let go, for an action that lasts while its key is held."""
    repeats: bool = False
    """Whether holding the key runs it again and again."""
    icon: str = ""
    button_text: str = ""
    hint: str = ""


@dataclass(frozen=True)
class ActionGroup:
    """Actions that stand together between two separators of a menu."""

    menu: Menu
    actions: list[ActionSpec]
    in_menu_bar: bool = True
    """If not, they are listed only on the help sheet."""


def sends(request: WindowRequest) -> ActionHandler:
    """A handler that leaves the work to a panel."""
    return lambda session: session.requests.send(request)
