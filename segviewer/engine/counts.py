"""One counter's results for all pairs, in columns, and their table in the cache."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from segviewer.cache.columns import LENGTHS, Rows, digest_column, text_column
from segviewer.cache.index import KeyIndex
from segviewer.cache.keyed import KEY, KeyedRows
from segviewer.cache.keys import KEY_BYTES
from segviewer.cache.table import Table
from segviewer.model.counter import Count, CounterSpec, Counts, Measurement
from segviewer.model.results import Columns, StageScores, TableRows
from segviewer.pixels import Array

_DTYPES = {int: np.int64, float: np.float64}


class Keyed(Protocol):
    """The things that are counted, each under a key: pairs, or two stages with their reference."""

    spans: dict[str, slice]

    def index(self, *, with_files: bool) -> KeyIndex: ...


class _Unsaved(NamedTuple):
    key: bytes
    stage: str
    case_id: str
    measurement: Measurement


class CounterRows:
    """What one counter found for each pair, from the cache and from workers."""

    def __init__(self, counter: CounterSpec, table: Table | None) -> None:
        self.counter = counter
        self._rows = KeyedRows(table, empty=_count_rows(counter, []))
        self._unsaved: list[_Unsaved] = []

    def look_up(self, pairs: Keyed) -> Array:
        """Says for each pair whether the cache holds its counts."""
        return self._rows.look_up(pairs.index(with_files=self.counter.reads_files))

    def add(self, key: bytes, measurement: Measurement, *, stage: str, case_id: str) -> None:
        """Queues a result for the next `save`."""
        self._unsaved.append(_Unsaved(key, stage, case_id, measurement))

    def add_columns(self, keys: Array, counts: Array, *, stage: str, case_ids: list[str]) -> None:
        """Queues the rows that a `BatchCounter` gave."""
        rows = {
            KEY: keys,
            "stage": text_column([stage]).repeat(len(keys)),
            "case_id": text_column(case_ids),
        }
        for count, values in zip(self.counter.counts, counts.T, strict=True):
            rows[f"counts/{count.name}"] = values.astype(_DTYPES[count.type])
        self._rows.add(rows)

    def save(self) -> None:
        unsaved, self._unsaved = self._unsaved, []
        if unsaved:
            labels = {
                KEY: digest_column((row.key for row in unsaved), KEY_BYTES),
                "stage": text_column(row.stage for row in unsaved),
                "case_id": text_column(row.case_id for row in unsaved),
            }
            self._rows.add(labels | _count_rows(self.counter, [row.measurement for row in unsaved]))
        self._rows.save()

    def finish(self, pairs: Keyed) -> dict[str, Rows]:
        """Each stage's rows, in the order of its cases."""
        return self._rows.finish(pairs.index(with_files=self.counter.reads_files), pairs.spans)


def _count_rows(counter: CounterSpec, measurements: Sequence[Measurement]) -> Rows:
    """Raises KeyError if the counter left out a count that it declares."""
    rows = _columns("counts/", counter.counts, [found.counts for found in measurements])
    if counter.class_counts:
        classes = [item for found in measurements for item in sorted(found.classes.items())]
        rows[LENGTHS + "classes"] = np.array([len(m.classes) for m in measurements], np.int64)
        rows["classes/id"] = np.array([class_id for class_id, _ in classes], np.int64)
        rows |= _columns("classes/counts/", counter.class_counts, [item[1] for item in classes])
    for table in counter.tables:
        group = f"tables/{table.name}"
        rows[LENGTHS + group] = np.array([len(m.rows(table)) for m in measurements], np.int64)
        table_rows = [tuple(row) for found in measurements for row in found.rows(table)]
        typed = np.array(table_rows, [(each.name, _DTYPES[each.type]) for each in table.columns])
        for column in table.columns:
            rows[f"{group}/{column.name}"] = typed[column.name].copy()
    return rows


def _columns(prefix: str, declared: Iterable[Count], rows: Sequence[Counts]) -> Rows:
    return {
        prefix + count.name: np.array([row[count.name] for row in rows], _DTYPES[count.type])
        for count in declared
    }


def stage_counts(
    found: Sequence[tuple[CounterSpec, Rows]], scored_cases: Array, *, cases: int
) -> StageScores:
    """Joins each counter's rows for one stage. The result has no scores yet."""
    scored = np.zeros(cases, np.bool_)
    scored[scored_cases] = True
    counts, pooling, tables = {}, {}, {}
    for counter, rows in found:
        for count in counter.counts:
            counts[count.name] = _spread(rows[f"counts/{count.name}"], scored_cases, cases)
            pooling[count.name] = count.pooling
        for table in counter.tables:
            group = f"tables/{table.name}"
            columns = {column.name: rows[f"{group}/{column.name}"] for column in table.columns}
            tables[table.name] = TableRows(scored_cases.repeat(rows[LENGTHS + group]), columns)
    by_class = [(counter, rows) for counter, rows in found if counter.class_counts]
    class_case, class_id, per_class = _class_counts(by_class, scored_cases)
    return StageScores(
        scored=scored,
        whole=Columns(counts, {}, pooling),
        per_class=per_class,
        class_case=class_case,
        class_id=class_id,
        tables=tables,
    )


def _class_counts(
    found: Sequence[tuple[CounterSpec, Rows]], scored_cases: Array
) -> tuple[Array, Array, Columns]:
    """A row for each case and class that any counter found, with its case and class id."""
    # Class ids have at most 32 bits, so one number can hold both and sort by case and class.
    slots_by_counter = [
        scored_cases.repeat(rows[LENGTHS + "classes"]).astype(np.int64) << 32 | rows["classes/id"]
        for _, rows in found
    ]
    slots = np.sort(np.concatenate([np.empty(0, np.int64), *slots_by_counter]), kind="stable")
    slots = slots[np.diff(slots, prepend=-1) != 0]
    counts, pooling = {}, {}
    for (counter, rows), own_slots in zip(found, slots_by_counter, strict=True):
        positions = np.searchsorted(slots, own_slots)
        for count in counter.class_counts:
            counts[count.name] = _spread(
                rows[f"classes/counts/{count.name}"], positions, len(slots)
            )
            pooling[count.name] = count.pooling
    return slots >> 32, slots & 0xFFFFFFFF, Columns(counts, {}, pooling)


def _spread(values: Array, positions: Array, length: int) -> Array:
    if len(values) == length:
        return values
    column = np.zeros(length, values.dtype)
    column[positions] = values
    return column
