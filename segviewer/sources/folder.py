"""A folder of image or array files, one per case."""

import os
import sys
import unicodedata
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import compress, repeat
from operator import not_
from pathlib import Path

from segviewer.model.case import Locator
from segviewer.model.config import PHOTOS, SourceSpec
from segviewer.model.problem import Problem
from segviewer.sources.base import Source
from segviewer.sources.formats.arrays import ARRAY_EXTENSIONS, decode_array, fetch_array
from segviewer.sources.unread import unread_by_name
from segviewer.support.errors import InputError, os_reason

IMAGE_EXTENSIONS = frozenset(
    ("png", "jpg", "jpeg", "tif", "tiff", "bmp", "webp", "gif", "pgm", "ppm", "pbm")
)
MASK_EXTENSIONS = IMAGE_EXTENSIONS | ARRAY_EXTENSIONS
_LITTER = frozenset(
    ("thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "__pycache__", "@eadir", "icon\r")
)


def is_litter(name: str) -> bool:
    """Left by file managers and tools; `.DS_Store` and `._*` start with a dot."""
    return name.startswith(".") or name.lower() in _LITTER


Entries = tuple[list[str], list[str]]
"""The names of the folders, and of the files, directly in one folder."""


def list_folder(folder: Path) -> Entries:
    """Without litter, and in no set order."""
    folders: list[str] = []
    files: list[str] = []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                (folders if entry.is_dir() else files).append(entry.name)
    except OSError as error:
        raise InputError(
            f"{folder} cannot be listed: {os_reason(error)}.", "Check its name and permissions."
        ) from error
    return _without_litter(folders), _without_litter(files)


def _without_litter(names: list[str]) -> list[str]:
    # One search of all the names is far quicker than a loop, and most folders have no litter.
    joined = "/" + "/".join(names).lower()
    if not any(f"/{start}" in joined for start in (".", *_LITTER)):
        return names
    return [name for name in names if not is_litter(name)]


def walk(folder: Path, entries: Callable[[Path], Entries] = list_folder) -> Iterator[str]:
    """The relative path of every file below `folder`, with forward slashes, in no set order."""
    pending, visited = [(folder, "")], set()
    while pending:
        directory, prefix = pending.pop()
        # Links may lead in a circle.
        if (real := os.path.realpath(directory)) in visited:
            continue
        visited.add(real)
        folders, files = entries(directory)
        pending += [(directory / name, f"{prefix}{name}/") for name in folders]
        yield from [prefix + name for name in files] if prefix else files


def is_image_name(name: str) -> bool:
    return name.rpartition(".")[2].lower() in IMAGE_EXTENSIONS


def is_mask_name(name: str) -> bool:
    return name.rpartition(".")[2].lower() in MASK_EXTENSIONS


def printable(name: str) -> str:
    """One spelling for a name: macOS decomposes accents, and old archives hold stray bytes."""
    if name.isascii():
        return name
    stored = utf8_name(name).encode("utf-8", sys.getfilesystemencodeerrors())
    return unicodedata.normalize("NFC", stored.decode("utf-8", "backslashreplace"))


def utf8_name(name: str) -> str:
    """A file's name as a UTF-8 locale spells it. A name that is already so spelled is kept."""
    try:
        return os.fsencode(name).decode("utf-8")
    except UnicodeError:
        return name


def system_name(name: str) -> str:
    """The reverse of `utf8_name`: how this locale spells a path that a text file gives."""
    return os.fsdecode(name.encode("utf-8", sys.getfilesystemencodeerrors()))


def below(label: str, relative: str) -> str:
    """The name that users see for a file in a source's folder."""
    return printable(relative) if label == "." else f"{label}/{printable(relative)}"


def case_namer(spec: SourceSpec) -> Callable[[str], str | None]:
    """Gives the case of a file's relative path, or None if `pattern` leaves the file out."""
    suffix = spec.suffix or ""
    head, _, tail = printable(spec.pattern or "*").lower().partition("*")
    has_extension = "." in tail and tail.rpartition(".")[2] in {*MASK_EXTENSIONS, "json", "txt"}

    def case_of(relative: str) -> str | None:
        path = printable(relative if has_extension else relative.rpartition(".")[0])
        if head or tail:
            folder, slash, name = path.rpartition("/")
            end = len(name) - len(tail)
            if end <= len(head) or name[: len(head)].lower() != head or name[end:].lower() != tail:
                return None
            path = folder + slash + name[len(head) : end]
        if suffix and len(path) > len(suffix) and path[-len(suffix) :].lower() == suffix.lower():
            return path[: -len(suffix)]
        return path

    return case_of


class _CaseFiles:
    """The relative path of each case's file.

    A path is nearly always the case's id and an ending, and every source has the same ids. Storing
    each id and ending once saves over 100 MB for each million files.
    """

    def __init__(self, paths: list[str], spec: SourceSpec, extensions: frozenset[str]) -> None:
        self._endings: dict[str, str] = {}
        self._other_paths: dict[str, str] = {}
        self.case_ids = self._endings.keys()
        self.rivals: dict[str, list[str]] = {}
        """The paths of the cases that several files claim."""
        self.skipped: list[str] = []
        case_of = case_namer(spec) if spec.suffix or spec.pattern else None
        usual = paths[len(paths) // 2].rpartition(".")[2] if paths else ""
        if usual in extensions and not case_of:
            paths = self._add_plain(paths, f".{usual}")
        for relative in paths:
            stem, _, extension = relative.rpartition(".")
            if extension not in extensions and extension.lower() not in extensions:
                self.skipped.append(relative)
                continue
            case_id = case_of(relative) if case_of else printable(stem)
            if case_id:
                self._add(case_id, relative)

    def _add(self, case_id: str, relative: str) -> None:
        if case_id in self._endings:
            self.rivals.setdefault(case_id, [self.get(case_id) or ""]).append(relative)
            return
        ending = relative.removeprefix(case_id)
        if ending == relative:
            self._other_paths[case_id] = relative
            ending = ""
        self._endings[sys.intern(case_id)] = sys.intern(ending)

    def _add_plain(self, paths: list[str], ending: str) -> list[str]:
        """Starts with the paths that are an id and `ending`, and gives the others."""
        end = -len(ending)
        is_plain = [path[end:] == ending and path.isascii() and path != ending for path in paths]
        case_ids = [path[:end] for path in compress(paths, is_plain)]
        self._endings.update(zip(map(sys.intern, case_ids), repeat(sys.intern(ending))))
        return list(compress(paths, map(not_, is_plain)))

    def get(self, case_id: str) -> str | None:
        if ending := self._endings.get(case_id):
            return case_id + ending
        return self._other_paths.get(case_id)


Earlier = list[tuple[object, _CaseFiles]]
"""For each folder that was opened before: its naming options and paths, and its files by case."""


def open_folder(
    name: str,
    spec: SourceSpec,
    folder: Path,
    label: str,
    listed: Iterable[str] | None = None,
    *,
    earlier: Earlier | None = None,
) -> Source:
    """`listed` stands in for the folder's files, where the caller has them already.

    Sources that are opened with the same list as `earlier` share the work on equal names.
    """
    extensions = IMAGE_EXTENSIONS if name == PHOTOS else MASK_EXTENSIONS
    # Ids that are made in order lie together in memory, which speeds every later pass.
    paths = sorted(walk(folder) if listed is None else listed)
    origin = spec.suffix, spec.pattern, extensions, paths
    earlier = [] if earlier is None else earlier
    files = next((files for other, files in earlier if other == origin), None)
    if files is None:
        files = _CaseFiles(paths, spec, extensions)
        earlier.append((origin, files))
    prefix, label_prefix = f"{folder}{os.sep}", below(label, "")

    def locate(case_id: str) -> Locator | None:
        if case_id in files.rivals:
            return rival_locator([below(label, rival) for rival in files.rivals[case_id]])
        relative = files.get(case_id)
        if relative is None:
            return None
        return file_locator(label_prefix + printable(relative), prefix + relative, spec.key)

    skipped = [] if spec.pattern else files.skipped
    problems = sorted(_skipped(name, label, relative, files.case_ids) for relative in skipped)
    return Source(name, spec, "folder", files.case_ids, locate, label=label, problems=problems)


def file_locator(label: str, path: str, key: str | None = None) -> Locator:
    """For an image or an array file. `key` picks one array of several."""
    if path[-3:].lower() in ARRAY_EXTENSIONS:
        return Locator(label, path, detail=key, fetch=fetch_array, decode=decode_array)
    return Locator(label, path)


def _skipped(source: str, label: str, relative: str, cases: Container[str]) -> Problem:
    file = below(label, relative)
    unread = unread_by_name(relative)
    if unread is None:
        cause = "It is not an image file, so it was skipped."
        remedy = "Move it elsewhere, or save it as PNG if it is a mask."
        return Problem("", source, file, cause, remedy, "warning")
    cause = f"It appears to be {unread.title}, which is not read."
    # Unless it has a readable copy, a mask may be missing from the corpus.
    has_copy = printable(relative.removesuffix(".gz").rpartition(".")[0]) in cases
    is_mask = source != PHOTOS and not unread.has_other_uses
    return Problem("", source, file, cause, unread.remedy, "warning", is_mask and not has_copy)


def rival_locator(labels: list[str]) -> Locator:
    cause = f"Several files claim this case: {' and '.join(sorted(labels))}."
    return refusal(min(labels), cause, "Keep only one of them, or set `pattern` on its source.")


def refusal(label: str, cause: str, remedy: str) -> Locator:
    """Stands for a layer that is known to be unreadable, so that its case reports why."""
    return Locator(label, detail=(cause, remedy), fetch=_refuse)


def _refuse(locator: Locator) -> bytes:
    raise InputError(*locator.detail)
