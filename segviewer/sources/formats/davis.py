"""DAVIS: a folder of frames for each sequence, whose palette indices number the objects."""

from dataclasses import replace

import numpy as np
from msgspec.structs import replace as changed

from segviewer.cache.findings import Findings
from segviewer.model.case import Locator
from segviewer.model.config import PHOTOS, REFERENCE, TRIMAPS, SourceSpec
from segviewer.model.files import fetch
from segviewer.model.text import natural_key
from segviewer.model.video import FRAME_TAG, OBJECT_TAG, SEQUENCE_TAG
from segviewer.pixels.channels import distinct, listed
from segviewer.pixels.decode import Raster, decode_raster
from segviewer.pixels.hashes import sha256
from segviewer.sources.base import Source
from segviewer.sources.folder import refusal
from segviewer.sources.formats import mask_files
from segviewer.sources.formats.arrays import decode_array
from segviewer.sources.formats.base import Cases, Context, shared_by_cases
from segviewer.support.errors import InputError, ReadWarning
from segviewer.tasks import task_type

RULE = (
    "DAVIS: a case for each frame and each object of its sequence's first frame, by palette index; "
    "where the reference is black and white, all objects count as one"
)
_LATE_RULE = "; an object that enters later has a case for each frame from then on"
_UNITED_RULE = "DAVIS: a case for each frame, in which all objects count as one"
VOID = 255
_FRAMES_TRIED = 10
_MOST_NEW_VALUES = 16
"""A frame with more values than the sequence has objects, plus this many, holds soft levels."""
_ALL = 0
_UNNUMBERED = (
    "It does not number its objects, and the sequence has several.",
    "Save it as a palette PNG of object numbers, or save a mask for each case.",
)


class DavisFiles(mask_files.MaskFiles):
    """A folder of sequences. As the reference, it has a case for each object in each frame."""

    def cases(self, sources: dict[str, Source], context: Context) -> Cases:
        config = context.config
        spec, unites = self.place.spec, self.place.spec.per == "image"
        if not task_type(config.task).splits_objects or (unites and (spec.select or spec.ids)):
            return Cases(sources, _frame_tags, group_tag=SEQUENCE_TAG)
        keeps_void, findings = config.protocol.ignore == VOID, self.place.disk.findings
        objects = DavisObjects(sources[REFERENCE], findings, keeps_void=keeps_void, unites=unites)
        if unites and not objects.has_several:
            return Cases(sources, _frame_tags, group_tag=SEQUENCE_TAG)
        divided = {}
        for name, source in sources.items():
            if name in (PHOTOS, TRIMAPS):
                divided[name] = shared_by_cases(source, objects.pictures, self.keys)
            else:
                divided[name] = objects.split(source)
        return Cases(divided, objects.tags, group_tag=SEQUENCE_TAG, has_video_objects=True)


def _frame_tags(frame: str) -> dict[str, str]:
    return {SEQUENCE_TAG: frame.rpartition("/")[0]}


class DavisObjects:
    """The cases of a reference's sequences. With `unites`, a frame's objects are one case."""

    def __init__(
        self, frames: Source, findings: Findings, *, keeps_void: bool, unites: bool
    ) -> None:
        self._keeps_void = keeps_void
        self._rule = _UNITED_RULE if unites else RULE
        self._cases: dict[str, tuple[int, list[int]]] = {}
        self.pictures: dict[str, str] = {}
        self.has_several = False
        """Whether some sequence numbers more than one object."""
        sequences: dict[str, list[str]] = {}
        for frame in sorted(frames.case_ids, key=natural_key):
            sequences.setdefault(frame.rpartition("/")[0], []).append(frame)
        for members in sequences.values():
            entries = _entries([frames.locate(frame) for frame in members], frames.spec, findings)
            self.has_several = self.has_several or len(entries) > 1
            self._add_sequence(members, {_ALL: 0} if unites else entries)

    def _add_sequence(self, frames: list[str], entries: dict[int, int]) -> None:
        objects = list(entries)
        for number, first in entries.items():
            if first:
                self._rule = RULE + _LATE_RULE
            for frame in frames[first:]:
                case_id = frame if number == _ALL else f"{frame}-{number}"
                self._cases[case_id], self.pictures[case_id] = (number, objects), frame

    def tags(self, case_id: str) -> dict[str, str]:
        if case_id not in self._cases:
            return {}
        frame, (number, _) = self.pictures[case_id], self._cases[case_id]
        sequence = frame.rpartition("/")[0]
        track = f"{sequence}-{number}" if number else sequence
        return {SEQUENCE_TAG: sequence, OBJECT_TAG: track, FRAME_TAG: frame}

    def split(self, source: Source) -> Source:
        """A source of frames as one of objects. A file named after a case is that case's mask."""
        is_reference, spec = source.name == REFERENCE, source.spec
        as_stored = spec.threshold is not None or spec.channel or spec.colors

        def locate(case_id: str) -> Locator | None:
            frame = self.pictures.get(case_id, case_id)
            if frame != case_id and (own := source.locate(case_id)):
                return own
            locator = source.locate(frame)
            if not locator or case_id not in self._cases:
                return locator
            number, objects = self._cases[case_id]
            if as_stored or locator.decode not in (None, decode_array):
                return refusal(locator.label, *_UNNUMBERED) if len(objects) > 1 else locator
            if not locator.path:
                return locator
            options = locator.decode is not None, spec.key, spec.shift, spec.ids
            detail = number, objects, is_reference, is_reference and self._keeps_void, options
            return changed(locator, detail=detail, decode=_one_object)

        held, frames = set(source.case_ids), set(self.pictures.values())
        case_ids = {case for case, frame in self.pictures.items() if frame in held} | (
            held - frames
        )
        plain = spec if as_stored else changed(spec, shift=0, ids={})
        rule = source.rule or self._rule
        return replace(source, spec=plain, case_ids=case_ids, locate=locate, rule=rule)


