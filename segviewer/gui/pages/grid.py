"""The Grid page."""

from PySide6.QtCore import Qt

from segviewer.gui.actions.conditions import is_open_and_not_blind
from segviewer.gui.keys import WindowActions
from segviewer.gui.pages.base import PageSpec, WindowPage
from segviewer.gui.panels.grid import StageGrid
from segviewer.gui.panels.view_bar import ViewBar
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import ElidedLabel, column, tool_button
from segviewer.render.grid import MOST_STAGES


class GridPage(WindowPage):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__(session)
        self.grid = StageGrid(session)
        self.title = ElidedLabel(mode=Qt.TextElideMode.ElideMiddle)
        self.title.setAlignment(Qt.AlignmentFlag.AlignCenter)
        tools = [tool_button(actions[name], text=False) for name in ("dim", "fit", "lock zoom")]
        layout = column(ViewBar(session, actions, self.title, *tools), self.grid, spacing=0)
        layout.setStretchFactor(self.grid, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.grid)
        session.case_selected.connect(self._show_title)

    def move_sideways(self, step: int) -> None:
        """Makes the next stage the test stage."""
        session = self._session
        others = [stage for stage in session.corpus.stages if stage != session.pair[0]]
        if others:
            current = others.index(session.pair[1]) if session.pair[1] in others else -1
            session.update(pair=(session.pair[0], others[(current + step) % len(others)]))

    def _show_title(self) -> None:
        text, stages = self._session.state.case_id or "", len(self._session.corpus.stages)
        if stages > MOST_STAGES:
            text += f" · {MOST_STAGES} of {stages} stages; Left and Right bring in the others"
        self.title.setText(text)


def _has_stages(session: Session) -> bool:
    if not is_open_and_not_blind(session):
        return False
    return bool(session.corpus.stages) and not session.evaluation.parity_of


GRID_PAGE = PageSpec(
    id="grid", title="Grid", key="A", icon="grid", create=GridPage, enabled=_has_stages
)
