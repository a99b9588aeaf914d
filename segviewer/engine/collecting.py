"""Collects a corpus's layers and counts in columns, from the cache and from finished jobs."""

import time
from collections.abc import Callable

import numpy as np

from segviewer.cache.store import Cache
from segviewer.engine.case_work import CaseJob, CaseWorker
from segviewer.engine.counts import CounterRows, stage_counts
from segviewer.engine.doubts import with_problems
from segviewer.engine.fitting import fit_case, scorable_stages
from segviewer.engine.layers import SourceLayers, State
from segviewer.engine.pairs import Pairs
from segviewer.engine.reading import pixels_key
from segviewer.engine.runner import Runner
from segviewer.engine.scores import with_scores
from segviewer.engine.tables import count_table, layer_table
from segviewer.model.case import LayerRecord
from segviewer.model.config import PHOTOS, REFERENCE, TRIMAPS
from segviewer.model.problem import Problem
from segviewer.model.results import Results, StageScores
from segviewer.pixels import Array
from segviewer.sources.base import Corpus

SAVE_EVERY_CASES = 10_000
_SAVE_EVERY_S = 5.0


class Collector:
    """The state of one scoring run.

    `look_up` compares the corpus with the cache, a column at a time. Only the cases that it
    leaves unfinished become jobs, whose outcomes go to `add`. `finish` then builds the results.
    """

    def __init__(
        self, corpus: Corpus, worker: CaseWorker, cache: Cache | None, heartbeat: Callable[[], None]
    ) -> None:
        self._corpus = corpus
        self._worker = worker
        self._cache = cache
        self._heartbeat = heartbeat
        self._layers = {
            name: SourceLayers(reader, corpus.case_ids, layer_table(cache, reader))
            for name, reader in worker.readers.items()
        }
        self._counts = {
            counter.id: CounterRows(counter, count_table(cache, corpus.task, counter))
            for counter in corpus.task.scorer.counters
        }
        self._pairs: Pairs | None = None
        """The pairs as `look_up` found them, for as long as no job has changed a layer."""
        self._is_counted: dict[tuple[str, str], Array] = {}
        """By stage and counter id, the cases whose counts are cached."""
        self._unsaved_cases = 0
        self._saved_at = time.monotonic()

    def look_up(self, runner: Runner) -> Array:
        """Takes what is still valid from the cache, and gives the indices of unfinished cases."""
        cases = len(self._corpus.case_ids)
        unfinished = np.zeros(cases, np.bool_)
        with runner.for_brief_work().keeping_workers() as stamping:
            for name, layers in self._layers.items():
                self._look_up_layers(name, stamping)
                unfinished |= layers.state == State.UNKNOWN
        pairs = self._pairs = self._current_pairs()
        for counter_id, rows in self._counts.items():
            is_found = rows.look_up(pairs)
            for stage, span in pairs.spans.items():
                is_counted = np.zeros(cases, np.bool_)
                is_counted[pairs.cases[stage]] = is_found[span]
                self._is_counted[stage, counter_id] = is_counted
                unfinished[pairs.cases[stage][~is_found[span]]] = True
        return np.flatnonzero(unfinished)

    def _look_up_layers(self, name: str, runner: Runner) -> None:
        layers, reader = self._layers[name], self._worker.readers[name]
        reference = None if name in (REFERENCE, PHOTOS) else self._layers.get(REFERENCE)
        resized_to = reference if reader.spec.resize else None
        layers.look_up(self._corpus.sources[name], resized_to, runner, self._heartbeat)
        if reference and self._worker.stands_in_empty(name):
            for index in np.flatnonzero(layers.state == State.ABSENT).tolist():
                if size := reference.size(index):
                    layers.put(index, reader.empty_record(size), stands_in=True)

    def _current_pairs(self) -> Pairs:
        return Pairs(self._layers, self._corpus.stages, self._corpus.case_ids)

    def _records(self, index: int) -> dict[str, LayerRecord]:
        found = ((name, layers.record(index)) for name, layers in self._layers.items())
        return {name: record for name, record in found if record}

    def job(self, index: int) -> CaseJob:
        """The job that finishes a case, with the cached pixels that it needs."""
        job = CaseJob(index, self._corpus.case(self._corpus.case_ids[index]), self._records(index))
        if self._cache is None or not job.records:
            return job
        counted_stages = self._note_known_counts(job)
        uncounted = [stage for stage in self._worker.stages if stage not in counted_stages]
        if not uncounted:
            return job
        for name in [*uncounted, REFERENCE, TRIMAPS]:
            record = job.records.get(name)
            if record is None or record.error:
                continue
            if blob := self._cache.pixels.get(pixels_key(record)):
                job.blobs[name] = blob
            elif name in uncounted:
                # Its pixels are lost, so the worker reads the file again.
                del job.records[name]
            else:
                # The file may have changed since it was stamped, so nothing built on it is kept.
                photo = {PHOTOS: job.records[PHOTOS]} if PHOTOS in job.records else {}
                return CaseJob(index, job.case, photo)
        return job

    def _note_known_counts(self, job: CaseJob) -> set[str]:
        """Tells the job which counts are cached, and gives the stages that need no others."""
        if any(layers.state[job.index] == State.UNKNOWN for layers in self._shared_layers()):
            return set()
        counted_stages = set()
        for stage in scorable_stages(job.records, self._worker.stages):
            for counter, key in self._worker.missing_counts(job, stage):
                if self._is_counted[stage, counter.id][job.index]:
                    job.known_counts.add((counter.id, key))
            if not self._worker.missing_counts(job, stage):
                counted_stages.add(stage)
        return counted_stages

    def _shared_layers(self) -> list[SourceLayers]:
        return [self._layers[name] for name in (REFERENCE, TRIMAPS) if name in self._layers]

    def add(self, job: CaseJob) -> None:
        """Takes a job that a worker has finished."""
        self._pairs = None
        for name, layers in self._layers.items():
            stands_in = name not in job.case.locators
            layers.put_later(job.index, job.records.get(name), stands_in=stands_in)
        for name, (key, record) in job.new_layers.items():
            self._layers[name].remember(job.index, key, record)
        for counted in job.new_counts:
            self._counts[counted.counter_id].add(
                counted.key, counted.measurement, stage=counted.stage, case_id=job.case.id
            )
        if self._cache:
            for key, blob in job.new_blobs.items():
                self._cache.pixels.put(key, blob)
        self._unsaved_cases += 1
        is_overdue = time.monotonic() - self._saved_at > _SAVE_EVERY_S
        if is_overdue or self._unsaved_cases >= SAVE_EVERY_CASES:
            self.save()

    def save(self) -> None:
        """Writes the finished work to the cache, from where an interrupted run resumes."""
        if self._cache:
            self._cache.pixels.save()
            self._cache.findings.flush()
        for layers in self._layers.values():
            layers.save()
        for rows in self._counts.values():
            rows.save()
        self._unsaved_cases = 0
        self._saved_at = time.monotonic()

    def finish(self) -> Results:
        """Call it once, after the last job was added and saved."""
        corpus, task = self._corpus, self._corpus.task
        stages = self._stage_scores()
        sizes, unusable, problems = self._fit_cases()
        results = Results(
            task=task.name,
            protocol=task.protocol,
            metrics=task.metrics,
            class_metrics=task.class_metrics,
            classes=corpus.classes,
            case_ids=corpus.case_ids,
            tags=corpus.tags,
            sizes=sizes,
            layers={name: self._layers[name].finish(unusable[name]) for name in corpus.sources},
            stages=stages,
            problems=(),
            memo=self._cache.figures if self._cache else None,
            declared_aggregates=task.scorer.wanted_aggregates,
        )
        specs = {name: source.spec for name, source in corpus.sources.items()}
        problems = [*corpus.problems, *problems, *task.scorer.corpus_warnings(results, specs)]
        return with_problems(results, corpus, problems)

    def _stage_scores(self) -> dict[str, StageScores]:
        pairs = self._current_pairs() if self._pairs is None else self._pairs
        rows_by_counter = [(rows.counter, rows.finish(pairs)) for rows in self._counts.values()]
        stages = {}
        for stage, cases in pairs.cases.items():
            found = [(counter, rows.pop(stage)) for counter, rows in rows_by_counter]
            stages[stage] = stage_counts(found, cases, cases=len(self._corpus.case_ids))
        task = self._corpus.task
        return with_scores(stages, pairs, task, cache=self._cache, heartbeat=self._heartbeat)

    def _fit_cases(self) -> tuple[Array, dict[str, list[int]], list[Problem]]:
        """Each case's size, each source's cases whose layer does not fit, and the problems."""
        corpus = self._corpus
        sizes = next(iter(self._layers.values())).sizes.astype(np.int64)
        # A case whose layers are all plain and of one size has no problem to report.
        is_plain = np.ones(len(sizes), np.bool_)
        for layers in self._layers.values():
            is_plain &= (layers.state == State.PLAIN) & (layers.sizes == sizes).all(axis=1)
        unusable: dict[str, list[int]] = {name: [] for name in self._layers}
        problems = []
        for index in np.flatnonzero(~is_plain).tolist():
            fit = fit_case(corpus, corpus.case(corpus.case_ids[index]), self._records(index))
            sizes[index] = fit.size
            problems += fit.problems
            for name in self._layers.keys() - fit.usable.keys():
                unusable[name].append(index)
        return sizes, unusable, problems
