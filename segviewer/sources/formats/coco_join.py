"""Finds the photo of each COCO result, which tools name by an id, a file stem or a file name."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from segviewer.model.problem import Problem
from segviewer.pixels.run_lengths import mask_tools
from segviewer.sources.drawing import BadShape, Size, picture_key
from segviewer.sources.formats.coco_file import Annotation, CocoFile
from segviewer.sources.formats.coco_rle import Rle, to_rle
from segviewer.sources.json_files import parse_json_text
from segviewer.sources.pairing import loose_pairs, shares_any, tails
from segviewer.sources.place import Place
from segviewer.support.errors import InputError

_PICTURES_COMPARED = 30
_RECORDS_COMPARED = 20
_CLEARLY_BETTER_IOU = 0.15


def in_terms_of(place: Place, coco: CocoFile, reference: CocoFile) -> CocoFile:
    """A stage's records under the reference's image ids and categories."""
    if coco.pictures:
        coco = _by_listed_names(coco, reference)
    elif reference.pictures and not coco.pngs:
        coco = _joined_results(place, coco, reference)
    return replace(
        coco,
        pictures=coco.pictures or reference.pictures,
        keys=coco.keys or reference.keys,
        categories=coco.categories or reference.categories,
    )


def by_file_name(place: Place, coco: CocoFile, wanted: Collection[str]) -> CocoFile:
    """Results under their own file names, for a reference of another format that has `wanted`."""
    names = {_file_name(each) for each in _records(coco)} - {""}
    if coco.pictures or not names or place.spec.join == "id":
        return coco
    names_pair = shares_any(names, wanted) or bool(loose_pairs(names, wanted))
    if not names_pair and shares_any(coco.annotations, wanted):
        return coco
    return _regrouped(coco, lambda result: _file_name(result) or str(result.image_id))


def _by_listed_names(coco: CocoFile, reference: CocoFile) -> CocoFile:
    """For a stage that lists its images, and may number them in its own way."""
    by_key = {key: image_id for image_id, key in reference.keys.items()}
    moved = {own: by_key.get(key, own) for own, key in coco.keys.items()}
    # An id that belongs to another photo in the reference must not be taken for that photo.
    if any(key in by_key for key in coco.keys.values()):
        moved |= {own: f"{key} ({own})" for own, key in coco.keys.items() if key not in by_key}
    return replace(
        coco,
        pictures={moved[own]: each for own, each in coco.pictures.items()},
        keys={moved[own]: key for own, key in coco.keys.items()},
        annotations={moved.get(own, own): each for own, each in coco.annotations.items()},
        pngs={moved.get(own, own): png for own, png in coco.pngs.items()},
    )


class _NameIndex:
    """The reference's image ids by file name. A name that several images share finds none."""

    def __init__(self, reference: CocoFile) -> None:
        self._whole = {key: image_id for image_id, key in reference.keys.items()}
        stems = {image_id: key.rpartition("/")[2] for image_id, key in reference.keys.items()}
        self._stems = _unique(stems)
        self._numbers = _unique({image_id: _number(stem) for image_id, stem in stems.items()})

    def find(self, name: str) -> str | None:
        for tail in tails(name):
            if tail in self._whole:
                return self._whole[tail]
        stem = name.rpartition("/")[2]
        return self._stems.get(stem) or self._numbers.get(_number(stem))


def _unique(names: Mapping[str, str]) -> dict[str, str]:
    uses = Counter(names.values())
    return {name: image_id for image_id, name in names.items() if uses[name] == 1}


def _number(stem: str) -> str:
    """Ultralytics writes a stem of digits as a number, which loses its leading zeros."""
    return (stem.lstrip("0") or "0") if stem.isdecimal() else stem


