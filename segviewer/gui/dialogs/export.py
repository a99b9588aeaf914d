"""Offers every kind of bundle, shows what will leave the machine, and ends on its verification."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QCheckBox, QLineEdit, QWidget

from segviewer.bundle.verification import Verification
from segviewer.gui.dialogs.base import Dialog, ask_for_path, form
from segviewer.gui.dialogs.examples import ExamplesDialog
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import STRETCH, Choice, column, framed, label, push_button, row
from segviewer.model.results import Results
from segviewer.pixels import Array
from segviewer.support.progress import Progress
from segviewer.workspace.disclosure import what_leaves
from segviewer.workspace.exports import ExportOptions, export

_VISUALS = {
    "none": "None",
    "picks": "The illustrative cases",
    "failures": "Those, every failure, and a sample of the rest",
    "all": "Every case",
}


def _unused_name(corpus: Path) -> Path:
    first = f"{corpus.stem}-bundle"
    names = itertools.chain([first], (f"{first}-{number}" for number in itertools.count(2)))
    return next(path for path in map(corpus.with_name, names) if not path.exists())


class ExportDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "Export a bundle")
        assert session.results is not None
        self._results, self._evaluation = session.results, session.evaluation
        # The pair on screen comes first, since the first comparison is the one illustrated.
        if session.is_paired and session.pair != self._evaluation.first_pair:
            pairs = tuple(dict.fromkeys((session.pair, *session.corpus.comparisons)))
            self._evaluation = self._evaluation.adjusted(
                replace(self._evaluation.settings, compare=pairs)
            )
        self._listed = session.queue.order
        self._filter = "an audit sample" if session.state.audit else session.state.query.describe()
        self.verification: Verification | None = None
        self.path = QLineEdit()
        self.zipped = QCheckBox("As one &zip file")
        self.force = QCheckBox("&Replace the bundle there, if any")
        self.masks = QCheckBox("Include every &mask, so that anyone can re-score")
        self.visuals = Choice(lambda _: self._disclose()).offer(_VISUALS)
        self.public = QCheckBox("&Public: only attributed photos; no notes or reviewer names")
        self.subset = QCheckBox(f"&Only the {len(session.queue):,} listed cases")
        self.subset.setEnabled(0 < len(session.queue) < len(self._results))
        for box in (self.masks, self.public, self.subset):
            box.toggled.connect(self._disclose)
        self.zipped.toggled.connect(self._rename)
        self.leaving = label("…", wrap=True)
        self.leaving.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._form = framed(
            column(
                form(
                    ("Write to", row(self.path, push_button("Browse…", self._browse))),
                    ("", row(self.zipped, self.force, STRETCH, spacing=16)),
                    (
                        "Photos",
                        row(self.visuals, push_button("&Choose examples…", self._choose_examples)),
                    ),
                    ("", self.masks),
                    ("", self.public),
                    ("", self.subset),
                ),
                framed(
                    column(
                        label("What will leave this machine", "heading"),
                        self.leaving,
                        STRETCH,
                        margin=10,
                    ),
                    "card",
                ),
                spacing=12,
            )
        )
        self.visuals.setMinimumContentsLength(34)
        self.verdict, self.outcome = label(role="title", wrap=True), label(wrap=True)
        self.digest = QLineEdit(readOnly=True)
        copy = push_button("Copy", lambda: QApplication.clipboard().setText(self.digest.text()))
        advice = label(
            "Send this digest apart from the bundle: checksums show integrity, not authorship.",
            "soft",
            wrap=True,
        )
        self._ending = framed(
            column(
                self.verdict,
                self.outcome,
                row(label("Digest"), self.digest, copy),
                advice,
                STRETCH,
                spacing=10,
            )
        )
        self._ending.hide()
        self.start = push_button("Export", self._export, "primary")
        self.report = push_button("Open the report", self._open_report)
        self.report.hide()
        self.lay_out(self._form, self._ending, buttons=(self.start,), extras=(self.report,))
        self.resize(700, 500)
        root = session.corpus.root
        self.work(
            "name",
            lambda _: _unused_name(root),
            lambda path: self.path.setText(self.path.text() or str(path)),
        )
        self._disclose()

    def _options(self) -> ExportOptions:
        return ExportOptions(
            masks=self.masks.isChecked(),
            visuals=self.visuals.value,
            public=self.public.isChecked(),
            force=self.force.isChecked(),
        )

    def _subset_maker(self) -> Callable[[], Results | None]:
        order = self._listed if self.subset.isChecked() else None
        return partial(_subset, self._results, order, self._filter)

    def _disclose(self) -> None:
        evaluation, results = self._evaluation, self._results
        options = self._options()
        subset = self._subset_maker()
        self.work(
            "disclose",
            lambda _: what_leaves(evaluation, results, options, subset()),
            lambda lines: self.leaving.setText("\n".join(f"•  {line}" for line in lines)),
        )

    def _rename(self, zipped: bool) -> None:
        stem = self.path.text().removesuffix(".zip")
        self.path.setText(f"{stem}.zip" if zipped else stem)

    def _browse(self) -> None:
        current = Path(self.path.text())
        ask_for_path(
            self,
            "The folder to put the bundle in",
            current.parent,
            lambda folder: self.path.setText(str(folder / current.name)),
        )

    def _choose_examples(self) -> None:
        if self.visuals.value == "none":
            self.visuals.choose("picks")
        dialog = ExamplesDialog(self, self.session, self.public.isChecked())
        dialog.finished.connect(self._disclose)
        dialog.open()

    def _export(self) -> None:
        if self.verification:
            self.accept()
            return
        if self.busy or not self.path.text().strip():
            return
        evaluation, results = self._evaluation, self._results
        options = self._options()
        subset = self._subset_maker()
        target = Path(self.path.text()).expanduser()
        self.session.reviews.retry_unsaved()
        unsaved = list(self.session.reviews.writes)

        def write(progress: Progress) -> Verification:
            for job in unsaved:
                job.wait()
            return export(evaluation, results, target, options, progress, subset())

        self.show_error(None)
        self.work("export", write, self._finish, title="Exporting")

    def _finish(self, verification: Verification) -> None:
        self.verification = verification
        self.verdict.setText(verification.describe())
        levels = [
            f"{name.capitalize()}: {level.status} ({level.detail})"
            for name, level in verification.levels.items()
        ]
        self.outcome.setText(
            "\n".join([f"Wrote {self.path.text()}", "", *levels, *verification.notes])
        )
        self.digest.setText(verification.digest or "")
        self._form.hide()
        self.cancel.hide()
        self._ending.show()
        self.report.setVisible(not self.path.text().lower().endswith(".zip"))
        self.start.setText("Done")
        self.start.setFocus()
        self.resize(self.width(), 280)

    def _open_report(self) -> None:
        QDesktopServices.openUrl(
            QUrl.fromLocalFile(str(Path(self.path.text()).expanduser().absolute() / "report.html"))
        )


def _subset(results: Results, order: Array | None, words: str) -> Results | None:
    if order is None:
        return None
    chosen = np.zeros(len(results), np.bool_)
    chosen[order] = True
    return results.only(chosen, words)
