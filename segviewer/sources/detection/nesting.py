"""Finds the folder that holds the corpus, which may lie some levels below the one opened."""

from collections.abc import Sequence
from pathlib import Path

from segviewer.model.config import PHOTOS, REFERENCE
from segviewer.sources.catalog import source_specs
from segviewer.sources.detection import names
from segviewer.sources.detection.annotation_files import annotation_files, loose_shapes, subfolders
from segviewer.sources.detection.draft import Draft
from segviewer.sources.folder import is_mask_name
from segviewer.sources.place import Disk
from segviewer.support.errors import InputError

_DEEPEST = 3
_MOST_SUBFOLDERS = 40
_MOST_NAMED = 6


class SeveralChoices(InputError):
    """More than one folder or file could be the corpus, or its reference."""

    def __init__(self, folder: Path, choices: Sequence[Path]) -> None:
        shown = ", ".join(path.relative_to(folder).as_posix() for path in choices[:_MOST_NAMED])
        super().__init__(
            f"{folder} holds several things that could be the corpus or its reference: {shown}.",
            "Choose one with --reference, or set `reference` in segviewer.toml.",
        )
        self.choices = choices


def is_corpus(disk: Disk, folder: Path) -> bool:
    """Whether it holds a reference and something to go with it, or `raw` and `test`."""
    folders, files = disk.entries(folder)
    if sum(map(names.is_first_stage, folders)) > 1:
        return True
    has_file = any(not file.format.only_predictions for file in annotation_files(disk, folder))
    if has_file and any(map(is_mask_name, files)):
        return True
    has_reference = has_file or any(names.rank(name, REFERENCE) for name in folders)
    has_partner = any(names.rank(name, PHOTOS) or names.is_stage_name(name) for name in folders)
    return has_reference and has_partner


def corpus_folder(draft: Draft) -> Path:
    """The root, or the folder below it where the corpus turns out to be."""
    disk, specs = draft.disk, source_specs(draft.given)
    if REFERENCE in specs:
        return _corpus_around(disk, disk.resolve(specs[REFERENCE].path))
    nested = _nested_corpora(disk)
    given = [disk.resolve(spec.path) for spec in specs.values()]
    nested = [at for at in nested if any(path.is_relative_to(at) for path in given)] or nested
    if not nested:
        return disk.root
    nested.sort(key=lambda folder: names.split_rank(folder.name))
    are_splits = all(names.is_split(folder.name) for folder in nested)
    if len(nested) > 1 and not are_splits:
        if draft.given.stages or draft.given.reference == "":
            # What the user set may be all that they need.
            return disk.root
        if not draft.may_guess:
            raise SeveralChoices(disk.root, nested)
    note = f"The corpus is in {disk.label(nested[0])}"
    if others := ", ".join(map(disk.label, nested[1:_MOST_NAMED])):
        note += f"; {others} can be opened separately"
    draft.notes.append(f"{note}.")
    return nested[0]


def _corpus_around(disk: Disk, reference: Path) -> Path:
    for folder in reference.parents:
        if folder == disk.root or not folder.is_relative_to(disk.root):
            break
        if folder.is_dir() and is_corpus(disk, folder):
            return folder
    return disk.root


def _nested_corpora(disk: Disk) -> list[Path]:
    """The corpora below the root; none if the root shows signs of being one itself."""
    root, folders = disk.root, subfolders(disk, disk.root)
    if any(names.rank(at.name, REFERENCE) or at.name.lower() == "raw" for at in folders):
        return []
    if annotation_files(disk, root) or loose_shapes(disk, root):
        return []
    nested = _corpora_in(disk, root, _DEEPEST)
    if not nested:
        return []
    others = [at for at in folders if not any(corpus.is_relative_to(at) for corpus in nested)]
    if any(names.rank(at.name, PHOTOS) or loose_shapes(disk, at) for at in others):
        return []
    return nested


def _corpora_in(disk: Disk, folder: Path, depth: int) -> list[Path]:
    found = []
    for inner in subfolders(disk, folder)[:_MOST_SUBFOLDERS]:
        if is_corpus(disk, inner):
            found.append(inner)
        elif depth > 1:
            found += _corpora_in(disk, inner, depth - 1)
    return found
