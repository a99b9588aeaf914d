"""Notices when an open corpus is moved, so that nothing is saved at the place that it has left."""

import os
import stat
from pathlib import Path

from segviewer.support.errors import InputError


class CorpusLocation:
    """The path of a corpus folder or a pack, and which folder was there when it was opened."""

    def __init__(self, path: Path | None) -> None:
        """A corpus in memory has no path, and cannot move."""
        self.path = path
        self._identity = _identity(path) if path else None

    @property
    def has_moved(self) -> bool:
        """True once the corpus is renamed, deleted or unmounted, even if another takes its name."""
        if self.path is None:
            return False
        identity = _identity(self.path)
        return identity is None or identity != self._identity

    def require_unmoved(self) -> None:
        if self.has_moved:
            raise InputError(
                f"{self.path} was moved, replaced or deleted while it was open. "
                "This change was not saved.",
                "Move it back, or open it where it is now, then repeat the change.",
            )


def _identity(path: Path) -> int | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    # A pack's journal lies beside it, and so stays valid when the pack is written again.
    return status.st_ino if stat.S_ISDIR(status.st_mode) else 0
