"""Verdicts, tags, notes and pins as the window gives them. Each is synced to disk at once."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QObject, QTimer, Signal

from segviewer.gui.state.background import Background, BackgroundJob
from segviewer.model.results import Results
from segviewer.model.review import MaskHashes, Pair, Review, Reviewer
from segviewer.review.journal import Journal
from segviewer.review.ledger import Ledger, is_stale
from segviewer.review.records import Action, Record, new_record
from segviewer.support.errors import InputError

_LOOK_FOR_OTHER_WINDOWS_MS = 2000


class ReviewState(QObject):
    changed = Signal()
    lost = Signal(str)
    """The case whose last change could not be saved."""

    def __init__(self, parent: QObject, background: Background, reviewer: Reviewer) -> None:
        super().__init__(parent)
        self.reviewer = reviewer
        self.journal: Journal | None = None
        self.ledger = Ledger()
        self.states: dict[str, set[str]] = {}
        """The cases with each verdict, and those reviewed, stale and pinned."""
        self.status = ""
        self.writes: list[BackgroundJob] = []
        self._background = background
        self._pair: Pair = ("", "")
        self._results: Results | None = None
        self._blind = False
        self._verdicts: list[Record] = []
        self._hidden: dict[str, Review] = {}
        """In a blind audit, each case's review as it was before; it could give the sides away."""
        self._blind_notes: dict[str, str] = {}
        self._seen = self.ledger
        self._poll = QTimer(self, interval=_LOOK_FOR_OTHER_WINDOWS_MS)
        self._poll.timeout.connect(self.refresh)
        self._poll.start()

    def start(self, journal: Journal | None, ledger: Ledger) -> None:
        self.journal, self.ledger, self._seen = journal, ledger, ledger
        self.status = ""
        self.begin_afresh()

    def begin_afresh(self) -> None:
        """Undo stops here: what came before was under other terms."""
        self._verdicts, self._hidden, self._blind_notes = [], {}, {}

    def follow(self, pair: Pair, results: Results | None, blind: bool) -> None:
        self._pair, self._results, self._blind = pair, results, blind
        self._recount()

    def rename(self, name: str) -> None:
        self.reviewer = Reviewer(name, self.reviewer.kind)
        self.begin_afresh()
        self._recount()

    def review(self, case_id: str) -> Review:
        """The reviewer's own; in a bundle, which has no reviewer, the first there is."""
        if self.journal is None and (given := self.others(case_id)):
            return given[0]
        return self.ledger.review(self._pair, case_id, self.reviewer)

    def _earlier(self, case_id: str) -> Review:
        blank = Review(case_id, self._pair, self.reviewer)
        return self._hidden.setdefault(case_id, self.review(case_id)) if self._blind else blank

    def visible_note(self, case_id: str) -> str:
        return self._blind_notes.get(case_id, "") if self._blind else self.review(case_id).note

    def visible_tags(self, case_id: str) -> tuple[str, ...]:
        hidden = self._earlier(case_id).tags
        return tuple(tag for tag in self.review(case_id).tags if tag not in hidden)

    def note_writer(self, case_id: str, masks: MaskHashes, sides: Pair) -> Callable[[str], None]:
        """Saves to this case and pair, wherever the window has gone by then."""
        pair, earlier, blind = self._pair, self._earlier(case_id).note, self._blind

        def write(text: str) -> None:
            if blind:
                self._blind_notes[case_id] = text
                added = f"[blind: A was {sides[0]}, B was {sides[1]}] {text}" if text else ""
                text = "\n".join(filter(None, (earlier, added)))
            self.record("note", case_id, pair, text=text, masks=masks)

        return write

    def toggle_tag(self, case_id: str, tag: str, masks: MaskHashes) -> None:
        tags, earlier = self.review(case_id).tags, self._earlier(case_id)
        if tag in earlier.tags:
            self._hidden[case_id] = replace(earlier, tags=tuple({*earlier.tags} - {tag}))
        else:
            tags = tuple(each for each in tags if each != tag) if tag in tags else (*tags, tag)
        self.record("tags", case_id, tags=tags, masks=masks)

    def others(self, case_id: str) -> list[Review]:
        found = self.ledger.by_case.get((self._pair, case_id), {})
        return [each for who, each in found.items() if who != self.reviewer or not self.journal]

    def has(self, state: str, case_id: str) -> bool:
        return case_id in self.states.get(state, ())

    @property
    def can_undo(self) -> bool:
        return bool(self._verdicts)

    def record(
        self, action: Action, case_id: str = "", pair: Pair | None = None, **fields: Any
    ) -> None:
        record = new_record(self.reviewer, action, pair or self._pair, case_id=case_id, **fields)
        if action == "verdict":
            self._verdicts.append(record)
        # Shown before it is on disk so that keys never wait; `status` says when it is.
        self.ledger = self.ledger.after([record])
        self._classify(case_id)
        self._write(record)

    def undo(self) -> Record:
        undone = self._verdicts.pop()
        self._write(
            new_record(self.reviewer, "undo", undone.stages, case_id=undone.case_id, text=undone.id)
        )
        return undone

    def refresh(self) -> None:
        if (journal := self.journal) and not self.writes:
            self._background.run(
                "journal",
                lambda _: journal.refresh(),
                self._adopter(journal),
                failed=self._unreadable,
            )

    def _write(self, record: Record) -> None:
        journal = self.journal
        assert journal is not None
        adopt = self._adopter(journal)

        def saved(ledger: Ledger) -> None:
            self.writes.pop(0)
            self.status = self.status if self.writes else "saved"
            adopt(ledger)

        def failed(error: InputError) -> None:
            self.writes.pop(0)
            self._verdicts = [each for each in self._verdicts if each is not record]
            self.status, self._seen = "NOT SAVED", Ledger()
            adopt(journal.ledger)
            self._background.failed.emit(error)
            self.lost.emit(record.case_id)

        self.writes.append(
            self._background.run("journal", lambda _: journal.append(record), saved, failed=failed)
        )
        self.status = "saving…"
        self.changed.emit()

    def _unreadable(self, error: InputError) -> None:
        if self.status != "unreadable":
            self.status = "unreadable"
            self._background.failed.emit(error)

    def _adopter(self, journal: Journal) -> Callable[[Ledger], None]:
        def adopt(ledger: Ledger) -> None:
            if journal is not self.journal or self.writes or ledger is self._seen:
                return
            shown, stored = self.ledger.by_case, ledger.by_case
            self.ledger = self._seen = ledger
            differing = [key for key, each in stored.items() if shown.get(key) != each]
            for _, case_id in (*differing, *(shown.keys() - stored.keys())):
                self._classify(case_id)
            self.changed.emit()

        return adopt

    def _recount(self) -> None:
        self.states = {}
        for pair, case_id in self.ledger.by_case:
            if pair == self._pair:
                self._classify(case_id)
        self.changed.emit()

    def _classify(self, case_id: str) -> None:
        for cases in self.states.values():
            cases.discard(case_id)
        review, names = self.review(case_id), []
        if self._results is not None and is_stale(review, self._results):
            names.append("stale")
        elif review.verdict and (review.blind or not self._blind):
            names += ["reviewed", review.verdict]
        for name in (*names, *["pinned"] * review.pinned):
            self.states.setdefault(name, set()).add(case_id)
