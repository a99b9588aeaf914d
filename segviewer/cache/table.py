"""A table of the cache: the rows of all segments that share a name."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from segviewer.cache.columns import Rows, concatenate
from segviewer.cache.folder import SegmentFolder
from segviewer.cache.segment import read_segment

SMALL_SEGMENT_BYTES = 4 << 20
MOST_SMALL_SEGMENTS = 4
_MERGED_SEGMENT_BYTES = 8 << 20


class Table:
    """An append-only table on disk, which any number of processes may share.

    It keeps nothing in memory, and is read one segment at a time. Its rows have no order, and a
    row may occur twice.
    """

    def __init__(
        self, folder: SegmentFolder, name: str, attributes: Mapping[str, str] | None = None
    ) -> None:
        """`attributes` are written into each segment, for people who inspect it."""
        self._folder = folder
        self._name = name
        self._attributes = attributes or {}

    @property
    def is_empty(self) -> bool:
        return not self._folder.segments(self._name)

    def scan(self, *, without: Collection[str] = ()) -> Iterator[Rows]:
        """Yields the rows of each intact segment, leaving out the columns in `without`."""
        seen: set[Path] = set()
        # Another process may merge segments meanwhile. The next listing then shows the result.
        while unread := [path for path in self._folder.segments(self._name) if path not in seen]:
            seen.update(unread)
            for path in unread:
                if rows := read_segment(path, without=without):
                    yield rows

    def append(self, rows: Rows) -> None:
        self._folder.write(self._name, rows, self._attributes)

    def compact(self) -> None:
        """Merges small segments, since opening one costs as much as reading thousands of rows."""
        with suppress(OSError):
            sizes = {path: path.stat().st_size for path in self._folder.segments(self._name)}
            small = [path for path, size in sizes.items() if size < SMALL_SEGMENT_BYTES]
            if len(small) <= MOST_SMALL_SEGMENTS:
                return
            while small:
                group, group_bytes = [], 0
                while small and group_bytes < _MERGED_SEGMENT_BYTES:
                    group.append(small.pop())
                    group_bytes += sizes[group[-1]]
                self._merge(group)

    def _merge(self, paths: list[Path]) -> None:
        parts = {path: rows for path in paths if (rows := read_segment(path))}
        if len(parts) < 2:
            return
        merged = self._folder.write(self._name, concatenate([*parts.values()]), self._attributes)
        if merged:
            for path in parts.keys() - {merged}:
                path.unlink(missing_ok=True)
