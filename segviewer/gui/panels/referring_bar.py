"""The request that a referring case answers, above its picture."""

from PySide6.QtWidgets import QFrame

from segviewer.gui.actions.navigation_actions import has_commands
from segviewer.gui.keys import WindowActions
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import ElidedLabel, label, row, tip, tool_button
from segviewer.model.config import REFERENCE
from segviewer.model.referring import COMMAND_TAG, FAMILY_TAG, RENDER_STYLE_TAG
from segviewer.render.drawing import one_line


class ReferringBar(QFrame):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__()
        self._session = session
        self.text, self.kind = ElidedLabel("title"), label(role="soft")
        partner = tool_button(actions["partner"], role="framed")
        layout = row(self.text, self.kind, partner, spacing=10, margin=(12, 4, 6, 4))
        layout.setStretchFactor(self.text, 1)
        self.setLayout(layout)
        self.setProperty("role", "bar")
        self.hide()
        session.scene_changed.connect(self._refresh)

    def _refresh(self) -> None:
        session, scene, loaded = self._session, self._session.scene, self._session.loader.loaded
        self.setVisible(has_commands(session))
        index = loaded.index.index_of.get(scene.pixels.case_id) if loaded and scene else None
        if scene is None or index is None or not has_commands(session):
            return
        tags = {tag: values[index] for tag, values in session.corpus.tags.items()}
        kinds = [tags.get(FAMILY_TAG, ""), tags.get(RENDER_STYLE_TAG, "")]
        if scene.pixels.reference is not None and scene.is_empty(REFERENCE):
            kinds.append("nothing matches")
        self.text.setText(f"“{tags[COMMAND_TAG]}”")
        self.text.setToolTip(tip(tags[COMMAND_TAG]))
        self.kind.setText(" · ".join(one_line(kind)[:30] for kind in kinds if kind))
