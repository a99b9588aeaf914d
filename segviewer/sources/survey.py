"""The folders and files that could be sources, for the import dialog."""

import os
from pathlib import Path

from segviewer.sources.detection.candidates import find_candidates
from segviewer.sources.place import Disk


def candidates(root: Path) -> list[str]:
    """The relative paths of the folders and files that could be sources."""
    found = find_candidates(Disk(Path(os.path.abspath(root))))
    return list(dict.fromkeys(candidate.path for candidate in found))
