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
    """How the layers of one case go together."""

    size: Size
    usable: dict[str, LayerRecord]
    """By source, the layers that were read and have the case's size."""
    orientation: int
    """How to turn the photo so that the masks lie on it."""
    problems: list[Problem]


def scorable_stages(records: Mapping[str, LayerRecord], stages: list[str]) -> list[str]:
    """The stages whose layers have the size of a readable reference, as any trimap must."""
    reference = records.get(REFERENCE)
    if reference is None or reference.error:
        return []
    if TRIMAPS in records and records[TRIMAPS].size != reference.size:
        return []
    return [name for name in stages if name in records and records[name].size == reference.size]


def fit_case(corpus: Corpus, case: Case, records: Mapping[str, LayerRecord]) -> Fit:
    """Checks a case's layers against each other.

    Scoring skips this for a case whose layers are all there, of one size and without remarks.
    """
    fitter = _Fitter(corpus, case, records)
    for name in corpus.sources:
        fitter.check(name)
    return Fit(fitter.size, fitter.usable, fitter.orientation, fitter.problems)


class _Fitter:
    def __init__(self, corpus: Corpus, case: Case, records: Mapping[str, LayerRecord]) -> None:
        self._corpus = corpus
        self._case = case
        self._records = records
        self._readable = {name: record for name, record in records.items() if not record.error}
        self.size = _case_size(self._readable)
        self.usable: dict[str, LayerRecord] = {}
        self.orientation = 1
        self.problems: list[Problem] = []

    def check(self, name: str) -> None:
        record = self._records.get(name)
        if name not in self._case.locators:
            self._report(name, *_absence(self._corpus, name, scored_as_empty=record is not None))
        if record is None:
            return
        if record.error:
            self._report(name, *record.error)
            return
        for warning in record.warnings:
            suspect = warning.suspect and name != PHOTOS
            self._report(name, warning.cause, warning.remedy, "warning", suspect=suspect)
        size = self._orient_photo(record) if name == PHOTOS else record.size
        if size == self.size:
            self.usable[name] = record
        else:
            self._report_mismatch(name, record)

    def _orient_photo(self, photo: LayerRecord) -> Size:
        """Decides how the photo is turned, and gives its size after turning."""
        self.orientation, doubt = _orientation(photo, self.size, self._corpus.sources[PHOTOS].spec)
        if doubt:
            self._report(PHOTOS, *doubt, "warning")
        return _turned_size(photo, self.orientation)

    def _report_mismatch(self, name: str, record: LayerRecord) -> None:
        has_reference = REFERENCE in self.usable
        cause, remedy = _mismatch(
            self._corpus, name, record, self.size, has_reference=has_reference
        )
        if name != PHOTOS and record.size == self.size[::-1] and _is_on_its_side(self._readable):
            cause += " The photo's EXIF tag turns it, and only one of them was made upright."
            remedy = "Make every mask of this case on the same view of the photo."
        self._report(name, cause, remedy)

    def _report(
        self,
        name: str,
        cause: str,
        remedy: str,
        severity: Severity = "error",
        *,
        suspect: bool = False,
    ) -> None:
        if locator := self._case.locators.get(name):
            file = locator.label
        else:
            file = f"{self._corpus.sources[name].label or name}/{self._case.id}"
        self.problems.append(Problem(self._case.id, name, file, cause, remedy, severity, suspect))


def _case_size(readable: Mapping[str, LayerRecord]) -> Size:
    """The reference's size, unless the photo and every other mask agree on another."""
    reference, photo = readable.get(REFERENCE), readable.get(PHOTOS)
    mask_sizes = [
        record.size for name, record in readable.items() if name not in (REFERENCE, PHOTOS)
    ]
    if reference is None:
        if mask_sizes:
            return Counter(mask_sizes).most_common(1)[0][0]
        return photo.size if photo else (0, 0)
    if photo is None or set(mask_sizes) != {photo.size}:
        return reference.size
    if _is_on_its_side(readable) and reference.size[::-1] == photo.size:
        return reference.size
    return photo.size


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
