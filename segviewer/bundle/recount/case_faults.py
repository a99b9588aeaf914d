"""Checks each case's scores against its counts, and its counts against each other."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from segviewer.bundle.columns import Array, ResultColumns, in_blocks, rows_of
from segviewer.bundle.differences import differences
from segviewer.bundle.entries import StageEntry
from segviewer.bundle.recount.formulas import impossible
from segviewer.bundle.recount.rules import Records, Tally

_REFERENCE, _TRIMAPS = "reference", "trimaps"
_REFERENCE_FACTS = (
    ("tp", "fn"),
    ("objects_matched", "objects_missed"),
    ("outline_ref",),
    ("pixels",),
    ("band_pixels",),
)
"""The sums of counts that depend on the reference alone."""

Faults = Iterator[tuple[int, str]]
"""The numbers of cases, each with what is wrong."""


def case_faults(records: Records) -> Iterator[str]:
    ids = records.case_ids
    for stage in records.cases.stages:
        for case, fault in _stage_faults(records, stage):
            yield f"case {ids[case]}, stage {stage}: {fault}"
    for pair, results in records.cases.parities.items():
        # Stages that are resized for scoring are compared at their own size.
        areas = results.counts["pixels"]
        for case, fault in _result_faults(records, results, records.tallies[pair], areas, ["iou"]):
            yield f"case {ids[case]}, parity of {' and '.join(pair)}: {fault}"
    for first, second in combinations(records.cases.stages, 2):
        for case, fault in _contradictions(records, first, second):
            yield f"case {ids[case]}: {fault}"
    for check in records.rules.case_checks:
        yield from check(records)


def _marked(marks: Array, fault: str) -> Faults:
    return ((case, fault) for case in np.flatnonzero(marks).tolist())


def _stage_faults(records: Records, stage: str) -> Faults:
    layers, results = records.cases.layers, records.cases.stages[stage]
    areas = records.cases.sizes.prod(axis=1, dtype=np.float64)
    class_metrics = [metric["id"] for metric in records.spec["class_metrics"]]
    yield from _result_faults(records, results, records.tallies[stage], areas, class_metrics)
    for count, check in records.rules.table_checks.items():
        if count in results.counts:
            for case, entry in _entries(results, np.flatnonzero(results.scored)):
                yield from ((case, fault) for fault in check(entry))
    yield from _marked(results.scored & ~layers[stage].present, "it has a score but no mask")
    if _REFERENCE in layers:
        needed = [layers[name].present for name in (stage, _REFERENCE, _TRIMAPS) if name in layers]
        lacks_score = np.all(needed, axis=0) & ~results.scored
        yield from _marked(lacks_score, "it has a mask and a reference but no score")


def _entries(results: ResultColumns, cases: Array) -> Iterator[tuple[int, StageEntry]]:
    for block in in_blocks(cases):
        yield from zip(block.tolist(), results.entries(block), strict=True)


def _result_faults(
    records: Records,
    results: ResultColumns,
    tally: Tally,
    areas: Array,
    class_metrics: Sequence[str],
) -> Faults:
    yield from _score_faults(results, tally)
    for block in in_blocks(np.flatnonzero(results.scored)):
        reasons = map(impossible, rows_of(results.counts, block), areas[block].tolist())
        for case, reason in zip(block.tolist(), reasons, strict=True):
            if reason:
                yield case, reason
    for case, entry in _entries(results, np.fromiter(results.details, np.intp)):
        faults = _class_faults(records, entry, areas.item(case), class_metrics)
        yield from ((case, fault) for fault in faults)


def _score_faults(results: ResultColumns, tally: Tally) -> Faults:
    cases = np.flatnonzero(tally.differs_from(results.scores))
    recounted = _entries(ResultColumns(results.scored, scores=tally.scores), cases)
    for (case, entry), (_, expected) in zip(_entries(results, cases), recounted, strict=True):
        for fault in differences(entry.scores, expected.scores):
            yield case, f"by its counts, {fault}"


def _class_faults(
    records: Records, entry: StageEntry, area: float, metrics: Sequence[str]
) -> Iterator[str]:
    if not entry.confusion and not entry.classes:
        return
    if len({each.class_id for each in entry.classes}) != len(entry.classes):
        yield "a result is given twice"
    if "pixels" in entry.counts:
        yield from _confusion_faults(entry, records.spec["protocol"]["ignore"])
    for each in entry.classes:
        if reason := impossible(each.counts, area):
            yield reason
        expected = {metric: records.score(metric, each.counts) for metric in metrics}
        if expected != each.scores:
            yield from differences(each.scores, expected, f"class {each.class_id}")


def _contradictions(records: Records, first: str, second: str) -> Faults:
    """What two stages' counts say against each other."""
    one, other = records.cases.stages[first], records.cases.stages[second]
    both = one.scored & other.scored
    if not both.any():
        return
    if one.counts.keys() != other.counts.keys():
        raise ValueError(f"{first} and {second} do not have the same counts")
    differs = np.any([column != other.counts[name] for name, column in one.counts.items()], axis=0)
    is_copy = both & ~records.changed(first, second)
    yield from _marked(is_copy & differs, f"{second} has the pixels of {first} but other counts")
    facts = [_sum_of(one, names) != _sum_of(other, names) for names in _REFERENCE_FACTS]
    fault = "its stages' counts imply different references"
    yield from _marked(both & np.any(facts, axis=0), fault)


@np.errstate(all="ignore")
def _sum_of(results: ResultColumns, names: Sequence[str]) -> Array:
    """A count that the results lack is 0."""
    sums = np.zeros(len(results.scored))
    for name in names:
        sums += results.counts.get(name, 0)
    return sums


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
