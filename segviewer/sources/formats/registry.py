"""Every input format, and how a file or a folder is told to be of one."""

import heapq
from pathlib import Path

from segviewer.model.results import unknown_name
from segviewer.sources.formats import (
    cityscapes,
    coco_listing,
    cvat,
    davis,
    grefcoco,
    label_studio,
    labelme,
    mask_files,
    referring_parquet,
    referring_rows,
    rle_csv,
    sa1b,
    yolo,
)
from segviewer.sources.formats.base import Content, Format
from segviewer.sources.formats.glance import FILES_TRIED, Glance

FORMATS: list[Format] = [
    mask_files.FORMAT,
    davis.FORMAT,
    *cityscapes.FORMATS,
    grefcoco.FORMAT,
    referring_rows.FORMAT,
    sa1b.FORMAT,
    *coco_listing.FORMATS,
    labelme.FORMAT,
    label_studio.FORMAT,
    cvat.FORMAT,
    yolo.FORMAT,
    rle_csv.FORMAT,
    referring_parquet.FORMAT,
]
"""The first format that recognises a file has it, so the more particular ones come first."""


def format_names() -> list[str]:
    return [format.name for format in FORMATS]


def format_named(name: str) -> Format:
    for format in FORMATS:
        if format.name == name:
            return format
    raise unknown_name("format", name, format_names())


def file_extensions() -> tuple[str, ...]:
    """The extensions of the files that can be a whole source."""
    return tuple({end for format in FORMATS if format.reads_file for end in format.extensions})


def file_format(path: Path) -> str | None:
    """The name of the format that recognises a file, if any does."""
    glance, extension = Glance(path), path.suffix.lower()
    for format in FORMATS:
        if extension in format.extensions and format.recognise and format.recognise(glance):
            return format.name
    return None


def assumed_format(path: Path, *, wants_commands: bool = False) -> str | None:
    """For a file that no format recognises, the one that can best say what is wrong with it."""
    fitting = [format for format in FORMATS if path.suffix.lower() in format.assumed_for]
    fitting.sort(key=lambda format: (format.content is Content.COMMANDS) != wants_commands)
    return fitting[0].name if fitting else None


def folder_format(folder: Path, files: list[str]) -> str:
    """The name of a folder's format. It holds mask files unless another format recognises it."""
    # One search of all the names is far quicker than a loop, and most folders hold only masks.
    names = "\n".join(files).lower() + "\n"
    for format in FORMATS:
        if not format.reads_folder:
            continue
        has_its_files = any(f"{extension}\n" in names for extension in format.extensions)
        if has_its_files and _recognises_folder(format, folder, files):
            return format.name
    return mask_files.FORMAT.name


def _recognises_folder(format: Format, folder: Path, files: list[str]) -> bool:
    if format.recognise_folder:
        return format.recognise_folder(folder, files)
    own = (name for name in files if name.lower().endswith(format.extensions))
    first = heapq.nsmallest(FILES_TRIED, own)
    return any(file_format(folder / name) == format.name for name in first)
