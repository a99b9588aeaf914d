"""The folders and files that could be sources, for the import dialog."""

import os
from collections.abc import Iterator
from pathlib import Path

from segviewer.model.text import natural_key
from segviewer.sources.catalog import format_at
from segviewer.sources.detection import finds
from segviewer.sources.folder import is_mask_name
from segviewer.sources.place import Disk
from segviewer.support.errors import InputError

__all__ = ["candidates"]

_DEEPEST = 5
_MOST_SUBFOLDERS = 30
_MOST_CANDIDATES = 300


def candidates(root: Path) -> list[str]:
    """The relative paths of the folders and files that could be sources."""
    disk = Disk(Path(os.path.abspath(root)))
    found = zip(range(_MOST_CANDIDATES), _candidates(disk, disk.root, _DEEPEST), strict=False)
    return sorted((disk.relative(path) for _, path in found), key=natural_key)


def _candidates(disk: Disk, folder: Path, depth: int) -> Iterator[Path]:
    try:
        files, subfolders = disk.entries(folder)[1], finds.subfolders(disk, folder)
        yield from (each.path for each in finds.annotation_files(disk, folder))
        if folder == disk.root:
            holds = any(map(is_mask_name, files)) or bool(finds.loose_shapes(disk, folder))
        else:
            holds = (
                any(map(is_mask_name, disk.files(folder))) or format_at(disk, folder) != "folder"
            )
    except InputError:
        return
    if holds:
        yield folder
    # Many subfolders are sequences or cases, not sources.
    if depth and (folder == disk.root or len(subfolders) <= _MOST_SUBFOLDERS):
        for each in subfolders:
            yield from _candidates(disk, each, depth - 1)
