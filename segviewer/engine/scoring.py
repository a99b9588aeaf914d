"""Imports and scores a corpus, doing only what the cache does not already hold."""

import math
import os
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from segviewer.cache.store import Cache
from segviewer.engine.case_work import (
    CaseJob,
    CaseWorker,
    decode_measurement,
    decode_record,
    pixels_key,
    reference_size,
)
from segviewer.engine.doubts import with_problems
from segviewer.engine.fitting import fit_case, scorable_stages
from segviewer.engine.runner import Runner
from segviewer.model.case import Case
from segviewer.model.columns import StageCollector, empty_layer_column
from segviewer.model.config import PHOTOS, REFERENCE, TRIMAPS
from segviewer.model.results import Results
from segviewer.sources.base import Corpus
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress, no_progress

_USUAL_BATCH, _LARGEST_BATCH = 16, 64
_BATCH_BLOB_BYTES = 8 << 20
_REPORT_EVERY = 200


def score_corpus(
    corpus: Corpus,
    cache: Cache | None,
    runner: Runner,
    progress: Progress = no_progress,
    activity: str = "Scoring",
) -> Results:
    """With no cache, every file is read afresh. Work done before a cancel or crash is kept."""
    worker = CaseWorker.for_corpus(corpus, caches=cache is not None)
    if cache and cache.corpus is None:
        cache.corpus = corpus.root
    collector = _Collector(corpus)
    total = len(corpus.case_ids)
    # Small corpora may hold huge pictures, so they get small batches; vast ones need fewer trips.
    batch_size = max(1, min(_USUAL_BATCH, total // 24), min(_LARGEST_BATCH, total // 500))
    # An empty cache has no answers, and asking it would stamp every file a second time.
    known = None if cache is None or cache.is_empty else cache

    def report() -> None:
        progress(activity, collector.done, total)

    def unfinished() -> Iterator[list[CaseJob]]:
        batch, weight = list[CaseJob](), 0
        for index, case_id in enumerate(corpus.case_ids):
            job, finished = _plan(index, corpus.case(case_id), worker, known)
            if finished:
                collector.add(job)
                if index % _REPORT_EVERY == 0:
                    report()
                continue
            batch.append(job)
            weight += sum(map(len, job.blobs.values()))
            if len(batch) == batch_size or weight > _BATCH_BLOB_BYTES:
                yield batch
                batch, weight = [], 0
        if batch:
            yield batch

    report()
    outcomes = runner.map(
        worker, unfinished(), expected=math.ceil(total / batch_size), heartbeat=report
    )
    try:
        with closing(outcomes):
            for batch in outcomes:
                for job in batch:
                    if runner.scheduler:
                        _require_same_files(job)
                    collector.add(job)
                    if cache:
                        _remember(job, cache)
                report()
    finally:
        if cache:
            cache.flush()
    report()
    return collector.finish()


def _require_same_files(job: CaseJob) -> None:
    if job.out_of_reach and os.access(job.out_of_reach, os.R_OK):
        raise InputError(
            f"The cluster's workers cannot read {job.out_of_reach}.",
            "Put it where every worker sees it under the same path.",
        )


def _plan(index: int, case: Case, worker: CaseWorker, cache: Cache | None) -> tuple[CaseJob, bool]:
    """The job for one case, and whether the cache has finished it."""
    job = CaseJob(index, case)
    if cache is None:
        return job, False
    finished = True
    for name, reader in worker.readers.items():
        locator, size = case.locators.get(name), reference_size(job.records)
        if locator is None:
            if size and worker.stands_in_empty(name, size):
                job.records[name] = reader.empty_record(size)
        elif reader.spec.resize and not finished and REFERENCE not in job.records:
            # Its pixels depend on a size that is not known yet.
            finished = False
        elif (key := reader.current_key(locator, size)) and (stored := cache.record(key)):
            job.records[name] = decode_record(stored)
        else:
            finished = False
    shared = [name for name in (REFERENCE, TRIMAPS) if name in case.locators]
    if all(name in job.records for name in shared):
        for stage in scorable_stages(job.records, worker.stages):
            if stored := cache.record(worker.score_key(job.records, stage)):
                job.measurements[stage] = decode_measurement(stored)
            else:
                finished = False
    if not finished:
        _attach_pixels(job, cache)
    return job, finished


def _attach_pixels(job: CaseJob, cache: Cache) -> None:
    """Adds the cached pixels that measuring needs; where they are lost, the file is read again."""
    for name, record in list(job.records.items()):
        if name == PHOTOS or record.error or name in job.measurements:
            continue
        if blob := cache.blob(pixels_key(record)):
            job.blobs[name] = blob
        else:
            del job.records[name]
            if name in (REFERENCE, TRIMAPS):
                # The file may have changed since it was stamped, so nothing built on it is kept.
                job.records, job.blobs, job.measurements = {}, {}, {}
                return


def _remember(job: CaseJob, cache: Cache) -> None:
    for key, blob in job.new_blobs.items():
        cache.put_blob(key, blob)
    for key, record in job.new_records.items():
        cache.put_record(key, record)


class _Collector:
    def __init__(self, corpus: Corpus) -> None:
        cases, task = len(corpus.case_ids), corpus.task
        self.done = 0
        self._corpus = corpus
        self._sizes = np.zeros((cases, 2), np.int64)
        self._layers = {name: empty_layer_column(cases) for name in corpus.sources}
        self._stages = {n: StageCollector(task.metrics, task.class_metrics) for n in corpus.stages}
        self._problems = list(corpus.problems)

    def add(self, job: CaseJob) -> None:
        fit = fit_case(self._corpus, job.case, job.records)
        self._sizes[job.index] = fit.size
        self._problems += fit.problems
        for name, record in fit.usable.items():
            self._layers[name].put(job.index, record)
        for stage, measurement in job.measurements.items():
            self._stages[stage].add(job.index, measurement)
        self.done += 1

    def finish(self) -> Results:
        corpus, task = self._corpus, self._corpus.task
        cases = len(corpus.case_ids)
        results = Results(
            task.name,
            task.protocol,
            task.metrics,
            task.class_metrics,
            corpus.classes,
            corpus.case_ids,
            corpus.tags,
            self._sizes,
            self._layers,
            {name: stage.finish(cases) for name, stage in self._stages.items()},
            (),
        )
        specs = {name: source.spec for name, source in corpus.sources.items()}
        problems = self._problems + task.scorer.corpus_warnings(results, specs)
        return with_problems(results, corpus, problems)
