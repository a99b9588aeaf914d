"""Decides the task, the class list and the ignore value from what the sources hold."""

import re
from collections.abc import Iterator
from pathlib import Path

from segviewer.model.config import REFERENCE, TRIMAPS
from segviewer.pixels.channels import parse_color
from segviewer.sources.class_files import IGNORE_LABEL, ClassFile, read_class_file
from segviewer.sources.classes import VOID, is_object
from segviewer.sources.detection import names
from segviewer.sources.detection.draft import Draft
from segviewer.sources.detection.samples import Kind, Sample, samples
from segviewer.sources.standard_classes import STANDARD_CLASSES, VOID_COLORS
from segviewer.support.errors import InputError

_LEAD_SAMPLES, _STAGE_SAMPLES = 12, 3
_CLASS_FILE = re.compile(
    r"(.*[-_. ])?(class(es)?|label(s|map)?|id2label|categories|objectinfo[0-9]*|colou?r(s|map)?"
    r"|palette)([-_. ]?(names?|ids?|dict|map|list|to|colou?rs?|seg))*\.(txt|json|csv|tsv|names)",
    re.IGNORECASE,
)
_MAX_CLASS_FILE_BYTES = 1 << 20
_VOID_NAMES = ("void", "ignore", "ignored", "unlabeled", "unlabelled")
_MATTE_WORDS = {"alpha", "alphas", "pha", "matte", "mattes"}
_ON = {1, 255, 65535, 0xFFFFFF}


def _mask_sources(draft: Draft) -> list[str]:
    """The reference, or else the first stage, leads."""
    catalog = draft.catalog
    return [REFERENCE] * (REFERENCE in catalog.places) + catalog.stages


def _samples(draft: Draft, name: str) -> list[Sample]:
    leads = name == _mask_sources(draft)[0]
    return samples(draft.catalog, name, _LEAD_SAMPLES if leads else _STAGE_SAMPLES)


def _most(found: list[Sample], *kinds: Kind) -> bool:
    return sum(each.kind in kinds for each in found) * 2 > len(found)


def choose_task(draft: Draft) -> None:
    if draft.config.task is not None:
        return
    task, why = _task(draft) if _mask_sources(draft) else ("mask", "")
    draft.set(why and f'The task is "{task}": {why}.', task=task)
    if task != "mask" or not why:
        return
    lead = _mask_sources(draft)[0]
    marked = [each for each in _samples(draft, lead) if each.values]
    spec = draft.catalog.places[lead].spec
    rimmed = sum(each.values == {1, VOID} for each in marked) * 2 > len(marked)
    if lead == REFERENCE and rimmed and spec.ignore is None and spec.threshold is None:
        draft.set_ignore(VOID, "the masks hold 0, 1 and 255")
    for name in _mask_sources(draft):
        is_soft = _most(_samples(draft, name), Kind.SOFT)
        if is_soft and draft.catalog.places[name].spec.threshold is None:
            note = f"{draft.label(name)} holds probabilities; set `threshold` on it to score them."
            draft.notes.append(note)


def _task(draft: Draft) -> tuple[str, str]:
    catalog, config = draft.catalog, draft.config
    lead, *others = sources = _mask_sources(draft)
    place, label = catalog.places[lead], draft.label(lead)
    specs = [catalog.places[name].spec for name in sources]
    if any(spec.select or spec.threshold is not None or spec.per == "object" for spec in specs):
        return "mask", "a source has `select`, `threshold` or `per`"
    rest = [each for name in others for each in _samples(draft, name)]
    if catalog.is_commands(lead):
        return "mask", f"{label} holds the targets of commands"
    if not catalog.is_folder(lead):
        return _task_of_shapes(draft, lead, rest)
    own = _samples(draft, lead)
    if TRIMAPS in catalog.places:
        return "matte", "there are trimaps"
    is_named_matte = _MATTE_WORDS.intersection(names.words(place.spec.pattern or place.path.name))
    if is_named_matte and _most(own, Kind.SOFT, Kind.LOSSY):
        return "matte", f"{label} holds levels of alpha"
    if _most(own, Kind.SOFT) and (_most(rest, Kind.SOFT) or not rest):
        return "matte", f"{label} holds levels between 0 and full"
    if config.classes or any(spec.colors for spec in specs):
        return "labels", "the corpus has classes"
    if _are_label_maps(own, rest):
        return "labels", f"{label} holds several ids or colours"
    return "mask", f"{label} holds mostly binary masks"