def _entries(frames: list[Locator | None], spec: SourceSpec, findings: Findings) -> dict[int, int]:
    """The position of the frame from which each of a sequence's objects is scored."""

    def inputs() -> object:
        return "davis", [_identity(frame) for frame in frames], spec.shift, spec.ids

    return findings.remember(inputs, dict[int, int], lambda: _scan(frames, spec))


def _identity(frame: Locator | None) -> object:
    try:
        return frame and (frame.label, frame.detail, sha256(fetch(frame)))
    except InputError:
        return None


def _scan(frames: list[Locator | None], spec: SourceSpec) -> dict[int, int]:
    for first, frame in enumerate(frames[:_FRAMES_TRIED]):
        objects = _numbers_in(frame)
        if objects is None:
            break
        if objects:
            entries = dict.fromkeys(objects, 0)
            for position in range(first + 1, len(frames)):
                found = _numbers_in(frames[position]) or []
                if len(found) <= len(entries) + _MOST_NEW_VALUES:
                    meant = [spec.ids.get(str(n + spec.shift), n + spec.shift) for n in found]
                    entries |= {n: position for n in meant if n > 0 and n not in entries}
            return entries
    return {_ALL: 0}


def _numbers_in(frame: Locator | None) -> list[int] | None:
    """A frame's object numbers: none if it is unreadable, and None if it does not use numbers."""
    if frame is None:
        return []
    try:
        data = fetch(frame)
        raster = frame.decode(data, frame) if frame.decode else decode_raster(data)
    except InputError:
        return []
    if raster.values.ndim != 2 or raster.lossy or raster.values.dtype.kind not in "iu":
        return None
    found = [each for each in distinct(raster.values).tolist() if each > 0]
    if found == [VOID] and raster.palette is None:
        return None
    return [each for each in found if each != VOID]


def _one_object(data: bytes, locator: Locator) -> Raster:
    number, objects, is_reference, keeps_void, (is_array, key, shift, ids) = locator.detail
    raster = decode_array(data, Locator("", detail=key)) if is_array else decode_raster(data)
    values = raster.values
    if values.ndim != 2 or raster.lossy or values.dtype.kind == "f":
        return _whole_frame(raster, objects)
    found = distinct(values).tolist()
    if raster.palette is None and VOID in found and not (is_reference and number):
        is_soft = len(found) > len(objects) + _MOST_NEW_VALUES
        if is_soft or set(found) <= {0, VOID}:
            return _whole_frame(raster, objects)
    meant = {each: ids.get(str(each + shift), each + shift) for each in found if each != VOID}
    wanted = [each for each, to in meant.items() if (to > 0 if number == _ALL else to == number)]
    pixels = np.isin(values, wanted).view(np.uint8)
    if keeps_void and VOID in found:
        pixels[values == VOID] = VOID
    warnings = []
    strays = [str(each) for each in meant.values() if each and each not in objects]
    if strays and number == objects[0] != _ALL:
        remedy = "Map them with `ids` on its source, if they stand for objects of the reference."
        cause = f"It holds objects that the reference's sequence lacks: {listed(strays)}."
        if is_reference:
            cause = f"It holds too many new values for them to be objects: {listed(strays)}."
            remedy = "Save it as a palette PNG of object numbers, without smoothing."
        warnings.append(ReadWarning(cause, remedy))
    encoding = f"{raster.encoding}, {'one object' if number else 'all objects'}"
    return Raster(pixels, encoding, warnings=tuple(warnings))


def _whole_frame(raster: Raster, objects: list[int]) -> Raster:
    if len(objects) > 1:
        raise InputError(*_UNNUMBERED)
    return raster


FORMAT = replace(
    mask_files.FORMAT,
    name="davis",
    title="DAVIS",
    revision=2,
    open=DavisFiles,
    options=mask_files.FORMAT.options | {"per"},
)
