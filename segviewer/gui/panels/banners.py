"""Strips under the top bar: the latest error, and any special state that the window is in."""

from PySide6.QtWidgets import QFrame, QWidget

from segviewer.analysis.wording import doubt_lines, subset_words
from segviewer.gui.keys import WindowActions
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import clear, column, framed, label, push_button, row, shrinkable
from segviewer.model.text import counted
from segviewer.support.errors import InputError

Notice = tuple[str, str, str]
"""Text, tone, and the command offered beside it."""


def _notices(session: Session) -> list[Notice]:
    if not session.is_open:
        return []
    evaluation, journal, results = session.evaluation, session.evaluation.journal, session.results
    found: list[Notice] = []
    if checked := evaluation.verification:
        if not checked.ok:
            found.append(
                (f"NOT VERIFIED: do not rely on these figures. {checked.failures[0]}", "bad", "")
            )
        elif journal is None and not evaluation.parity_of:
            found.append(
                (
                    f"A bundle, read-only. {checked.describe()}. Digest "
                    f"{(checked.digest or '')[:16]}…",
                    "good",
                    "",
                )
            )
    if results:
        found += [(line, "unsure", "problems") for line in doubt_lines(results)]
    if results and results.subset:
        found.append(
            (
                subset_words(results.subset.filter, len(results), results.subset.corpus_cases),
                "unsure",
                "",
            )
        )
    if evaluation.parity_of:
        first, second = evaluation.parity_of
        found.append(
            (
                f"Parity check: {second} is scored against {first}, which plays the reference.",
                "good",
                "end parity",
            )
        )
    if audit := session.state.audit:
        kind = "Blind audit" if audit.blind else "Audit"
        found.append(
            (
                f"{kind} of {counted(len(audit.case_ids), 'case')}, seed {audit.seed}.",
                "good",
                "end audit",
            )
        )
    if journal and not journal.is_beside_corpus:
        found.append(
            (f"The corpus is read-only, so reviews are saved in {journal.path}", "unsure", "")
        )
    if journal and journal.unreadable_lines:
        lines = counted(journal.unreadable_lines, "line")
        found.append(
            (
                f"{lines} of {journal.path.name} could not be read and stayed untouched; the rest "
                "is loaded.",
                "unsure",
                "",
            )
        )
    return found


class Banners(QWidget):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__()
        self._session, self._actions = session, actions
        self._error: Notice | None = None
        self._dismissed: set[Notice] = set()
        self.shown: list[Notice] = []
        self._strips = column(spacing=0)
        self.setLayout(self._strips)
        session.corpus_changed.connect(self._refresh)
        session.loader.opened.connect(self._forget)
        session.loader.changed.connect(self._clear_error)
        session.loader.refused.connect(
            lambda _, error: self.show_error(error, "import" * (not session.is_open))
        )
        session.background.failed.connect(self.show_error)
        session.asked.connect(self._on_asked)

    def show_error(self, error: InputError, command: str = "") -> None:
        self._error = f"{error.cause} {error.remedy}", "bad", command
        self._refresh()

    def _forget(self, _: object) -> None:
        self._error, self._dismissed = None, set()
        self._refresh()

    def _clear_error(self) -> None:
        """New scores mean that whatever stood in their way is mended; a lost review is not."""
        if self._session.reviews.status != "NOT SAVED":
            self._error = None
            self._refresh()

    def _on_asked(self, what: str, _: object) -> None:
        if what == "dismiss":
            # Warnings about the journal may go; what the figures are, and are not, stays.
            self._dismissed |= {
                each for each in self.shown if each[1] == "unsure" and "SUBSET" not in each[0]
            }
            self._error = None
            self._refresh()

    def _refresh(self) -> None:
        notices = [
            each
            for each in (self._error, *_notices(self._session))
            if each and each not in self._dismissed
        ]
        if notices != self.shown:
            self.shown = notices
            clear(self._strips)
            for notice in notices:
                self._strips.addWidget(self._strip(notice))

    def _strip(self, notice: Notice) -> QFrame:
        text, tone, command = notice
        words = label(text[:600], wrap=True)
        shrinkable(words)
        layout = row(words, margin=(12, 5, 8, 5))
        layout.setStretchFactor(words, 1)
        for name in filter(None, (command, "back" * (notice is self._error))):
            action = self._actions[name]
            caption = "Dismiss" if name == "back" else action.text().partition("\t")[0]
            button = push_button(caption, action.trigger)
            button.setFocusPolicy(button.focusPolicy().TabFocus)
            layout.addWidget(button)
        return framed(layout, tone)
