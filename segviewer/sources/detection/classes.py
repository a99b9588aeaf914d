"""Finds the class list, and a colour table for each source that needs one."""

import re
from pathlib import Path

from segviewer.pixels.channels import parse_color
from segviewer.sources.class_files import ClassFile, read_class_file
from segviewer.sources.classes import VOID
from segviewer.sources.detection.content import Kind
from segviewer.sources.detection.draft import Draft
from segviewer.sources.detection.samples import lead_samples, most_are, source_samples
from segviewer.sources.standard_classes import STANDARD_CLASSES, VOID_COLORS
from segviewer.support.errors import InputError

_CLASS_FILE = re.compile(
    r"(.*[-_. ])?(class(es)?|label(s|map)?|id2label|categories|objectinfo[0-9]*|colou?r(s|map)?"
    r"|palette)([-_. ]?(names?|ids?|dict|map|list|to|colou?rs?|seg))*\.(txt|json|csv|tsv|names)",
    re.IGNORECASE,
)
_MAX_CLASS_FILE_BYTES = 1 << 20


def find_classes(draft: Draft, base: Path) -> None:
    sources = draft.mask_sources
    if not sources or draft.catalog.is_commands(sources[0]):
        return
    if draft.config.task != "labels" and not any(draft.spec(name).select for name in sources):
        return
    coloured = [
        name
        for name in sources
        if draft.spec(name).colors is None and most_are(source_samples(draft, name), Kind.COLOURS)
    ]
    files = _class_files(draft, base) if coloured or draft.config.classes is None else {}
    for name in coloured:
        _find_colour_table(draft, name, files)
    lead = sources[0]
    has_own = draft.catalog.format(lead).numbers_classes or isinstance(draft.spec(lead).colors, str)
    if draft.config.classes is not None or has_own:
        return
    if files:
        path = next(iter(files))
        draft.set(f"The classes are those in {path}.", classes=path)
    elif _looks_like_voc(draft):
        draft.set("The classes are named as in Pascal VOC; `classes` renames them.", classes="voc")


def _class_files(draft: Draft, base: Path) -> dict[str, ClassFile]:
    """The class lists near the lead source, by path, the nearest first."""
    disk, lead = draft.disk, draft.catalog.places[draft.mask_sources[0]]
    folders = [at for at in (lead.path.parent, base, disk.root) if at.is_relative_to(disk.root)]
    found = {}
    for folder in dict.fromkeys(folders):
        for name in filter(_CLASS_FILE.fullmatch, disk.entries(folder)[1]):
            path = folder / name
            try:
                if path.stat().st_size < _MAX_CLASS_FILE_BYTES:
                    found[disk.relative(path)] = read_class_file(path)
            except (InputError, OSError):
                draft.notes.append(f"{disk.label(path)} is no class list; it is left out.")
    return found


def _looks_like_voc(draft: Draft) -> bool:
    if not draft.catalog.places[draft.mask_sources[0]].path.name.startswith("SegmentationClass"):
        return False
    own, known = lead_samples(draft), {*STANDARD_CLASSES["voc"], VOID}
    is_voc = all(sample.has_voc_palette and sample.values <= known for sample in own)
    return is_voc and any(VOID in sample.values for sample in own)


def _find_colour_table(draft: Draft, name: str, files: dict[str, ClassFile]) -> None:
    label = draft.label(name)
    if shared := draft.spec(draft.mask_sources[0]).colors:
        draft.set_source(name, f"{label} is read by the same colour table.", colors=shared)
        return
    seen = {colour for sample in source_samples(draft, name) for colour in sample.values}
    tables = {path: [c.color for c in file.classes.values()] for path, file in files.items()}
    for standard, classes in STANDARD_CLASSES.items():
        tables[standard] = [*(entry.color for entry in classes.values()), *VOID_COLORS[standard]]
    for table, colours in tables.items():
        known = seen & {parse_color(colour) for colour in colours if colour}
        # The user's own table need only hold some; files with other colours are then reported.
        if known == seen or (known and table not in STANDARD_CLASSES):
            note = f"The colours of {label} are read by the table {table}."
            draft.set_source(name, note, colors=table)
            return
    draft.notes.append(f"{label} holds colours, and no colour table was found; set `colors` on it.")
