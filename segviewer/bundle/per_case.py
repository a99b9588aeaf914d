"""Turns results into `per-case.json`, and back."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from segviewer.analysis.attributes import with_recorded_attributes
from segviewer.bundle.documents import encode
from segviewer.bundle.entries import (
    CaseEntry,
    ClassEntry,
    KindsEntry,
    LayerEntry,
    ParityEntry,
    StageEntry,
)
from segviewer.bundle.schema import MetricDefinition, ReviewEntry, Specification
from segviewer.model.case import LayerRecord
from segviewer.model.case_table import CaseTable
from segviewer.model.columns import StageCollector, empty_layer_column
from segviewer.model.config import REFERENCE
from segviewer.model.counter import CONFUSION
from segviewer.model.error_kinds import BROKEN_COUNTS, FIXED_COUNTS
from segviewer.model.gate import parity_pairs
from segviewer.model.metric import Measurement, Metric
from segviewer.model.objects import PhotoMatches
from segviewer.model.problem import Problem
from segviewer.model.results import CaseCounts, Results, Subset
from segviewer.model.review import Pair, Review, Reviewer
from segviewer.model.staleness import is_stale
from segviewer.model.text import natural_key
from segviewer.pixels import Array
from segviewer.tasks import make_task, parity_task
from segviewer.tasks.base import Task

_KIND_COUNTS = (*FIXED_COUNTS, *BROKEN_COUNTS)


def stage_entry(results: Results, stage: str, index: int) -> StageEntry:
    measured = results.stages[stage].measurement(index)
    classes = [
        ClassEntry(
            label, counts, {m.id: m.formula(Measurement(counts)) for m in results.class_metrics}
        )
        for label, counts in measured.classes.items()
    ]
    scores = {metric.id: results.score(index, stage, metric.id) for metric in results.metrics}
    # The confusion table had its own key before there were other tables.
    tables: dict[str, Any] = dict(measured.tables)
    confusion = tables.pop(CONFUSION.name, ())
    return StageEntry(measured.counts, scores, classes, confusion, tables)


def case_entry(results: Results, index: int) -> CaseEntry:
    width, height = results.sizes[index].tolist()
    return CaseEntry(
        results.case_ids[index],
        width,
        height,
        results.tags_of(index),
        {
            name: LayerEntry(
                column.source_hash(index), column.pixels_hash(index), *column.kinds[kind]
            )
            for name, column in results.layers.items()
            if (kind := column.kind[index]) >= 0
        },
        {
            stage: stage_entry(results, stage, index)
            for stage, scores in results.stages.items()
            if scores.scored[index]
        },
        [
            ParityEntry(pair, stage_entry(parity, pair[1], index))
            for pair, parity in sorted(results.parities.items())
            if parity.stages[pair[1]].scored[index]
        ],
        [
            _kinds_entry(pair, counts, index)
            for pair, counts in sorted(results.error_kinds.items())
            if counts.counted[index]
        ],
    )


def _kinds_entry(pair: Pair, counts: CaseCounts, index: int) -> KindsEntry:
    row = counts.row(index)
    fixed, broken = ([int(row[name]) for name in names] for names in (FIXED_COUNTS, BROKEN_COUNTS))
    return KindsEntry(pair, fixed, broken)


def review_entries(reviews: Sequence[Review], results: Results, public: bool) -> list[ReviewEntry]:
    entries = [
        ReviewEntry(
            review.case_id,
            *review.stages,
            review.verdict,
            is_stale(review, results),
            review.blind,
            review.tags,
            "" if public else review.note,
            review.pinned,
            "" if public else review.reviewer.name,
            review.reviewer.kind,
            *review.masks,
            sampled=review.sampled,
        )
        for review in reviews
        if review.case_id in results.index_of
        and (review.verdict or review.tags or review.pinned or not public)
    ]
    return sorted(entries, key=lambda entry: (natural_key(entry.case_id), encode(entry)))


def review_of(entry: ReviewEntry) -> Review:
    return Review(
        entry.case_id,
        (entry.from_stage, entry.to_stage),
        Reviewer(entry.reviewer, entry.reviewer_kind),
        (entry.raw_sha256, entry.test_sha256, entry.reference_sha256),
        entry.verdict,
        entry.blind,
        entry.tags,
        entry.note,
        entry.pinned,
        entry.sampled,
    )


def measurement_of(entry: StageEntry) -> Measurement:
    classes = {each.class_id: each.counts for each in entry.classes}
    if CONFUSION.name in entry.tables:
        raise ValueError(f"`{CONFUSION.name}` does not belong under `tables`")
    tables = dict(entry.tables)
    if entry.confusion:
        tables[CONFUSION.name] = entry.confusion
    return Measurement(entry.counts, classes, tables)


def defined_metrics(
    metrics: Sequence[Metric], definitions: Sequence[MetricDefinition]
) -> tuple[Metric, ...]:
    """The metrics that a bundle's specification defines."""
    defined = {definition.id for definition in definitions}
    return tuple(metric for metric in metrics if metric.id in defined)


