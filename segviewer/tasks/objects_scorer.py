"""The counter and the metrics of whole photos of objects."""

import math
from collections import Counter as Tally
from dataclasses import replace

import numpy as np

from segviewer.metrics.objects import Matching, PredictedObject
from segviewer.model.aggregate import Aggregate
from segviewer.model.counter import (
    CONFUSION,
    Count,
    Counter,
    Counts,
    Measurement,
    Pooling,
    Rows,
    floats,
    integers,
)
from segviewer.model.metric import Metric, count_as_score
from segviewer.model.objects import PREDICTIONS, REFERENCES, Predicted
from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.pixels.objects import NO_OBJECT
from segviewer.tasks.detections import AP_AGGREGATES
from segviewer.tasks.objects_aggregates import CAUSE_AGGREGATES, POOLED_AGGREGATES, UNIT
from segviewer.tasks.scorer import CaseLayers, Scorer
from segviewer.tasks.sense.findings import Specs
from segviewer.tasks.sense.objects import check_objects

_MATCH_COUNTS = (
    *integers("objects_matched", "objects_false", "objects_missed"),
    *floats("matched_iou"),
)


def _count_objects(layers: CaseLayers) -> Measurement:
    matching = Matching(layers.prediction, layers.reference)
    ious: dict[int, list[float]] = {}
    for index, overlap in matching.pairs.items():
        ious.setdefault(matching.expected_classes[index], []).append(overlap.iou)
    false = Tally(class_id for class_id, found in _counted(matching) if found.outcome.is_false)
    expected = zip(matching.expected_classes, matching.expected, strict=True)
    missed = Tally(class_id for class_id, outcome in expected if outcome.is_missed)
    classes = {
        class_id: _match_counts(ious.get(class_id, []), false[class_id], missed[class_id])
        for class_id in sorted({*ious, *false, *missed})
    }
    every_iou = [overlap.iou for overlap in matching.pairs.values()]
    counts = _match_counts(every_iou, false.total(), missed.total())
    counts["min_score"] = layers.prediction.min_score or 0.0
    counts["classes_ignored"] = int(layers.prediction.has_classes != layers.reference.has_classes)
    tables = {
        PREDICTIONS.name: _prediction_rows(matching),
        REFERENCES.name: _reference_rows(matching),
        CONFUSION.name: _confusion_rows(matching),
    }
    return Measurement(counts, classes, tables)


def _counted(matching: Matching) -> list[tuple[int, PredictedObject]]:
    """The class and the outcome of each prediction that reaches `min_score`."""
    indices = np.flatnonzero(matching.prediction.counted).tolist()
    return [(matching.predicted_classes[at], matching.predicted[at]) for at in indices]


def _match_counts(ious: list[float], false: int, missed: int) -> Counts:
    return {
        "objects_matched": len(ious),
        "objects_false": false,
        "objects_missed": missed,
        "matched_iou": math.fsum(ious),
    }


def _prediction_rows(matching: Matching) -> Rows:
    _, merges = matching.splits_and_merges
    hits, ignored = matching.ap_matches()
    outcomes, items = matching.predicted, matching.prediction.items
    columns = (
        matching.predicted_classes,
        [int(found.outcome) for found in outcomes],
        [found.partner for found in outcomes],
        [found.iou for found in outcomes],
        [int(index in merges) for index in range(len(items))],
        [int(item.score is not None) for item in items],
        [item.score or 0.0 for item in items],
        hits,
        ignored,
    )
    return tuple(zip(*columns, strict=True))


def _reference_rows(matching: Matching) -> Rows:
    splits, _ = matching.splits_and_merges
    columns = zip(
        matching.expected_classes, matching.expected, matching.expected_areas, strict=True
    )
    return tuple(
        (class_id, int(outcome), area, int(index in splits))
        for index, (class_id, outcome, area) in enumerate(columns)
    )


