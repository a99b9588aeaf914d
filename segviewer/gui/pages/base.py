"""How a page is declared, and what the window asks of it."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtWidgets import QWidget

from segviewer.gui.actions.base import ActionSpec
from segviewer.gui.actions.conditions import Condition, is_open_and_not_blind
from segviewer.gui.keys import WindowActions
from segviewer.gui.state.persistence import PageId
from segviewer.gui.state.session import Session

_CASES_PER_PAGE = 10


class WindowPage(QWidget):
    """What fills the window beside the case list. A page decides what the movement keys do.

    A page on which verdicts can be given reports what it paints to `session.on_screen`.
    """

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def move_vertically(self, step: int) -> None:
        self._session.step(step)

    def move_sideways(self, step: int) -> None:
        """Left and Right do nothing unless the page has a use for them."""

    def move_by_page(self, step: int) -> None:
        self._session.step(step * _CASES_PER_PAGE)


@dataclass(frozen=True, kw_only=True)
class PageSpec:
    """A page, from which its key, its menu item and its button in the top bar are made."""

    id: PageId
    title: str
    key: str
    icon: str
    create: Callable[[Session, WindowActions], WindowPage]
    enabled: Condition = is_open_and_not_blind

    @property
    def action(self) -> ActionSpec:
        """Opens the page. On the page itself, it goes back to the case."""

        def is_shown(session: Session) -> bool:
            return session.state.page == self.id

        def toggle(session: Session) -> None:
            session.update(page="case" if is_shown(session) else self.id)

        return ActionSpec(
            self.id,
            self.title,
            toggle,
            keys=(self.key,),
            enabled=self.enabled,
            checked=is_shown,
            icon=self.icon,
        )
