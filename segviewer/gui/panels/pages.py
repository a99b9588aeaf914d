"""The Case and Gallery pages, put together from their panels."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSplitter, QToolButton, QWidget

from segviewer.gui.keys import WindowActions
from segviewer.gui.panels.canvas import CaseCanvas
from segviewer.gui.panels.case_facts import CaseFacts
from segviewer.gui.panels.gallery import Gallery
from segviewer.gui.panels.layers import LayersPanel
from segviewer.gui.panels.referring_bar import ReferringBar
from segviewer.gui.panels.strip import ChangeStrip
from segviewer.gui.panels.verdict import VerdictPanel
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import (
    STRETCH,
    ElidedLabel,
    clear,
    column,
    framed,
    row,
    scrolled,
    tip,
    tool_button,
)
from segviewer.render.look import views_of

SIDE_PANEL_PX = 236


def splitter(*widgets: QWidget, stretching: int) -> QSplitter:
    made = QSplitter(handleWidth=1, childrenCollapsible=False)
    for at, widget in enumerate(widgets):
        made.addWidget(widget)
        made.setStretchFactor(at, int(at == stretching))
    made.setSizes([10_000 if at == stretching else SIDE_PANEL_PX for at in range(len(widgets))])
    return made


class ViewBar(QFrame):
    """The views that this corpus has, then whatever the page adds."""

    def __init__(self, session: Session, actions: WindowActions, *extras: QWidget | None) -> None:
        super().__init__()
        self._session, self._actions = session, actions
        self._views, self._offered = row(spacing=1), tuple[str, ...]()
        self.setLayout(row(self._views, *extras, spacing=2, margin=(6, 3, 6, 3)))
        self.setProperty("role", "bar")
        session.corpus_changed.connect(self._refresh)

    def _refresh(self) -> None:
        views = views_of(self._session.corpus.task) if self._session.is_open else ()
        if views != self._offered:
            self._offered = views
            clear(self._views)
            for view in views:
                self._views.addWidget(tool_button(self._actions[f"view.{view}"]))


class CasePage(QWidget):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__()
        self._session = session
        self.canvas, self.strip = CaseCanvas(session), ChangeStrip(session)
        self.layers, self.facts = LayersPanel(session, actions), CaseFacts(session)
        self.verdict = VerdictPanel(session, actions)
        self.command = ReferringBar(session, actions)
        self.title = ElidedLabel(mode=Qt.TextElideMode.ElideMiddle)
        self.title.setAlignment(Qt.AlignmentFlag.AlignCenter)
        tools: list[QToolButton] = [
            tool_button(actions[name], text=False)
            for name in ("wipe", "side", "fit", "lock zoom", "copy view")
        ]
        bar = ViewBar(session, actions, self.title, *tools)
        stage = column(bar, self.command, self.canvas, self.strip, spacing=0)
        stage.setStretchFactor(self.canvas, 1)
        details = scrolled(
            framed(column(self.layers, self.facts, STRETCH, spacing=12, margin=(10, 8, 10, 4)))
        )
        details.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        stacked = column(details, self.verdict, spacing=0)
        stacked.setStretchFactor(details, 1)
        side = framed(stacked)
        side.setMinimumWidth(SIDE_PANEL_PX)
        self.setLayout(row(splitter(framed(stage), side, stretching=0)))
        self.setFocusProxy(self.canvas)
        session.scene_changed.connect(self._name_case)

    def _name_case(self) -> None:
        case_id = self._session.scene.pixels.case_id if self._session.scene else ""
        self.title.setText(case_id)
        self.title.setToolTip(tip(case_id))


class GalleryPage(QWidget):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__()
        self.gallery = Gallery(session)
        bar = ViewBar(session, actions, STRETCH, tool_button(actions["crop"], role="framed"))
        self.setLayout(column(bar, self.gallery, spacing=0))
        self.setFocusProxy(self.gallery)
