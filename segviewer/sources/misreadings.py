"""Notices, as a corpus opens, files whose names or pixels show that a source is misread."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from segviewer.model.case import Locator
from segviewer.model.config import PHOTOS, REFERENCE, TRIMAPS
from segviewer.model.problem import Problem, suspect_reading
from segviewer.model.text import counted, natural_key
from segviewer.sources.base import Source
from segviewer.sources.catalog import Catalog
from segviewer.sources.detection.samples import file_samples, samples
from segviewer.sources.folder import below, case_namer, is_mask_name, refusal
from segviewer.sources.pairing import picture_folders

_LOSSY = (".jpg", ".jpeg", ".webp")
# What labelling tools and file managers add to the name of a second file.
_NUMBERED = re.compile(r"(.+?)(?:[-_ ][0-9]{1,2}| ?\([0-9]+\)|[-_ ]+copy)", re.IGNORECASE)
_ENDING = re.compile(r"(.+)([-_. ][^-_. /]+)")
_MOST_ENDINGS_SAMPLED = 10


def with_picture_folders_refused(sources: dict[str, Source]) -> dict[str, Source]:
    """Where a source has a folder of masks for each picture, each becomes an error, not cases."""
    refused = dict(sources)
    for name, source in sources.items():
        if name in (PHOTOS, TRIMAPS) or source.format != "folder":
            continue
        for other in sources.values():
            if other is not source and (found := picture_folders(source.case_ids, other.case_ids)):
                refused[name] = _refusing(source, found)
                break
    return refused


def _refusing(source: Source, masks_by_picture: dict[str, int]) -> Source:
    def locate(case_id: str) -> Locator | None:
        if case_id not in masks_by_picture:
            return None
        return refusal(
            below(source.label, case_id),
            f"It is a folder of {counted(masks_by_picture[case_id], 'mask')} for one picture, as "
            "SAM's script writes, and a case has one mask.",
            "Save the chosen mask, or the union of them all, as one file named after the picture.",
        )

    return replace(source, case_ids=masks_by_picture.keys(), locate=locate, problems=())


def misreadings(catalog: Catalog, sources: dict[str, Source], cases: set[str]) -> list[Problem]:
    """`sources` are the catalog's, once they are paired and divided into `cases`."""
    problems: list[Problem] = []
    for name in sources.keys() & catalog.places.keys() - {PHOTOS, TRIMAPS}:
        problems += _no_name_pairs(catalog, sources, name)
        if catalog.is_folder(name):
            problems += _photos_as_masks(catalog, name)
        if catalog.places[name].format == "folder":
            problems += _further_masks(catalog, sources, name)
    named = {problem.file for problem in problems}
    for name in (PHOTOS, TRIMAPS):
        if name in sources:
            strays = _strays(catalog, sources[name], cases)
            problems += [problem for problem in strays if problem.file not in named]
    return sorted(problems)


def _no_name_pairs(catalog: Catalog, sources: dict[str, Source], name: str) -> Iterator[Problem]:
    if name == REFERENCE or REFERENCE not in sources or not catalog.is_folder(name):
        return
    own, wanted = sources[name].case_ids, sources[REFERENCE].case_ids
    if own and wanted and own is not wanted and set(own).isdisjoint(wanted):
        yield suspect_reading(
            name,
            f"No name in stage {name} pairs with the reference: it has {_first(own)!r}, and the "
            f"reference has {_first(wanted)!r}.",
            "Set `suffix` or `pattern` on the source whose names have more, or rename its files.",
            file=sources[name].label,
        )


def _first(names: Collection[str]) -> str:
    return min(names, key=natural_key)


def _photos_as_masks(catalog: Catalog, name: str) -> Iterator[Problem]:
    """Reading refuses a lossless photo, but would cut a JPEG at mid-range."""
    place, source = catalog.places[name], catalog.folder(name)
    locator = source.locate(min(source.case_ids, default=""))
    if locator is None or not locator.label.lower().endswith(_LOSSY):
        return
    found = samples(catalog, name, 3)
    if found and all(sample.is_photo for sample in found) and not place.spec.channel:
        yield suspect_reading(
            name,
            "Its files look like photos, not masks.",
            "Give it as --images or `images`. If they are masks, set `confirmed = true` on it.",
            file=place.label,
        )


def _further_masks(catalog: Catalog, sources: dict[str, Source], name: str) -> Iterator[Problem]:
    """Some data sets save a picture's second object as `a_mask_1.png`, beside `a_mask.png`."""
    place, own = catalog.places[name], catalog.folder(name)
    elsewhere = [
        source.case_ids for other, source in sources.items() if other not in (name, PHOTOS)
    ]
    files = catalog.disk.files(place.path)
    cases = sources[name].case_ids
    if len(files) == len(cases) and (
        not elsewhere or cases is elsewhere[0] or cases == elsewhere[0]
    ):
        return
    case_of = case_namer(place.spec)
    for file in filter(is_mask_name, files):
        stem, _, extension = file.rpartition(".")
        if not (numbered := _NUMBERED.fullmatch(stem)):
            continue
        first = own.locate(case_of(f"{numbered[1]}.{extension}") or "")
        if not first or first.label != below(place.label, f"{numbered[1]}.{extension}"):
            continue
        is_a_case = case_of(file) is not None
        if is_a_case and (not elsewhere or any(case_of(file) in ids for ids in elsewhere)):
            continue
        yield suspect_reading(
            name,
            f"It appears to be a further mask of one picture ({first.label}), and is not united "
            "with the first.",
            "Unite the masks of each picture in one file, or move this one out of the folder.",
            file=below(place.label, file),
        )


def _strays(catalog: Catalog, source: Source, cases: set[str]) -> Iterator[Problem]:
    """The photos or trimaps that belong to no case."""
    is_mask: dict[str, bool] = {}
    for stray in sorted(set(source.case_ids) - cases):
        if not (locator := source.locate(stray)):
            continue
        cause = "No mask has this name, so it was skipped."
        remedy = "If it should be scored, add its masks."
        found = _ENDING.fullmatch(stray)
        if found and found[1] in cases:
            ending = found[2]
            if ending not in is_mask and len(is_mask) < _MOST_ENDINGS_SAMPLED:
                is_mask[ending] = _is_mask(catalog, source.name, locator)
            if is_mask.get(ending):
                cause = f"It appears to be another mask of a case ({found[1]}), and was skipped."
                remedy = f'To score such files, list a stage with `pattern = "*{ending}"`.'
        yield Problem("", source.name, locator.label, cause, remedy, "warning")


def _is_mask(catalog: Catalog, name: str, locator: Locator) -> bool:
    if name not in catalog.places or not locator.path:
        return False
    found = list(file_samples(catalog.disk, catalog.disk.root, [locator.path]))
    return bool(found) and found[0].has_zero and bool(found[0].values)
