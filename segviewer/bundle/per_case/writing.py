"""Writes `per-case.json` with one record to a line, so that it streams and diffs well."""

from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any

import numpy as np

from segviewer.bundle.columns import Array, CaseColumns, KindColumns, LayerColumns, Pair
from segviewer.bundle.documents import Documents, encode
from segviewer.bundle.entries import CaseEntry, KindsEntry, LayerEntry, ParityEntry


def per_case_json(documents: Documents) -> Iterator[bytes]:
    cases = documents.cases
    yield b'{\n"cases": ['
    yield from _lines(_case_entries(cases, block) for block in cases.blocks())
    yield b'\n],\n"problems": ['
    yield from _lines([documents.problems])
    yield b'\n],\n"reviews": ['
    yield from _lines([documents.reviews])
    yield b"\n]\n}\n"


def _lines(blocks: Iterable[list[Any]]) -> Iterator[bytes]:
    separator = b"\n"
    for records in filter(None, blocks):
        yield separator
        separator = b",\n"
        yield separator.join(map(encode, records))


def _case_entries(columns: CaseColumns, cases: Array) -> list[CaseEntry]:
    """`cases` are consecutive."""
    span = slice(cases[0], cases[-1] + 1)
    sizes = columns.sizes[span].tolist()
    entries = [
        CaseEntry(case_id, width, height, tags={}, layers={}, stages={})
        for case_id, (width, height) in zip(columns.case_ids[span], sizes, strict=True)
    ]
    for tag, texts in columns.tags.items():
        for entry, text in zip(entries, texts[span], strict=True):
            entry.tags[tag] = text
    for source, layers in columns.layers.items():
        owners, own = _marked(entries, cases, layers.kind[span] >= 0)
        for entry, layer in zip(owners, _layer_entries(layers, own), strict=True):
            entry.layers[source] = layer
    _add_results(entries, columns, cases)
    return entries


def _add_results(entries: list[CaseEntry], columns: CaseColumns, cases: Array) -> None:
    for stage, results in columns.stages.items():
        owners, own = _marked(entries, cases, results.scored[cases])
        for entry, result in zip(owners, results.entries(own), strict=True):
            entry.stages[stage] = result
    for pair, results in sorted(columns.parities.items()):
        owners, own = _marked(entries, cases, results.scored[cases])
        for entry, result in zip(owners, results.entries(own), strict=True):
            entry.parity.append(ParityEntry(pair, result))
    for pair, kinds in sorted(columns.error_kinds.items()):
        owners, own = _marked(entries, cases, kinds.counted[cases])
        for entry, found in zip(owners, _kinds_entries(pair, kinds, own), strict=True):
            entry.error_kinds.append(found)


def _marked(entries: list[CaseEntry], cases: Array, marks: Array) -> tuple[list[CaseEntry], Array]:
    return list(compress(entries, marks.tolist())), cases[marks]


def _layer_entries(layers: LayerColumns, cases: Array) -> list[LayerEntry]:
    sources, pixels = _hex(layers.source_sha256[cases]), _hex(layers.pixels_sha256[cases])
    return [
        LayerEntry(source_hash, pixels_hash, *layers.kinds[kind])
        for source_hash, pixels_hash, kind in zip(
            sources, pixels, layers.kind[cases].tolist(), strict=True
        )
    ]


def _hex(hashes: Array) -> list[str | None]:
    """None for a row of zeros."""
    texts: list[str | None] = [*hashes.tobytes().hex(" ", hashes.shape[1]).split()]
    for at in np.flatnonzero(~hashes.any(axis=1)).tolist():
        texts[at] = None
    return texts


def _kinds_entries(pair: Pair, kinds: KindColumns, cases: Array) -> list[KindsEntry]:
    fixed = np.column_stack([column[cases] for column in kinds.fixed]).tolist()
    broken = np.column_stack([column[cases] for column in kinds.broken]).tolist()
    return [KindsEntry(pair, *row) for row in zip(fixed, broken, strict=True)]
