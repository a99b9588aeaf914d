"""Writes `per-case.json` with one record to a line, so that it streams and diffs well."""

from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np

from segviewer.bundle.columns import (
    CASES_AT_ONCE,
    Array,
    CaseColumns,
    KindColumns,
    LayerColumns,
    Pair,
)
from segviewer.bundle.documents import Documents, encode
from segviewer.bundle.entries import CaseEntry, KindsEntry, LayerEntry, ParityEntry
from segviewer.support.progress import Progress


def per_case_json(documents: Documents, progress: Progress) -> Iterator[bytes]:
    yield b'{\n"cases": ['
    yield from _separated(_encoded_blocks(documents.cases, progress))
    yield b'\n],\n"problems": ['
    yield from _separated(map(encode, documents.problems))
    yield b'\n],\n"reviews": ['
    yield from _separated(map(encode, documents.reviews))
    yield b"\n]\n}\n"


def _separated(texts: Iterable[bytes]) -> Iterator[bytes]:
    separator = b"\n"
    for text in texts:
        yield separator
        yield text
        separator = b",\n"


def _encoded_blocks(cases: CaseColumns, progress: Progress) -> Iterator[bytes]:
    for number, block in enumerate(cases.blocks()):
        progress("Writing tables", number * CASES_AT_ONCE, len(cases))
        yield _encoded(block)


def _encoded(block: CaseColumns) -> bytes:
    entries = [
        CaseEntry(case_id, width, height, tags={}, layers={}, stages={})
        for case_id, (width, height) in zip(block.case_ids, block.sizes.tolist(), strict=True)
    ]
    for tag, texts in block.tags.items():
        for entry, text in zip(entries, texts, strict=True):
            entry.tags[tag] = text
    for source, layers in block.layers.items():
        owners, cases = _marked(entries, layers.present)
        for entry, layer in zip(owners, _layer_entries(layers, cases), strict=True):
            entry.layers[source] = layer
    _add_results(entries, block)
    return b",\n".join(map(encode, entries))


def _add_results(entries: list[CaseEntry], block: CaseColumns) -> None:
    for stage, results in block.stages.items():
        owners, cases = _marked(entries, results.scored)
        for entry, result in zip(owners, results.entries(cases), strict=True):
            entry.stages[stage] = result
    for pair, results in sorted(block.parities.items()):
        owners, cases = _marked(entries, results.scored)
        for entry, result in zip(owners, results.entries(cases), strict=True):
            entry.parity.append(ParityEntry(pair, result))
    for pair, kinds in sorted(block.error_kinds.items()):
        owners, cases = _marked(entries, kinds.counted)
        for entry, found in zip(owners, _kinds_entries(pair, kinds, cases), strict=True):
            entry.error_kinds.append(found)


def _marked(entries: list[CaseEntry], marks: Array) -> tuple[list[CaseEntry], Array]:
    """The marked entries, and their positions."""
    return list(compress(entries, marks.tolist())), np.flatnonzero(marks)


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
