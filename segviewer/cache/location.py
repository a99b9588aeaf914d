"""Where caches live."""

import hashlib
import os
import re
from pathlib import Path

import platformdirs

CACHE_FORMAT = 3
CORPUS_NOTE = "cache-of.txt"
"""The file in each cache that holds the path of its corpus."""


def cache_root() -> Path:
    """The folder that holds the caches of all corpora."""
    return Path(os.environ.get("SEGVIEWER_CACHE") or platformdirs.user_cache_dir("segviewer"))


def corpus_slug(corpus: Path) -> str:
    """A folder name that stands for one corpus, in the cache and in the user's data."""
    resolved = corpus.resolve()
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", resolved.name)[:40]
    return f"{name}-{hashlib.sha256(os.fsencode(resolved)).hexdigest()[:12]}"


def cache_directory(corpus: Path) -> Path:
    """The folder of one corpus's cache, in the current format."""
    return cache_root() / f"v{CACHE_FORMAT}" / corpus_slug(corpus)
