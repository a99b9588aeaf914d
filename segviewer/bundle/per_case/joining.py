"""Joins the columns of consecutive blocks of cases."""

import sys
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from segviewer.bundle.columns import (
    Array,
    CaseColumns,
    Details,
    KindColumns,
    LayerColumns,
    ResultColumns,
    Subject,
)
from segviewer.bundle.schema import SPECIFICATION, Mismatch

MOST_CASES = 10**8
"""Their `per-case.json` would take about 170 GB."""


class ColumnGroup:
    """Columns that are filled a block at a time. Rows that are left out are zeros.

    Room for all cases is asked for at once, since the system provides it only as it is filled.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._columns: dict[Hashable, Array] = {}

    def put(self, first: int, block: Mapping[Any, Array]) -> None:
        """Every block that has any columns must have the same ones."""
        if not self._columns:
            for name, values in block.items():
                self._columns[name] = np.zeros((self._capacity, *values.shape[1:]), values.dtype)
        if block and block.keys() != self._columns.keys():
            raise ValueError("its cases do not all have the same counts, scores and kinds")
        for name, values in block.items():
            # Another program may write a fraction that happens to be whole as a whole number.
            dtype = np.result_type(self._columns[name], values)
            column = self._columns[name] = self._columns[name].astype(dtype, copy=False)
            # Zeros are there already, and take no memory until they are written.
            if values.any():
                column[first : first + len(values)] = values

    def finish(self, cases: int) -> dict[Any, Array]:
        return {name: column[:cases] for name, column in self._columns.items()}


class CaseJoiner:
    """Takes blocks in order. `capacity` is the number of cases that the specification states."""

    def __init__(self, capacity: int) -> None:
        if not 0 <= capacity <= MOST_CASES:
            raise Mismatch(
                SPECIFICATION, f"cases is {capacity}, but must be from 0 to {MOST_CASES}"
            )
        self._capacity = capacity
        self.case_ids: list[str] = []
        self._tags: dict[str, list[str]] = {}
        self._sizes = ColumnGroup(capacity)
        self._layers: dict[str, _Layers] = {}
        self._results: dict[Subject, _Results] = {}
        self._kinds: dict[tuple[str, str], ColumnGroup] = {}

    def add(self, block: CaseColumns) -> None:
        first, capacity = len(self.case_ids), self._capacity
        if first + len(block) > capacity:
            raise Mismatch(SPECIFICATION, f"cases is {capacity}, but there are more")
        # An export then holds each id once, and not again for verifying.
        self.case_ids += map(sys.intern, block.case_ids)
        self._sizes.put(first, {"sizes": block.sizes})
        for tag, texts in block.tags.items():
            self._tags.setdefault(tag, []).extend(map(sys.intern, texts))
        for name, layers in block.layers.items():
            self._layers.setdefault(name, _Layers(capacity)).add(first, layers)
        for subject, results in block.subjects.items():
            self._results.setdefault(subject, _Results(capacity)).add(first, results)
        for pair, kinds in block.error_kinds.items():
            columns = dict(enumerate([kinds.counted, *kinds.fixed, *kinds.broken]))
            self._kinds.setdefault(pair, ColumnGroup(capacity)).put(first, columns)

    def finish(self) -> CaseColumns:
        """Call it after at least one block, which may be empty."""
        cases = len(self.case_ids)
        results = {subject: each.finish(cases) for subject, each in self._results.items()}
        return CaseColumns(
            case_ids=self.case_ids,
            sizes=self._sizes.finish(cases)["sizes"],
            tags=self._tags,
            layers={name: each.finish(cases) for name, each in self._layers.items()},
            stages={key: each for key, each in results.items() if isinstance(key, str)},
            parities={key: each for key, each in results.items() if not isinstance(key, str)},
            error_kinds={pair: _kind_columns(each, cases) for pair, each in self._kinds.items()},
        )


def _kind_columns(group: ColumnGroup, cases: int) -> KindColumns:
    counted, *columns = group.finish(cases).values()
    kinds = len(columns) // 2
    return KindColumns(counted, fixed=columns[:kinds], broken=columns[kinds:])


class _Layers:
    def __init__(self, capacity: int) -> None:
        self._columns = ColumnGroup(capacity)
        self._kinds: dict[tuple[str, str], int] = {}

    def add(self, first: int, block: LayerColumns) -> None:
        numbers = [self._kinds.setdefault(kind, len(self._kinds)) for kind in block.kinds]
        # An absent layer's -1 takes the last of these.
        kind = np.array([*numbers, -1], np.int32)[block.kind]
        columns = {"pixels": block.pixels_sha256, "source": block.source_sha256, "kind": kind}
        self._columns.put(first, columns)

    def finish(self, cases: int) -> LayerColumns:
        columns = self._columns.finish(cases)
        return LayerColumns(columns["pixels"], columns["source"], columns["kind"], [*self._kinds])


class _Results:
    def __init__(self, capacity: int) -> None:
        self._scored, self._counts, self._scores = (ColumnGroup(capacity) for _ in range(3))
        self._details: dict[int, Details] = {}

    def add(self, first: int, block: ResultColumns) -> None:
        self._scored.put(first, {"scored": block.scored})
        if block.scored.any():
            self._counts.put(first, block.counts)
            self._scores.put(first, block.scores)
        self._details.update((first + case, each) for case, each in block.details.items())

    def finish(self, cases: int) -> ResultColumns:
        scored, scores = self._scored.finish(cases)["scored"], self._scores.finish(cases)
        for column in scores.values():
            column[~scored] = np.nan
        return ResultColumns(scored, self._counts.finish(cases), scores, self._details)
