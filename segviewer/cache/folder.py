"""The folder that holds one corpus's segments."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from segviewer.cache.columns import Rows
from segviewer.cache.location import CORPUS_NOTE
from segviewer.cache.segment import CHECKSUM_DIGITS, write_segment
from segviewer.support.atomic import write_atomic
from segviewer.support.errors import os_reason

_ABANDONED_AFTER_S = 3600


class SegmentFolder:
    """Lists and writes segments. A failed write is noted in `trouble` and never raised."""

    def __init__(self, directory: Path, corpus: Path | None = None) -> None:
        """`corpus` is noted beside the segments, for `segviewer cache` to show."""
        self.directory = directory
        self.trouble: str | None = None
        self._corpus = corpus
        self._has_removed_drafts = False

    def segments(self, table: str) -> list[Path]:
        try:
            names = os.listdir(self.directory)
        except OSError:
            return []
        ending = len("-") + CHECKSUM_DIGITS + len(".h5")
        own = (name for name in names if name[:-ending] == table and name.endswith(".h5"))
        return [self.directory / name for name in sorted(own)]

    def write(self, table: str, rows: Rows, attributes: Mapping[str, str]) -> Path | None:
        """The new segment's path, or None if it could not be written."""
        try:
            self._prepare()
            return write_segment(self.directory, table, rows, attributes)
        except OSError as error:
            self.trouble = (
                f"The cache in {self.directory} cannot be written: {os_reason(error)}. "
                "Results are not affected. Free some space, or set SEGVIEWER_CACHE."
            )
            return None

    def _prepare(self) -> None:
        # The cache may be cleared at any time, so the folder is checked before every write.
        self.directory.mkdir(parents=True, exist_ok=True)
        note = self.directory / CORPUS_NOTE
        if self._corpus and not note.exists():
            write_atomic(note, os.fsencode(self._corpus))
        if not self._has_removed_drafts:
            self._has_removed_drafts = True
            self._remove_abandoned_drafts()

    def _remove_abandoned_drafts(self) -> None:
        for draft in self.directory.glob(".*.h5.*.draft"):
            with suppress(OSError):
                if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_S:
                    draft.unlink()
