"""Turns results into the columns of `per-case.json`, and back. The two share their arrays."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from segviewer.analysis.attributes import with_recorded_attributes
from segviewer.bundle.columns import (
    CaseColumns,
    Details,
    KindColumns,
    LayerColumns,
    ResultColumns,
    Subject,
    in_blocks,
)
from segviewer.bundle.entries import ClassEntry, Rows
from segviewer.bundle.schema import MetricDefinition, Specification
from segviewer.model.aggregate import Aggregate
from segviewer.model.case_table import CaseTable
from segviewer.model.config import REFERENCE
from segviewer.model.counter import CONFUSION, Count, Table
from segviewer.model.error_kinds import BROKEN_COUNTS, FIXED_COUNTS
from segviewer.model.gate import parity_pairs
from segviewer.model.metric import Measurement, Metric, counters_of
from segviewer.model.objects import PhotoMatches
from segviewer.model.problem import Problem
from segviewer.model.results import (
    CaseCounts,
    Columns,
    LayerColumn,
    Results,
    StageScores,
    Subset,
    TableRows,
)
from segviewer.model.review import Pair
from segviewer.pixels import Array
from segviewer.tasks import make_task, parity_task

_DTYPES = {int: np.int64, float: np.float64}


def case_columns(results: Results) -> CaseColumns:
    return CaseColumns(
        case_ids=results.case_ids,
        sizes=results.sizes,
        tags={tag: list(column) for tag, column in results.tags.items()},
        layers={
            name: LayerColumns(each.pixels_sha256, each.source_sha256, each.kind, each.kinds)
            for name, each in results.layers.items()
        },
        stages={stage: _result_columns(results, stage) for stage in results.stages},
        parities={pair: _result_columns(each, pair[1]) for pair, each in results.parities.items()},
        error_kinds={
            pair: KindColumns(
                counted=counts.counted,
                fixed=[counts.columns[name] for name in FIXED_COUNTS],
                broken=[counts.columns[name] for name in BROKEN_COUNTS],
            )
            for pair, counts in results.error_kinds.items()
        },
    )


def _result_columns(results: Results, stage: str) -> ResultColumns:
    found = results.stages[stage]
    details = {
        case: _details(found.measurement(case), results.class_metrics)
        for case in np.flatnonzero(found.has_details).tolist()
    }
    scores = {metric.id: found.whole.scores[metric.id] for metric in results.metrics}
    return ResultColumns(found.scored, found.whole.counts, scores, details)


def _details(measured: Measurement, class_metrics: Sequence[Metric]) -> Details:
    classes = [
        ClassEntry(label, counts, {m.id: m.formula(Measurement(counts)) for m in class_metrics})
        for label, counts in measured.classes.items()
    ]
    # The confusion table had its own key before there were other tables.
    tables: dict[str, Any] = dict(measured.tables)
    confusion = tables.pop(CONFUSION.name, ())
    return Details(classes, confusion, tables)


def defined_metrics(
    metrics: Sequence[Metric], definitions: Sequence[MetricDefinition]
) -> tuple[Metric, ...]:
    """The metrics that a bundle's specification defines."""
    defined = {definition.id for definition in definitions}
    return tuple(metric for metric in metrics if metric.id in defined)


def results_of(
    spec: Specification,
    cases: CaseColumns,
    problems: Sequence[Problem],
    detections: dict[str, list[PhotoMatches]] | None,
    doubtful: Container[Subject],
) -> Results:
    """Rebuilds results. The scores of `doubtful` subjects are taken from their counts."""
    task = make_task(spec.task, spec.scoring_protocol)
    # An older bundle lacks the counts of the metrics that the task has gained since.
    metrics = defined_metrics(task.metrics, spec.metrics)
    class_metrics = defined_metrics(task.class_metrics, spec.class_metrics)
    aggregates = tuple(each for each in spec.traits.aggregates(task) if each.id in spec.figures)
    tags = CaseTable.of(cases.tags, free_text=task.type.free_text_tags)
    results = Results(
        task=task.name,
        protocol=task.protocol,
        metrics=metrics,
        class_metrics=class_metrics,
        classes=spec.classes_by_id,
        case_ids=cases.case_ids,
        tags=with_recorded_attributes(replace(tags, group=spec.group), spec.attributes),
        sizes=cases.sizes,
        layers={name: LayerColumn(*each) for name, each in cases.layers.items()},
        stages={
            stage: _stage_scores(columns, stage in doubtful, metrics, class_metrics, aggregates)
            for stage, columns in cases.stages.items()
        },
        problems=tuple(problems),
        subset=Subset(spec.subset.filter, spec.subset.corpus_cases) if spec.subset else None,
        declared_aggregates=aggregates,
        detections=detections,
        lead=spec.lead,
    )
    pairs = parity_pairs(spec.gates, spec.stages, has_reference=REFERENCE in spec.sources)
    if unasked := cases.parities.keys() - set(pairs):
        raise ValueError(f"nothing asks for the parity of {' and '.join(min(unasked))}")
    unscored = ResultColumns(np.zeros(len(cases), np.bool_))
    parities = {
        pair: _parity(results, pair, cases.parities.get(pair, unscored), pair in doubtful)
        for pair in pairs
    }
    kinds = {pair: _kind_counts(results, pair, each) for pair, each in cases.error_kinds.items()}
    return replace(results, parities=parities, error_kinds=kinds)


