"""The review journal of one corpus."""

import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from segviewer.review.jsonl import NotWritable, TailReader, append_lines, write_error
from segviewer.review.ledger import Ledger
from segviewer.review.location import CorpusLocation
from segviewer.review.records import JOURNAL_FORMAT, Record

JOURNAL_NAME = "segviewer-reviews.jsonl"
_decode = msgspec.json.Decoder(Record).decode
_EARLIEST = datetime.min.replace(tzinfo=UTC)


def _timestamp(record: Record) -> datetime:
    """Other programs write times in other zones and spellings, which do not sort as text."""
    moment = datetime.fromisoformat(record.time)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _sort_key(record: Record) -> tuple[datetime, str]:
    """The id settles ties, so that every window plays the records in one order."""
    return _timestamp(record), record.id


def parse_records(lines: Iterable[bytes]) -> tuple[list[Record], set[bytes]]:
    """The records, and the lines that are torn or come from a later release."""
    records, unreadable = [], set()
    for line in lines:
        try:
            record = _decode(line)
            _timestamp(record)
        except (ValueError, OverflowError, msgspec.DecodeError, RecursionError):
            record = None
        if record and record.format <= JOURNAL_FORMAT:
            records.append(record)
        else:
            unreadable.add(line)
    return records, unreadable


def _is_writable(path: Path) -> bool:
    return os.access(path if path.exists() else path.parent, os.W_OK)


class Journal:
    """The append-only record of everything that reviewers said about one corpus.

    It reads both the file beside the corpus and `fallback`, a file in the user's own folder, and
    writes to the first of them that it can. `packed` are the records that a pack holds. `owner`
    is the corpus, by default the folder of the file; once it has moved, writing is refused.
    A corpus in memory has only the fallback.
    """

    def __init__(
        self,
        beside_corpus: Path | None,
        fallback: Path,
        *,
        packed: Iterable[Record] = (),
        owner: Path | None = None,
    ) -> None:
        self.is_beside_corpus = beside_corpus is not None and _is_writable(beside_corpus)
        self.path = beside_corpus if beside_corpus and self.is_beside_corpus else fallback
        self.location = CorpusLocation(owner or (beside_corpus.parent if beside_corpus else None))
        self.ledger = Ledger()
        self._fallback = fallback
        paths = dict.fromkeys((beside_corpus or fallback, fallback))
        self._files = [TailReader(path) for path in paths]
        self._records: dict[str, Record] = {}
        self._unreadable: set[bytes] = set()
        self._unfinished: set[bytes] = set()
        self._latest = _EARLIEST
        self._lock = threading.RLock()
        self._add_to_ledger(list(packed))

    @property
    def records(self) -> list[Record]:
        with self._lock:
            return sorted(self._records.values(), key=_sort_key)

    @property
    def unreadable_lines(self) -> int:
        """They are skipped and left in the file."""
        return len(self._unreadable | self._unfinished)

    def refresh(self) -> Ledger:
        """Takes in whatever any window has appended since the last call."""
        with self._lock:
            found = [file.read() for file in self._files]
            records, unreadable = parse_records(line for lines, _ in found for line in lines)
            last, self._unfinished = parse_records(line for _, lines in found for line in lines)
            self._unreadable |= unreadable
            self._add_to_ledger(records + last)
            return self.ledger

    def append(self, record: Record) -> Ledger:
        with self._lock:
            self.refresh()
            # The latest word must win even if another machine's clock, or this one's, was ahead.
            if _timestamp(record) <= self._latest:
                later = self._latest + timedelta(microseconds=1)
                record = msgspec.structs.replace(
                    record, time=later.isoformat(timespec="microseconds")
                )
            self._write([record])
            return self.refresh()

    def merge(self, records: Iterable[Record]) -> int:
        """Adds the records that are new here, and says how many. Repeating it adds none."""
        with self._lock:
            self.refresh()
            new = {record.id: record for record in records if record.id not in self._records}
            if not new:
                return 0
            added = self._write(new.values(), skip_existing=True)
            self.refresh()
            return added

    def _write(self, records: Iterable[Record], *, skip_existing: bool = False) -> int:
        self.location.require_unmoved()
        lines = [msgspec.json.encode(record) for record in records]
        if self.is_beside_corpus:
            # Permissions change, and on Windows `os.access` does not see them at all.
            with suppress(NotWritable):
                return append_lines(self.path, lines, skip_existing=skip_existing)
        try:
            self._fallback.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise write_error(self._fallback, error) from error
        written = append_lines(self._fallback, lines, skip_existing=skip_existing)
        self.path, self.is_beside_corpus = self._fallback, False
        return written

    def _add_to_ledger(self, records: list[Record]) -> None:
        new = [record for record in records if record.id not in self._records]
        if not new:
            return
        new.sort(key=_sort_key)
        self._records |= {record.id: record for record in new}
        if _timestamp(new[0]) > self._latest and all(record.action != "undo" for record in new):
            self.ledger = self.ledger.after(new)
        else:
            everything = self.records
            undone = {record.text for record in everything if record.action == "undo"}
            kept = [record for record in everything if record.id not in undone]
            self.ledger = Ledger().after(kept)
        self._latest = max(self._latest, _timestamp(new[-1]))
