"""Finds the reference, and the other sources that share a folder with it."""

from pathlib import Path

from segviewer.model.config import PHOTOS, REFERENCE, SourceSpec
from segviewer.model.referring import COMMANDS_TASK
from segviewer.sources.catalog import format_at, source_specs
from segviewer.sources.detection import names
from segviewer.sources.detection.annotation_files import (
    AnnotationFile,
    annotation_files,
    loose_shapes,
    subfolders,
)
from segviewer.sources.detection.commands import command_files
from segviewer.sources.detection.flat import Flat, flat_layout
from segviewer.sources.detection.layout import Layout
from segviewer.sources.detection.nesting import SeveralChoices
from segviewer.sources.detection.samples import holds_photos
from segviewer.sources.folder import case_namer


def find_reference(layout: Layout) -> None:
    """Tries each kind of place in turn. Equal candidates of one kind are never chosen between."""
    places = (
        # Their instance maps may lie in a folder that is named like a reference.
        _files_of_commands,
        _named_folder,
        _annotation_files,
        _loose_shapes,
        _folders_of_shapes,
        _files_in_subfolders,
    )
    for look in places:
        if paths := look(layout):
            if len(paths) > 1 and not layout.draft.may_guess:
                raise SeveralChoices(layout.base, paths)
            layout.assign(REFERENCE, paths[0])
            return


def _files_of_commands(layout: Layout) -> list[Path]:
    task = layout.draft.config.task
    if task not in (None, COMMANDS_TASK):
        return []
    return list(filter(layout.is_free, command_files(layout.disk, layout.base, task)))


def _named_folder(layout: Layout) -> list[Path]:
    for folder in layout.folders_named_for(REFERENCE):
        if layout.belongs_to_files(folder):
            continue
        if folder.name.lower() == REFERENCE:
            return [folder]
        if layout.could_be_source(folder) and not holds_photos(layout.disk, folder):
            return [folder]
    return []


def _annotation_files(layout: Layout) -> list[Path]:
    files = list(filter(_could_be_reference, layout.free_files()))
    best = min(map(_file_rank, files), default=None)
    return [file.path for file in files if _file_rank(file) == best]


def _could_be_reference(file: AnnotationFile) -> bool:
    return not file.format.only_predictions and not names.is_stage_name(file.name)


def _file_rank(file: AnnotationFile) -> tuple[tuple[int, int], bool, int, bool]:
    """Lowest first. A panoptic file is preferred to its copy in the format for detection."""
    by_name = names.rank(file.name, REFERENCE) or (len(names.ROLE_WORDS[REFERENCE]), 0)
    is_panoptic = file.format.companion is not None
    return by_name, "keypoints" in file.name, names.split_rank(file.name), not is_panoptic


def _loose_shapes(layout: Layout) -> list[Path]:
    is_free = not layout.is_taken(layout.base) or _holds_only_the_photos(layout, layout.base)
    return [layout.base] if is_free and loose_shapes(layout.disk, layout.base) else []


def _holds_only_the_photos(layout: Layout, folder: Path) -> bool:
    """Photos may lie among their annotations, so setting `images` leaves the folder free."""
    specs = source_specs(layout.draft.config)
    inside = [n for n, at in specs.items() if layout.disk.resolve(at.path).is_relative_to(folder)]
    return PHOTOS in inside and all(
        name == PHOTOS or layout.disk.resolve(specs[name].path) != folder for name in inside
    )


def _open_folders(layout: Layout) -> list[Path]:
    """The folders in which annotations may yet be found."""
    return [
        folder
        for folder in subfolders(layout.disk, layout.base)
        if layout.is_free(folder) or _holds_only_the_photos(layout, folder)
    ]


def _folders_of_shapes(layout: Layout) -> list[Path]:
    unnamed = [at for at in _open_folders(layout) if not names.is_stage_name(at.name)]
    return [at for at in unnamed if format_at(layout.disk, at) != "folder"]


def _files_in_subfolders(layout: Layout) -> list[Path]:
    """Roboflow keeps each split's annotation file among its photos."""
    folders = [
        folder
        for folder in _open_folders(layout)
        if names.is_split(folder.name) or not names.is_stage_name(folder.name)
    ]
    folders.sort(key=lambda folder: names.split_rank(folder.name))
    files = [file for folder in folders for file in annotation_files(layout.disk, folder)]
    return [file.path for file in files if _could_be_reference(file) and layout.is_free(file.path)]


def divide_shared_folder(layout: Layout) -> None:
    """Gives roles to the groups of files in one folder, such as `a.jpg` and `a_mask.png`."""
    draft, disk = layout.draft, layout.disk
    if not (found := _shared_folder(layout)):
        return
    folder, flat = found
    layout.take(folder)
    given = [at for at in source_specs(draft.given).values() if disk.resolve(at.path) == folder]

    def is_free(pattern: str) -> bool:
        return not any(_claims(spec, flat.examples[pattern]) for spec in given)

    for role, pattern in flat.roles.items():
        if getattr(draft.config, role) is None and is_free(pattern):
            layout.assign(role, folder, pattern)
    for name, pattern in flat.stages.items():
        if is_free(pattern):
            layout.shared_stages[name] = SourceSpec(disk.relative(folder), pattern=pattern)


def _shared_folder(layout: Layout) -> tuple[Path, Flat] | None:
    disk = layout.disk
    for folder in _possibly_shared(layout):
        flat = flat_layout(disk.entries(folder)[1]) if folder == layout.base else None
        if flat is None and _includes_subfolders(layout, folder):
            flat = flat_layout(disk.files(folder))
            if flat and folder == layout.base:
                layout.take(*subfolders(disk, folder))
        if flat:
            return folder, flat
    return None


def _possibly_shared(layout: Layout) -> list[Path]:
    disk, specs = layout.disk, source_specs(layout.draft.config)
    divided = [disk.resolve(spec.path) for spec in specs.values() if spec.pattern or spec.suffix]
    divided = [folder for folder in divided if folder.is_dir()]
    if REFERENCE in specs:
        folder = disk.resolve(specs[REFERENCE].path)
        return [folder] if folder in divided and not names.rank(folder.name, REFERENCE) else []
    others = [at for at in _open_folders(layout) if not names.is_stage_name(at.name)]
    folders = [layout.base, *divided, *(others if len(others) == 1 else ())]
    whole = [disk.resolve(spec.path) for name, spec in specs.items() if name != PHOTOS]
    return [folder for folder in folders if folder in divided or folder not in whole]


def _includes_subfolders(layout: Layout, folder: Path) -> bool:
    """Whether the files at all depths below `folder` may form one layout."""
    if folder != layout.base:
        return True
    inner = subfolders(layout.disk, folder)
    return len(inner) > 1 and all(
        layout.is_free(at) and not names.is_stage_name(at.name) for at in inner
    )


def _claims(spec: SourceSpec, file: str) -> bool:
    """Whether a source's own `pattern` or `suffix` picks this file."""
    pattern = spec.pattern or f"*{spec.suffix or ''}"
    return pattern != "*" and case_namer(SourceSpec(spec.path, pattern=pattern))(file) is not None
