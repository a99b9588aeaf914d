"""Looks for things that could be sources, and for the folder that holds a corpus."""

from dataclasses import dataclass
from pathlib import Path

from segviewer.model.config import PHOTOS, REFERENCE
from segviewer.sources.catalog import format_at
from segviewer.sources.detection import names
from segviewer.sources.folder import is_mask_name
from segviewer.sources.formats.referring_parquet import holds_command_columns
from segviewer.sources.formats.registry import (
    assumed_format,
    file_extensions,
    folder_format,
    format_named,
)
from segviewer.sources.place import Disk
from segviewer.support.errors import InputError

_DEEPEST = 3
_MOST_LOOKED_AT = 40


class SeveralCorpora(InputError):
    def __init__(self, folder: Path, choices: list[Path]) -> None:
        shown = ", ".join(each.relative_to(folder).as_posix() for each in choices[:6])
        super().__init__(
            f"{folder} holds several things that could be the corpus or its reference: {shown}.",
            "Open one of them, or set `reference` in segviewer.toml.",
        )


@dataclass(frozen=True)
class Find:
    path: Path
    format: str

    @property
    def name(self) -> str:
        return self.path.name if self.path.is_dir() else self.path.stem

    @property
    def only_predictions(self) -> bool:
        return format_named(self.format).only_predictions


def annotation_files(disk: Disk, folder: Path) -> list[Find]:
    """The files that each hold a whole source."""
    extensions = file_extensions()
    files = [name for name in disk.entries(folder)[1] if name.lower().endswith(extensions)]
    files, found = [name for name in files if not name.startswith("segviewer-")], []
    for path in (folder / name for name in files[:_MOST_LOOKED_AT]):
        format = format_at(disk, path)
        # A damaged or empty file with one of these names must be reported, not passed over.
        is_expected = path.stem.lower() in (*names.FIRST_STAGES, "instances", REFERENCE)
        if format is None and is_expected:
            format = assumed_format(path)
        if format == "parquet" and not holds_command_columns(path):
            continue
        if format and not format_named(format).file_per_picture:
            found.append(Find(path, format))
    is_file_per_task = sum(each.format == "label-studio" for each in found) > 3
    return [each for each in found if not (is_file_per_task and each.format == "label-studio")]


def subfolders(disk: Disk, folder: Path) -> list[Path]:
    """Without any bundle that was exported into its corpus."""
    found = (folder / name for name in disk.entries(folder)[0])
    return [each for each in found if not (each / "checksums.json").exists()]


def holds_annotation_files(disk: Disk, folder: Path) -> bool:
    """Like COCO's `annotations`: a folder of sources, rather than a source."""
    if not folder.name.lower().startswith("annotation"):
        return False
    return any(each.format != "label-studio" for each in annotation_files(disk, folder))


def loose_shapes(disk: Disk, folder: Path) -> str | None:
    """The format of the files lying directly in `folder`, if each holds one picture's shapes."""
    if any(each.format == "label-studio" for each in annotation_files(disk, folder)):
        return None
    format = folder_format(folder, disk.entries(folder)[1])
    return None if format == "folder" else format


def is_corpus(disk: Disk, folder: Path) -> bool:
    """Whether it holds a reference and something to go with it, or `raw` and `test`."""
    folders, files = disk.entries(folder)
    if sum(map(names.is_first_stage, folders)) > 1:
        return True
    references = [name for name in folders if names.rank(name, REFERENCE)]
    wholes = [each for each in annotation_files(disk, folder) if not each.only_predictions]
    if not references and not wholes:
        return False
    others = [name for name in folders if names.rank(name, PHOTOS) or names.is_stage_name(name)]
    return bool(others) or (bool(wholes) and any(map(is_mask_name, files)))


def corpora_in(disk: Disk, folder: Path, depth: int = _DEEPEST) -> list[Path]:
    found = []
    for each in subfolders(disk, folder)[:_MOST_LOOKED_AT] if depth else ():
        found += [each] if is_corpus(disk, each) else corpora_in(disk, each, depth - 1)
    return found


def corpus_folder(disk: Disk, notes: list[str], choose: bool) -> Path:
    """The root, or the folder below it where the corpus turns out to be."""
    root, folders = disk.root, subfolders(disk, disk.root)
    if any(names.rank(each.name, REFERENCE) or each.name.lower() == "raw" for each in folders):
        return root
    if annotation_files(disk, root) or loose_shapes(disk, root):
        return root
    nested = corpora_in(disk, root)
    plain = [each for each in folders if not any(at.is_relative_to(each) for at in nested)]
    if not nested or any(names.rank(each.name, PHOTOS) for each in plain):
        return root
    if any(loose_shapes(disk, each) for each in plain):
        return root
    nested.sort(key=lambda each: names.split_rank(each.name))
    are_splits = all(names.is_split(each.name) for each in nested)
    if len(nested) > 1 and not (are_splits or choose):
        raise SeveralCorpora(root, nested)
    others = ", ".join(disk.label(each) for each in nested[1:6])
    note = f"The corpus is in {disk.label(nested[0])}"
    notes.append(f"{note}; {others} can be opened separately." if others else f"{note}.")
    return nested[0]
