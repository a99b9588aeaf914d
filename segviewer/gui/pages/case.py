"""The Case page: the canvas, with panels around it."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from segviewer.gui.actions.conditions import is_open
from segviewer.gui.keys import WindowActions
from segviewer.gui.pages.base import PageSpec, WindowPage
from segviewer.gui.panels.canvas import CaseCanvas
from segviewer.gui.panels.case_details import CaseDetails
from segviewer.gui.panels.case_facts import CaseFacts
from segviewer.gui.panels.layers import LayersPanel
from segviewer.gui.panels.object_table import ObjectTable
from segviewer.gui.panels.referring_bar import ReferringBar
from segviewer.gui.panels.strip import ChangeStrip
from segviewer.gui.panels.timeline import Timeline
from segviewer.gui.panels.verdict import VerdictPanel
from segviewer.gui.panels.view_bar import ViewBar
from segviewer.gui.state.requests import Pan
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import (
    SIDE_PANEL_PX,
    STRETCH,
    ElidedLabel,
    column,
    framed,
    row,
    scrolled,
    splitter,
    tip,
    tool_button,
)

PanelFactory = Callable[[Session, WindowActions], QWidget]

# A panel follows the session's signals, and hides itself for a corpus that has no use for it.
ABOVE_CANVAS: tuple[PanelFactory, ...] = (ReferringBar,)
BELOW_CANVAS: tuple[PanelFactory, ...] = (Timeline, ChangeStrip, ObjectTable)
INSPECTOR: tuple[PanelFactory, ...] = (CaseFacts, LayersPanel, CaseDetails)
BELOW_INSPECTOR: tuple[PanelFactory, ...] = (VerdictPanel,)
TOOLS = ("dim", "by kind", "wipe", "side", "fit", "lock zoom", "copy view")

_WIPE_STEP = 0.05


class CasePage(WindowPage):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__(session)

        def panels(factories: tuple[PanelFactory, ...]) -> list[QWidget]:
            return [create(session, actions) for create in factories]

        self.canvas = CaseCanvas(session)
        self.title = ElidedLabel(mode=Qt.TextElideMode.ElideMiddle)
        self.title.setAlignment(Qt.AlignmentFlag.AlignCenter)
        tools = [tool_button(actions[name], text=False) for name in TOOLS]
        bar = ViewBar(session, actions, self.title, *tools)
        centre = column(bar, *panels(ABOVE_CANVAS), self.canvas, *panels(BELOW_CANVAS), spacing=0)
        centre.setStretchFactor(self.canvas, 1)

        details = column(*panels(INSPECTOR), STRETCH, spacing=12, margin=(10, 8, 10, 4))
        inspector = scrolled(framed(details))
        inspector.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        right = column(inspector, *panels(BELOW_INSPECTOR), spacing=0)
        right.setStretchFactor(inspector, 1)
        side = framed(right)
        side.setMinimumWidth(SIDE_PANEL_PX)

        self.setLayout(row(splitter(framed(centre), side, stretching=0)))
        self.setFocusProxy(self.canvas)
        session.scene_changed.connect(self._show_title)

    def move_sideways(self, step: int) -> None:
        """Moves the wipe if there is one, and otherwise the picture."""
        look = self._session.look
        if look.layout == "wipe":
            wipe = min(max(look.wipe + step * _WIPE_STEP, 0), 1)
            self._session.set_look(wipe=round(wipe, 2))
        else:
            self._session.requests.send(Pan(across=step))

    def _show_title(self) -> None:
        scene = self._session.scene
        case_id = scene.pixels.case_id if scene else ""
        self.title.setText(case_id)
        self.title.setToolTip(tip(case_id))


CASE_PAGE = PageSpec(
    id="case", title="Case", key="Return", icon="case", create=CasePage, enabled=is_open
)
