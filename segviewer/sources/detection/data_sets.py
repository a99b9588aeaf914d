"""Recognises the public data sets whose ids need rules of their own."""

import re

from segviewer.model.config import REFERENCE
from segviewer.sources.detection.draft import Draft
from segviewer.sources.detection.samples import Kind, samples
from segviewer.sources.formats import cityscapes

_CITYSCAPES_NAME = re.compile(r"_gt(?:Fine|Coarse)_(labelIds|labelTrainIds|instanceIds)\.png")
_CITYSCAPES_FORMATS = {
    "labelIds": "cityscapes",
    "labelTrainIds": "cityscapes-train",
    "instanceIds": "cityscapes-instances",
}
_DAVIS_FOLDER = re.compile(r"(^|/)(Annotations\w*|480p|1080p|Full-Resolution)$")
_DAVIS_FRAME = re.compile(r"[^/]+/[0-9]{5}")


def recognise_data_sets(draft: Draft) -> None:
    if REFERENCE in draft.catalog.places:
        _recognise_davis(draft)
        _recognise_cityscapes(draft)


def _recognise_davis(draft: Draft) -> None:
    place = draft.catalog.places[REFERENCE]
    if draft.config.task not in (None, "mask") or not draft.catalog.is_folder(REFERENCE):
        return
    spec = place.spec
    is_plain = not (spec.format or spec.select or spec.ids or spec.per == "image")
    if is_plain and _DAVIS_FOLDER.search(place.path.as_posix()):
        keys = draft.catalog.keys(REFERENCE)
        if keys and all(map(_DAVIS_FRAME.fullmatch, keys)):
            note = (
                f"{draft.label(REFERENCE)} is laid out as DAVIS: a case is one object in a frame."
            )
            draft.set_source(REFERENCE, note, format="davis")
    if draft.catalog.places[REFERENCE].format == "davis":
        draft.set("", task="mask")
        if any(each.values - {255} for each in samples(draft.catalog, REFERENCE, 2)):
            draft.set_ignore(255, "DAVIS marks void so")


def _named_format(draft: Draft, name: str) -> str | None:
    locator = draft.catalog.folder(name).locate(min(draft.catalog.keys(name), default=""))
    found = _CITYSCAPES_NAME.search(locator.label) if locator else None
    return _CITYSCAPES_FORMATS[found[1]] if found else None


def _recognise_cityscapes(draft: Draft) -> None:
    places, config = draft.catalog.places, draft.config
    if places[REFERENCE].spec.format is None and draft.catalog.is_folder(REFERENCE):
        specs = [place.spec for place in places.values()]
        numbers = any(isinstance(each, int) for each in places[REFERENCE].spec.select)
        has_own_ids = numbers or any(spec.ids or spec.shift for spec in specs)
        is_left_open = config.classes in (None, "cityscapes") and not has_own_ids
        if is_left_open and (format := _named_format(draft, REFERENCE)):
            note = f"{draft.label(REFERENCE)} is Cityscapes, scored as its 19 train ids."
            draft.set_source(REFERENCE, note, format=format)
    if draft.catalog.places[REFERENCE].format not in cityscapes.RULES:
        return
    task = config.task or ("mask" if places[REFERENCE].spec.select else "labels")
    draft.set("", task=task, classes=config.classes or "cityscapes")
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
    formats = "cityscapes", "cityscapes-train"
    format, other = formats if is_label_ids else formats[::-1]
    note = (
        f"{draft.label(name)} is read as Cityscapes {'label' if is_label_ids else 'train'} ids, by "
        f'its values; `format = "{other}"` says otherwise.'
    )
    draft.set_source(name, note, format=format)