def _task_of_shapes(draft: Draft, lead: str, rest: list[Sample]) -> tuple[str, str]:
    catalog, label = draft.catalog, draft.label(lead)
    if _are_label_maps(rest, []):
        return "labels", "the stages hold several ids"
    marked = [each for each in rest if each.values or each.kind is not Kind.IDS]
    if marked and not any(each.values == {1} for each in marked):
        return "mask", f"the stages hold binary masks, so the shapes in {label} are united"
    format, classes = catalog.format(lead), catalog.listing(lead).classes
    if format.lists_objects and not classes.unlabelled_is_void:
        return "mask", f"{label} holds {format.title} objects"
    if sum(map(is_object, classes.specs)) > 1:
        return "labels", f"{label} has several classes"
    return "mask", f"{label} has one class"


def _are_label_maps(own: list[Sample], rest: list[Sample]) -> bool:
    """By a vote, since a few damaged files must not change the task."""
    marked = [each for each in own + rest if each.values]
    ids = {value for each in own if each.kind is Kind.IDS for value in each.values - {VOID}}

    def has_classes(sample: Sample) -> bool:
        if sample.kind is not Kind.IDS:
            return len(sample.values) > 1
        return len(sample.values - {VOID}) > 1 or (len(ids) > 1 and bool(sample.values - _ON))

    votes = sum(map(has_classes, marked))
    against = sum(len(each.values) == 1 and each.values <= _ON - {1} for each in marked)
    return any(map(has_classes, own)) and votes > against and votes * 3 > len(marked)


def _class_files(draft: Draft, base: Path) -> Iterator[tuple[str, ClassFile]]:
    disk, lead = draft.disk, draft.catalog.places[_mask_sources(draft)[0]]
    folders = [at for at in (lead.path.parent, base, disk.root) if at.is_relative_to(disk.root)]
    for folder in dict.fromkeys(folders):
        for name in filter(_CLASS_FILE.fullmatch, disk.entries(folder)[1]):
            try:
                if (folder / name).stat().st_size < _MAX_CLASS_FILE_BYTES:
                    yield disk.relative(folder / name), read_class_file(folder / name)
            except (InputError, OSError):
                draft.notes.append(f"{disk.label(folder / name)} is no class list; it is left out.")


def find_classes(draft: Draft, base: Path) -> None:
    if draft.config.task != "labels" and not any(
        at.spec.select for at in draft.catalog.places.values()
    ):
        return
    if not (sources := _mask_sources(draft)) or draft.catalog.is_commands(sources[0]):
        return
    catalog, lead = draft.catalog, sources[0]
    files = dict(_class_files(draft, base)) if draft.config.classes is None else {}
    for name in sources:
        if catalog.places[name].spec.colors is None and _most(_samples(draft, name), Kind.COLOURS):
            _find_colours(draft, name, files or dict(_class_files(draft, base)))
    numbers_itself = catalog.format(lead).numbers_classes
    has_colours = isinstance(draft.catalog.places[lead].spec.colors, str)
    if draft.config.classes is None and not (numbers_itself or has_colours):
        own = _samples(draft, lead)
        if files:
            path = next(iter(files))
            draft.set(f"The classes are those in {path}.", classes=path)
        elif catalog.places[lead].path.name.startswith("SegmentationClass") and _looks_like_voc(
            own
        ):
            draft.set(
                "The classes are named as in Pascal VOC; `classes` renames them.", classes="voc"
            )
    if draft.config.task == "labels" and lead == REFERENCE:
        _find_ignore(draft, files)


