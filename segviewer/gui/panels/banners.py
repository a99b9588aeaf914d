"""Strips under the top bar: the latest error, and any special state that the window is in."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from segviewer.analysis.wording import doubt_lines, subset_words
from segviewer.gui.actions.conditions import is_editable
from segviewer.gui.actions.reference_actions import has_unmatched_results
from segviewer.gui.keys import WindowActions
from segviewer.gui.state.requests import DismissMessages
from segviewer.gui.state.reviews import SaveStatus
from segviewer.gui.state.session import Session
from segviewer.gui.widgets import clear, column, framed, label, push_button, row, shrinkable
from segviewer.model.text import counted
from segviewer.support.errors import InputError

_MOST_CHARACTERS = 600


class Notice(NamedTuple):
    """One banner."""

    text: str
    tone: str
    action_id: str = ""
    """The action that is offered beside it."""
    dismissible: bool = False
    """A notice about what the figures are, or are not, cannot be dismissed."""


def _bundle_notices(session: Session) -> Iterator[Notice]:
    evaluation = session.evaluation
    checked = evaluation.verification
    if checked and not checked.ok:
        yield Notice(f"NOT VERIFIED: do not rely on these figures. {checked.failures[0]}", "bad")
    elif checked and evaluation.journal is None and not evaluation.parity_of:
        digest = (checked.digest or "")[:16]
        yield Notice(f"A bundle, read-only. {checked.describe()}. Digest {digest}…", "good")


def _result_notices(session: Session) -> Iterator[Notice]:
    if session.results and (lines := doubt_lines(session.results)):
        # One banner, since a banner for each would leave no room for the photo.
        more = f"{len(lines)} sources are in doubt. " if len(lines) > 1 else ""
        yield Notice(more + lines[0], "unsure", action_id="problems", dismissible=True)
    results = session.loader.results
    if results and (subset := results.subset):
        yield Notice(subset_words(subset.filter, len(results), subset.corpus_cases), "unsure")


def _mode_notices(session: Session) -> Iterator[Notice]:
    if session.evaluation.parity_of:
        first, second = session.evaluation.parity_of
        text = f"Parity check: {second} is scored against {first}, which plays the reference."
        yield Notice(text, "good", action_id="end parity")
    if audit := session.state.audit:
        text = f"{audit.title} of {counted(len(audit.case_ids), 'case')}, seed {audit.seed}."
        yield Notice(text, "good", action_id="end audit")


def _offers(session: Session) -> Iterator[Notice]:
    if has_unmatched_results(session):
        text = "Some results match no annotation, and lower no score of a case here."
        yield Notice(text, "unsure", action_id="as instances", dismissible=True)
    evaluation = session.evaluation
    is_undecided = not evaluation.corpus.has_reference and not evaluation.has_no_reference_by_choice
    if is_undecided and is_editable(session) and len(session.corpus.stages) > 1:
        text = "No reference was found. Name one in Sources, or judge the stages by eye."
        yield Notice(text, "unsure", action_id="no reference", dismissible=True)


def _journal_notices(session: Session) -> Iterator[Notice]:
    journal = session.evaluation.journal
    if journal is None:
        return
    if not session.evaluation.store.is_on_disk:
        yield Notice(f"Reviews of arrays are kept in {journal.path}", "unsure", dismissible=True)
    elif not journal.is_beside_corpus:
        text = f"The corpus is read-only, so reviews are saved in {journal.path}"
        yield Notice(text, "unsure", dismissible=True)
    if journal.unreadable_lines:
        lines = f"{counted(journal.unreadable_lines, 'line')} of {journal.path.name}"
        text = f"{lines} could not be read and stayed untouched; the rest is loaded."
        yield Notice(text, "unsure", dismissible=True)


NOTICES: tuple[Callable[[Session], Iterator[Notice]], ...] = (
    _bundle_notices,
    _result_notices,
    _mode_notices,
    _offers,
    _journal_notices,
)


class Banners(QWidget):
    def __init__(self, session: Session, actions: WindowActions) -> None:
        super().__init__()
        self.shown: list[Notice] = []
        self._session = session
        self._actions = actions
        self._error: Notice | None = None
        self._dismissed: set[Notice] = set()
        self._strips = column(spacing=0)
        self.setLayout(self._strips)
        session.corpus_changed.connect(self._refresh)
        session.loader.opened.connect(self._on_opened)
        session.loader.changed.connect(self._on_scored)
        session.loader.refused.connect(self._on_refused)
        session.background.failed.connect(self.show_error)
        session.requests.handle(DismissMessages, lambda _: self._dismiss())

    def show_error(self, error: InputError, action_id: str = "") -> None:
        self._error = Notice(f"{error.cause} {error.remedy}", "bad", action_id)
        self._refresh()

    def _on_opened(self, _: object) -> None:
        self._error = None
        self._dismissed = set()
        self._refresh()

    def _on_refused(self, _: object, error: InputError) -> None:
        self.show_error(error, "" if self._session.is_open else "import")

    def _on_scored(self) -> None:
        """New scores mean that whatever stood in their way is mended; a lost review is not."""
        if self._session.reviews.status != SaveStatus.NOT_SAVED:
            self._error = None
            self._refresh()

    def _dismiss(self) -> None:
        self._dismissed |= {notice for notice in self.shown if notice.dismissible}
        self._error = None
        self._refresh()

    def _refresh(self) -> None:
        notices = [self._error] if self._error else []
        if self._session.is_open:
            for source in NOTICES:
                notices += source(self._session)
        notices = [notice for notice in notices if notice not in self._dismissed]
        if notices != self.shown:
            self.shown = notices
            clear(self._strips)
            for notice in notices:
                self._strips.addWidget(self._strip(notice))

    def _strip(self, notice: Notice) -> QFrame:
        text = label(notice.text[:_MOST_CHARACTERS], wrap=True)
        shrinkable(text)
        layout = row(text, margin=(12, 5, 8, 5))
        layout.setStretchFactor(text, 1)
        if notice.action_id:
            layout.addWidget(self._button(notice.action_id))
        if notice is self._error:
            layout.addWidget(self._button("back", caption="Dismiss"))
        return framed(layout, notice.tone)

    def _button(self, action_id: str, caption: str = "") -> QPushButton:
        action = self._actions[action_id]
        button = push_button(caption or action.text().partition("\t")[0], action.trigger)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        return button
