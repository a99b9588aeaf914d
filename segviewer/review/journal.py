"""The review journal of one corpus."""

import os
import threading
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from segviewer.review.jsonl import Follower, NotWritable, append_lines
from segviewer.review.ledger import Ledger
from segviewer.review.records import JOURNAL_FORMAT, Record

JOURNAL_NAME = "segviewer-reviews.jsonl"
_decode = msgspec.json.Decoder(Record).decode
_DAWN = datetime.min.replace(tzinfo=UTC)


def _moment(record: Record) -> datetime:
    """Other programs write times in other zones and spellings, which do not sort as text."""
    moment = datetime.fromisoformat(record.time)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _order(record: Record) -> tuple[datetime, str]:
    """The id settles ties, so that every window plays the records in one order."""
    return _moment(record), record.id


def parse_records(lines: Iterable[bytes]) -> tuple[list[Record], set[bytes]]:
    """The records, and the lines that are torn or come from a later release."""
    records, unreadable = [], set()
    for line in lines:
        try:
            record = _decode(line)
            _moment(record)
        except (ValueError, OverflowError, msgspec.DecodeError, RecursionError):
            record = None
        if record and record.format <= JOURNAL_FORMAT:
            records.append(record)
        else:
            unreadable.add(line)
    return records, unreadable


class Journal:
    """Reads both the file beside the corpus and the fallback; writes to the first it can."""

    def __init__(self, beside_corpus: Path, fallback: Path, given: Iterable[Record] = ()) -> None:
        writable = os.access(
            beside_corpus if beside_corpus.exists() else beside_corpus.parent, os.W_OK
        )
        self.path = beside_corpus if writable else fallback
        self.is_beside_corpus = writable
        self.ledger = Ledger()
        self._fallback = fallback
        self._files = [Follower(path) for path in dict.fromkeys((beside_corpus, fallback))]
        self._records: dict[str, Record] = {}
        self._unreadable: set[bytes] = set()
        self._unfinished: set[bytes] = set()
        self._latest = _DAWN
        self._lock = threading.RLock()
        self._absorb(list(given))

    @property
    def records(self) -> list[Record]:
        with self._lock:
            return sorted(self._records.values(), key=_order)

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
            self._absorb(records + last)
            return self.ledger

    def append(self, record: Record) -> Ledger:
        with self._lock:
            self.refresh()
            # The latest word must win even if another machine's clock, or this one's, was ahead.
            if _moment(record) <= self._latest:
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
            if new:
                self._write(new.values())
                self.refresh()
            return len(new)

    def _write(self, records: Iterable[Record]) -> None:
        lines = [msgspec.json.encode(record) for record in records]
        try:
            append_lines(self.path, lines)
        except NotWritable:
            # Permissions change, and on Windows `os.access` does not see them at all.
            if self.path == self._fallback:
                raise
            append_lines(self._fallback, lines)
            self.path, self.is_beside_corpus = self._fallback, False

    def _absorb(self, records: list[Record]) -> None:
        new = [record for record in records if record.id not in self._records]
        if not new:
            return
        new.sort(key=_order)
        self._records |= {record.id: record for record in new}
        if _moment(new[0]) > self._latest and all(record.action != "undo" for record in new):
            self.ledger = self.ledger.after(new)
        else:
            everything = self.records
            undone = {record.text for record in everything if record.action == "undo"}
            self.ledger = Ledger().after(each for each in everything if each.id not in undone)
        self._latest = max(self._latest, _moment(new[-1]))
