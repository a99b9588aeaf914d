"""The attributes: facts about each case that are computed, and then used as tags are."""

from collections.abc import Sequence

import numpy as np

from segviewer.model.case_table import CaseTable, Column, NumberColumn, TextColumn
from segviewer.model.results import CaseCounts
from segviewer.pixels import Array
from segviewer.tasks.base import Task

BASELINE_SCORE = "baseline_score"
SHAPE_ATTRIBUTES = ("area", "size", "thinness", "touches_frame", "fragments")
NUMERIC_ATTRIBUTES = ("area", "thinness", "fragments", BASELINE_SCORE)
_SIZES = ("small", "medium", "large")
_SIZE_LIMITS_PX = (32**2, 96**2)


def attribute_names(task: Task) -> tuple[str, ...]:
    """A reference has one shape only where it is one region."""
    return (*SHAPE_ATTRIBUTES, BASELINE_SCORE) if task.kind.is_binary else (BASELINE_SCORE,)


def shape_columns(shapes: CaseCounts) -> dict[str, Column]:
    counts, counted = shapes.columns, shapes.counted

    def numbers(values: Array) -> Column:
        return NumberColumn(np.where(counted, values, np.nan))

    def names(options: Sequence[str], chosen: Array) -> Column:
        return TextColumn.of(np.where(counted, np.array(options)[chosen], "").tolist())

    return {
        "area": numbers(counts["area"]),
        "size": names(_SIZES, np.searchsorted(_SIZE_LIMITS_PX, counts["area"], side="right")),
        "thinness": numbers(np.round(counts["thin"] / np.maximum(counts["area"], 1), 4)),
        "touches_frame": names(("no", "yes"), counts["touches_frame"]),
        "fragments": numbers(counts["fragments"]),
    }


def baseline_column(scores: Array) -> Column:
    """Rounded, since its thirds are named by their ends."""
    return NumberColumn(np.round(scores, 4))


def with_recorded_attributes(tags: CaseTable, names: Sequence[str]) -> CaseTable:
    """Marks the columns of a bundle that are attributes, and makes the numeric ones so."""
    columns: dict[str, Column] = {}
    for name in names:
        columns[name] = tags[name]
        if name in NUMERIC_ATTRIBUTES:
            columns[name] = NumberColumn(np.array([float(text or "nan") for text in tags[name]]))
    given = {name: column for name, column in tags.items() if name not in columns}
    return CaseTable(given, tags.identifiers, tags.group).with_attributes(columns)
