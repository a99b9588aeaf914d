"""The bar of views above the canvas and the gallery."""

from PySide6.QtWidgets import QFrame, QWidget

from segviewer.gui.keys import WindowActions
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import clear, row, tool_button
from segviewer.render.look import View


class ViewBar(QFrame):
    """The views that this corpus has, then whatever the page adds."""

    def __init__(self, session: Session, actions: WindowActions, *extras: QWidget | None) -> None:
        super().__init__()
        self._session = session
        self._actions = actions
        self._buttons = row(spacing=1)
        self._offered: tuple[View, ...] = ()
        self.setLayout(row(self._buttons, *extras, spacing=2, margin=(6, 3, 6, 3)))
        self.setProperty("role", "bar")
        session.corpus_changed.connect(self._refresh)

    def _refresh(self) -> None:
        views = self._session.corpus.task.views if self._session.is_open else ()
        if views != self._offered:
            self._offered = views
            clear(self._buttons)
            for view in views:
                self._buttons.addWidget(tool_button(self._actions[f"view.{view}"]))
