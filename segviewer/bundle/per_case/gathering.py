"""Turns the entries of `per-case.json` into columns."""

import sys
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np

from segviewer.bundle.columns import (
    Array,
    CaseColumns,
    Details,
    KindColumns,
    LayerColumns,
    Pair,
    ResultColumns,
)
from segviewer.bundle.entries import CaseEntry, KindsEntry, LayerEntry, StageEntry
from segviewer.bundle.schema import PER_CASE, Mismatch, Specification

Key = TypeVar("Key", bound=Hashable)
Entry = TypeVar("Entry")

_HASH_BYTES = 32
_NO_HASH = "00" * _HASH_BYTES


class _Unfit(Exception):
    """An entry that has no place in the columns. It has the case's number, and the reason."""


class CaseGatherer:
    """Takes the cases in order. It raises Mismatch for one that the others' columns cannot hold."""

    def __init__(self, spec: Specification) -> None:
        self._case_ids: list[str] = []
        self._sizes = [np.zeros((0, 2), np.int64)]
        self._tags: dict[str, list[str]] = {tag: [] for tag in spec.tags}
        self._layers = {name: _Layers() for name in spec.sources}
        self._stages = {stage: _Results() for stage in spec.stages}
        self._parities: defaultdict[Pair, _Results] = defaultdict(_Results)
        self._kinds: defaultdict[Pair, _Kinds] = defaultdict(_Kinds)

    def __len__(self) -> int:
        return len(self._case_ids)

    def add(self, cases: Sequence[CaseEntry]) -> None:
        first = len(self._case_ids)
        self._case_ids += [case.case_id for case in cases]
        self._sizes.append(np.array([(case.width, case.height) for case in cases], np.int64))
        try:
            self._add_tags({first + at: case.tags for at, case in enumerate(cases)})
            self._add_entries(cases, first)
        except _Unfit as unfit:
            number, reason = unfit.args
            raise Mismatch(PER_CASE, f"case {self._case_ids[number]}: {reason}") from None

    def _add_tags(self, rows: Mapping[int, Mapping[str, str]]) -> None:
        _require_names(rows, self._tags.keys(), "its tags are not those of the specification")
        for tag, texts in self._tags.items():
            texts += map(sys.intern, map(itemgetter(tag), rows.values()))

    def _add_entries(self, cases: Sequence[CaseEntry], first: int) -> None:
        for name, layers in _by_key((case.layers.items() for case in cases), first).items():
            self._layers[name].add(layers)
        for name, results in _by_key((case.stages.items() for case in cases), first).items():
            self._stages[name].add(results)
        parities = ([(each.stages, each.result) for each in case.parity] for case in cases)
        for pair, results in _by_key(parities, first).items():
            self._parities[pair].add(results)
        kinds = ([(each.stages, each) for each in case.error_kinds] for case in cases)
        for pair, counts in _by_key(kinds, first).items():
            self._kinds[pair].add(counts)

    def finish(self) -> CaseColumns:
        cases = len(self._case_ids)
        return CaseColumns(
            case_ids=self._case_ids,
            sizes=np.concatenate(self._sizes),
            tags=self._tags,
            layers={name: each.finish(cases) for name, each in self._layers.items()},
            stages={name: each.finish(cases) for name, each in self._stages.items()},
            parities={pair: each.finish(cases) for pair, each in self._parities.items()},
            error_kinds={pair: each.finish(cases) for pair, each in self._kinds.items()},
        )


def _by_key(
    items_by_case: Iterable[Iterable[tuple[Key, Entry]]], first: int
) -> Mapping[Key, dict[int, Entry]]:
    """For each key, its entries by case number."""
    found: defaultdict[Key, dict[int, Entry]] = defaultdict(dict)
    for number, items in enumerate(items_by_case, first):
        for key, entry in items:
            if found[key].setdefault(number, entry) is not entry:
                raise _Unfit(number, "a result is given twice")
    return found


def _require_names(
    rows: Mapping[int, Mapping[str, Any]], names: Collection[str], fault: str
) -> None:
    expected = set(names)
    if set(chain.from_iterable(rows.values())) <= expected:
        # No row has another name, so a row that is long enough has them all.
        shortest = min(map(len, rows.values()))
        if shortest == len(expected):
            return
    raise _Unfit(next(number for number, row in rows.items() if row.keys() != expected), fault)


