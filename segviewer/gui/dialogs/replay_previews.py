"""What a refiner would change in the case shown, for each setting."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from segviewer.gui.dialogs.previews import Preview
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import STRETCH, ElidedLabel, column, row
from segviewer.model.case import CasePixels
from segviewer.model.config import TRIMAPS
from segviewer.model.text import change_text
from segviewer.pixels import Array
from segviewer.render.look import Look
from segviewer.render.scene import Scene

MOST_PREVIEWS = 5
_SIZE = 200, 160


class ReplayPreviews(QWidget):
    """It stays hidden until there is something to show."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._corpus, self._metric = session.corpus, session.metric
        self.pictures = [Preview(*_SIZE) for _ in range(MOST_PREVIEWS)]
        self.captions = [ElidedLabel(mode=Qt.TextElideMode.ElideLeft) for _ in self.pictures]
        cells = map(column, self.pictures, self.captions)
        self.setLayout(row(*cells, STRETCH))
        self.hide()

    def draw(
        self, pixels: CasePixels, parent: str, names: Sequence[str]
    ) -> list[tuple[Array, str]]:
        """Touches no widget, so it may run in the background."""
        scene = Scene(pixels, [parent, *names], self._corpus.task, self._corpus.classes)
        drawn = []
        for name in names:
            picture = self.pictures[0].draw(
                scene.comparing((parent, name)), Look(view="change"), "target"
            )
            before, after = self._score(pixels, parent), self._score(pixels, name)
            text = name
            if before is not None and after is not None:
                text += f": {self._metric.short} {change_text(after - before, self._metric.unit)}"
            drawn.append((picture, text))
        return drawn

    def _score(self, pixels: CasePixels, stage: str) -> float | None:
        if pixels.reference is None:
            return None
        band = pixels.layers.get(TRIMAPS)
        measured = self._corpus.task.measure(pixels.layers[stage], pixels.reference, band)
        return self._metric.formula(measured)

    def show_pictures(self, drawn: Sequence[tuple[Array, str]]) -> None:
        for at, (picture, caption) in enumerate(zip(self.pictures, self.captions, strict=True)):
            picture.setVisible(at < len(drawn))
            caption.setVisible(at < len(drawn))
            if at < len(drawn):
                picture.show_picture(drawn[at][0])
                caption.setText(drawn[at][1])
        self.show()
        dialog = self.window()
        dialog.resize(max(dialog.width(), (_SIZE[0] + 6) * len(drawn) + 40), dialog.height())
