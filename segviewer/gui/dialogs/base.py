"""What all dialogs share: a form, one line for errors, and work that ends with the dialog."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QFormLayout,
    QLayout,
    QLineEdit,
    QProgressBar,
    QWidget,
)

from segviewer.gui.state.background import BackgroundJob, ErrorHandler
from segviewer.gui.state.session import Session
from segviewer.gui.theme import GAP, MARGIN, SECTION
from segviewer.gui.widgets import STRETCH, Item, column, label, push_button, row
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress

_Result = TypeVar("_Result")


def form(*lines: tuple[str, QWidget | QLayout]) -> QFormLayout:
    layout = QFormLayout()
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    layout.setSpacing(GAP)
    for caption, field in lines:
        layout.addRow(caption, field)
    return layout


def number_in(field: QLineEdit, name: str) -> float | None:
    text = field.text().strip().replace(",", ".").replace("−", "-")
    try:
        return float(text) if text else None
    except ValueError as error:
        raise InputError(f"{name} is not a number: {text}.", "Write it like 0.03.") from error


def ask_for_path(
    parent: QWidget,
    title: str,
    start: Path | str,
    chosen: Callable[[Path], object],
    *,
    kinds: str = "",
    saving: bool = False,
) -> None:
    """Asks for a folder, or for a file if `kinds` of file are given."""
    dialog = QFileDialog(parent, title, str(start), kinds)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    modes = QFileDialog.FileMode
    dialog.setFileMode(modes.ExistingFile if kinds else modes.Directory)
    if saving:
        dialog.setFileMode(modes.AnyFile)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(Path(start).suffix)
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    dialog.open()


class Dialog(QDialog):
    """A dialog with a line for errors and a progress bar. It closes with its corpus."""

    def __init__(self, parent: QWidget, session: Session, title: str) -> None:
        super().__init__(parent)
        self.session = session
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.error = label(role="error", wrap=True)
        self.error.hide()
        self.activity, self.bar = label(role="soft"), QProgressBar(textVisible=False)
        self.bar.setFixedWidth(120)
        self.bar.hide()
        self.cancel = push_button("Cancel", self.reject)
        self._jobs: dict[str, BackgroundJob] = {}
        session.background.progressed.connect(self._show_progress)
        # What it shows belongs to one corpus, and must never be saved into the next.
        session.loader.closing.connect(self.reject)

    def lay_out(
        self, *items: Item, buttons: tuple[QWidget, ...] = (), extras: tuple[QWidget, ...] = ()
    ) -> None:
        footer = row(*extras, self.bar, self.activity, STRETCH, self.cancel, *buttons)
        self.setLayout(column(*items, self.error, footer, spacing=SECTION, margin=MARGIN))

    def show_error(self, error: InputError | None) -> None:
        self.error.setText(f"{error.cause} {error.remedy}" if error else "")
        self.error.setVisible(error is not None)

    def attempt(self, act: Callable[[], object]) -> None:
        self.show_error(None)
        try:
            act()
        except InputError as error:
            self.show_error(error)

    def work(
        self,
        name: str,
        work: Callable[[Progress], _Result],
        done: Callable[[_Result], object],
        *,
        title: str = "",
        failed: ErrorHandler | None = None,
    ) -> None:
        """Replaces the dialog's earlier job of the same name."""
        self._jobs[name] = self.session.background.run(
            f"dialog-{name}",
            work,
            done,
            title=title,
            failed=failed or self.show_error,
            replaces=self._jobs.get(name),
        )
        self._show_progress()

    @property
    def busy(self) -> bool:
        return any(job.title and job.running for job in self._jobs.values())

    def _show_progress(self) -> None:
        job = next((each for each in self._jobs.values() if each.title and each.running), None)
        self.bar.setVisible(job is not None)
        activity, done, total = job.status if job else ("", 0, 1)
        self.activity.setText(activity)
        self.bar.setRange(0, total)
        self.bar.setValue(done)

    def done(self, result: int) -> None:
        # A field that loses the focus as the dialog closes reports an edit, and would start work
        # whose result arrives after the widgets are deleted.
        for field in self.findChildren(QLineEdit):
            field.blockSignals(True)
        for job in self._jobs.values():
            job.cancel()
        self.session.background.progressed.emit()
        super().done(result)


class TextDialog(Dialog):
    """Asks for one line of text."""

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        title: str,
        *,
        question: str,
        text: str,
        given: Callable[[str], object],
    ) -> None:
        super().__init__(parent, session, title)
        self.field, self._given = QLineEdit(text), given
        self.field.selectAll()
        self.lay_out(
            label(question, wrap=True),
            self.field,
            buttons=(push_button("Save", self._save, "primary"),),
        )
        self.setMinimumWidth(380)

    def _save(self) -> None:
        if text := self.field.text().strip():
            self.accept()
            self._given(text)


def ask_for_text(
    session: Session, title: str, question: str, given: Callable[[str], object], *, text: str = ""
) -> None:
    TextDialog(session.window, session, title, question=question, text=text, given=given).open()