class ResultsReader:
    """Rebuilds results, one case entry at a time, with scores taken from the counts."""

    def __init__(self, spec: Specification, cases: int) -> None:
        self._spec, self._cases = spec, cases
        self._task = make_task(spec.task, spec.scoring_protocol)
        # An older bundle lacks the counts of the metrics that the task has gained since.
        self._metrics = defined_metrics(self._task.metrics, spec.metrics)
        self._class_metrics = defined_metrics(self._task.class_metrics, spec.class_metrics)
        self._ids: list[str] = []
        self._tags: dict[str, list[str]] = {tag: [] for tag in spec.tags}
        self._sizes = np.zeros((cases, 2), np.int64)
        self._layers = {name: empty_layer_column(cases) for name in spec.sources}
        offered = spec.traits.aggregates(self._task)
        self._aggregates = tuple(each for each in offered if each.id in spec.figures)
        self._stages = {
            stage: StageCollector(self._metrics, self._class_metrics, self._aggregates)
            for stage in spec.stages
        }
        pairs = parity_pairs(spec.gates, spec.stages, has_reference=REFERENCE in spec.sources)
        self._parities = {pair: _collector(parity_task(self._task)) for pair in pairs}
        self._kinds: dict[Pair, Array] = {}

    def add(self, entry: CaseEntry) -> None:
        index = len(self._ids)
        self._ids.append(entry.case_id)
        self._sizes[index] = entry.width, entry.height
        for tag, values in self._tags.items():
            values.append(sys.intern(entry.tags[tag]))
        for name, layer in entry.layers.items():
            hashes = (
                bytes.fromhex(each or "") for each in (layer.pixels_sha256, layer.source_sha256)
            )
            pixels, source = hashes
            self._layers[name].put(
                index, LayerRecord(0, 0, layer.dtype, pixels, source, layer.encoding)
            )
        for stage, result in entry.stages.items():
            self._stages[stage].add(index, measurement_of(result))
        for parity in entry.parity:
            self._parities[parity.stages].add(index, measurement_of(parity.result))
        for kinds in entry.error_kinds:
            if kinds.stages not in self._kinds:
                self._kinds[kinds.stages] = np.zeros((self._cases, len(_KIND_COUNTS)), np.int64)
            self._kinds[kinds.stages][index] = kinds.fixed + kinds.broken

    def finish(
        self, problems: Sequence[Problem], detections: dict[str, list[PhotoMatches]] | None
    ) -> Results:
        spec, task = self._spec, self._task
        tags = CaseTable.of(self._tags, free_text=task.type.free_text_tags)
        results = Results(
            task.name,
            task.protocol,
            self._metrics,
            self._class_metrics,
            spec.classes_by_id,
            self._ids,
            with_recorded_attributes(replace(tags, group=spec.group), spec.attributes),
            self._sizes,
            self._layers,
            {stage: collector.finish(self._cases) for stage, collector in self._stages.items()},
            tuple(problems),
            Subset(spec.subset.filter, spec.subset.corpus_cases) if spec.subset else None,
            declared_aggregates=self._aggregates,
            detections=detections,
            lead=spec.lead,
        )
        parity = parity_task(task)
        parities = {
            pair: replace(
                results,
                task=parity.name,
                metrics=parity.metrics,
                class_metrics=parity.class_metrics,
                declared_aggregates=(),
                detections=None,
                lead=None,
                stages={pair[1]: collector.finish(self._cases)},
            )
            for pair, collector in self._parities.items()
        }
        kinds = {pair: _kind_counts(results, pair, rows) for pair, rows in self._kinds.items()}
        return replace(results, parities=parities, error_kinds=kinds)


def _kind_counts(results: Results, pair: Pair, rows: Array) -> CaseCounts:
    earlier = results.stages[pair[0]].whole.counts
    counted = results.stages[pair[0]].scored & results.stages[pair[1]].scored
    columns = dict(zip(_KIND_COUNTS, rows.T, strict=True))
    columns["earlier_overlap"] = earlier["tp"] * counted
    columns["earlier_union"] = (earlier["tp"] + earlier["fp"] + earlier["fn"]) * counted
    return CaseCounts(counted, columns)


def _collector(task: Task) -> StageCollector:
    return StageCollector(task.metrics, task.class_metrics)
