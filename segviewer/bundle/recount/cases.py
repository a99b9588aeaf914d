"""Checks each case's scores against its counts, and keeps what the figures need."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence

from segviewer.bundle.differences import differences
from segviewer.bundle.documents import Json
from segviewer.bundle.entries import CaseEntry, StageEntry
from segviewer.bundle.recount.formulas import impossible
from segviewer.bundle.recount.rules import Measured, Records, Rules, Tally

_PHOTOS, _REFERENCE, _TRIMAPS = "images", "reference", "trimaps"


class CaseChecker:
    """Takes the cases in order, and fills `records`."""

    def __init__(
        self, rules: Rules, spec: Json, problems: list[Json], detections: Json | None = None
    ) -> None:
        matches = detections or {}
        self.records = Records(
            rules,
            spec,
            problems,
            tallies={stage: Tally(detections=matches.get(stage)) for stage in spec["stages"]},
            tags={tag: [] for tag in spec["tags"]},
            detections=detections,
        )
        self._metrics = [metric["id"] for metric in spec["metrics"]]
        self._class_metrics = [metric["id"] for metric in spec["class_metrics"]]

    def add(self, case: CaseEntry) -> list[str]:
        """Returns what is wrong with the case."""
        records, number = self.records, len(self.records.photos)
        records.case_ids.append(case.case_id)
        records.photos.append(photo_key(case, number, records.spec.get("group")))
        for tag, values in records.tags.items():
            values.append(sys.intern(case.tags[tag]))
        faults = [*self._stage_faults(case, number), *self._parity_faults(case, number)]
        for check in records.rules.case_checks:
            faults += (f"case {case.case_id}: {fault}" for fault in check(records, case, number))
        if len(case.tags) != len(records.tags):
            faults.append(f"case {case.case_id}: it has a tag that the specification lacks")
        return faults

    def _stage_faults(self, case: CaseEntry, number: int) -> Iterator[str]:
        spec = self.records.spec
        by_mask: dict[str | None, StageEntry] = {}
        for stage, entry in case.stages.items():
            tally, digest = self.records.tallies[stage], case.layers[stage].pixels_sha256
            tally.masks[number] = int(digest or "0", 16)
            faults = self._add(tally, number, entry, self._metrics, case.width * case.height)
            faults += self._class_faults(entry, self._class_metrics)
            for count, check in self.records.rules.table_checks.items():
                faults += check(entry) if count in entry.counts else ()
            if by_mask.setdefault(digest, entry).counts != entry.counts:
                faults.append("another stage has the same pixels but other counts")
            for fault in faults:
                yield f"case {case.case_id}, stage {stage}: {fault}"
        if len({_reference_facts(entry) for entry in case.stages.values()}) > 1:
            yield f"case {case.case_id}: its stages' counts imply different references"
        lacks_trimap = _TRIMAPS in spec["sources"] and _TRIMAPS not in case.layers
        if _REFERENCE not in case.layers or lacks_trimap:
            return
        for stage in spec["stages"]:
            if stage in case.layers and stage not in case.stages:
                where = f"case {case.case_id}, stage {stage}"
                yield f"{where}: it has a mask and a reference but no score"

    def _parity_faults(self, case: CaseEntry, number: int) -> Iterator[str]:
        metrics = self.records.rules.parity_metrics
        for parity in case.parity:
            tally, entry = self.records.tallies.setdefault(parity.stages, Tally()), parity.result
            # Stages that are resized for scoring are compared at their own size.
            faults = self._add(tally, number, entry, metrics, entry.counts["pixels"])
            faults += self._class_faults(entry, ["iou"])
            for fault in faults:
                yield f"case {case.case_id}, parity of {' and '.join(parity.stages)}: {fault}"

    def _add(
        self, tally: Tally, number: int, entry: StageEntry, metrics: Sequence[str], area: float
    ) -> list[str]:
        formulas, protocol = self.records.rules.formulas, self.records.spec["protocol"]
        classes = {each.class_id: each.counts for each in entry.classes}
        measured = Measured(entry.counts, classes, protocol, entry.tables)
        scores = {metric: formulas[metric].compute(measured) for metric in metrics}
        faults: list[str] = []
        if scores != entry.scores:
            faults += (f"by its counts, {each}" for each in differences(entry.scores, scores))
        for counts in (entry.counts, *classes.values()):
            if reason := impossible(counts, area):
                faults.append(reason)
        if number in tally.counts or len(classes) != len(entry.classes):
            faults.append("a result is given twice")
        tally.count_names = tally.count_names or tuple(entry.counts)
        tally.counts[number] = tuple(entry.counts[name] for name in tally.count_names)
        for metric, value in scores.items():
            if value is not None:
                tally.scores.setdefault(metric, {})[number] = value
        if classes:
            tally.classes[number] = classes
        if entry.tables:
            tally.tables[number] = entry.tables
        return faults

    def _class_faults(self, entry: StageEntry, metrics: Sequence[str]) -> list[str]:
        if not entry.confusion and not entry.classes:
            return []
        faults: list[str] = []
        if "pixels" in entry.counts:
            faults += _confusion_faults(entry, self.records.spec["protocol"]["ignore"])
        for each in entry.classes:
            expected = {metric: self.records.score(metric, each.counts) for metric in metrics}
            if expected != each.scores:
                faults += differences(each.scores, expected, f"class {each.class_id}")
        return faults


def photo_key(case: CaseEntry, number: int, group: str | None) -> object:
    if group and case.tags[group]:
        return f"group {case.tags[group]}"
    if image_id := case.tags.get("image_id"):
        return f"id {image_id}"
    if photo := case.layers.get(_PHOTOS):
        return photo.source_sha256
    return number


def _reference_facts(entry: StageEntry) -> tuple[object, ...]:
    counts = entry.counts
    area = counts.get("tp", 0) + counts.get("fn", 0)
    objects = counts.get("objects_matched", 0) + counts.get("objects_missed", 0)
    return area, objects, counts.get("outline_ref"), counts.get("pixels"), counts.get("band_pixels")


def _confusion_faults(entry: StageEntry, ignore: int | None) -> Iterator[str]:
    tp, fp, fn = Counter[int](), Counter[int](), Counter[int]()
    for expected, predicted, pixels in entry.confusion:
        if expected == predicted:
            tp[expected] += pixels
        else:
            fn[expected] += pixels
            fp[predicted] += pixels
    labels = {*tp, *fp, *fn}
    # Parity, whose counts lack `correct`, takes the ignored value for a class like any other.
    if "correct" in entry.counts and ignore is not None:
        labels.discard(ignore)
    implied = {label: (tp[label], fp[label], fn[label]) for label in labels}
    stated = {c.class_id: (c.counts["tp"], c.counts["fp"], c.counts["fn"]) for c in entry.classes}
    yield from (f"by its confusion, {each}" for each in differences(stated, implied, "class"))
    totals = entry.counts["pixels"], entry.counts.get("correct", tp.total())
    if totals != (tp.total() + fn.total(), tp.total()):
        yield "its pixel counts do not follow from its confusion"
