"""Writes cases to `exclude` in `segviewer.toml`, each with its reason."""

from PySide6.QtWidgets import QLineEdit, QWidget

from segviewer.gui.dialogs.base import Dialog
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import STRETCH, column, framed, label, push_button, scrolled
from segviewer.model.text import counted
from segviewer.render.drawing import one_line
from segviewer.support.errors import InputError
from segviewer.workspace.wrong_references import set_exclusions


class ExcludeDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, reasons: dict[str, str]) -> None:
        super().__init__(parent, session, f"Exclude {counted(len(reasons), 'case')}")
        self.shared = QLineEdit(placeholderText="A reason for every case that has none below")
        self.reasons = {case_id: QLineEdit(reason) for case_id, reason in reasons.items()}
        lines = [
            column(label(one_line(case_id)[-90:], "soft"), field, spacing=2)
            for case_id, field in self.reasons.items()
        ]
        note = label(
            "They are still scored and shown, but enter no headline figure and no gate. "
            "Every report and bundle lists them with these reasons.",
            wrap=True,
        )
        self.save = push_button("Exclude", lambda: self.attempt(self._save), "primary")
        shared = [self.shared] if len(reasons) > 1 and not all(reasons.values()) else []
        self.lay_out(note, *shared, scrolled(framed(column(*lines, STRETCH))), buttons=(self.save,))
        self.resize(600, min(150 + 52 * (len(reasons) + len(shared)), 560))

    def _save(self) -> None:
        session, path = self.session, self.session.corpus.config_path
        assert path is not None
        reasons = {
            case_id: field.text().strip() or self.shared.text().strip()
            for case_id, field in self.reasons.items()
        }
        for case_id, reason in reasons.items():
            if not reason:
                raise InputError(f"{case_id} has no reason.", "Say why it is excluded.")

        def saved(_: object) -> None:
            self.accept()
            session.status_message.emit(f"Excluded {counted(len(reasons), 'case')} in {path.name}.")
            session.loader.reload()

        self.work("save", lambda _: set_exclusions(path, reasons), saved, title="Saving")
