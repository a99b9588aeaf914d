"""Lists everything in a folder that could be a source, with what it holds."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from segviewer.model.candidates import Candidate, Use
from segviewer.model.config import REFERENCE, Config
from segviewer.model.text import counted, natural_key
from segviewer.sources.catalog import Catalog, format_at
from segviewer.sources.detection import names
from segviewer.sources.detection.annotation_files import (
    AnnotationFile,
    annotation_files,
    companion_of,
    files_without_masks,
    loose_shapes,
    subfolders,
)
from segviewer.sources.detection.content import Kind, Sample
from segviewer.sources.detection.samples import content_words, file_samples, most_are
from segviewer.sources.folder import is_mask_name, printable
from segviewer.sources.formats.registry import format_named
from segviewer.sources.place import Disk
from segviewer.sources.unread import UnreadFormat, unread_file, unread_folder
from segviewer.support.errors import InputError

_DEEPEST = 6
_MOST_FOLDERS = 400
_MOST_CANDIDATES = 60
_MOST_SOURCES_IN_A_FOLDER = 30
_MOST_GROUPS = 8
_MOST_LONE_FILES = 3
_MOST_FILES_TRIED = 40
_LARGEST_FILE_LISTED = 32 << 20
_ENDING_START = re.compile(r"[-_. ](?=[0-9]*[^\W\d_])")


def find_candidates(disk: Disk) -> list[Candidate]:
    """The search is bounded, so that a vast folder that was opened by mistake is no long wait."""
    folders = _folders(disk)
    wholes = _whole_folders(disk, folders)

    def found() -> Iterator[Candidate]:
        for folder in folders:
            if any(parent in wholes for parent in folder.parents):
                continue
            with suppress(InputError):
                yield from _candidates_in(disk, folder, is_whole=folder in wholes)

    return sorted(islice(found(), _MOST_CANDIDATES), key=lambda each: natural_key(each.label))


def _folders(disk: Disk) -> list[Path]:
    """The root and the readable folders below it, the shallowest first."""
    folders: list[Path] = []
    pending = [disk.root]
    while pending and len(folders) < _MOST_FOLDERS:
        folder = pending.pop(0)
        with suppress(InputError):
            inner = subfolders(disk, folder)
            folders.append(folder)
            is_few = folder == disk.root or len(inner) <= _MOST_SOURCES_IN_A_FOLDER
            if is_few and len(folder.parts) - len(disk.root.parts) < _DEEPEST:
                pending += [at for at in inner if not companion_of(disk, at)]
    return folders


def _whole_folders(disk: Disk, folders: list[Path]) -> set[Path]:
    """The folders whose subfolders are sequences or cases, and no sources of their own."""
    uses = Counter(folder.name for folder in folders)
    known = set(folders)
    wholes = set()
    for folder in folders[1:]:
        inner = subfolders(disk, folder)
        are_leaves = all(at in known and _is_plain_leaf(disk, at) for at in inner)
        # The same sequences recur in each source, where runs have names of their own.
        are_sequences = are_leaves and any(uses[at.name] > 1 for at in inner)
        if are_sequences or len(inner) > _MOST_SOURCES_IN_A_FOLDER:
            wholes.add(folder)
    return wholes


def _is_plain_leaf(disk: Disk, folder: Path) -> bool:
    folders, files = disk.entries(folder)
    has_role = names.suggests_a_role(folder.name) and not names.is_split(folder.name)
    return not folders and not has_role and any(map(is_mask_name, files))


def _candidates_in(disk: Disk, folder: Path, *, is_whole: bool) -> Iterator[Candidate]:
    files = disk.files(folder) if is_whole else disk.entries(folder)[1]
    recognised = annotation_files(disk, folder)
    for file in recognised:
        yield _annotation_file(disk, file)
    for path in files_without_masks(disk, folder):
        yield Candidate(disk.relative(path), Use.NONE, "JSON without masks")
    shapes = format_at(disk, folder) if is_whole else loose_shapes(disk, folder)
    if shapes and shapes != "folder":
        yield _folder_of_shapes(disk, folder, shapes, files)
        return
    pictures = list(filter(is_mask_name, files))
    for pattern, group in _groups(pictures).items():
        yield _pictures(disk, folder, pattern, group)
    used = {file.path.name for file in recognised}
    yield from _unread(disk, folder, [f for f in files if not is_mask_name(f) and f not in used])


def _annotation_file(disk: Disk, file: AnnotationFile) -> Candidate:
    path, format = disk.relative(file.path), file.format
    holds = format.title
    if format.only_predictions and "result" not in holds:
        holds += " results"
    candidate = Candidate(path, Use.MASKS, holds, only_predictions=format.only_predictions)
    if format.only_predictions or file.path.stat().st_size > _LARGEST_FILE_LISTED:
        return candidate
    try:
        keys = Catalog(disk, Config(reference=path)).listing(REFERENCE).photo_names
    except InputError as error:
        return replace(candidate, use=Use.NONE, holds=f"{holds}, unreadable. {error.cause}")
    holds = f"{holds}: masks of {counted(len(keys), 'picture')}"
    return replace(candidate, holds=holds, names=frozenset(key.rpartition("/")[2] for key in keys))


def _folder_of_shapes(disk: Disk, folder: Path, format_name: str, files: list[str]) -> Candidate:
    format = format_named(format_name)
    own = [file for file in files if file.lower().endswith(format.extensions)]
    stems = frozenset(map(_stem, own)) if format.file_per_picture else None
    holds = f"{counted(len(own), 'file')}: {format.title}"
    return Candidate(disk.relative(folder), Use.MASKS, holds, names=stems)


def _stem(file: str) -> str:
    return printable(file.rpartition("/")[2].rpartition(".")[0])


def _groups(files: list[str]) -> dict[str | None, list[str]]:
    """The files by `pattern`, where the same names recur with several endings."""
    by_ending: dict[str, dict[str, str]] = {}
    stems = {file.rpartition(".")[0] for file in files}
    for file in files:
        if parts := _split_ending(file.rpartition(".")[0], stems):
            by_ending.setdefault(parts[1], {})[parts[0]] = file
    uses = Counter(stems)
    uses.update(name for members in by_ending.values() for name in members)
    largest = max(map(len, by_ending.values()), default=0)
    groups: dict[str | None, list[str]] = {}
    for ending, members in by_ending.items():
        is_shared = sum(uses[name] > 1 for name in members) * 2 > largest
        # The last word of one name is only part of that name, unless the rest is a name too.
        if is_shared and (len(members) > 1 or stems.issuperset(members)):
            groups[f"*{printable(ending)}"] = list(members.values())
    if len(groups) > _MOST_GROUPS:
        groups = {}
    grouped = {file for group in groups.values() for file in group}
    if rest := [file for file in files if file not in grouped]:
        groups["*" if groups else None] = rest
    return groups


def _split_ending(stem: str, stems: set[str]) -> tuple[str, str] | None:
    """The case's name and the rest: all that follows another file's name, or else the last word."""
    cuts = [found.start() for found in _ENDING_START.finditer(stem, stem.rfind("/") + 2)]
    if not cuts:
        return None
    cut = next((cut for cut in cuts if stem[:cut] in stems), cuts[-1])
    return stem[:cut], stem[cut:]


def _pictures(disk: Disk, folder: Path, pattern: str | None, files: list[str]) -> Candidate:
    found = list(file_samples(disk, folder, files))
    if not found:
        use = Use.NONE
    elif _are_photos(found):
        use = Use.PHOTOS
    else:
        use = Use.LEVELS if most_are(found, Kind.SOFT) else Use.MASKS
    ending = (pattern or "").removeprefix("*")
    return Candidate(
        path=disk.relative(folder),
        use=use,
        holds=f"{counted(len(files), 'file')}: {content_words(found)}",
        pattern=pattern,
        example=folder / min(files),
        names=frozenset(_stem(file).removesuffix(ending) for file in files),
    )


def _are_photos(found: list[Sample]) -> bool:
    """A flat grey picture could be a photo or a mask, so the other pictures decide."""
    telling = [sample for sample in found if sample.is_one_colour or not sample.is_flat]
    return bool(telling) and all(
        sample.is_photo or sample.may_be_photo or sample.is_one_colour for sample in telling
    )


def _unread(disk: Disk, folder: Path, files: list[str]) -> Iterator[Candidate]:
    """A few files are named one by one, and more by their folder."""
    lone = {name: unread_file(folder / name) for name in files[:_MOST_FILES_TRIED]}
    formats = {name: format for name, format in lone.items() if format}
    if len(formats) == 1 or (folder == disk.root and 0 < len(formats) <= _MOST_LONE_FILES):
        for name, format in formats.items():
            yield Candidate(disk.relative(folder / name), Use.NONE, _unread_words(format))
    elif common := unread_folder(folder, files):
        yield Candidate(disk.relative(folder), Use.NONE, _unread_words(common))


def _unread_words(format: UnreadFormat) -> str:
    return f"{format.title}, which is not read. {format.remedy}"
