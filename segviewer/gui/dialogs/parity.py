"""Asks for the two stages of a parity check."""

from PySide6.QtWidgets import QWidget

from segviewer.gui.dialogs.base import Dialog, form
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import Choice, label, push_button


class ParityDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "Parity of two stages")
        stages = session.evaluation.original.stages
        pair = session.pair if session.is_paired else session.evaluation.parity_of or stages[:2]
        self.first, self.second = (Choice().offer(stages, stage) for stage in pair)
        note = label(
            "Compares decisions (after the threshold or argmax), so raw differences that flip none "
            "pass. No reference is needed.",
            "soft",
            wrap=True,
        )
        fields = form(("The &model", self.first), ("Its &converted copy", self.second))
        self.lay_out(fields, note, buttons=(push_button("Compare", self._compare, "primary"),))
        self.setMinimumWidth(420)

    def _compare(self) -> None:
        self.accept()
        self.session.loader.show_parity((self.first.value, self.second.value))
