"""The Gallery page."""

from segviewer.gui.keys import WindowActions
from segviewer.gui.pages.base import PageSpec, WindowPage
from segviewer.gui.panels.gallery import Gallery
from segviewer.gui.panels.view_bar import ViewBar
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import STRETCH, column, tool_button


class GalleryPage(WindowPage):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__(session)
        self.gallery = Gallery(session)
        bar = ViewBar(session, actions, STRETCH, tool_button(actions["crop"], role="framed"))
        self.setLayout(column(bar, self.gallery, spacing=0))
        self.setFocusProxy(self.gallery)

    def move_vertically(self, step: int) -> None:
        self._session.step(step * self.gallery.columns)

    def move_sideways(self, step: int) -> None:
        self._session.step(step)


GALLERY_PAGE = PageSpec(id="gallery", title="Gallery", key="G", icon="gallery", create=GalleryPage)
