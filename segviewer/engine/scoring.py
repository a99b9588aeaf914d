"""Reads and scores a corpus, doing only what the cache does not already hold."""

import math
import os
from collections.abc import Iterator
from contextlib import closing

from segviewer.cache.store import Cache
from segviewer.engine.case_work import CaseJob, CaseWorker
from segviewer.engine.change_work import ChangeTally, ChangeWorker
from segviewer.engine.collecting import Collector
from segviewer.engine.readers import layer_readers
from segviewer.engine.runner import Runner
from segviewer.model.results import Results
from segviewer.pixels import Array
from segviewer.sources.base import Corpus
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress, no_progress

_USUAL_BATCH_CASES = 16
_LARGEST_BATCH_CASES = 64
_BATCH_BLOB_BYTES = 8 << 20


def score_corpus(
    corpus: Corpus,
    cache: Cache | None,
    runner: Runner,
    progress: Progress = no_progress,
    activity: str = "Scoring",
    *,
    tally: ChangeTally | None = None,
) -> Results:
    """Runs the scorer of the corpus's task on every stage.

    Work done before a cancel or a crash stays in the cache. With no cache, every file is read,
    and a `tally` is filled from the same reading.
    """
    total, done = len(corpus.case_ids), 0

    def report() -> None:
        progress(activity, done, total)

    report()
    assert not (cache and tally)
    worker = CaseWorker(
        corpus.task,
        layer_readers(corpus),
        corpus_cases=total,
        caches=cache is not None,
        changes=ChangeWorker(corpus.task.kind, tally.counters) if tally else None,
    )
    collector = Collector(corpus, worker, cache, heartbeat=report)
    unfinished = collector.look_up(runner)
    done = total - len(unfinished)
    report()
    batch_size = _batch_size(len(unfinished))
    outcomes = runner.map(
        worker,
        _batches(collector, unfinished, batch_size),
        expected=math.ceil(len(unfinished) / batch_size),
        heartbeat=report,
        may_share=True,
    )
    try:
        with closing(outcomes):
            for batch in outcomes:
                for job in batch:
                    if runner.scheduler:
                        _require_same_files(job)
                    collector.add(job)
                    if tally:
                        tally.add(job.changes)
                done += len(batch)
                report()
    finally:
        collector.save()
        if cache:
            cache.flush()
    return collector.finish()


def _batch_size(cases: int) -> int:
    """A few cases may be huge pictures, and get small batches. Very many need fewer trips."""
    usual = min(_USUAL_BATCH_CASES, cases // 64)
    largest = min(_LARGEST_BATCH_CASES, cases // 150)
    return max(1, usual, largest)


def _batches(collector: Collector, cases: Array, size: int) -> Iterator[list[CaseJob]]:
    batch: list[CaseJob] = []
    blob_bytes = 0
    for index in cases:
        job = collector.job(int(index))
        batch.append(job)
        blob_bytes += sum(map(len, job.blobs.values()))
        if len(batch) == size or blob_bytes > _BATCH_BLOB_BYTES:
            yield batch
            batch, blob_bytes = [], 0
    if batch:
        yield batch


def _require_same_files(job: CaseJob) -> None:
    if job.out_of_reach and os.access(job.out_of_reach, os.R_OK):
        raise InputError(
            f"The cluster's workers cannot read {job.out_of_reach}.",
            "Put it where every worker sees it under the same path.",
        )