class _Blocks:
    """Columns that arrive in blocks, with rows for only some of the cases."""

    def __init__(self) -> None:
        self._cases = [np.zeros(0, np.intp)]
        self._blocks: defaultdict[Hashable, list[Array]] = defaultdict(list)

    def add(self, cases: Collection[int], columns: Mapping[Any, Array]) -> None:
        self._cases.append(np.fromiter(cases, np.intp, len(cases)))
        for name, values in columns.items():
            self._blocks[name].append(values)

    def marks(self, cases: int) -> Array:
        marked = np.zeros(cases, np.bool_)
        marked[np.concatenate(self._cases)] = True
        return marked

    def take(self, name: Hashable, marks: Array, blank: Array) -> Array:
        """One whole column, with `blank` for the other cases. Its blocks are let go."""
        values = np.concatenate([blank[None][:0], *self._blocks.pop(name, [])])
        if len(values) == len(marks):
            return values
        column = np.full((len(marks), *blank.shape), blank, values.dtype)
        column[marks] = values
        return column


class _Layers:
    def __init__(self) -> None:
        self._blocks = _Blocks()
        self._kinds: dict[tuple[str, str], int] = {}

    def add(self, entries: Mapping[int, LayerEntry]) -> None:
        layers, kinds = entries.values(), self._kinds
        numbers = [kinds.setdefault((each.dtype, each.encoding), len(kinds)) for each in layers]
        columns = {
            "pixels": _hashes([each.pixels_sha256 or _NO_HASH for each in layers]),
            "source": _hashes([each.source_sha256 or _NO_HASH for each in layers]),
            "kind": np.array(numbers, np.int32),
        }
        self._blocks.add(entries, columns)

    def finish(self, cases: int) -> LayerColumns:
        blocks, no_hash = self._blocks, np.zeros(_HASH_BYTES, np.uint8)
        marks = blocks.marks(cases)
        return LayerColumns(
            pixels_sha256=blocks.take("pixels", marks, no_hash),
            source_sha256=blocks.take("source", marks, no_hash),
            kind=blocks.take("kind", marks, np.array(-1, np.int32)),
            kinds=list(self._kinds),
        )


def _hashes(texts: list[str]) -> Array:
    if set(map(len, texts)) != {len(_NO_HASH)}:
        raise ValueError(f"a hash does not have {len(_NO_HASH)} digits")
    return np.frombuffer(bytes.fromhex("".join(texts)), np.uint8).reshape(len(texts), _HASH_BYTES)


class _Results:
    """The first entry says which counts and scores there are."""

    def __init__(self) -> None:
        self._blocks = _Blocks()
        self._first: StageEntry | None = None
        self._details: dict[int, Details] = {}

    def add(self, entries: Mapping[int, StageEntry]) -> None:
        first = self._first = self._first or next(iter(entries.values()))
        counts = {case: entry.counts for case, entry in entries.items()}
        scores = {case: entry.scores for case, entry in entries.items()}
        _require_names(counts, first.counts, "it has other counts than the cases before it")
        _require_names(scores, first.scores, "it has other scores than the cases before it")
        columns = {}
        for name in first.counts:
            columns["count", name] = _numbers(list(map(itemgetter(name), counts.values())))
        for name in first.scores:
            columns["score", name] = np.array(list(map(itemgetter(name), scores.values())), float)
        self._blocks.add(entries, columns)
        for case, entry in entries.items():
            if entry.classes or entry.confusion or entry.tables:
                self._details[case] = Details(entry.classes, entry.confusion, entry.tables)

    def finish(self, cases: int) -> ResultColumns:
        blocks, first = self._blocks, self._first or StageEntry({}, {})
        scored, zero, none = blocks.marks(cases), np.array(0, np.int64), np.array(np.nan)
        return ResultColumns(
            scored=scored,
            counts={name: blocks.take(("count", name), scored, zero) for name in first.counts},
            scores={name: blocks.take(("score", name), scored, none) for name in first.scores},
            details=self._details,
        )


def _numbers(values: list[int | float]) -> Array:
    """Whole numbers stay whole. One that does not fit into 64 bits raises OverflowError."""
    return np.array(values, np.int64 if isinstance(sum(values), int) else np.float64)


class _Kinds:
    def __init__(self) -> None:
        self._blocks = _Blocks()
        self._kinds = 0

    def add(self, entries: Mapping[int, KindsEntry]) -> None:
        self._kinds = self._kinds or len(next(iter(entries.values())).fixed)
        for case, entry in entries.items():
            if not len(entry.fixed) == len(entry.broken) == self._kinds > 0:
                raise _Unfit(case, "its kinds of error are too many or too few")
        pixels = chain.from_iterable(entry.fixed + entry.broken for entry in entries.values())
        self._blocks.add(entries, {"": np.fromiter(pixels, np.int64).reshape(len(entries), -1)})

    def finish(self, cases: int) -> KindColumns:
        counted = self._blocks.marks(cases)
        columns = list(self._blocks.take("", counted, np.zeros(2 * self._kinds, np.int64)).T)
        return KindColumns(counted, columns[: self._kinds], columns[self._kinds :])
