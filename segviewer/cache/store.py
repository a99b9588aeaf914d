"""The cache of one corpus."""

import re
from pathlib import Path

from segviewer.cache.blobs import BlobStore
from segviewer.cache.findings import Findings
from segviewer.cache.folder import SegmentFolder
from segviewer.cache.keys import cache_key
from segviewer.cache.location import cache_directory
from segviewer.cache.table import Table

_LONGEST_SUBJECT = 30


class Cache:
    """A folder of immutable HDF5 segments, which any number of processes may share.

    A segment never changes once it has its name, so nothing is locked and a crash damages nothing.
    Whatever is missing or cannot be written is computed again: the cache never raises.
    """

    def __init__(self, corpus: Path) -> None:
        """Nothing is read or written until it is needed."""
        self._folder = SegmentFolder(cache_directory(corpus), corpus)
        self.pixels = BlobStore(self._folder, "pixels")
        """The packed pixels of layers."""
        self.findings = Findings(BlobStore(self._folder, "findings"))
        """What opening the corpus learned from pixels."""
        self.figures = Findings(BlobStore(self._folder, "figures"), saves_at_once=True)
        """Figures that are slow to derive from the scores."""

    @property
    def trouble(self) -> str | None:
        """Why the last failed write failed, if any did."""
        return self._folder.trouble

    def table(self, kind: str, subject: str, *, key: object) -> Table:
        """The table of layers, counts or scores that is valid for `key`.

        `key` holds, as plain values, everything that the rows depend on and do not state
        themselves. `subject` names the source, counter or metric, for people who list the folder.
        """
        slug = re.sub(r"[^A-Za-z0-9_]+", "_", subject)[:_LONGEST_SUBJECT]
        name = f"{kind}-{slug}-{cache_key(subject, key).hex()[:16]}"
        return Table(self._folder, name, {"subject": ascii(subject), "key": ascii(key)})

    def flush(self) -> None:
        """Writes whatever is still only in memory."""
        self.pixels.flush()
        self.findings.flush()
