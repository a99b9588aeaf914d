"""The Gallery page."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider

from segviewer.gui.actions.view_actions import THUMBNAIL_WIDTHS
from segviewer.gui.keys import WindowActions
from segviewer.gui.pages.base import PageSpec, WindowPage
from segviewer.gui.panels.gallery import Gallery
from segviewer.gui.panels.view_bar import ViewBar
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import STRETCH, column, framed, label, row, tool_button


class GalleryPage(WindowPage):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__(session)
        self.gallery = Gallery(session)
        self.size_slider = slider = QSlider(Qt.Orientation.Horizontal)
        slider.setRange(*THUMBNAIL_WIDTHS)
        slider.setFixedWidth(120)
        slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        slider.setAccessibleName("Size of the thumbnails")
        slider.actionTriggered.connect(
            lambda _: session.update(thumbnail_width=slider.sliderPosition())
        )
        session.look_changed.connect(lambda: slider.setValue(session.state.thumbnail_width))
        size = framed(row(label("Size", "soft"), slider, margin=(0, 0, 12, 0)))
        bar = ViewBar(session, actions, STRETCH, size, tool_button(actions["crop"], role="framed"))
        self.setLayout(column(bar, self.gallery, spacing=0))
        self.setFocusProxy(self.gallery)

    def move_vertically(self, step: int) -> None:
        self._session.step(step * self.gallery.columns)

    def move_sideways(self, step: int) -> None:
        self._session.step(step)


GALLERY_PAGE = PageSpec(id="gallery", title="Gallery", key="G", icon="gallery", create=GalleryPage)