def _confusion_rows(matching: Matching) -> Rows:
    """A missed object pairs with the first false one that is it under another class."""
    cells: Tally[tuple[int, int]] = Tally()
    waiting = {index for index, outcome in enumerate(matching.expected) if outcome.is_missed}
    for class_id, found in _counted(matching):
        if found.outcome is Predicted.MATCHED:
            cells[class_id, class_id] += 1
        elif found.outcome is Predicted.WRONG_CLASS and found.partner in waiting:
            waiting.remove(found.partner)
            cells[matching.expected_classes[found.partner], class_id] += 1
        elif found.outcome.is_false:
            cells[NO_OBJECT, class_id] += 1
    for index in waiting:
        cells[matching.expected_classes[index], NO_OBJECT] += 1
    return tuple((*classes, number) for classes, number in sorted(cells.items()))


def _quality(measured: Measurement, credit: str) -> float:
    counts = measured.counts
    errors = counts["objects_false"] + counts["objects_missed"]
    objects = counts["objects_matched"] + errors / 2
    return counts[credit] / objects if objects else 1.0


OBJECT_MATCHES = Counter(
    id="object_matches",
    count=_count_objects,
    counts=(*_MATCH_COUNTS, Count("min_score", float, Pooling.MAX), Count("classes_ignored")),
    class_counts=_MATCH_COUNTS,
    tables=(PREDICTIONS, REFERENCES, CONFUSION),
)
PQ = Metric(
    id="pq",
    label="PQ",
    short="PQ",
    definition="The sum of the matched objects' IoUs / (matched + false / 2 + missed / 2); 1 when "
    "both sides are empty",
    higher_is_better=True,
    counters=(OBJECT_MATCHES,),
    formula=lambda measured: _quality(measured, "matched_iou"),
    presence_counts=("objects_matched", "objects_false", "objects_missed"),
    headline_figures=("pooled_pq",),
)
OBJECT_F1 = Metric(
    id="object_f1",
    label="Object F1",
    short="F1",
    definition="2 matched / (2 matched + false + missed); 1 when both sides are empty",
    higher_is_better=True,
    counters=(OBJECT_MATCHES,),
    formula=lambda measured: _quality(measured, "objects_matched"),
    headline_figures=("pooled_object_f1",),
)
FALSE_OBJECTS = Metric(
    id="false_objects",
    label="False objects",
    short="false",
    definition="Predicted objects that reach min_score and match no reference object",
    higher_is_better=False,
    counters=(OBJECT_MATCHES,),
    formula=count_as_score("objects_false"),
    unit=UNIT,
)
MISSED_OBJECTS = Metric(
    id="missed_objects",
    label="Missed objects",
    short="missed",
    definition="Reference objects that no predicted object matches",
    higher_is_better=False,
    counters=(OBJECT_MATCHES,),
    formula=count_as_score("objects_missed"),
    unit=UNIT,
)


class ObjectsScorer(Scorer):
    """Scores all of a photo's objects together, so that a false one has a cost."""

    lead_metric = "pq"
    overlap_metric = "pq"
    lead_figures = ("ap",)
    confusion_unit = "objects"

    @property
    def standard_metrics(self) -> tuple[Metric, ...]:
        return PQ, OBJECT_F1, FALSE_OBJECTS, MISSED_OBJECTS

    @property
    def class_metrics(self) -> tuple[Metric, ...]:
        return replace(PQ, pools=True), replace(OBJECT_F1, pools=True)

    @property
    def aggregates(self) -> tuple[Aggregate, ...]:
        return *AP_AGGREGATES, *POOLED_AGGREGATES, *CAUSE_AGGREGATES

    def corpus_warnings(self, results: Results, specs: Specs) -> list[Problem]:
        return check_objects(results, specs)

    def setting_words(self, results: Results) -> list[str]:
        limits: dict[float, list[str]] = {}
        classless = []
        for stage, scores in results.stages.items():
            rows = scores.tables[PREDICTIONS.name]
            scored_cases = rows.case[rows.columns["has_score"] == 1]
            if len(scored_cases):
                limit = float(scores.whole.counts["min_score"][scored_cases[0]])
                limits.setdefault(limit, []).append(stage)
            if np.any(scores.whole.counts.get("classes_ignored", 0)):
                classless.append(stage)
        words = []
        for limit, stages in limits.items():
            which = "" if len(stages) == len(results.stages) else f" for {', '.join(stages)}"
            words.append(f"min_score {limit:g}{which}")
        if classless:
            words.append(f"classes ignored for {', '.join(classless)}, as one side has none")
        return words
