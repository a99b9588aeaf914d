"""Offers every kind of bundle, shows what will leave the machine, and ends on its verification."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QCheckBox, QLineEdit, QWidget

from segviewer.bundle.verification import Verification
from segviewer.cache.pack_file import PACK_SUFFIX
from segviewer.gui.dialogs.base import Dialog, ask_for_path, form
from segviewer.gui.dialogs.examples import ExamplesDialog
from segviewer.gui.dialogs.report_fields import ReportFields
from segviewer.gui.state.session import Session
from segviewer.gui.theme import SECTION
from segviewer.gui.widgets import STRETCH, Choice, card, column, framed, label, push_button, row
from segviewer.model.results import Results
from segviewer.model.review import ExampleEdits
from segviewer.pixels import Array
from segviewer.sources.config_edit import edit_config
from segviewer.support.progress import Progress
from segviewer.workspace.disclosure import what_leaves
from segviewer.workspace.evaluation import Evaluation
from segviewer.workspace.exports import ExportOptions, export
from segviewer.workspace.packs import pack

_VISUALS = {
    "none": "None",
    "picks": "The illustrative cases",
    "failures": "Those, every failure, and a sample of the rest",
    "all": "Every case",
}
_PACK_CONTENTS = [
    "Every photo byte for byte, EXIF data included, and every mask and score.",
    "Every review, with its notes and the reviewers' names.",
]


def _unused_name(corpus: Path) -> Path:
    first = f"{corpus.stem}-bundle"
    names = itertools.chain([first], (f"{first}-{number}" for number in itertools.count(2)))
    return next(path for path in map(corpus.with_name, names) if not path.exists())


class ExportDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, *, with_examples: bool = False) -> None:
        super().__init__(parent, session, "Export a bundle")
        assert session.results is not None
        self._results, self._evaluation = session.results, session.evaluation
        # The pair on screen comes first, since the first comparison is the one illustrated.
        if session.is_paired and session.pair != self._evaluation.first_pair:
            pairs = tuple(dict.fromkeys((session.pair, *session.corpus.comparisons)))
            self._evaluation = self._evaluation.adjusted(
                replace(self._evaluation.settings, compare=pairs)
            )
        self._listed = session.queue.matching
        self._filter = "an audit sample" if session.state.audit else session.state.query.describe()
        self.verification: Verification | None = None
        self.path = QLineEdit()
        self.zipped = QCheckBox("As one &zip file")
        self.force = QCheckBox("&Replace the bundle there, if any")
        self.masks = QCheckBox("Include every &mask, so that anyone can re-score")
        self.visuals = Choice(lambda _: self._disclose()).offer(_VISUALS)
        edits = session.reviews.ledger.examples(session.pair)
        if (with_examples or edits != ExampleEdits()) and session.corpus.has_reference:
            self.visuals.choose("picks")
        self.packed = QCheckBox("As a pac&k: one file with every photo, for another reviewer")
        self.packed.toggled.connect(self._on_pack_toggled)
        self.public = QCheckBox("&Public: only attributed photos; no notes or reviewer names")
        self.subset = QCheckBox(f"&Only the {len(self._listed):,} listed cases")
        for box in (self.masks, self.public, self.subset):
            box.toggled.connect(self._disclose)
        self.zipped.toggled.connect(self._rename)
        self.leaving = label("…", wrap=True)
        self.leaving.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.words = ReportFields(session)
        self.words.stages.itemChanged.connect(self._disclose)
        self._examples = push_button("&Choose examples…", self._choose_examples)
        contents = form(
            ("Write to", row(self.path, push_button("Browse…", self._browse))),
            ("", row(self.zipped, self.force, STRETCH, spacing=16)),
            ("Photos", row(self.visuals, self._examples)),
            ("", self.masks),
            ("", self.public),
            ("", self.subset),
            ("", self.packed),
        )
        left = column(contents, card("What will leave this machine", self.leaving, STRETCH))
        both = row(left, card("In the report", self.words), spacing=SECTION)
        both.setStretch(0, 5)
        both.setStretch(1, 4)
        self._form = framed(both)
        self._enable()
        self.visuals.setMinimumContentsLength(20)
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
        self.resize(min(1020, session.window.width() - 20), 440)
        root = session.corpus.root
        self.work(
            "name",
            lambda _: _unused_name(root),
            lambda path: self.path.setText(self.path.text() or str(path)),
        )
        self._disclose()

    def _enable(self) -> None:
        """A pack always holds everything."""
        is_bundle = not self.packed.isChecked()
        for box in (self.zipped, self.masks, self.public):
            box.setEnabled(is_bundle)
        for widget in (self.visuals, self._examples):
            widget.setEnabled(is_bundle and self.session.corpus.has_reference)
        self.subset.setEnabled(is_bundle and 0 < len(self._listed) < len(self._results))

    def _on_pack_toggled(self, is_pack: bool) -> None:
        for box in (self.zipped, self.public, self.subset):
            box.setChecked(False)
        stem = self.path.text().removesuffix(PACK_SUFFIX)
        self.path.setText(stem + PACK_SUFFIX * is_pack)
        self._enable()
        self._disclose()

    def _material_maker(self) -> Callable[[Progress], tuple[Evaluation, Results, Results | None]]:
        """Gives the evaluation to export, its results, and the subset if one is wanted."""
        evaluation, results, left_out = self._evaluation, self._results, self.words.left_out
        order, words = self._listed if self.subset.isChecked() else None, self._filter

        def make(progress: Progress) -> tuple[Evaluation, Results, Results | None]:
            if not left_out:
                return evaluation, results, _subset(results, order, words)
            kept = [stage for stage in evaluation.corpus.stages if stage not in left_out]
            settings = replace(evaluation.settings.for_stages(kept), left_out=left_out)
            fewer = evaluation.adjusted(settings)
            scores = fewer.score(progress)
            return fewer, scores, _subset(scores, order, words)

        return make

    def _options(self) -> ExportOptions:
        return ExportOptions(
            masks=self.masks.isChecked(),
            visuals=self.visuals.value,
            public=self.public.isChecked(),
            force=self.force.isChecked(),
        )

    def _disclose(self) -> None:
        options, make, is_pack = self._options(), self._material_maker(), self.packed.isChecked()

        def describe(progress: Progress) -> list[str]:
            if is_pack:
                return _PACK_CONTENTS
            evaluation, results, subset = make(progress)
            return what_leaves(evaluation, results, options, subset)

        self.work(
            "disclose",
            describe,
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
        options, make, is_pack = self._options(), self._material_maker(), self.packed.isChecked()
        worded, config = self.words.wording(), self.session.corpus.config
        is_reworded = self._evaluation.is_editable and worded(config) != config
        target = Path(self.path.text()).expanduser()
        self.session.reviews.retry_unsaved()
        unsaved = list(self.session.reviews.writes)

        def write(progress: Progress) -> Verification:
            for job in unsaved:
                job.wait()
            evaluation, results, subset = make(progress)
            if is_reworded and evaluation.corpus.config_path:
                edit_config(evaluation.corpus.config_path, worded)
                evaluation = evaluation.reloaded(progress)
            if is_pack:
                return pack(evaluation, results, target, options.force, progress)
            return export(evaluation, results, target, options, progress, subset)

        def finish(verification: Verification) -> None:
            self._finish(verification)
            if is_reworded:
                self.session.loader.reload()

        self.show_error(None)
        self.work("export", write, finish, title="Exporting")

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
        self.report.setVisible(not self.path.text().lower().endswith((".zip", PACK_SUFFIX)))
        self.start.setText("Done")
        self.start.setFocus()
        self.adjustSize()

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
