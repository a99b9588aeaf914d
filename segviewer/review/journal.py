"""The review journal of one corpus."""

import os
import threading
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path

import msgspec

from segviewer.review.jsonl import append_lines, read_lines
from segviewer.review.ledger import Ledger
from segviewer.review.records import JOURNAL_FORMAT, Record

JOURNAL_NAME = "segviewer-reviews.jsonl"
_decode = msgspec.json.Decoder(Record).decode


def parse_records(lines: Iterable[bytes]) -> tuple[list[Record], set[bytes]]:
    """The records, and the lines that are torn or come from a later release."""
    records, unreadable = [], set()
    for line in lines:
        try:
            record = _decode(line)
            datetime.fromisoformat(record.time)
        except (ValueError, msgspec.DecodeError, RecursionError):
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
        self._offsets = dict.fromkeys((beside_corpus, fallback), 0)
        self._records: dict[str, Record] = {}
        self._unreadable: set[bytes] = set()
        self._latest = ""
        self._lock = threading.RLock()
        self._absorb(list(given))

    @property
    def records(self) -> list[Record]:
        with self._lock:
            return sorted(self._records.values(), key=lambda record: record.time)

    @property
    def unreadable_lines(self) -> int:
        """They are skipped and left in the file."""
        return len(self._unreadable)

    def refresh(self) -> Ledger:
        """Takes in whatever any window has appended since the last call."""
        with self._lock:
            lines = []
            for path, offset in self._offsets.items():
                found, self._offsets[path] = read_lines(path, offset)
                lines += found
            records, unreadable = parse_records(lines)
            self._unreadable |= unreadable
            self._absorb(records)
            return self.ledger

    def append(self, record: Record) -> Ledger:
        with self._lock:
            self.refresh()
            # The latest word must win even if another machine's clock, or this one's, was ahead.
            if record.time <= self._latest:
                later = datetime.fromisoformat(self._latest) + timedelta(microseconds=1)
                record = msgspec.structs.replace(
                    record, time=later.isoformat(timespec="microseconds")
                )
            append_lines(self.path, [msgspec.json.encode(record)])
            return self.refresh()

    def merge(self, records: Iterable[Record]) -> int:
        """Adds the records that are new here, and says how many. Repeating it adds none."""
        with self._lock:
            self.refresh()
            new = {record.id: record for record in records if record.id not in self._records}
            if new:
                append_lines(self.path, [msgspec.json.encode(each) for each in new.values()])
                self.refresh()
            return len(new)

    def _absorb(self, records: list[Record]) -> None:
        new = [record for record in records if record.id not in self._records]
        if not new:
            return
        new.sort(key=lambda record: record.time)
        self._records |= {record.id: record for record in new}
        if new[0].time >= self._latest and all(record.action != "undo" for record in new):
            self.ledger = self.ledger.after(new)
        else:
            everything = self.records
            undone = {record.text for record in everything if record.action == "undo"}
            self.ledger = Ledger().after(each for each in everything if each.id not in undone)
        self._latest = max(self._latest, new[-1].time)
