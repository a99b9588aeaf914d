"""Runs counters on two stages and their reference together, with their results cached."""

import math
import time
from collections.abc import Hashable, Iterator, Sequence
from contextlib import closing

import numpy as np

from segviewer.cache.columns import digest_column
from segviewer.cache.index import KeyIndex
from segviewer.cache.keys import KEY_BYTES, digest
from segviewer.cache.store import Cache
from segviewer.engine.change_work import ChangeBatch, ChangeWorker, Found, PairCounter
from segviewer.engine.counts import CounterRows
from segviewer.engine.loading import CaseLoader
from segviewer.engine.runner import Runner, batch_size_for
from segviewer.engine.tables import count_table
from segviewer.model.config import REFERENCE
from segviewer.model.results import CaseCounts, Results
from segviewer.pixels import Array
from segviewer.sources.base import Corpus
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress

_KEYS_AT_ONCE = 1 << 16
_SAVE_EVERY_S = 5.0


class _Triples:
    """One counter's rows for the cases that both of its stages have scored.

    Each row is under a key of the three layers' pixels.
    """

    def __init__(self, wanted: PairCounter, results: Results, rows: CounterRows) -> None:
        self._stage, self._case_ids, self.rows = wanted.pair[1], results.case_ids, rows
        self._scored = results.stage(wanted.pair[0]).scored & results.stage(self._stage).scored
        cases = np.flatnonzero(self._scored)
        self._row_of_case = np.cumsum(self._scored) - 1
        self._keys = np.empty((len(cases), KEY_BYTES), np.uint8)
        for start in range(0, len(cases), _KEYS_AT_ONCE):
            chunk = slice(start, start + _KEYS_AT_ONCE)
            self._keys[chunk] = _keys(results, wanted.sources, cases[chunk])
        self._index = KeyIndex(self._keys)
        self._saved_at = time.monotonic()
        self.spans = {"": slice(None)}
        self.is_missing = _spread(~rows.look_up(self), self._scored)
        """For each case of the corpus, whether it has yet to be counted."""

    def index(self, *, with_files: bool) -> KeyIndex:
        return self._index

    def add(self, found: Found) -> None:
        keys = self._keys[self._row_of_case[found.cases]]
        case_ids = [self._case_ids[case] for case in found.cases]
        self.rows.add_columns(keys, found.counts, stage=self._stage, case_ids=case_ids)
        if time.monotonic() - self._saved_at > _SAVE_EVERY_S:
            self.rows.save()
            self._saved_at = time.monotonic()

    def finish(self) -> CaseCounts:
        found = self.rows.finish(self)[""]
        names = [count.name for count in self.rows.counter.counts]
        columns = {name: _spread(found[f"counts/{name}"], self._scored) for name in names}
        return CaseCounts(self._scored, columns)


def _keys(results: Results, sources: Sequence[str], cases: Array) -> Array:
    hashes = [results.layers[name].pixels_sha256[cases] for name in sources]
    facts = np.hstack([*hashes, results.sizes[cases].astype("<i8").view(np.uint8)])
    contents = facts.view(f"V{facts.shape[1]}").ravel().tolist()
    return digest_column(map(digest, contents), KEY_BYTES)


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
    is_missing = np.column_stack([table.is_missing for table in tables])
    missing = np.flatnonzero(is_missing.any(axis=1))
    size = batch_size_for(results.sizes[missing])
    done, total = 0, int(np.count_nonzero(is_missing))

    def report() -> None:
        progress("Explaining", done * len(missing) // max(total, 1), len(missing))

    worker = ChangeWorker(corpus.task.kind, counters)
    outcomes = runner.map(
        worker,
        _batches(worker, loader, results, is_missing, size),
        expected=math.ceil(len(missing) / size),
        heartbeat=report,
        may_share=True,
    )
    try:
        with closing(outcomes):
            for batch in outcomes:
                for found in batch:
                    tables[found.number].add(found)
                    done += len(found.cases)
                report()
    finally:
        for table in tables:
            table.rows.save()
    return {each.key: table.finish() for each, table in zip(counters, tables, strict=True)}


def _batches(
    worker: ChangeWorker, loader: CaseLoader, results: Results, is_missing: Array, size: int
) -> Iterator[ChangeBatch]:
    """`is_missing` has a row for each case, and a column for each counter."""
    is_left = is_missing.any(axis=1)
    while is_left.any():
        needs = is_missing[is_left.argmax()]
        is_alike = (is_missing == needs).all(axis=1)
        is_left &= ~is_alike
        alike, numbers = np.flatnonzero(is_alike), np.flatnonzero(needs).tolist()
        for start in range(0, len(alike), size):
            cases = alike[start : start + size]
            blobs = loader.packed(cases, worker.sources(numbers), results)
            yield ChangeBatch(numbers, cases.tolist(), blobs)


def _spread(values: Array, where: Array) -> Array:
    column = np.zeros(len(where), values.dtype)
    column[where] = values
    return column
