"""Decides which of a case's layers fit together, and names what is wrong with the rest."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from segviewer.engine.reading import Size
from segviewer.model.case import Case, LayerRecord
from segviewer.model.config import PHOTOS, REFERENCE, TRIMAPS, SourceSpec
from segviewer.model.problem import Problem, Severity
from segviewer.sources.base import Corpus

_QUARTER_TURNS = (5, 6, 7, 8)


@dataclass(frozen=True)
class Fit:
    size: Size
    usable: dict[str, LayerRecord]
    orientation: int
    """How to turn the photo so that the masks lie on it."""
    problems: list[Problem]


def scorable_stages(records: Mapping[str, LayerRecord], stages: list[str]) -> list[str]:
    reference, trimap = records.get(REFERENCE), records.get(TRIMAPS)
    if not reference or reference.error or (trimap and trimap.size != reference.size):
        return []
    return [name for name in stages if name in records and records[name].size == reference.size]


def fit_case(corpus: Corpus, case: Case, records: Mapping[str, LayerRecord]) -> Fit:
    problems: list[Problem] = []

    def report(
        name: str, cause: str, remedy: str, severity: Severity = "error", *, suspect: bool = False
    ) -> None:
        locator = case.locators.get(name)
        file = locator.label if locator else f"{corpus.sources[name].label or name}/{case.id}"
        problems.append(Problem(case.id, name, file, cause, remedy, severity, suspect))

    readable = {name: record for name, record in records.items() if not record.error}
    size = _case_size(readable)
    usable, orientation = {}, 1
    for name, source in corpus.sources.items():
        record = records.get(name)
        if name not in case.locators:
            report(name, *_absence(corpus, name, scored_as_empty=record is not None))
        if record is None:
            continue
        if record.error:
            report(name, *record.error)
            continue
        for warning in record.warnings:
            suspect = warning.suspect and name != PHOTOS
            report(name, warning.cause, warning.remedy, "warning", suspect=suspect)
        if name == PHOTOS:
            orientation, doubt = _orientation(record, size, source.spec)
            if doubt:
                report(name, *doubt, "warning")
        if _turned_size(record, orientation if name == PHOTOS else 1) == size:
            usable[name] = record
        else:
            cause, remedy = _mismatch(corpus, name, record, size, has_reference=REFERENCE in usable)
            if name != PHOTOS and record.size == size[::-1] and _is_on_its_side(readable):
                cause += " The photo's EXIF tag turns it, and only one of them was made upright."
                remedy = "Make every mask of this case on the same view of the photo."
            report(name, cause, remedy)
    return Fit(size, usable, orientation, problems)


def _case_size(readable: Mapping[str, LayerRecord]) -> Size:
    """The reference's size, unless the photo and every stage agree on another."""
    others = Counter(record.size for name, record in readable.items() if name != REFERENCE)
    reference = readable.get(REFERENCE)
    if reference and _is_on_its_side(readable) and reference.size[::-1] == readable[PHOTOS].size:
        return reference.size
    if reference and not (PHOTOS in readable and len(others) == 1 and others.total() > 1):
        return reference.size
    masks = Counter(record.size for name, record in readable.items() if name != PHOTOS)
    if reference and reference.size not in others:
        masks[reference.size] = 0
    return (masks or others).most_common(1)[0][0] if readable else (0, 0)


def _is_on_its_side(readable: Mapping[str, LayerRecord]) -> bool:
    return PHOTOS in readable and readable[PHOTOS].orientation in _QUARTER_TURNS


def _absence(corpus: Corpus, name: str, *, scored_as_empty: bool) -> tuple[str, str, Severity]:
    if name == PHOTOS:
        return "This case has no photo.", "Add one to see its masks in context.", "warning"
    if name == TRIMAPS:
        return "This case has no trimap; one was derived.", "Add its trimap.", "warning"
    if name == REFERENCE:
        remedy = "Add it, or check that the case's files have the same name."
        if stage := corpus.reference_stage:
            return f"Stage {stage} has nothing for this case, so it is not scored.", remedy, "error"
        return "This case has no reference, so it is not scored.", remedy, "error"
    if scored_as_empty:
        return "It is missing, and scored as empty.", "Add it if that is not meant.", "warning"
    remedy = 'Add it, or set `missing = "empty"` under [protocol] to score it as empty.'
    return f"Stage {name} has nothing for this case, so it is not scored.", remedy, "error"


def _mismatch(
    corpus: Corpus, name: str, record: LayerRecord, size: Size, *, has_reference: bool
) -> tuple[str, str]:
    if not has_reference:
        other = "the case's other files are"
    elif corpus.reference_stage:
        other = f"stage {corpus.reference_stage} is"
    else:
        other = "the reference is"
    cause = f"It is {record.width}×{record.height}, but {other} {size[0]}×{size[1]}."
    if name in (PHOTOS, REFERENCE, TRIMAPS):
        return cause, "Replace it with one of the right size."
    return cause, "Save it at that size, or set `resize = true` on its stage."


def _turned_size(record: LayerRecord, orientation: int) -> Size:
    return (record.height, record.width) if orientation in _QUARTER_TURNS else record.size


def _orientation(
    photo: LayerRecord, size: Size, spec: SourceSpec
) -> tuple[int, tuple[str, str] | None]:
    """Masks are made on the stored pixels or on the upright photo; the size often says which."""
    if photo.orientation == 1 or spec.orientation == "stored":
        return 1, None
    if spec.orientation == "exif":
        return photo.orientation, None
    if _turned_size(photo, photo.orientation) != photo.size:
        return (1 if photo.size == size else photo.orientation), None
    return photo.orientation, (
        "Its EXIF tag turns it, and its size cannot tell whether the masks were made before or "
        "after turning; it is shown turned.",
        'Set `orientation = "exif"` or "stored" on `images`.',
    )
