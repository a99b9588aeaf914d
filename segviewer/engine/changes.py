"""Runs counters on two stages and their reference together, with their results cached."""

import math
from collections.abc import Hashable, Iterator, Sequence
from contextlib import closing

import numpy as np

from segviewer.cache.index import KeyIndex
from segviewer.cache.keys import KEY_BYTES, digest
from segviewer.cache.store import Cache
from segviewer.engine.change_work import ChangeJob, ChangeWorker, PairCounter
from segviewer.engine.counts import CounterRows
from segviewer.engine.loading import CaseLoader
from segviewer.engine.runner import Runner
from segviewer.engine.tables import count_table
from segviewer.model.config import REFERENCE
from segviewer.model.counter import Measurement
from segviewer.model.results import CaseCounts, Results
from segviewer.pixels import Array
from segviewer.sources.base import Corpus
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress

_BATCH_CASES = 64
_BATCH_BYTES = 8 << 20
_SAVE_EVERY_CASES = 10_000


class _Triples:
    """One counter's rows for the cases that both of its stages have scored.

    Each row is under a key of the three layers' pixels.
    """

    def __init__(self, wanted: PairCounter, results: Results, rows: CounterRows) -> None:
        self._stage, self._case_ids, self.rows = wanted.pair[1], results.case_ids, rows
        self._scored = results.stage(wanted.pair[0]).scored & results.stage(self._stage).scored
        cases = np.flatnonzero(self._scored)
        self._row_of_case = np.cumsum(self._scored) - 1
        columns = [results.layers[name].pixels_sha256[cases] for name in wanted.sources]
        facts = np.hstack([*columns, results.sizes[cases].astype("<i8").view(np.uint8)])
        keys = b"".join(digest(row.tobytes()) for row in facts)
        self._keys = np.frombuffer(keys, np.uint8).reshape(-1, KEY_BYTES)
        self._index = KeyIndex(self._keys)
        self._added = 0
        self.spans = {"": slice(None)}
        self.is_missing = _spread(~rows.look_up(self), self._scored)
        """For each case of the corpus, whether it has yet to be counted."""

    def index(self, *, with_files: bool) -> KeyIndex:
        return self._index

    def add(self, case: int, measurement: Measurement) -> None:
        key = self._keys[self._row_of_case[case]].tobytes()
        self.rows.add(key, measurement, stage=self._stage, case_id=self._case_ids[case])
        self._added += 1
        if self._added % _SAVE_EVERY_CASES == 0:
            self.rows.save()

    def finish(self) -> CaseCounts:
        found = self.rows.finish(self)[""]
        names = [count.name for count in self.rows.counter.counts]
        columns = {name: _spread(found[f"counts/{name}"], self._scored) for name in names}
        return CaseCounts(self._scored, columns)


def count_changes(
    corpus: Corpus,
    results: Results,
    counters: Sequence[PairCounter],
    *,
    cache: Cache | None,
    runner: Runner,
    progress: Progress,
) -> dict[Hashable, CaseCounts]:
    """Each counter's results by its key. A case is loaded once for all of them.

    Raises InputError if the pixels that were scored can no longer be had.
    """
    if not counters:
        return {}
    if REFERENCE not in results.layers:
        raise InputError("There is no reference to explain a change by.", "Add one.")
    loader, tables = CaseLoader(corpus, cache), []
    for each in counters:
        rows = CounterRows(each.counter, count_table(cache, corpus.task, each.counter))
        tables.append(_Triples(each, results, rows))
    missing = np.flatnonzero(np.any([table.is_missing for table in tables], axis=0)).tolist()
    size = max(1, min(_BATCH_CASES, len(missing) // 24))
    done = 0

    def report() -> None:
        progress("Explaining", done, len(missing))

    def job(case: int) -> ChangeJob:
        numbers = [number for number, table in enumerate(tables) if table.is_missing[case]]
        sources = sorted({name for number in numbers for name in counters[number].sources})
        blobs = loader.packed(case, sources, results)
        return ChangeJob(case, dict(zip(sources, blobs, strict=True)), numbers)

    outcomes = runner.map(
        ChangeWorker(corpus.task.kind, counters),
        _batches(map(job, missing), size),
        expected=math.ceil(len(missing) / size),
        heartbeat=report,
        may_share=True,
    )
    try:
        with closing(outcomes):
            for batch in outcomes:
                for case, found in batch:
                    for number, measurement in found.items():
                        tables[number].add(case, measurement)
                done += len(batch)
                report()
    finally:
        for table in tables:
            table.rows.save()
    return {each.key: table.finish() for each, table in zip(counters, tables, strict=True)}


def _batches(jobs: Iterator[ChangeJob], size: int) -> Iterator[list[ChangeJob]]:
    batch: list[ChangeJob] = []
    blob_bytes = 0
    for job in jobs:
        batch.append(job)
        blob_bytes += sum(map(len, job.blobs.values()))
        if len(batch) == size or blob_bytes > _BATCH_BYTES:
            yield batch
            batch, blob_bytes = [], 0
    if batch:
        yield batch


def _spread(values: Array, where: Array) -> Array:
    column = np.zeros(len(where), values.dtype)
    column[where] = values
    return column
