"""Runs a refiner over a frozen stage. The user's own code runs only once they confirm it."""

import shlex
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox, QWidget

from segviewer.gui.dialogs.base import Dialog, ask_for_path, form
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import Choice, label, push_button, row
from segviewer.model.text import counted
from segviewer.refiners import BUILT_IN
from segviewer.refiners.naming import RefinerInfo, describe_refiner, parse_parameters
from segviewer.replay.execution import ReplayOutcome, replay
from segviewer.replay.request import DEFAULT_TIMEOUT_S, ReplayRequest
from segviewer.support.errors import InputError
from segviewer.workspace.evaluation import Evaluation


class ReplayDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "Replay a refiner")
        self.info: RefinerInfo | None = None
        self.source = Choice().offer(session.corpus.stages, session.pair[1])
        self.refiner = Choice(hint="A built-in one, FILE.py:FUNCTION or MODULE:FUNCTION")
        self.refiner.setEditable(True)
        self.refiner.setInsertPolicy(Choice.InsertPolicy.NoInsert)
        self.refiner.offer(list(BUILT_IN))
        self.refiner.currentTextChanged.connect(self._describe)
        self.about = label(role="soft", wrap=True)
        self.about.setMinimumHeight(self.fontMetrics().lineSpacing() * 4)
        self.confirm = QCheckBox("&Run this code on this machine, with my permissions")
        self.confirm.toggled.connect(self._enable)
        self.parameters, self.name = QLineEdit(), QLineEdit()
        self.timeout = QSpinBox(
            minimum=1, maximum=86_400, value=int(DEFAULT_TIMEOUT_S), suffix=" s"
        )
        self.start = push_button("Replay", lambda: self.attempt(self._replay), "primary")
        fields = form(
            ("&From stage", self.source),
            ("Refiner", row(self.refiner, push_button("Choose a file…", self._browse))),
            ("", self.about),
            ("", self.confirm),
            ("&Parameters", self.parameters),
            ("&New stage", self.name),
            ("&Time limit per case", self.timeout),
        )
        note = label(
            "It gets each photo and its frozen mask, never the reference. If you cancel, the same "
            "settings resume where it stopped.",
            "soft",
            wrap=True,
        )
        self.lay_out(fields, note, buttons=(self.start,))
        self.setMinimumWidth(620)
        self._describe(self.refiner.currentText())

    def _browse(self) -> None:
        def chosen(path: Path) -> None:
            self.refiner.setEditText(f"{path}:refine")

        ask_for_path(
            self, "The file that holds the refiner", Path.cwd(), chosen, kinds="Python (*.py)"
        )

    def _describe(self, text: str) -> None:
        self.info = None
        self.confirm.setChecked(False)
        self.confirm.hide()
        self._enable()
        self.work(
            "describe",
            lambda _: describe_refiner(text),
            self._described,
            failed=lambda error: self.about.setText(f"{error.cause} {error.remedy}"),
        )

    def _described(self, info: RefinerInfo) -> None:
        self.info = info
        own = (
            f"Your own code: {info.function} in {info.source_path}\nSHA-256 "
            f"{info.source_sha256[:32]}…"
        )
        self.about.setText(own if info.is_user_code else info.summary)
        self.confirm.setVisible(info.is_user_code)
        defaults = " ".join(f"{key}={value}" for key, value in info.parameters.items())
        self.parameters.setPlaceholderText(defaults or "key=value key=value")
        self.name.setPlaceholderText(info.function if info.is_user_code else info.name)
        self._enable()

    def _enable(self) -> None:
        info = self.info
        self.start.setEnabled(
            info is not None and (not info.is_user_code or self.confirm.isChecked())
        )

    def _replay(self) -> None:
        if self.busy or self.info is None:
            return
        try:
            # Backslashes are Windows paths here, not escapes.
            words = shlex.split(self.parameters.text().replace("\\", "\\\\"))
        except ValueError as error:
            raise InputError("The parameters have an unclosed quote.", "Close it.") from error
        evaluation = self.session.evaluation
        request = ReplayRequest(
            self.source.value,
            self.refiner.currentText(),
            self.name.text().strip() or self.name.placeholderText(),
            parse_parameters(words),
            self.timeout.value(),
            self.info.source_sha256,
        )
        self.work(
            "replay",
            lambda progress: replay(evaluation, request, progress),
            lambda outcome: self._finish(request, outcome),
            title="Replaying",
        )

    def _finish(self, request: ReplayRequest, outcome: ReplayOutcome[Evaluation]) -> None:
        session = self.session
        self.accept()

        def show() -> None:
            session.update(pair=(request.parent, outcome.name), audit=None)
            session.step(-len(session.queue))
            session.status_message.emit(
                f"Made stage {outcome.name}; {counted(len(outcome.problems), 'case')} failed."
            )

        session.loader.reload(show)
