"""How far COCO results overlap the annotations that they may match."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from segviewer.cache.findings import Findings
from segviewer.cache.keys import cache_key
from segviewer.model.case import Locator
from segviewer.model.files import fetch
from segviewer.pixels.geometry import resized_nearest
from segviewer.pixels.run_lengths import mask_tools
from segviewer.sources.drawing import BadShape, Size
from segviewer.sources.formats.coco import id_number, segment_ids
from segviewer.sources.formats.coco_file import Annotation, CocoFile
from segviewer.sources.formats.coco_rle import Rle, decoded, encoded, sound_rles, to_rle
from segviewer.sources.json_files import parse_json_text
from segviewer.support.errors import InputError

_GROUPS_AT_ONCE = 100


class Measured(NamedTuple):
    """Why some of a group's results cannot be drawn, and the overlaps and areas of the others."""

    faults: dict[int, str]
    overlaps: list[list[float]]
    areas: list[int]


class Group(NamedTuple):
    """The results of one category on one image, by descending score, and what they may match."""

    image_id: str
    category: str
    results: list[Annotation]
    case_ids: list[str]
    targets: list[Annotation]
    """Those cases' annotations, then the crowds."""
    claimed: set[int]


def _with_area(rle: Rle) -> tuple[Rle, int]:
    return rle, int(mask_tools().area(rle))


class Overlaps:
    """Draws each annotation of the reference once, for any number of stages."""

    def __init__(self, reference: CocoFile, findings: Findings) -> None:
        self._findings = findings
        self._reference = reference
        self._rles: dict[int, Rle] = {}
        self._sound_polygons: dict[int, Rle] = {}
        self._areas: dict[int, float] = {}
        self._segment_ids = lru_cache(2)(lambda path: segment_ids(fetch(Locator("", path))))

    def measure(self, stage: CocoFile, groups: list[Group], *, resize: bool) -> list[Measured]:
        def measure_all() -> list[Measured]:
            measured = []
            for start in range(0, len(groups), _GROUPS_AT_ONCE):
                some = groups[start : start + _GROUPS_AT_ONCE]
                checked = {} if stage.pngs else self._checked_results(some)
                measured += [self._measured(stage, group, checked, resize) for group in some]
            return measured

        def inputs() -> object:
            return "overlaps and areas", resize, [self._shapes_digest(stage, g) for g in groups]

        # A panoptic file's shapes are in other files, which could change unseen.
        if stage.pngs or self._reference.pngs:
            return measure_all()
        return self._findings.remember(inputs, list[Measured], measure_all)

    def _checked_results(self, groups: Sequence[Group]) -> dict[int, tuple[Rle, int]]:
        """By `id`, the mask and area of results that could be checked together."""
        by_size: defaultdict[Size, list[Annotation]] = defaultdict(list)
        for group in groups:
            if size := self._reference.size(group.image_id):
                by_size[size] += group.results
        checked: dict[int, tuple[Rle, int]] = {}
        for size, results in by_size.items():
            if masks := sound_rles([each.segmentation for each in results], size):
                checked.update(zip(map(id, results), masks, strict=True))
        return checked

    def _measured(
        self, stage: CocoFile, group: Group, checked: Mapping[int, tuple[Rle, int]], resize: bool
    ) -> Measured:
        faults, rles, areas = {}, [], []
        for at, result in enumerate(group.results):
            try:
                rle, area = checked.get(id(result)) or _with_area(
                    self._result_rle(stage, group.image_id, result, resize)
                )
            except BadShape as error:
                faults[at] = str(error)
                continue
            rles.append(rle)
            areas.append(area)
        return Measured(faults, self._overlaps(group.image_id, rles, group.targets), areas)

    def drawn(self, annotation: Annotation) -> Rle | None:
        """The mask of an annotation's polygons, if they have been drawn and had no fault."""
        return self._sound_polygons.get(id(annotation))

    def picture_size(self, image_id: str, annotation: Annotation) -> Size:
        """As the reference states it, or else as `annotation` is drawn."""
        if size := self._reference.size(image_id):
            return size
        height, width = self._reference_rle(image_id, annotation)["size"]
        return width, height

    def areas(self, annotations: Sequence[tuple[str, Annotation]]) -> list[float]:
        """As the reference states them, or else as they are drawn. Each comes with its image id."""
        lacking = {id(each): (at, each) for at, each in annotations if not each.stated_area}
        unstated = [each for key, each in lacking.items() if key not in self._areas]

        def draw() -> list[float]:
            return [float(mask_tools().area(self._reference_rle(*each))) for each in unstated]

        def inputs() -> object:
            shapes = [(self._reference.size(at), bytes(each.segmentation)) for at, each in unstated]
            return "areas", shapes

        is_worth_keeping = unstated and not self._reference.pngs
        drawn = self._findings.remember(inputs, list[float], draw) if is_worth_keeping else draw()
        self._areas.update(zip((id(each) for _, each in unstated), drawn, strict=True))
        # Areas are asked for after the listing, which is when other findings are saved.
        self._findings.flush()
        return [each.stated_area or self._areas[id(each)] for _, each in annotations]

    def _shapes_digest(self, stage: CocoFile, group: Group) -> bytes:
        sizes = self._reference.size(group.image_id), stage.size(group.image_id)
        results = [bytes(each.segmentation) for each in group.results]
        targets = [(bytes(each.segmentation), bool(each.iscrowd)) for each in group.targets]
        return cache_key(*sizes, results, targets)

    def _overlaps(
        self, image_id: str, rles: list[Rle], targets: list[Annotation]
    ) -> list[list[float]]:
        """IoU; against a crowd, the share of the result that lies on it."""
        if not (rles and targets):
            return [[] for _ in rles]
        drawn = [self._reference_rle(image_id, each) for each in targets]
        crowds = np.array([bool(each.iscrowd) for each in targets], np.uint8)
        overlaps: list[list[float]] = mask_tools().iou(rles, drawn, crowds).tolist()
        return overlaps

    def _reference_rle(self, image_id: str, annotation: Annotation) -> Rle:
        if id(annotation) not in self._rles:
            reference = self._reference
            try:
                rle = self._rle(reference, image_id, annotation, reference.size(image_id))
            except BadShape:
                # Its case reports the fault; nothing can overlap it.
                rle = to_rle([], (1, 1))
            self._rles[id(annotation)] = rle
        return self._rles[id(annotation)]

    def _result_rle(self, stage: CocoFile, image_id: str, result: Annotation, resize: bool) -> Rle:
        size = self._reference.size(image_id)
        rle = self._rle(stage, image_id, result, stage.size(image_id) or size)
        height, width = rle["size"]
        if size is None or size == (width, height):
            return rle
        if not resize:
            raise BadShape(
                f"it is {width}×{height} but the image is {size[0]}×{size[1]} (`size` is height "
                "first; `resize = true` on its stage would scale it)"
            )
        to_rle([], size)  # Refuses a size over the limit before anything is allocated.
        return encoded(resized_nearest(decoded(rle)[0], *size))

    def _rle(self, coco: CocoFile, image_id: str, record: Annotation, size: Size | None) -> Rle:
        try:
            if png := coco.pngs.get(image_id):
                return encoded(self._segment_ids(png[1]) == id_number(record.id))
            segmentation = parse_json_text(bytes(record.segmentation))
        except InputError as error:
            raise BadShape(error.cause[0].lower() + error.cause[1:].rstrip(".")) from error
        skipped: list[str] = []
        rle = to_rle(segmentation, size, skipped)
        if coco is self._reference and isinstance(segmentation, list) and not skipped:
            self._sound_polygons[id(record)] = rle
        return rle
