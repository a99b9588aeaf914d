"""A stage's matches for COCO's AP, where each annotation is a case of its own."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from segviewer.metrics.average_precision import IOU_THRESHOLDS, coco_matches
from segviewer.model.objects import PhotoMatches, in_coco_order
from segviewer.sources.formats.coco_file import Annotation
from segviewer.sources.formats.coco_overlaps import Group, Measured, Overlaps

_Result = tuple[str, float | None, int, int]


def photo_matches(
    cases: Mapping[str, tuple[str, Annotation]],
    groups: Iterable[tuple[Group, Measured]],
    *,
    unmatched: Iterable[str],
    class_of: Callable[[Annotation], str],
    overlaps: Overlaps,
) -> list[PhotoMatches]:
    """One entry for each photo that has a case or a result. `unmatched` holds image ids."""
    photos: dict[str, PhotoMatches] = {}
    left_over = Counter(unmatched)

    def photo(image_id: str) -> PhotoMatches:
        if image_id not in photos:
            photos[image_id] = PhotoMatches(image_id, [], left_over[image_id], [], [])
        return photos[image_id]

    groups = list(groups)
    annotations = list(cases.values())
    for group, _ in groups:
        annotations += [(group.image_id, crowd) for crowd in group.targets[len(group.case_ids) :]]
    ids = [id(annotation) for _, annotation in annotations]
    area_of = dict(zip(ids, overlaps.areas(annotations), strict=True))
    for case_id, (image_id, annotation) in cases.items():
        photo(image_id).case_ids.append(case_id)
        photo(image_id).references.append((class_of(annotation), area_of[id(annotation)]))
    for group, measured in groups:
        areas = [area_of[id(target)] for target in group.targets]
        photo(group.image_id).results.extend(_results(group, measured, areas))
    found = list(photos.values())
    return [found[position] for position in in_coco_order(list(photos))]


def _results(group: Group, measured: Measured, areas: Sequence[float]) -> Iterator[_Result]:
    results = [each for at, each in enumerate(group.results) if at not in measured.faults]
    scores = [r.score for r in results if r.score is not None and math.isfinite(r.score)]
    if len(scores) < len(results):
        yield from [(group.category, None, 0, 0)] * len(results)
        return
    candidates = {}
    for result, row in enumerate(measured.overlaps):
        if near := [(iou, at) for at, iou in enumerate(row) if iou >= IOU_THRESHOLDS[0]]:
            candidates[result] = near
    hits, ignored = coco_matches(
        classes=[group.category] * len(results),
        scores=scores,
        areas=measured.areas,
        candidates=candidates,
        reference_areas=areas,
        is_crowd=[bool(target.iscrowd) for target in group.targets],
    )
    for score, own_hits, own_ignored in zip(scores, hits, ignored, strict=True):
        yield group.category, score, own_hits, own_ignored
