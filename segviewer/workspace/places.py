"""Where the user's own state lives. Unlike the cache, none of it can be rebuilt."""

import os
from pathlib import Path

import platformdirs

from segviewer.cache.location import corpus_slug


def user_home() -> Path:
    return Path(os.environ.get("SEGVIEWER_HOME") or platformdirs.user_data_dir("segviewer"))


def corpus_home(corpus: Path) -> Path:
    return user_home() / "corpora" / corpus_slug(corpus)


def demo_home(task: str, cases: int) -> Path:
    return user_home() / "demos" / f"{task}-{cases}"
