"""Verdicts, tags, notes and pins as the window gives them. Each is synced to disk at once."""

from collections.abc import Callable, Hashable
from enum import StrEnum
from functools import partial
from typing import TypedDict, Unpack

from msgspec.structs import replace
from PySide6.QtCore import QObject, QTimer, Signal

from segviewer.gui.state.background import Background, BackgroundJob
from segviewer.gui.state.standing import standing_of
from segviewer.model.results import Results
from segviewer.model.review import MaskHashes, Pair, Review, Reviewer, ReviewVerdict
from segviewer.review.journal import Journal
from segviewer.review.ledger import Ledger
from segviewer.review.records import Action, Record, new_record
from segviewer.support.errors import InputError

VERDICT_NAMES: dict[ReviewVerdict, str] = {
    "worse": "Worse",
    "same": "Same",
    "better": "Better",
    "reference_wrong": "Wrong reference",
    "unsure": "Unsure",
}
_POLL_MS = 2000
# A verdict that cannot be saved is taken back, at the cost of one key. Typed text is kept.
_TYPED_ACTIONS: tuple[Action, ...] = ("note", "tags", "heading", "credit")


class SaveStatus(StrEnum):
    """What the status bar says about the journal."""

    NONE = ""
    SAVING = "saving…"
    SAVED = "saved"
    NOT_SAVED = "NOT SAVED"
    UNREADABLE = "unreadable"


class RecordFields(TypedDict, total=False):
    """The values that a journal record can set."""

    masks: MaskHashes
    verdict: ReviewVerdict
    blind: bool
    sampled: bool
    boxes: tuple[tuple[int, int, int, int], ...]
    tags: tuple[str, ...]
    text: str
    pinned: bool
    credits: dict[str, str]


def _subject(journal: Journal, record: Record) -> Hashable:
    """Equal for two records of which the later replaces the earlier."""
    case = record.stages, record.case_id
    return journal.path, record.author, case, record.action, tuple(record.credits)


