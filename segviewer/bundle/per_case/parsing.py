"""Turns the text of a block of cases into columns."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any, TypeVar

import msgspec
import numpy as np

from segviewer.bundle.columns import (
    Array,
    CaseColumns,
    Details,
    KindColumns,
    LayerColumns,
    ResultColumns,
)
from segviewer.bundle.container import parsing
from segviewer.bundle.entries import CaseEntry, KindsEntry, LayerEntry, StageEntry
from segviewer.bundle.schema import PER_CASE, Mismatch, Specification

Key = TypeVar("Key", bound=Hashable)
Entry = TypeVar("Entry")

_HASH_BYTES = 32
_NO_HASH = "00" * _HASH_BYTES
_decode_cases = msgspec.json.Decoder(list[CaseEntry]).decode


class _Unfit(Exception):
    """An entry that has no place in the columns. It has the case's position, and the reason."""


def parse_cases(text: bytes, spec: Specification) -> CaseColumns:
    """`text` is a JSON list. Raises Mismatch for a case that the others' columns cannot hold."""
    with parsing(PER_CASE):
        entries = _decode_cases(text)
    try:
        return _columns(entries, spec)
    except _Unfit as unfit:
        position, reason = unfit.args
        raise Mismatch(PER_CASE, f"case {entries[position].case_id}: {reason}") from None


def _columns(entries: Sequence[CaseEntry], spec: Specification) -> CaseColumns:
    cases = len(entries)
    tags = {position: case.tags for position, case in enumerate(entries)}
    _require_names(tags, spec.tags, "its tags are not those of the specification")
    layers = _by_key((case.layers.items() for case in entries), spec.sources)
    stages = _by_key((case.stages.items() for case in entries), spec.stages)
    parities = _by_key([(each.stages, each.result) for each in case.parity] for case in entries)
    kinds = _by_key([(each.stages, each) for each in case.error_kinds] for case in entries)
    return CaseColumns(
        case_ids=[case.case_id for case in entries],
        sizes=np.array([(case.width, case.height) for case in entries], np.int64).reshape(-1, 2),
        tags={tag: list(map(itemgetter(tag), tags.values())) for tag in spec.tags},
        layers={name: _layers(own, cases) for name, own in layers.items()},
        stages={name: _results(own, cases) for name, own in stages.items()},
        parities={pair: _results(own, cases) for pair, own in parities.items()},
        error_kinds={pair: _kinds(own, cases) for pair, own in kinds.items()},
    )


def _by_key(
    items_by_case: Iterable[Iterable[tuple[Key, Entry]]], keys: Iterable[Key] | None = None
) -> Mapping[Key, dict[int, Entry]]:
    """For each key, its entries by position. Given `keys`, any other raises KeyError."""
    found: dict[Key, dict[int, Entry]] = (
        defaultdict(dict) if keys is None else {k: {} for k in keys}
    )
    for position, items in enumerate(items_by_case):
        for key, entry in items:
            if found[key].setdefault(position, entry) is not entry:
                raise _Unfit(position, "a result is given twice")
    return found


def _require_names(
    rows: Mapping[int, Mapping[str, Any]], names: Collection[str], fault: str
) -> None:
    expected = dict.fromkeys(names).keys()
    for position, row in rows.items():
        if row.keys() != expected:
            raise _Unfit(position, fault)


def _marks(positions: Collection[int], cases: int) -> Array:
    marks = np.zeros(cases, np.bool_)
    marks[np.fromiter(positions, np.intp, len(positions))] = True
    return marks


def _spread(values: Array, marks: Array, blank: float = 0) -> Array:
    """Puts the values at the marked cases, and `blank` at the others."""
    if len(values) == len(marks):
        return values
    column = np.full((len(marks), *values.shape[1:]), blank, values.dtype)
    column[marks] = values
    return column


def _layers(entries: Mapping[int, LayerEntry], cases: int) -> LayerColumns:
    present, layers = _marks(entries, cases), entries.values()
    kinds: dict[tuple[str, str], int] = {}
    numbers = [kinds.setdefault((each.dtype, each.encoding), len(kinds)) for each in layers]
    pixels = _hashes([each.pixels_sha256 or _NO_HASH for each in layers])
    sources = _hashes([each.source_sha256 or _NO_HASH for each in layers])
    return LayerColumns(
        pixels_sha256=_spread(pixels, present),
        source_sha256=_spread(sources, present),
        kind=_spread(np.array(numbers, np.int32), present, blank=-1),
        kinds=list(kinds),
    )


def _hashes(texts: list[str]) -> Array:
    if set(map(len, texts)) - {len(_NO_HASH)}:
        raise ValueError(f"a hash does not have {len(_NO_HASH)} digits")
    return np.frombuffer(bytes.fromhex("".join(texts)), np.uint8).reshape(len(texts), _HASH_BYTES)


def _results(entries: Mapping[int, StageEntry], cases: int) -> ResultColumns:
    """The first entry says which counts and scores there are."""
    scored, first = _marks(entries, cases), next(iter(entries.values()), StageEntry({}, {}))
    counts = {position: entry.counts for position, entry in entries.items()}
    scores = {position: entry.scores for position, entry in entries.items()}
    _require_names(counts, first.counts, "it has other counts than the cases before it")
    _require_names(scores, first.scores, "it has other scores than the cases before it")
    results = ResultColumns(scored)
    for name in first.counts:
        numbers = list(map(itemgetter(name), counts.values()))
        # Whole numbers stay whole, and raise OverflowError if they have over 64 bits.
        dtype = np.int64 if isinstance(sum(numbers), int) else np.float64
        results.counts[name] = _spread(np.array(numbers, dtype), scored)
    for name in first.scores:
        values = np.array(list(map(itemgetter(name), scores.values())), np.float64)
        results.scores[name] = _spread(values, scored, blank=np.nan)
    for position, entry in entries.items():
        if entry.classes or entry.confusion or entry.tables:
            results.details[position] = Details(entry.classes, entry.confusion, entry.tables)
    return results


def _kinds(entries: Mapping[int, KindsEntry], cases: int) -> KindColumns:
    counted, kinds = _marks(entries, cases), len(next(iter(entries.values())).fixed)
    for position, entry in entries.items():
        if not len(entry.fixed) == len(entry.broken) == kinds > 0:
            raise _Unfit(position, "its kinds of error are too many or too few")
    pixels = chain.from_iterable([entry.fixed + entry.broken for entry in entries.values()])
    # A picture has fewer pixels than 32 bits can count. A larger number raises OverflowError.
    columns = list(_spread(np.fromiter(pixels, np.int32).reshape(-1, 2 * kinds), counted).T)
    return KindColumns(counted, fixed=columns[:kinds], broken=columns[kinds:])