def _parity(results: Results, pair: Pair, columns: ResultColumns, is_doubtful: bool) -> Results:
    task = parity_task(make_task(results.task, results.protocol))
    return replace(
        results,
        task=task.name,
        metrics=task.metrics,
        class_metrics=task.class_metrics,
        declared_aggregates=(),
        detections=None,
        lead=None,
        stages={pair[1]: _stage_scores(columns, is_doubtful, task.metrics, task.class_metrics)},
    )


def _kind_counts(results: Results, pair: Pair, kinds: KindColumns) -> CaseCounts:
    earlier = results.stages[pair[0]].whole.counts
    counted = results.stages[pair[0]].scored & results.stages[pair[1]].scored
    columns = dict(zip(FIXED_COUNTS, kinds.fixed, strict=True))
    columns.update(zip(BROKEN_COUNTS, kinds.broken, strict=True))
    columns["earlier_overlap"] = earlier["tp"] * counted
    columns["earlier_union"] = (earlier["tp"] + earlier["fp"] + earlier["fn"]) * counted
    return CaseCounts(counted, columns)


def _stage_scores(
    columns: ResultColumns,
    is_doubtful: bool,
    metrics: Sequence[Metric],
    class_metrics: Sequence[Metric],
    aggregates: Sequence[Aggregate] = (),
) -> StageScores:
    """Raises KeyError for a count or a table that no counter declares."""
    counters = counters_of([*metrics, *class_metrics, *aggregates])
    declared = [count for counter in counters for count in counter.counts]
    class_counts = [count for counter in counters for count in counter.class_counts]
    tables = [table for counter in counters for table in counter.tables]
    class_rows = [
        (case, entry)
        for case, details in columns.details.items()
        for entry in sorted(details.classes, key=lambda entry: entry.class_id)
    ]
    stage = StageScores(
        scored=columns.scored,
        whole=_typed(columns.counts, declared),
        per_class=_class_columns([entry for _, entry in class_rows], class_counts, class_metrics),
        class_case=np.array([case for case, _ in class_rows], np.int64),
        class_id=np.array([entry.class_id for _, entry in class_rows], np.int64),
        tables=_tables(columns.details, tables),
    )
    if is_doubtful or any(metric.id not in columns.scores for metric in metrics):
        scores = _scores(stage, metrics)
    else:
        scores = {metric.id: columns.scores[metric.id] for metric in metrics}
    return replace(stage, whole=replace(stage.whole, scores=scores))


def _scores(stage: StageScores, metrics: Sequence[Metric]) -> dict[str, Array]:
    scores = {metric.id: np.full(len(stage.scored), np.nan) for metric in metrics}
    for cases in in_blocks(np.flatnonzero(stage.scored)):
        measurements = stage.measurements(cases)
        for metric in metrics:
            scores[metric.id][cases] = metric.scores(measurements)
    return scores


def _typed(counts: Mapping[str, Array], declared: Iterable[Count]) -> Columns:
    """Raises TypeError for a fraction where a whole number is declared."""
    by_name = {count.name: count for count in declared}
    typed = {name: _as_declared(column, by_name[name]) for name, column in counts.items()}
    return Columns(typed, {}, {name: count.pooling for name, count in by_name.items()})


def _as_declared(column: Array, count: Count) -> Array:
    return column.astype(_DTYPES[count.type], casting="safe", copy=False)


def _class_columns(
    entries: Sequence[ClassEntry], declared: Iterable[Count], metrics: Sequence[Metric]
) -> Columns:
    names = dict.fromkeys(name for entry in entries for name in entry.counts)
    counts = {name: np.array([entry.counts[name] for entry in entries]) for name in names}
    measurements = [Measurement(entry.counts) for entry in entries]
    scores = {metric.id: metric.scores(measurements) for metric in metrics}
    return replace(_typed(counts, declared), scores=scores)


def _tables(details: Mapping[int, Details], declared: Sequence[Table]) -> dict[str, TableRows]:
    by_case: dict[str, dict[int, Rows]] = {table.name: {} for table in declared}
    for case, found in details.items():
        if CONFUSION.name in found.tables:
            raise ValueError(f"`{CONFUSION.name}` does not belong under `tables`")
        for name, rows in found.tables.items():
            by_case[name][case] = rows
        if found.confusion:
            by_case[CONFUSION.name][case] = found.confusion
    return {table.name: _table_rows(table, by_case[table.name]) for table in declared}


def _table_rows(table: Table, by_case: Mapping[int, Rows]) -> TableRows:
    rows = [row for own in by_case.values() for row in own]
    if any(len(row) != len(table.columns) for row in rows):
        raise ValueError(f"a row of `{table.name}` does not have {len(table.columns)} values")
    columns = {}
    for at, count in enumerate(table.columns):
        values = np.array([row[at] for row in rows]) if rows else np.zeros(0, np.int64)
        columns[count.name] = _as_declared(values, count)
    lengths = np.array([len(own) for own in by_case.values()], np.int64)
    return TableRows(np.array(list(by_case), np.int64).repeat(lengths), columns)