def _joined_results(place: Place, coco: CocoFile, reference: CocoFile) -> CocoFile:
    if place.spec.join == "id":
        return coco
    index = _NameIndex(reference)
    written = {each.file_name for each in _records(coco) if isinstance(each.file_name, str)}
    by_name = {name: index.find(picture_key(name)) for name in written if name}
    if any(by_name.values()):

        def photo_of(result: Annotation) -> str:
            own = str(result.image_id)
            if not isinstance(result.file_name, str) or not result.file_name:
                return own if own in reference.pictures else index.find(own) or own
            return by_name[result.file_name] or f"{result.file_name} ({own})"

        return _regrouped(coco, photo_of)
    if by_name and any(picture.file_name for picture in reference.pictures.values()):
        cause = f"No `file_name` in it, such as {min(by_name)[:80]}, is one of the reference's."
        remedy = 'If its image ids are the reference\'s, set `join = "id"` on it.'
        return _with_problem(coco, place.problem(place.label, cause, remedy))
    return _joined_by_bare_ids(place, coco, reference, index)


def _joined_by_bare_ids(
    place: Place, coco: CocoFile, reference: CocoFile, index: _NameIndex
) -> CocoFile:
    """An `image_id` is the reference's id or a file's stem, whichever finds more photos."""
    as_ids = {own: own for own in coco.annotations if own in reference.pictures}
    as_stems = {own: found for own in coco.annotations if (found := index.find(picture_key(own)))}
    if place.spec.join == "name" or len(as_stems) > len(as_ids):

        def photo_of(result: Annotation) -> str:
            return as_stems.get(str(result.image_id), f"named {result.image_id}")

        return _regrouped(coco, photo_of)
    disputed = [own for own in as_ids if as_stems.get(own, own) != own][:_PICTURES_COMPARED]
    if disputed:
        fit_as_ids = _mean_overlap(coco, reference, {own: own for own in disputed})
        fit_as_stems = _mean_overlap(coco, reference, {own: as_stems[own] for own in disputed})
        if fit_as_stems > fit_as_ids + _CLEARLY_BETTER_IOU:
            cause = "Its results fit far better if each `image_id` is the name of a file."
            remedy = 'Set `join = "name"` on it, as for Ultralytics; `join = "id"` keeps the ids.'
            return _with_problem(coco, place.problem(place.label, cause, remedy))
    return coco


def _mean_overlap(coco: CocoFile, reference: CocoFile, photos: Mapping[str, str]) -> float:
    """The mean, over some annotations, of the best IoU that a result on their photo has."""
    best: list[float] = []
    for own, image_id in photos.items():
        size = reference.size(image_id)
        targets = _drawn(reference.annotations.get(image_id, []), size)
        results = _drawn(sorted(coco.annotations[own], key=lambda each: -(each.score or 0)), size)
        if targets and results:
            overlaps = mask_tools().iou(results, targets, [0] * len(targets))
            best += overlaps.max(axis=0).clip(0).tolist()
        else:
            best.append(0.0)
    return sum(best) / len(best)


def _drawn(records: list[Annotation], size: Size | None) -> list[Rle]:
    rles = []
    for record in records[:_RECORDS_COMPARED]:
        try:
            rles.append(to_rle(parse_json_text(bytes(record.segmentation)), size))
        except (BadShape, InputError):
            continue  # It is reported when its case is read.
    return rles


def _records(coco: CocoFile) -> list[Annotation]:
    return [record for records in coco.annotations.values() for record in records]


def _file_name(result: Annotation) -> str:
    return picture_key(result.file_name) if isinstance(result.file_name, str) else ""


def _regrouped(coco: CocoFile, photo_of: Callable[[Annotation], str]) -> CocoFile:
    annotations: dict[str, list[Annotation]] = {}
    has_moved = False
    for result in _records(coco):
        photo = photo_of(result)
        annotations.setdefault(photo, []).append(result)
        has_moved = has_moved or photo != str(result.image_id)
    return replace(coco, annotations=annotations, is_joined_by_name=has_moved)


def _with_problem(coco: CocoFile, problem: Problem) -> CocoFile:
    return replace(coco, problems=[*coco.problems, problem])
