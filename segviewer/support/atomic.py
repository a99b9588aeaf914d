"""Files and folders that appear whole or not at all."""

import errno
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from segviewer.support.drafts import (
    claimed_draft,
    clear_abandoned_drafts,
    draft_path,
    is_draft_name,
    previous_path,
    remove,
)

__all__ = [
    "draft_path",
    "entries_of",
    "remove",
    "staged",
    "staged_folder",
    "sync_directory",
    "write_atomic",
]

_RECOVERED_NAME = "recovered"
"""If a process is killed while it fills a folder, the old files come back under this name."""
_PAUSES_S = (0.02, 0.05, 0.1, 0.25, 0.5, 1.0)
_WINDOWS_FILE_IN_USE = (5, 32, 33)


def sync_directory(directory: Path) -> None:
    """Makes a rename durable where the system allows it; Windows cannot open a directory."""
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_atomic(target: Path, data: bytes) -> None:
    """Replaces a file's content in one step, and keeps its permissions where that is possible."""
    draft = draft_path(target)
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        # The target may be new, and some mounts (FAT, SMB) refuse every change of mode.
        with suppress(OSError):
            shutil.copymode(target, draft)
        _patiently(os.replace, draft, target)
    finally:
        draft.unlink(missing_ok=True)
    sync_directory(target.parent)


def entries_of(folder: Path) -> list[Path]:
    """What a folder holds, leaving out the drafts that `staged` makes inside it."""
    return [path for path in folder.iterdir() if not is_draft_name(path.name)]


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


@contextmanager
def staged_folder(target: Path, *, replace: bool = False) -> Iterator[Path]:
    """Like `staged`, but an existing folder that must keep its place is filled instead."""
    target = target.resolve()
    if not _must_keep_its_place(target):
        with staged(target, replace=replace) as draft:
            yield draft
        return
    clear_abandoned_drafts(target)
    with claimed_draft(target / _RECOVERED_NAME) as draft:
        yield draft
        _fill(draft, target, replace)


def _must_keep_its_place(folder: Path) -> bool:
    """A mount point cannot be renamed, and a shell that stands in a folder would lose it."""
    if not folder.is_dir():
        return False
    # Not every mount point can be recognised, and an empty folder loses nothing by staying.
    if not entries_of(folder) or os.path.ismount(folder):
        return True
    return Path.cwd().is_relative_to(folder) or not os.access(folder.parent, os.W_OK)


def _fill(draft: Path, target: Path, replace: bool) -> None:
    old_entries = entries_of(target)
    if old_entries and not replace:
        raise FileExistsError(errno.EEXIST, "It is not empty", str(target))
    previous = previous_path(draft)
    previous.mkdir()
    moves = [(entry, previous / entry.name) for entry in old_entries]
    moves += [(entry, target / entry.name) for entry in sorted(draft.iterdir())]
    with ExitStack() as undo:
        undo.callback(previous.rmdir)
        for source, destination in moves:
            _patiently(os.rename, source, destination)
            undo.callback(os.rename, destination, source)
        undo.pop_all()
    draft.rmdir()
    sync_directory(target)


def _publish(draft: Path, target: Path, replace: bool) -> None:
    if target.is_dir() and not any(target.iterdir()):
        target.rmdir()
    if not target.exists():
        _patiently(os.rename, draft, target)
    elif not replace:
        raise FileExistsError(errno.EEXIST, "It already exists", str(target))
    elif draft.is_file() and target.is_file():
        _patiently(os.replace, draft, target)
    else:
        # No portable call swaps folders, so the old one is kept until the new one is in place.
        _patiently(os.rename, target, previous_path(draft))
        _patiently(os.rename, draft, target)
    sync_directory(target.parent)


def _patiently(move: Callable[[Path, Path], None], source: Path, destination: Path) -> None:
    """On Windows, a virus scanner or an indexer holds each new file for a moment."""
    for pause_s in _PAUSES_S:
        try:
            return move(source, destination)
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _WINDOWS_FILE_IN_USE:
                raise
            time.sleep(pause_s)
    return move(source, destination)
