"""Files and folders that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from segviewer.support.drafts import (
    claimed_draft,
    clear_abandoned_drafts,
    draft_path,
    previous_path,
    remove,
)

__all__ = ["draft_path", "remove", "staged", "sync_directory", "write_atomic"]


def sync_directory(directory: Path) -> None:
    """Makes a rename durable where the system allows it; Windows cannot open a directory."""
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_atomic(target: Path, data: bytes) -> None:
    draft = draft_path(target)
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
    sync_directory(target.parent)


@contextmanager
def staged(target: Path, *, replace: bool = False) -> Iterator[Path]:
    """Yields a path to build a file or folder at, then renames it to `target`.

    On any failure the draft is removed and `target` stays as it was. Without `replace`, only an
    empty folder gives way. What killed processes left in the same folder is cleared first.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    clear_abandoned_drafts(target.parent)
    with claimed_draft(target) as draft:
        yield draft
        _publish(draft, target, replace)


def _publish(draft: Path, target: Path, replace: bool) -> None:
    if target.is_dir() and not any(target.iterdir()):
        target.rmdir()
    if not target.exists():
        os.rename(draft, target)
    elif not replace:
        raise FileExistsError(17, "It already exists", str(target))
    elif draft.is_file() and target.is_file():
        os.replace(draft, target)
    else:
        # No portable call swaps folders, so the old one is kept until the new one is in place.
        os.rename(target, previous_path(draft))
        os.rename(draft, target)
    sync_directory(target.parent)
