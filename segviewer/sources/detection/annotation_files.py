"""Finds the files that each hold a whole source, such as a COCO file."""

import re
from dataclasses import dataclass
from pathlib import Path

from segviewer.model.config import REFERENCE
from segviewer.sources.catalog import format_at
from segviewer.sources.detection import names
from segviewer.sources.formats import registry
from segviewer.sources.formats.base import Format
from segviewer.sources.formats.glance import Glance
from segviewer.sources.formats.referring_parquet import holds_command_columns
from segviewer.sources.json_files import parse_json_text
from segviewer.sources.place import Disk
from segviewer.sources.text_files import read_text
from segviewer.support.errors import InputError

_MOST_FILES_TRIED = 40
_MOST_PROJECT_EXPORTS = 3
_EXPECTED_NAMES = (*names.FIRST_STAGES, "instances", REFERENCE)


@dataclass(frozen=True)
class AnnotationFile:
    path: Path
    format: Format

    @property
    def name(self) -> str:
        return self.path.stem


def annotation_files(disk: Disk, folder: Path) -> list[AnnotationFile]:
    """The annotation files that lie directly in `folder` and hold masks."""
    return [file for file in _recognised(disk, folder) if not _lacks_masks(disk, file)]


def files_without_masks(disk: Disk, folder: Path) -> list[Path]:
    """The files that look like sources, but hold only boxes, captions or lists of pictures."""
    return [file.path for file in _recognised(disk, folder) if _lacks_masks(disk, file)]


def _recognised(disk: Disk, folder: Path) -> list[AnnotationFile]:
    extensions = registry.file_extensions()
    paths = [
        folder / name
        for name in disk.entries(folder)[1]
        if name.lower().endswith(extensions) and not name.startswith("segviewer-")
    ]
    found = []
    for path in paths[:_MOST_FILES_TRIED]:
        format = _format_of(disk, path)
        if format and not format.file_per_picture:
            found.append(AnnotationFile(path, format))
    # Label Studio exports either one file, or a file for each picture.
    others = [file for file in found if file.format.name != "label-studio"]
    return others if len(found) - len(others) > _MOST_PROJECT_EXPORTS else found


def _format_of(disk: Disk, path: Path) -> Format | None:
    name = format_at(disk, path)
    # A damaged or empty file with one of these names must be reported, not passed over.
    if name is None and path.stem.lower() in _EXPECTED_NAMES:
        name = registry.assumed_format(path)
    if name is None or (name == "parquet" and not holds_command_columns(path)):
        return None
    return registry.format_named(name)


def _lacks_masks(disk: Disk, file: AnnotationFile) -> bool:
    pattern = file.format.mask_pattern
    if pattern is None or file.path.suffix.lower() != ".json":
        return False
    return disk.once(("lacks masks", file.path), lambda: _is_sound_but_has_no_mask(file, pattern))


def _is_sound_but_has_no_mask(file: AnnotationFile, mask: re.Pattern[str]) -> bool:
    glance = Glance(file.path)
    if mask.search(glance.text):
        return False
    # A model that found nothing still leaves a file of results.
    if names.is_stage_name(file.name) and glance.has_any("annotations"):
        return False
    try:
        text = read_text(file.path)
        return not mask.search(text) and bool(parse_json_text(text))
    except InputError:
        return False


def subfolders(disk: Disk, folder: Path) -> list[Path]:
    """Leaves out any bundle that was exported into its corpus."""
    found = (folder / name for name in disk.entries(folder)[0])
    return [path for path in found if not (path / "checksums.json").exists()]


def holds_annotation_files(disk: Disk, folder: Path) -> bool:
    """Whether it is a folder of sources, like COCO's `annotations`, rather than a source."""
    if not folder.name.lower().startswith("annotation"):
        return False
    return any(file.format.name != "label-studio" for file in _recognised(disk, folder))


def loose_shapes(disk: Disk, folder: Path) -> str | None:
    """The format of the files lying directly in `folder`, if each holds one picture's shapes."""
    if any(file.format.name == "label-studio" for file in annotation_files(disk, folder)):
        return None
    format = registry.folder_format(folder, disk.entries(folder)[1])
    return None if format == "folder" else format


def companion_of(disk: Disk, folder: Path) -> Path | None:
    """The annotation file that `folder` is part of, as a panoptic file's pictures are."""
    file = Path(f"{folder}.json")
    name = format_at(disk, file)
    companion = registry.format_named(name).companion if name else None
    return file if companion and companion(file) == folder else None
