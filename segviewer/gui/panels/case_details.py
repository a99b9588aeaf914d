"""The shown case's attributes and tags, with its credits and hashes folded away."""

from PySide6.QtWidgets import QWidget

from segviewer.analysis.examples import credit_line, credits_of
from segviewer.gui.keys import WindowActions
from segviewer.gui.panels.inspector_text import breakable, cut
from segviewer.gui.panels.text_block import TextBlock
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import Fold, colored, column, escaped, tip
from segviewer.model.case import CREDIT_TAGS
from segviewer.model.review import ExampleEdits
from segviewer.render.scene import Scene


class CaseDetails(QWidget):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__()
        self._session = session
        self.about, self.credits = TextBlock(), TextBlock()
        self.fold = Fold("Credits and hashes", self._refresh)
        self.setLayout(column(self.about, self.fold, self.credits))
        for signal in (session.scene_changed, session.list_changed, session.theme_changed):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        session, scene = self._session, self._session.scene
        if session.presentation.loaded is None or scene is None or scene.pair != session.pair:
            scene = None
        self.fold.setVisible(scene is not None)
        self.about.setText(self._about(scene) if scene else "")
        self.credits.setText(self._credits(scene) if scene and self.fold.isChecked() else "")

    def _about(self, scene: Scene) -> str:
        loaded, soft = self._session.loader.loaded, theme().soft
        assert loaded is not None
        lines = [colored("About", soft, bold=True), f"{scene.width} × {scene.height} px"]
        index, tags = loaded.index.index_of.get(scene.pixels.case_id), loaded.index.tags
        values = {} if index is None else tags.row(index)
        for tag in dict.fromkeys((*tags.attributes, *values)):
            if values.get(tag) and tag not in CREDIT_TAGS:
                lines.append(f"{colored(tag, soft)} {escaped(breakable(cut(values[tag], 200)))}")
        return "<br>".join(lines)

    def _credits(self, scene: Scene) -> str:
        session, results, hashes = self._session, self._session.results, scene.pixels.hashes
        index = results.index_of.get(scene.pixels.case_id) if results else None
        lines = []
        if results and index is not None and scene.pixels.photo is not None:
            edits = session.reviews.ledger.edits.get(session.pair, ExampleEdits())
            lines.append(breakable(credit_line(credits_of(results, index, edits))))
        lines += [f"{cut(name, 20)} {digest[:10]}" for name, digest in hashes.items()]
        digests = [f"{name}: {digest}" for name, digest in hashes.items()]
        self.credits.setToolTip(tip("\n".join(["SHA-256 of the pixels", *digests])))
        return "<br>".join(colored(line, theme().soft) for line in lines)
