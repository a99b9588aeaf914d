"""Checks each case's scores against its counts, and keeps what the recount needs."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from segviewer.bundle.checks import formulas
from segviewer.bundle.checks.differences import differences
from segviewer.bundle.schema import CaseEntry, Specification, StageEntry
from segviewer.model.config import PHOTOS, REFERENCE, TRIMAPS

PARITY_METRICS = ("agreement", "decision_iou", "flipped_pixels", "max_abs")
Subject = str | tuple[str, str]
"""A stage, or the two stages of a parity check."""


@dataclass
class Tally:
    """One subject's figures by case number, in plain lists."""

    count_names: tuple[str, ...] = ()
    counts: dict[int, tuple[Any, ...]] = field(default_factory=dict)
    scores: dict[str, dict[int, float]] = field(default_factory=dict)
    classes: dict[int, dict[int, Any]] = field(default_factory=dict)
    masks: dict[int, int] = field(default_factory=dict)


class CaseChecker:
    def __init__(self, spec: Specification) -> None:
        self._spec = spec
        self.tallies: dict[Subject, Tally] = {stage: Tally() for stage in spec.stages}
        self.photos: list[object] = []

    def add(self, case: CaseEntry) -> Iterator[str]:
        number, spec = len(self.photos), self._spec
        photo = case.layers.get(PHOTOS)
        image_id = case.tags.get("image_id")
        self.photos.append(
            f"id {image_id}" if image_id else photo.source_sha256 if photo else number
        )
        by_mask: dict[str | None, StageEntry] = {}
        for stage, entry in case.stages.items():
            where = f"case {case.case_id}, stage {stage}"
            digest = case.layers[stage].pixels_sha256
            self.tallies[stage].masks[number] = int(digest or "0", 16)
            metrics = [metric.id for metric in spec.metrics]
            for found in self._add(
                self.tallies[stage], number, entry, metrics, case.width * case.height
            ):
                yield f"{where}: {found}"
            if by_mask.setdefault(digest, entry).counts != entry.counts:
                yield f"{where}: another stage has the same pixels but other counts"
        if len({_reference_facts(entry) for entry in case.stages.values()}) > 1:
            yield f"case {case.case_id}: its stages' counts imply different references"
        fits = REFERENCE in case.layers and TRIMAPS not in spec.sources.keys() - case.layers.keys()
        for stage in case.layers.keys() & set(spec.stages) - case.stages.keys() if fits else ():
            yield f"case {case.case_id}, stage {stage}: it has a mask and a reference but no score"
        for parity in case.parity:
            tally = self.tallies.setdefault(parity.stages, Tally())
            # Stages that are resized for scoring are compared at their own size.
            area = parity.result.counts["pixels"]
            for found in self._add(tally, number, parity.result, list(PARITY_METRICS), area):
                yield f"case {case.case_id}, parity of {' and '.join(parity.stages)}: {found}"

    def _add(
        self, tally: Tally, number: int, entry: StageEntry, metrics: list[str], area: float
    ) -> Iterator[str]:
        protocol = self._spec.protocol
        classes = {each.class_id: each.counts for each in entry.classes}
        scores = {m: formulas.score(m, entry.counts, classes, protocol) for m in metrics}
        if scores != entry.scores:
            yield from (f"by its counts, {each}" for each in differences(entry.scores, scores))
        for counts in (entry.counts, *classes.values()):
            if reason := formulas.impossible(counts, area):
                yield reason
        for each in entry.classes:
            expected = {m: formulas.score(m, each.counts, {}, protocol) for m in each.scores}
            yield from differences(each.scores, expected, f"class {each.class_id}")
        yield from _confusion_faults(entry, protocol["ignore"])
        tally.count_names = tally.count_names or tuple(entry.counts)
        tally.counts[number] = tuple(entry.counts[name] for name in tally.count_names)
        for metric, value in scores.items():
            if value is not None:
                tally.scores.setdefault(metric, {})[number] = value
        if classes:
            tally.classes[number] = classes


def _reference_facts(entry: StageEntry) -> tuple[object, ...]:
    counts = entry.counts
    area = counts.get("tp", 0) + counts.get("fn", 0)
    return area, counts.get("outline_ref"), counts.get("pixels"), counts.get("band_pixels")


def _confusion_faults(entry: StageEntry, ignore: int | None) -> Iterator[str]:
    if not entry.confusion and not entry.classes:
        return
    tp, fp, fn = Counter[int](), Counter[int](), Counter[int]()
    for expected, predicted, pixels in entry.confusion:
        if expected == predicted:
            tp[expected] += pixels
        else:
            fn[expected] += pixels
            fp[predicted] += pixels
    labels = {*tp, *fp, *fn} - ({ignore} if "correct" in entry.counts else set())
    implied = {label: (tp[label], fp[label], fn[label]) for label in labels}
    stated = {c.class_id: (c.counts["tp"], c.counts["fp"], c.counts["fn"]) for c in entry.classes}
    yield from (f"by its confusion, {each}" for each in differences(stated, implied, "class"))
    totals = entry.counts["pixels"], entry.counts.get("correct", tp.total())
    if totals != (tp.total() + fn.total(), tp.total()):
        yield "its pixel counts do not follow from its confusion"
