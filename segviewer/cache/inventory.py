"""Lists and clears caches. It goes by exact names, so nothing else is ever removed."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from segviewer.cache.location import CORPUS_NOTE, cache_root

_FORMAT_FOLDER = re.compile(r"v[0-9]+")
_CACHE_FOLDER = re.compile(r"[A-Za-z0-9_-]*-[0-9a-f]{12}")
_HASH = "[0-9a-f]{32}"
_TABLE = "(?:layers|counts|scores)-[A-Za-z0-9_]*-[0-9a-f]{16}"
_BLOBS = "(?:pixels|findings|figures)(?:-index)?"
_FORMAT_2 = "records|blobs"
_SEGMENT = rf"(?:{_TABLE}|{_BLOBS}|{_FORMAT_2})-{_HASH}\.h5"
_PUBLISHED = rf"(?:{_SEGMENT}|replay-{_HASH}\.json|{re.escape(CORPUS_NOTE)})"
_OWN_FILE = re.compile(rf"{_PUBLISHED}|\.{_PUBLISHED}\.[0-9a-f]{{8}}\.draft")


@dataclass(frozen=True)
class StoredCache:
    """The files of one corpus's cache, in any format version."""

    directory: Path
    corpus: Path | None
    """None if the cache does not say."""
    files: tuple[Path, ...]
    size_bytes: int

    def clear(self) -> None:
        """Safe while the corpus is open: whatever goes missing is made again."""
        for file in self.files:
            file.unlink(missing_ok=True)
        with suppress(OSError):
            self.directory.rmdir()


def stored_caches() -> list[StoredCache]:
    """The caches of every format version, largest first."""
    found = (
        _inspect(directory)
        for version in _entries(cache_root(), _FORMAT_FOLDER)
        for directory in _entries(version, _CACHE_FOLDER)
    )
    return sorted((each for each in found if each.files), key=lambda each: -each.size_bytes)


def _entries(folder: Path, pattern: re.Pattern[str]) -> list[Path]:
    try:
        paths = [folder / name for name in sorted(os.listdir(folder)) if pattern.fullmatch(name)]
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [path for path in paths if not path.is_symlink()]


def _inspect(directory: Path) -> StoredCache:
    sizes, corpus = {}, None
    for file in _entries(directory, _OWN_FILE):
        with suppress(FileNotFoundError):
            if file.is_file():
                sizes[file] = file.stat().st_size
    with suppress(OSError):
        corpus = Path(os.fsdecode((directory / CORPUS_NOTE).read_bytes()))
    return StoredCache(directory, corpus, tuple(sizes), sum(sizes.values()))
