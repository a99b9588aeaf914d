"""A folder of image files, one per case."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from segviewer.model.case import Locator
from segviewer.model.config import SourceSpec
from segviewer.model.problem import Problem
from segviewer.sources.base import Source
from segviewer.support.errors import InputError, os_reason

IMAGE_EXTENSIONS = frozenset(
    ("png", "jpg", "jpeg", "tif", "tiff", "bmp", "webp", "gif", "pgm", "ppm", "pbm")
)
_LITTER = frozenset(("thumbs.db", "desktop.ini", "__macosx", "__pycache__"))


def is_litter(name: str) -> bool:
    """Left by file managers and tools; `.DS_Store` and `._*` start with a dot."""
    return name[0] == "." or name.lower() in _LITTER


def walk(folder: Path) -> Iterator[str]:
    """The relative path of every file below `folder`, with forward slashes, in no set order."""
    pending, visited = [(str(folder), "")], set()
    while pending:
        directory, prefix = pending.pop()
        # Links may lead in a circle.
        if (real := os.path.realpath(directory)) in visited:
            continue
        visited.add(real)
        try:
            with os.scandir(directory) as entries:
                for entry in entries:
                    if is_litter(entry.name):
                        continue
                    if entry.is_dir():
                        pending.append((entry.path, f"{prefix}{entry.name}/"))
                    else:
                        yield prefix + entry.name
        except OSError as error:
            raise InputError(
                f"{directory} cannot be listed: {os_reason(error)}.",
                "Check its name and permissions.",
            ) from error


def is_image_name(name: str) -> bool:
    return name.rpartition(".")[2].lower() in IMAGE_EXTENSIONS


def printable(name: str) -> str:
    """One spelling for a name: macOS decomposes accents, and old archives hold stray bytes."""
    if name.isascii():
        return name
    return unicodedata.normalize("NFC", os.fsencode(name).decode("utf-8", "backslashreplace"))


def open_folder(name: str, spec: SourceSpec, folder: Path, label: str) -> Source:
    files: dict[str, str] = {}
    rivals: dict[str, list[str]] = {}
    problems = []
    for relative in walk(folder):
        stem, _, extension = relative.rpartition(".")
        if extension.lower() not in IMAGE_EXTENSIONS:
            cause = "It is not an image file, so it was skipped."
            remedy = "Move it elsewhere, or save it as PNG if it is a mask."
            file = f"{label}/{printable(relative)}"
            problems.append(Problem("", name, file, cause, remedy, "warning"))
            continue
        case_id = printable(stem.removesuffix(spec.suffix) if spec.suffix else stem)
        if files.setdefault(case_id, relative) != relative:
            rivals.setdefault(case_id, [files[case_id]]).append(relative)
    prefix = f"{folder}{os.sep}"

    def locate(case_id: str) -> Locator | None:
        if case_id in rivals:
            names = sorted(f"{label}/{printable(each)}" for each in rivals[case_id])
            return Locator(names[0], detail=names, fetch=_refuse_rivals)
        relative = files.get(case_id)
        return Locator(f"{label}/{printable(relative)}", prefix + relative) if relative else None

    return Source(name, spec, "folder", files.keys(), locate, label=label, problems=problems)


def _refuse_rivals(locator: Locator) -> bytes:
    raise InputError(
        f"Several files claim this case: {' and '.join(locator.detail)}.", "Keep only one of them."
    )
