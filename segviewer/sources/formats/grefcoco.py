"""gRefCOCO: sentences that refer to any number of a COCO file's annotations."""

from dataclasses import replace
from functools import partial

import msgspec
import numpy as np
from msgspec import Raw

from segviewer.model.case import Locator
from segviewer.model.config import SourceSpec
from segviewer.model.referring import COMMAND_TAG, FAMILY_TAG
from segviewer.model.results import SPLIT_TAG
from segviewer.pixels.decode import Raster
from segviewer.pixels.limits import check_size
from segviewer.sources.drawing import BadShape, Size
from segviewer.sources.folder import refusal
from segviewer.sources.formats.base import Content, Format
from segviewer.sources.formats.coco import RULE as COCO_RULE
from segviewer.sources.formats.coco_file import CocoFile, Id, read_coco
from segviewer.sources.formats.coco_rle import to_mask
from segviewer.sources.formats.referring import COMMAND_OPTIONS, Command, Commands, command_opener
from segviewer.sources.json_files import (
    EXPORT_AGAIN,
    mismatch_text,
    parse_json_text,
    read_source_text,
)
from segviewer.sources.place import Place, naming
from segviewer.support.errors import InputError, ReadWarning

RULE = (
    "gRefCOCO: a case for each sentence, whose target is the union of its annotations but crowds; "
    f"[-1] is an empty target. {COCO_RULE}"
)
PICKLE_EXTENSIONS = (".p", ".pkl", ".pickle")
_NO_TARGET = "-1"
_FAMILIES = ("no_target", "single_target", "multi_target")


class _Sentence(msgspec.Struct, gc=False):
    sent_id: Id | None = None
    sent: str = ""
    raw: str = ""


class _Reference(msgspec.Struct, gc=False):
    ref_id: Id
    image_id: Id
    ann_id: Id | list[Id]
    sentences: list[_Sentence]
    split: str = ""


def read_grefcoco(place: Place) -> Commands:
    commands = Commands(place, RULE)
    with naming(place.path):
        if place.path.suffix.lower() in PICKLE_EXTENSIONS:
            raise InputError(
                "It is a pickle, which can run code and is never loaded.",
                "Use grefs(unc).json, or save the same list as JSON.",
            )
        records = parse_json_text(
            read_source_text(place, commands.problems), list[Raw], "a gRefCOCO list"
        )
    instances = _instances_place(place)
    coco = place.disk.once(("instances", instances.path), lambda: read_coco(instances))
    commands.uses.add(instances.path)
    commands.problems += coco.problems
    decode = msgspec.json.Decoder(_Reference, strict=False).decode
    for number, raw in enumerate(records, 1):
        try:
            _add(commands, f"Reference {number}", decode(raw), coco)
        except (msgspec.DecodeError, RecursionError) as error:
            commands.skip(f"Reference {number}", mismatch_text(error))
    return commands


def _instances_place(place: Place) -> Place:
    named = place.spec.instances
    path = place.disk.resolve(named) if named else place.path.with_name("instances.json")
    if not path.is_file():
        raise InputError(
            f"{place.path} refers to COCO annotations, but {path} does not exist.",
            "Put instances.json beside it, or set `instances` on its source.",
        )
    label = place.disk.label(path)
    return replace(place, spec=SourceSpec(label), path=path, label=label, format="coco")


def _add(commands: Commands, where: str, reference: _Reference, coco: CocoFile) -> None:
    image_id = str(reference.image_id)
    if image_id not in coco.pictures:
        cause = f"the COCO file has no image {image_id}"
        return commands.skip(where, cause, "Set `instances` to the COCO file that goes with it.")
    listed = reference.ann_id if isinstance(reference.ann_id, list) else [reference.ann_id]
    wanted = frozenset(map(str, listed)) - {_NO_TARGET}
    label = f"{commands.place.label}#{reference.ref_id}"
    target = partial(_target_locator, coco, image_id, wanted, label)
    picture = coco.keys[image_id].removesuffix(f"#{image_id}")
    tags = {FAMILY_TAG: _FAMILIES[min(len(wanted), 2)], SPLIT_TAG: reference.split}
    tags |= coco.tags[image_id]
    if not reference.sentences:
        return commands.skip(where, "it has no sentences")
    for number, sentence in enumerate(reference.sentences, 1):
        case_id = f"{reference.ref_id}-{number if sentence.sent_id is None else sentence.sent_id}"
        text = {COMMAND_TAG: (sentence.sent or sentence.raw).strip()}
        commands.add(where, case_id, Command(picture, text | tags, target))
    return None


def _target_locator(
    coco: CocoFile, image_id: str, wanted: frozenset[str], label: str, void: int | None
) -> Locator:
    found = [each for each in coco.annotations.get(image_id, ()) if str(each.id) in wanted]
    if absent := sorted(wanted - {str(each.id) for each in found}):
        cause = f"The COCO file has no mask for annotation {absent[0]} on image {image_id}."
        return refusal(label, cause, "Set `instances` to the COCO file that goes with it.")
    size = coco.pictures[image_id].size
    if size is None:
        return refusal(label, f"The COCO file gives no size for image {image_id}.", EXPORT_AGAIN)
    shapes = [each.segmentation for each in found if not each.iscrowd]
    only_crowds = bool(found) and not shapes
    content = msgspec.json.encode(shapes)
    return Locator(label, content=content, detail=(size, only_crowds), decode=_union)


def _union(data: bytes, locator: Locator) -> Raster:
    size: Size = locator.detail[0]
    check_size(*size)
    pixels, skipped = np.zeros(size[::-1], np.bool_), list[str]()
    for segmentation in parse_json_text(data):
        try:
            mask, _ = to_mask(segmentation, size, skipped)
            stated = mask.shape[::-1]
            if stated != size:
                raise BadShape(f"it is {stated[0]}×{stated[1]}, unlike its picture")
        except BadShape as error:
            raise InputError(
                f"One of its targets cannot be drawn: {error}.", EXPORT_AGAIN
            ) from error
        pixels |= mask
    warnings = [ReadWarning(cause, EXPORT_AGAIN) for cause in skipped[:20]]
    if locator.detail[1]:
        cause = "It refers only to crowds, which are left out, so its target is empty."
        warnings.append(
            ReadWarning(cause, "Look at the case: it counts towards N-acc.", suspect=False)
        )
    return Raster(pixels, "union of COCO annotations", warnings=tuple(warnings))


FORMAT = Format(
    name="grefcoco",
    title="gRefCOCO",
    open=command_opener(read_grefcoco),
    options=COMMAND_OPTIONS | {"instances"},
    content=Content.COMMANDS,
    extensions=(".json", ".jsonl"),
    recognise=lambda glance: glance.has_all("sentences", "ann_id"),
    assumed_for=PICKLE_EXTENSIONS,
)
