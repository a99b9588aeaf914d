"""The figures of one stage: means, pooled figures, aggregates and classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from segviewer.bundle.columns import Array
from segviewer.bundle.documents import Json
from segviewer.bundle.recount.formulas import average, column_mean, total
from segviewer.bundle.recount.rules import POOLED, Cases, Records, Tally, among

_ANY_OBJECT = 2**32 - 2


def stages_section(records: Records) -> Json:
    cases = records.headline
    return {"stages": [stage_means(records, stage, cases) for stage in records.spec["stages"]]}


def classes_section(records: Records) -> Json:
    rows = []
    for stage in records.spec["stages"]:
        by_class = class_figures(records, records.tallies[stage], records.headline)
        for label, figures in by_class.items():
            name = class_name(records, label)
            rows.append({"stage": stage, "class_id": label, "name": name, **figures})
    return {"classes": rows}


def subset_section(records: Records) -> Json:
    subset = records.spec["subset"]
    return {"subset": subset["filter"] if subset else None}


def stage_means(records: Records, stage: str, cases: Cases) -> Json:
    tally, metrics = records.tallies[stage], records.spec["metrics"]
    scored = among(cases, tally.scored)
    values, coverage = {}, {}
    for metric in (each["id"] for each in metrics):
        scores = tally.scores[metric][scored]
        scores = scores[~np.isnan(scores)]
        values[metric], coverage[metric] = column_mean(scores), len(scores)
    values |= pooled(records, tally, [each["id"] for each in metrics if each["pools"]], scored)
    for name, formula in records.aggregates.items():
        values[name], coverage[name] = formula.compute(records, tally, cases, tally.scored_cases)
    return {
        "stage": stage,
        "cases": len(scored),
        "cases_total": len(cases),
        "coverage": coverage,
        **values,
    }


def pooled(
    records: Records, tally: Tally, metrics: Sequence[str], scored: Array
) -> dict[str, float | None]:
    """`scored` are cases that the tally has scored."""
    if not len(scored):
        return {POOLED + metric: None for metric in metrics}
    counts = {
        name: _pooled_column(records, name, column[scored]) for name, column in tally.counts.items()
    }
    by_class = _class_rows(tally, scored.tolist()) if tally.classes else {}
    classes = {label: _pooled_counts(records, rows) for label, rows in by_class.items()}
    return {POOLED + metric: records.score(metric, counts, classes) for metric in metrics}


def class_figures(records: Records, tally: Tally, cases: Cases) -> dict[int, Json]:
    """Pooled where the metric pools, else the mean over the cases that hold the class."""
    # Parity has the class metrics of label maps that its counts allow: IoU alone.
    metrics: list[Json] = [{"id": "iou", "pools": True}]
    if any(tally is records.tallies[stage] for stage in records.spec["stages"]):
        metrics = records.spec["class_metrics"]
    by_class = {}
    if records.spec["class_metrics"] is metrics and metrics:
        for name, formula in records.aggregates.items():
            if formula.by_class:
                by_class[name] = formula.by_class(records, tally, cases)
    found = {}
    for label, rows in _class_rows(tally, cases).items():
        figures: Json = {"cases": len(rows)}
        for metric in metrics:
            if metric["pools"]:
                figures[metric["id"]] = records.score(metric["id"], _pooled_counts(records, rows))
            else:
                figures[metric["id"]] = average(records.score(metric["id"], row) for row in rows)
        found[label] = figures | {name: values.get(label) for name, values in by_class.items()}
    return found


def class_name(records: Records, label: int) -> str:
    named = records.spec["classes"].get(str(label))
    if named:
        return str(named["name"])
    return "object" if label == _ANY_OBJECT else f"class {label}"


def _class_rows(tally: Tally, cases: Cases) -> dict[int, list[Json]]:
    rows: dict[int, list[Json]] = {}
    for case in cases:
        for label, counts in tally.classes.get(case, {}).items():
            rows.setdefault(label, []).append(counts)
    return dict(sorted(rows.items()))


def _pooled_counts(records: Records, rows: Sequence[Json]) -> Json:
    return {name: _pooled_count(records, name, [row[name] for row in rows]) for name in rows[0]}


def _pooled_column(records: Records, name: str, values: Array) -> Any:
    # Whole numbers of this size cannot overflow.
    is_small = values.dtype.kind == "i" and abs(values.astype(float)).sum() < 2**62
    if is_small and name not in records.maxima:
        return int(values.sum())
    return _pooled_count(records, name, values.tolist())


def _pooled_count(records: Records, name: str, values: Sequence[Any]) -> Any:
    if name in records.maxima:
        return max(values)
    return sum(values) if isinstance(values[0], int) else total(values)
