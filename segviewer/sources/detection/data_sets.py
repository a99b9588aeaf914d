"""Recognises the public data sets whose ids need rules of their own."""

import re

from segviewer.model.config import PHOTOS, REFERENCE
from segviewer.sources.detection.content import Kind
from segviewer.sources.detection.draft import Draft
from segviewer.sources.detection.samples import samples
from segviewer.sources.formats import cityscapes

_CITYSCAPES_NAME = re.compile(r"_gt(?:Fine|Coarse)_(labelIds|labelTrainIds|instanceIds)(?=\.png)")
_CITYSCAPES_FORMATS = {
    "labelIds": "cityscapes",
    "labelTrainIds": "cityscapes-train",
    "instanceIds": "cityscapes-instances",
}
_DAVIS_FOLDER = re.compile(r"(^|/)(Annotations\w*|480p|1080p|Full-Resolution)$")
_DAVIS_FRAME = re.compile(r"[^/]+/[0-9]{5}")
_OBJECT_ID = re.compile(r".+-[0-9]+")


def pick_cityscapes_files(draft: Draft) -> None:
    """Its folders hold several files for each case, of which one is read."""
    for name, place in draft.catalog.places.items():
        if name == PHOTOS or place.spec.pattern or not draft.catalog.is_folder(name):
            continue
        listing = "\n".join(place.files)
        endings = {found[1]: found[0] for found in _CITYSCAPES_NAME.finditer(listing)}
        has_others = len(endings) > 1 or "_color.png" in listing or "_polygons.json" in listing
        if not (endings and has_others):
            continue
        kinds = [kind for kind in _CITYSCAPES_FORMATS if kind in endings]
        stated = [kind for kind in kinds if _CITYSCAPES_FORMATS[kind] == place.format]
        ending = place.spec.suffix or endings[(stated or kinds)[0]]
        note = f"Of each case's files in {draft.label(name)}, the one ending in {ending} is read."
        draft.set_source(name, note, pattern=f"*{ending}", suffix=None)


def names_objects(draft: Draft, name: str) -> bool:
    """Whether a stage's files are named after single objects, as `<picture>-<object>`."""
    catalog = draft.catalog
    if REFERENCE not in catalog.places or not catalog.is_folder(name):
        return False
    pictures = catalog.listing(REFERENCE).object_prefixes
    keys = filter(_OBJECT_ID.fullmatch, catalog.keys(name))
    return any(key.rpartition("-")[0] in pictures for key in keys)


def choose_object_cases(draft: Draft) -> None:
    """Where the reference lists objects, a case is one of them unless a stage cannot tell."""
    catalog = draft.catalog
    if REFERENCE not in catalog.places or draft.config.task != "mask":
        return
    if not catalog.format(REFERENCE).lists_objects or draft.spec(REFERENCE).per:
        return
    reference = catalog.listing(REFERENCE)
    for name in catalog.stages:
        stage = catalog.listing(name)
        if stage.keys and not stage.is_joined_to(reference) and not names_objects(draft, name):
            note = f"A case is a whole photo, since {draft.label(name)} has one mask for each."
            draft.set_source(REFERENCE, note, per="image")
            return
    draft.notes.append('A case is one annotation; `per = "image"` on the reference unites them.')


def recognise_data_sets(draft: Draft) -> None:
    if REFERENCE in draft.catalog.places:
        if draft.spec(REFERENCE).per != "image":
            _recognise_davis(draft)
        _recognise_cityscapes(draft)


def unite_davis_objects(draft: Draft) -> None:
    """With `per = "image"`, frames may be label maps, so this waits until the task is known."""
    if REFERENCE in draft.catalog.places and draft.spec(REFERENCE).per == "image":
        _recognise_davis(draft)


def _recognise_davis(draft: Draft) -> None:
    place = draft.catalog.places[REFERENCE]
    if draft.config.task not in (None, "mask") or not draft.catalog.is_folder(REFERENCE):
        return
    spec = place.spec
    is_plain = not (spec.format or spec.select or spec.ids)
    if is_plain and _DAVIS_FOLDER.search(place.path.as_posix()):
        keys = draft.catalog.keys(REFERENCE)
        if keys and all(map(_DAVIS_FRAME.fullmatch, keys)):
            case = "a whole frame" if spec.per == "image" else "one object in a frame"
            note = f"{draft.label(REFERENCE)} is laid out as DAVIS: a case is {case}."
            draft.set_source(REFERENCE, note, format="davis")
    if draft.catalog.places[REFERENCE].format == "davis":
        draft.set(task="mask")
        if any(each.values - {255} for each in samples(draft.catalog, REFERENCE, 2)):
            draft.set_ignore(255, "DAVIS marks void so")


def _named_format(draft: Draft, name: str) -> str | None:
    locator = draft.catalog.folder(name).locate(min(draft.catalog.keys(name), default=""))
    found = _CITYSCAPES_NAME.search(locator.label) if locator else None
    return _CITYSCAPES_FORMATS[found[1]] if found else None


def _may_be_cityscapes(draft: Draft) -> bool:
    """Whether the user has left the reference's format and all ids for detection to decide."""
    reference = draft.spec(REFERENCE)
    if reference.format is not None or not draft.catalog.is_folder(REFERENCE):
        return False
    selects_ids = any(isinstance(choice, int) for choice in reference.select)
    maps_ids = any(place.spec.ids or place.spec.shift for place in draft.catalog.places.values())
    return draft.config.classes in (None, "cityscapes") and not (selects_ids or maps_ids)


def _recognise_cityscapes(draft: Draft) -> None:
    places, config = draft.catalog.places, draft.config
    if _may_be_cityscapes(draft) and (format := _named_format(draft, REFERENCE)):
        note = f"{draft.label(REFERENCE)} is Cityscapes, scored as its 19 train ids."
        draft.set_source(REFERENCE, note, format=format)
    if draft.catalog.places[REFERENCE].format not in cityscapes.RULES:
        return
    task = config.task or ("mask" if places[REFERENCE].spec.select else "labels")
    draft.set(task=task, classes=config.classes or "cityscapes")
    if task == "labels":
        draft.set_ignore(cityscapes.VOID, "Cityscapes does not evaluate those classes")
    for name in draft.catalog.stages:
        spec = places[name].spec
        if not (spec.format or spec.ids or spec.shift) and (task == "labels" or spec.select):
            _choose_stage_ids(draft, name)


def _choose_stage_ids(draft: Draft, name: str) -> None:
    seen = [each for each in samples(draft.catalog, name, 6) if each.kind is Kind.IDS]
    if not seen:
        return
    found = {value for each in seen for value in each.values} - {cityscapes.VOID}
    has_zero = any(each.has_zero for each in seen)
    is_label_ids = max(found, default=0) >= len(cityscapes.LABEL_IDS) or (
        not has_zero and found <= set(cityscapes.LABEL_IDS)
    )
    if is_label_ids:
        kind, format, other = "label", "cityscapes", "cityscapes-train"
    else:
        kind, format, other = "train", "cityscapes-train", "cityscapes"
    note = (
        f"{draft.label(name)} is read as Cityscapes {kind} ids, by its values; "
        f'`format = "{other}"` says otherwise.'
    )
    draft.set_source(name, note, format=format)