class ReviewState(QObject):
    """The reviews of the open corpus, including those that are not on disk yet.

    A change is shown at once and written in the background. If typed text cannot be written, it
    stays in view and is tried again every few seconds, even after its corpus is closed.
    """

    changed = Signal()
    save_failed = Signal(str)
    """Carries the case whose last change could not be saved."""

    def __init__(self, parent: QObject, background: Background, reviewer: Reviewer) -> None:
        super().__init__(parent)
        self.reviewer = reviewer
        self.journal: Journal | None = None
        self.ledger = Ledger()
        self.states: dict[str, set[str]] = {}
        """The cases with each verdict and reason, and those in each state of `Query.review`."""
        self.texts: dict[str, str] = {}
        """Each case's reasons and notes in folded case, for searching."""
        self.wrong_references: set[str] = set()
        """The cases whose present reference any reviewer has marked as wrong, in any pair."""
        self._reviewed_pairs: set[Pair] = set()
        self.writes: list[BackgroundJob] = []
        self._background = background
        self._status = SaveStatus.NONE
        self._pair: Pair = ("", "")
        self._results: Results | None = None
        self._blind = False
        self._undoable: list[Record] = []
        self._unsaved: dict[Hashable, tuple[Journal, Record]] = {}
        self._hidden: dict[str, Review] = {}
        """In a blind audit, each case's review as it was before; it could give the sides away."""
        self._blind_notes: dict[str, str] = {}
        self._adopted: Ledger | None = None
        """The journal's ledger as it was last taken in."""
        poll = QTimer(self, interval=_POLL_MS)
        poll.timeout.connect(self._poll)
        poll.start()

    @property
    def status(self) -> SaveStatus:
        return SaveStatus.NOT_SAVED if self._unsaved else self._status

    @property
    def can_undo(self) -> bool:
        return bool(self._undoable)

    def start(self, journal: Journal | None, ledger: Ledger) -> None:
        """Turns to another corpus. A bundle has no journal."""
        self.journal = journal
        self._adopted = ledger
        self.ledger = self._with_unsaved(ledger)
        self._status = SaveStatus.NONE
        self.reset_history()

    def reset_history(self) -> None:
        """Undo stops here, because the corpus or the reviewer has changed."""
        self._undoable = []
        self.start_audit()

    def start_audit(self) -> None:
        """Forgets what an earlier blind audit has hidden."""
        self._hidden = {}
        self._blind_notes = {}

    def set_comparison(self, pair: Pair, results: Results | None, *, blind: bool) -> None:
        self._pair = pair
        self._results = results
        self._blind = blind
        self._classify_all()

    def rename(self, name: str) -> None:
        self.reviewer = Reviewer(name, self.reviewer.kind)
        self.reset_history()
        self._classify_all()

    def review(self, case_id: str) -> Review:
        """The reviewer's own review. In a bundle, which has no reviewer, it is the first one."""
        if self.journal is None and (given := self.others(case_id)):
            return given[0]
        return self.ledger.review(self._pair, case_id, self.reviewer)

    def others(self, case_id: str) -> list[Review]:
        found = self.ledger.by_case.get((self._pair, case_id), {})
        return [review for who, review in found.items() if who != self.reviewer or not self.journal]

    def has(self, state: str, case_id: str) -> bool:
        return case_id in self.states.get(state, ())

    def _hidden_review(self, case_id: str) -> Review:
        if self._blind:
            return self._hidden.setdefault(case_id, self.review(case_id))
        return Review(case_id, self._pair, self.reviewer)

    def visible_note(self, case_id: str) -> str:
        if self._blind:
            return self._blind_notes.get(case_id, "")
        return self.review(case_id).note

    def visible_tags(self, case_id: str) -> tuple[str, ...]:
        hidden = self._hidden_review(case_id).tags
        return tuple(tag for tag in self.review(case_id).tags if tag not in hidden)

    def note_writer(self, case_id: str, masks: MaskHashes, sides: Pair) -> Callable[[str], None]:
        """A function that saves a note to this case and pair, wherever the window is by then."""
        pair = self._pair
        blind = self._blind
        earlier = self._hidden_review(case_id).note

        def write(text: str) -> None:
            if blind:
                self._blind_notes[case_id] = text
                added = f"[blind: A was {sides[0]}, B was {sides[1]}] {text}" if text else ""
                text = "\n".join(filter(None, (earlier, added)))
            self.record("note", case_id, pair, text=text, masks=masks)

        return write

    def give_verdict(
        self, case_id: str, verdict: ReviewVerdict, masks: MaskHashes, *, sampled: bool
    ) -> None:
        self.record(
            "verdict", case_id, verdict=verdict, masks=masks, blind=self._blind, sampled=sampled
        )

    def toggle_tag(self, case_id: str, tag: str, masks: MaskHashes) -> None:
        tags = self.review(case_id).tags
        hidden = self._hidden_review(case_id)
        if tag in hidden.tags:
            self._hidden[case_id] = replace(hidden, tags=tuple(set(hidden.tags) - {tag}))
        elif tag in tags:
            tags = tuple(other for other in tags if other != tag)
        else:
            tags = (*tags, tag)
        self.record("tags", case_id, tags=tags, masks=masks)

    def record(
        self,
        action: Action,
        case_id: str = "",
        pair: Pair | None = None,
        **fields: Unpack[RecordFields],
    ) -> None:
        """Appends to the journal, for the pair shown unless another is given."""
        record = new_record(self.reviewer, action, pair or self._pair, case_id=case_id, **fields)
        if action == "verdict":
            self._undoable.append(record)
        # Shown before it is on disk so that keys never wait; `status` says when it is.
        self.ledger = self.ledger.after([record])
        self._reviewed_pairs.add(record.stages)
        self._classify(case_id)
        self._save(record)

    def undo(self) -> Record:
        """Takes back the latest verdict, and returns it."""
        undone = self._undoable.pop()
        self._save(
            new_record(self.reviewer, "undo", undone.stages, case_id=undone.case_id, text=undone.id)
        )
        return undone

    def retry_unsaved(self) -> None:
        """Tries again to write the text that could not be saved."""
        # A write in progress may hold newer text, which the older must not follow.
        if not self.writes:
            for journal, record in self._unsaved.values():
                self._write(journal, record, is_retry=True)

    def flush(self) -> list[Record]:
        """Waits for every write, for use on closing. Returns the text that is still not saved."""
        self._background.finish(list(self.writes))
        self.retry_unsaved()
        self._background.finish(list(self.writes))
        return [record for _, record in self._unsaved.values()]

    def _poll(self) -> None:
        """Also takes in what other windows have written."""
        journal = self.journal
        if journal and not self.writes:
            adopt = partial(self._adopt, journal)
            self._background.run(
                "journal", lambda _: journal.refresh(), adopt, failed=self._on_unreadable
            )
        self.retry_unsaved()

    def _save(self, record: Record) -> None:
        assert self.journal is not None
        self._write(self.journal, record, is_retry=False)
        self._status = SaveStatus.SAVING
        self.changed.emit()

    def _write(self, journal: Journal, record: Record, *, is_retry: bool) -> None:
        subject = _subject(journal, record)

        def saved(ledger: Ledger) -> None:
            self.writes.pop(0)
            self._unsaved.pop(subject, None)
            if not self.writes:
                self._status = SaveStatus.SAVED
            self._adopt(journal, ledger)
            if is_retry:
                self.changed.emit()

        def failed(error: InputError) -> None:
            self.writes.pop(0)
            if is_retry:
                self._adopt(journal, journal.ledger)
                return
            if record.action in _TYPED_ACTIONS:
                self._unsaved[subject] = journal, record
            self._on_not_saved(journal, record, error)

        job = self._background.run(
            "journal", lambda _: journal.append(record), saved, failed=failed
        )
        self.writes.append(job)

    def _on_not_saved(self, journal: Journal, record: Record, error: InputError) -> None:
        self._undoable = [other for other in self._undoable if other is not record]
        self._status = SaveStatus.NOT_SAVED
        self._adopted = None
        self._adopt(journal, journal.ledger)
        self._background.failed.emit(error)
        if journal is self.journal:
            self.save_failed.emit(record.case_id)

    def _on_unreadable(self, error: InputError) -> None:
        if self._status != SaveStatus.UNREADABLE:
            self._status = SaveStatus.UNREADABLE
            self._background.failed.emit(error)

    def _with_unsaved(self, ledger: Ledger) -> Ledger:
        path = self.journal.path if self.journal else None
        records = [record for journal, record in self._unsaved.values() if journal.path == path]
        return ledger.after(records) if records else ledger

    def _adopt(self, journal: Journal, ledger: Ledger) -> None:
        """Shows what is on disk, unless a write in progress would be missing from it."""
        if journal is not self.journal or self.writes or ledger is self._adopted:
            return
        before = self.ledger.by_case
        self._adopted = ledger
        self.ledger = self._with_unsaved(ledger)
        after = self.ledger.by_case
        differing = [key for key, reviews in after.items() if before.get(key) != reviews]
        for pair, case_id in (*differing, *(before.keys() - after.keys())):
            self._reviewed_pairs.add(pair)
            self._classify(case_id)
        self.changed.emit()

    def _classify_all(self) -> None:
        self.states, self.texts, self.wrong_references = {}, {}, set()
        self._reviewed_pairs = {pair for pair, _ in self.ledger.by_case}
        for case_id in {case_id for _, case_id in self.ledger.by_case}:
            self._classify(case_id)
        self.changed.emit()

    def _classify(self, case_id: str) -> None:
        for cases in (*self.states.values(), self.wrong_references):
            cases.discard(case_id)
        by_pair = (self.ledger.by_case.get((pair, case_id), {}) for pair in self._reviewed_pairs)
        given = [review for reviews in by_pair for review in reviews.values()]
        standing = standing_of(self.review(case_id), given, self._results, blind=self._blind)
        for name in standing.states:
            self.states.setdefault(name, set()).add(case_id)
        self.texts[case_id] = standing.text
        if standing.has_wrong_reference:
            self.wrong_references.add(case_id)
