"""Runs a counter on two stages and their reference together, with its results cached."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from segviewer.cache.index import KeyIndex
from segviewer.cache.keys import KEY_BYTES, digest
from segviewer.cache.store import Cache
from segviewer.engine.counts import CounterRows
from segviewer.engine.loading import CaseLoader
from segviewer.engine.processes import stop_if_unwanted
from segviewer.engine.runner import Runner
from segviewer.engine.tables import count_table
from segviewer.model.config import REFERENCE
from segviewer.model.counter import Counter, Measurement
from segviewer.model.results import CaseCounts, Results
from segviewer.model.review import Pair
from segviewer.pixels import Array
from segviewer.sources.base import Corpus
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress
from segviewer.tasks.explaining import ChangeLayers
from segviewer.tasks.kind import LayerKind

_BATCH_CASES = 64
_BATCH_BYTES = 8 << 20
_SAVE_EVERY_CASES = 10_000
_Job = tuple[int, list[bytes]]


@dataclass(frozen=True)
class _Worker:
    kind: LayerKind[Any]
    counter: Counter

    def __call__(self, batch: list[_Job]) -> list[tuple[int, Measurement]]:
        found = []
        for position, blobs in batch:
            stop_if_unwanted()
            layers = ChangeLayers(self.kind, *map(self.kind.unpack, blobs))
            found.append((position, self.counter.run(layers, self.kind.protocol)))
        return found


class _Triples:
    """The cases that both stages have scored, each under a key of its three layers' pixels."""

    def __init__(self, results: Results, pair: Pair) -> None:
        self.scored = results.stage(pair[0]).scored & results.stage(pair[1]).scored
        self.cases = np.flatnonzero(self.scored)
        columns = [results.layers[name].pixels_sha256[self.cases] for name in (*pair, REFERENCE)]
        rows = np.hstack([*columns, results.sizes[self.cases].astype("<i8").view(np.uint8)])
        keys = b"".join(digest(row.tobytes()) for row in rows)
        self.keys = np.frombuffer(keys, np.uint8).reshape(-1, KEY_BYTES)
        self.spans = {"": slice(None)}
        self._index = KeyIndex(self.keys)

    def index(self, *, with_files: bool) -> KeyIndex:
        return self._index


def count_changes(
    corpus: Corpus,
    results: Results,
    pair: Pair,
    counter: Counter,
    *,
    cache: Cache | None,
    runner: Runner,
    progress: Progress,
) -> CaseCounts:
    """Raises InputError if the pixels that were scored can no longer be had."""
    if REFERENCE not in results.layers:
        raise InputError("There is no reference to explain a change by.", "Add one.")
    triples, loader = _Triples(results, pair), CaseLoader(corpus, cache)
    rows = CounterRows(counter, count_table(cache, corpus.task, counter))
    missing = np.flatnonzero(~rows.look_up(triples)).tolist()
    size = max(1, min(_BATCH_CASES, len(missing) // 24))
    done = 0

    def report() -> None:
        progress("Explaining", done, len(missing))

    def blobs(position: int) -> list[bytes]:
        return loader.packed(int(triples.cases[position]), (*pair, REFERENCE), results)

    worker = _Worker(corpus.task.kind, counter)
    batches = _batches(((position, blobs(position)) for position in missing), size)
    outcomes = runner.map(
        worker, batches, expected=math.ceil(len(missing) / size), heartbeat=report
    )
    try:
        with closing(outcomes):
            for batch in outcomes:
                for position, measurement in batch:
                    case_id = results.case_ids[triples.cases[position]]
                    rows.add(
                        triples.keys[position].tobytes(),
                        measurement,
                        stage=pair[1],
                        case_id=case_id,
                    )
                    done += 1
                    if done % _SAVE_EVERY_CASES == 0:
                        rows.save()
                report()
    finally:
        rows.save()
    found = rows.finish(triples)[""]
    columns = {c.name: _spread(found[f"counts/{c.name}"], triples.scored) for c in counter.counts}
    return CaseCounts(triples.scored, columns)


def _batches(jobs: Iterator[_Job], size: int) -> Iterator[list[_Job]]:
    batch: list[_Job] = []
    for job in jobs:
        batch.append(job)
        if len(batch) == size or _bytes_in(job[1]) * len(batch) > _BATCH_BYTES:
            yield batch
            batch = []
    if batch:
        yield batch


def _bytes_in(blobs: Sequence[bytes]) -> int:
    return sum(map(len, blobs))


def _spread(values: Array, where: Array) -> Array:
    column = np.zeros(len(where), values.dtype)
    column[where] = values
    return column
