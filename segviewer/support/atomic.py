"""Files and folders that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def draft_path(target: Path) -> Path:
    """A hidden, unused name beside `target`, so that renaming never crosses file systems."""
    return target.with_name(f".{target.name[:80]}.{secrets.token_hex(4)}.draft")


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


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def staged(target: Path, *, replace: bool = False) -> Iterator[Path]:
    """Yields a path to build a file or folder at, then renames it to `target`.

    On any failure the draft is removed and `target` stays as it was. Without `replace`, only an
    empty folder gives way.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_path(target)
    try:
        yield draft
        _publish(draft, target, replace)
    finally:
        remove(draft)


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
        previous = draft.with_suffix(".previous")
        os.rename(target, previous)
        try:
            os.rename(draft, target)
        except BaseException:
            os.rename(previous, target)
            raise
        remove(previous)
    sync_directory(target.parent)
