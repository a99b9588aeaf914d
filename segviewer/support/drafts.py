"""Tells the drafts of running processes from those of killed ones, and clears the latter.

Beside each draft lies a claim: a small file that names its target, locked by its owner.
"""

import json
import os
import platform
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_CLAIM_NAME = re.compile(r"\..+\.[0-9a-f]{8}\.claim", re.DOTALL)
_DRAFT_NAME = re.compile(r"\..+\.[0-9a-f]{8}\.(claim|draft|previous|lock)", re.DOTALL)
_SURELY_ABANDONED_AFTER_S = 24 * 3600


def draft_path(target: Path) -> Path:
    """A hidden, unused name beside `target`, so that renaming never crosses file systems."""
    # 50 characters of any script stay within the 255 bytes of a file name.
    return target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.draft")


def is_draft_name(name: str) -> bool:
    """Whether a file is a draft, or one of the files that go with a draft."""
    return bool(_DRAFT_NAME.fullmatch(name))


def previous_path(draft: Path) -> Path:
    """Where the folder that a draft replaces waits until the draft is in place."""
    return draft.with_suffix(".previous")


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def claimed_draft(target: Path) -> Iterator[Path]:
    """Yields a free path, and removes whatever is left there."""
    import filelock

    draft = draft_path(target)
    claim = draft.with_suffix(".claim")
    file = claim.open("xb", buffering=0)
    try:
        with file:
            # Where there are no locks, only its age shows that a claim was abandoned.
            with suppress(OSError):
                filelock.lock_descriptor(file.fileno())
            file.write(json.dumps([platform.node(), target.name]).encode())
            yield draft
    finally:
        with suppress(OSError):
            _wind_up(claim, target)


def clear_abandoned_drafts(folder: Path) -> None:
    with suppress(OSError):
        for name in filter(_CLAIM_NAME.fullmatch, os.listdir(folder)):
            with suppress(OSError, ValueError, TypeError):
                if target := _abandoned_target(folder / name):
                    _wind_up(folder / name, target)


def _abandoned_target(claim: Path) -> Path | None:
    import filelock

    with claim.open("r+b", buffering=0) as file:
        held = False
        with suppress(OSError):
            held = filelock.lock_descriptor(file.fileno(), blocking=False)
            if not held:
                return None
        is_old = time.time() - claim.stat().st_mtime > _SURELY_ABANDONED_AFTER_S
        # An empty claim is about to be locked, or its owner never got as far as a draft.
        machine, name = json.loads(file.read() or b'[null, "unknown"]')
    # Another machine's lock may not show here.
    return claim.with_name(name) if is_old or (held and machine == platform.node()) else None


def _wind_up(claim: Path, target: Path) -> None:
    draft = claim.with_suffix(".draft")
    previous = previous_path(draft)
    # While the draft is still there it has replaced nothing, so the old folder goes back.
    if previous.exists() and draft.exists():
        if target.exists():
            return
        os.rename(previous, target)
    for path in (previous, draft, claim):
        remove(path)
