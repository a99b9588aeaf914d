"""Compares two sets of results a column at a time, to find the cases that need a closer look."""

import numpy as np

from segviewer.model.results import LayerColumn, Results, StageScores
from segviewer.pixels import Array


def rows_in(rescored: Results, recorded: Results) -> Array:
    """For each recorded case, its index among the re-scored ones, or -1."""
    if list(rescored.case_ids) == list(recorded.case_ids):
        return np.arange(len(recorded))
    return np.array([rescored.index_of.get(each, -1) for each in recorded.case_ids], np.intp)


def same_layers(recorded: LayerColumn, fresh: LayerColumn | None, rows: Array) -> Array:
    """Marks the cases whose hashes and dtype are the same in both."""
    if fresh is None:
        return np.zeros(len(rows), np.bool_)
    dtypes = [np.array([dtype for dtype, _ in each.kinds] + [""]) for each in (recorded, fresh)]
    same: Array = dtypes[0][recorded.kind] == dtypes[1][fresh.kind[rows]]
    same &= same_hashes(recorded.pixels_sha256, fresh.pixels_sha256, rows)
    same &= same_hashes(recorded.source_sha256, fresh.source_sha256, rows)
    return same


def same_hashes(recorded: Array, fresh: Array, rows: Array) -> Array:
    same: Array = (recorded.view(np.uint64) == fresh.view(np.uint64)[rows]).all(axis=1)
    return same


def same_counts(recorded: StageScores, fresh: StageScores | None, rows: Array) -> Array:
    """Marks the cases that surely have the same counts. None with classes or tables is marked."""
    if fresh is None or recorded.whole.counts.keys() != fresh.whole.counts.keys():
        return np.zeros(len(rows), np.bool_)
    same: Array = recorded.scored == fresh.scored[rows]
    for name, column in recorded.whole.counts.items():
        same &= column == fresh.whole.counts[name][rows]
    same &= ~recorded.has_details & ~fresh.has_details[rows]
    return same
