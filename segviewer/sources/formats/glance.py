"""A cheap look at a file, from which a format can tell whether the file is its own."""

import os
from functools import cached_property
from pathlib import Path

from segviewer.sources.text_files import decode_text
from segviewer.support.errors import InputError

GLANCE_BYTES = 1 << 19
FILES_TRIED = 6
"""How many of a folder's files are looked at."""


class Glance:
    """Both ends of a file, since the key that tells may follow a long list."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def text(self) -> str:
        """The text without leading white space; empty if the file cannot be read."""
        try:
            if not self.path.is_file():
                return ""
            with open(self.path, "rb") as file:
                head = file.read(GLANCE_BYTES)
                size = file.seek(0, os.SEEK_END)
                file.seek(max(len(head), (size - GLANCE_BYTES) // 4 * 4))
                return decode_text(head + file.read()).lstrip()
        except (OSError, InputError):
            return ""

    def has_any(self, *keys: str) -> bool:
        """Whether one of these JSON keys occurs."""
        return any(f'"{key}"' in self.text for key in keys)

    def has_all(self, *keys: str) -> bool:
        """Whether all of these JSON keys occur."""
        return all(f'"{key}"' in self.text for key in keys)