def _looks_like_voc(own: list[Sample]) -> bool:
    known = {*STANDARD_CLASSES["voc"], VOID}
    is_voc = all(each.has_voc_palette and each.values <= known for each in own)
    return is_voc and any(VOID in each.values for each in own)


def _find_colours(draft: Draft, name: str, files: dict[str, ClassFile]) -> None:
    """A table must hold most of the colours seen; the files with others are reported."""
    seen = {colour for each in _samples(draft, name) for colour in each.values}
    tables = {path: [c.color for c in file.classes.values()] for path, file in files.items()}
    for standard, classes in STANDARD_CLASSES.items():
        tables[standard] = [*(each.color for each in classes.values()), *VOID_COLORS[standard]]
    lead_colours = draft.catalog.places[_mask_sources(draft)[0]].spec.colors
    if lead_colours:
        note = f"{draft.label(name)} is read by the same colour table."
        return draft.set_source(name, note, colors=lead_colours)
    for table, colours in tables.items():
        known = seen & {parse_color(colour) for colour in colours if colour}
        if known == seen or (known and table not in STANDARD_CLASSES):
            note = f"The colours of {draft.label(name)} are read by the table {table}."
            return draft.set_source(name, note, colors=table)
    note = f"{draft.label(name)} holds colours, and no colour table was found; set `colors` on it."
    return draft.notes.append(note)


def _find_ignore(draft: Draft, files: dict[str, ClassFile]) -> None:
    catalog, classes = draft.catalog, draft.config.classes
    place, own = catalog.places[REFERENCE], _samples(draft, REFERENCE)
    colours = place.spec.colors
    table = next(
        (files[at] for at in (colours, classes) if isinstance(at, str) and at in files), None
    )
    if table is None and isinstance(at := colours or classes, str) and at not in STANDARD_CLASSES:
        table = read_class_file(draft.disk.resolve(at))
    listed = {n: each.name for n, each in table.classes.items()} if table else {}
    is_class = VOID in listed or (isinstance(classes, dict) and str(VOID) in classes)
    named = catalog.listing(REFERENCE).classes
    if named.unlabelled_is_void:
        taken = named.own_ids.values()
        unused = next(each for each in (0, VOID, 65535, 2**32 - 1) if each not in taken)
        draft.set_ignore(unused, "no panoptic segment covers them")
    elif not catalog.is_folder(REFERENCE):
        if IGNORE_LABEL in named.specs:
            draft.set_ignore(VOID, f"they are labelled {IGNORE_LABEL}")
    elif place.spec.ignore is not None:
        draft.set_ignore(VOID, "the reference's own `ignore` is stored so")
    elif void := [number for number, name in listed.items() if name.lower() in _VOID_NAMES]:
        draft.set_ignore(void[0], f"the class list calls them {listed[void[0]]}")
    elif isinstance(colours, str) and colours in STANDARD_CLASSES:
        draft.set_ignore(VOID, "their colours are void")
    elif _is_ade20k(draft) and not place.spec.shift:
        draft.set_ignore(0, "ADE20K leaves them unlabelled")
    elif not is_class and (classes == "voc" or _holds_void(own)):
        draft.set_ignore(VOID, "that is the usual value for void")


def _is_ade20k(draft: Draft) -> bool:
    classes = draft.config.classes
    has_list = isinstance(classes, str) and "objectinfo150" in classes.lower()
    return has_list or min(draft.catalog.keys(REFERENCE), default="").split("/")[-1][:4] == "ADE_"


def _holds_void(own: list[Sample]) -> bool:
    """255 is an id like any other where the ids run up to it, or it is the only one."""
    ids = {value for each in own if each.kind is Kind.IDS for value in each.values}
    return VOID in ids and 0 < max(ids - {VOID}, default=0) < VOID - 1 and not _are_levels(ids)


def _are_levels(ids: set[int]) -> bool:
    """Classes spread over the greys to be visible, such as 0, 128 and 255."""
    steps = len(ids)
    return all(abs(value - 255 * n / steps) <= 1.5 for n, value in enumerate(sorted(ids), 1))
