"""Runs a refiner over a frozen stage. The user's own code runs only once they confirm it."""

import shlex
from functools import partial
from itertools import chain, count
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox, QWidget

from segviewer.gui.dialogs.base import Dialog, ask_for_path, form
from segviewer.gui.dialogs.replay_previews import MOST_PREVIEWS, ReplayPreviews
from segviewer.gui.state.persistence import ReplayForm
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import Choice, label, push_button, row
from segviewer.model.text import counted
from segviewer.pixels import Array
from segviewer.refiners import BUILT_IN
from segviewer.refiners.naming import RefinerInfo, describe_refiner, parse_parameters
from segviewer.replay.execution import replay
from segviewer.replay.preview import preview
from segviewer.replay.request import DEFAULT_TIMEOUT_S, ReplayRequest, check_request, swept
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress


class ReplayDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "Replay a refiner")
        self.info: RefinerInfo | None = None
        last = session.state.last_replay or ReplayForm("", next(iter(BUILT_IN)), "", "")
        parent_stage = last.parent if last.parent in session.corpus.stages else session.pair[1]
        self.source = Choice().offer(session.corpus.stages, parent_stage)
        self.refiner = Choice(hint="A built-in one, FILE.py:FUNCTION or MODULE:FUNCTION")
        self.refiner.setEditable(True)
        self.refiner.setInsertPolicy(Choice.InsertPolicy.NoInsert)
        self.refiner.offer(list(BUILT_IN))
        self.refiner.setEditText(last.refiner)
        self.refiner.currentTextChanged.connect(self._describe)
        self.about = label(role="soft", wrap=True)
        self.about.setMinimumHeight(self.fontMetrics().lineSpacing() * 2)
        self.confirm = QCheckBox("&Run this code on this machine, with my permissions")
        self.confirm.toggled.connect(self._enable)
        self.parameters, self.name = QLineEdit(last.parameters), QLineEdit()
        self.sweep = QLineEdit(last.sweep, placeholderText="One stage for each value: radius=2,4,8")
        self.previews = ReplayPreviews(session)
        self.try_out = push_button("Pre&view on this case", lambda: self.attempt(self._preview))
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
            ("S&weep", self.sweep),
            ("&New stage", self.name),
            ("&Time limit per case", self.timeout),
        )
        note = label(
            "It gets each photo and a copy of its mask, never the reference. If you cancel, the "
            "same settings resume where it stopped.",
            "soft",
            wrap=True,
        )
        self.lay_out(fields, self.previews, note, buttons=(self.try_out, self.start))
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
        stem = info.function if info.is_user_code else info.name
        names = chain([stem], (f"{stem}-{number}" for number in count(2)))
        self.name.setPlaceholderText(next(n for n in names if n not in self.session.corpus.stages))
        self._enable()

    def _enable(self) -> None:
        info = self.info
        may_run = info is not None and (not info.is_user_code or self.confirm.isChecked())
        self.start.setEnabled(may_run)
        self.try_out.setEnabled(may_run)

    def _requests(self) -> list[ReplayRequest]:
        assert self.info is not None
        try:
            # Backslashes are Windows paths here, not escapes.
            words = shlex.split(self.parameters.text().replace("\\", "\\\\"))
        except ValueError as error:
            raise InputError("The parameters have an unclosed quote.", "Close it.") from error
        request = ReplayRequest(
            self.source.value,
            self.refiner.currentText(),
            self.name.text().strip() or self.name.placeholderText(),
            parse_parameters(words),
            self.timeout.value(),
            self.info.source_sha256,
        )
        return swept(request, self.sweep.text()) if self.sweep.text().strip() else [request]

    def _preview(self) -> None:
        if self.busy or self.info is None:
            return
        evaluation, case_id = self.session.evaluation, self.session.state.case_id or ""
        requests = self._requests()[:MOST_PREVIEWS]

        def draw(progress: Progress) -> list[tuple[Array, str]]:
            pixels = preview(evaluation, requests, case_id, progress)
            return self.previews.draw(pixels, requests[0].parent, [r.name for r in requests])

        self.work("replay", draw, self.previews.show_pictures, title="Trying it")

    def _replay(self) -> None:
        if self.busy or self.info is None:
            return
        evaluation, requests = self.session.evaluation, self._requests()
        texts = self.refiner.currentText(), self.parameters.text(), self.sweep.text()
        self.session.update(last_replay=ReplayForm(self.source.value, *texts))

        def run(progress: Progress) -> int:
            for request in requests:
                check_request(evaluation, request)
            current, failures = evaluation, 0
            for request in requests:
                outcome = replay(current, request, progress)
                current, failures = outcome.evaluation, failures + len(outcome.problems)
            return failures

        self.work("replay", run, partial(self._finish, requests), title="Replaying")

    def _finish(self, requests: list[ReplayRequest], failures: int) -> None:
        session, names = self.session, [request.name for request in requests]
        self.accept()

        def show() -> None:
            session.update(pair=(requests[0].parent, names[0]), audit=None)
            session.step(-len(session.queue))
            made = f"stage {names[0]}"
            if len(names) > 1:
                made = counted(len(names), "stage")
                session.update(page="summary")
            session.status_message.emit(f"Made {made}; {counted(failures, 'case')} failed.")

        session.loader.reload(show)
