"""The part of scoring that touches pixels, and so runs in workers."""

import hashlib
import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from segviewer.engine import page_cache
from segviewer.engine.change_work import ChangeBatch, ChangeWorker, Found
from segviewer.engine.fitting import scorable_stages
from segviewer.engine.processes import stop_if_unwanted
from segviewer.engine.reading import (
    Layer,
    LayerReader,
    Seen,
    Size,
    pair_key,
    pixels_key,
    reference_size,
)
from segviewer.model.case import Case, LayerRecord, Locator
from segviewer.model.config import PHOTOS, REFERENCE, RESERVED_NAMES, TRIMAPS
from segviewer.model.counter import Counter, Measurement
from segviewer.model.files import fetch
from segviewer.support.errors import InputError
from segviewer.tasks.base import Task
from segviewer.tasks.scorer import CaseLayers, Stored

_Derived = defaultdict[str, dict[str, Any]]
"""By source, what counters have derived from one case's layer."""
_LastPhoto = deque[tuple[Locator, Layer]]
"""It holds the photo that was read last, if any."""


class Counted(msgspec.Struct, array_like=True):
    """What one counter found for one pair."""

    counter_id: str
    key: bytes
    stage: str
    measurement: Measurement


class CaseJob(msgspec.Struct):
    """A case with whatever the cache knows of it. A worker fills in the rest."""

    index: int
    case: Case
    records: dict[str, LayerRecord] = {}
    """By source. The worker reads the layers that are not here, and adds them."""
    blobs: dict[str, bytes] = {}
    """By source, the packed pixels of the known layers that counting needs."""
    known_counts: set[tuple[str, bytes]] = set()
    """The counter ids and pair keys that need no counting."""
    new_layers: dict[str, tuple[bytes, LayerRecord]] = {}
    """By source, the file key and the record of each layer that may be cached."""
    new_blobs: dict[bytes, bytes] = {}
    new_counts: list[Counted] = []
    changes: list[Found] = []
    """The last job of a batch has those of the whole batch."""
    out_of_reach: str = ""
    """A file that the worker was not able to open."""

    def lighten(self) -> None:
        """Drops what only the worker needed, so that it is not sent back."""
        self.blobs, self.known_counts = {}, set()
        locators = {name: Locator(each.label) for name, each in self.case.locators.items()}
        self.case = Case(self.case.id, locators)


@dataclass(frozen=True)
class CaseWorker:
    """Reads and counts batches of cases. It is sent to workers."""

    task: Task
    readers: dict[str, LayerReader]
    """The reference comes first: other layers may depend on its size."""
    corpus_cases: int = 1
    """The number of cases in the corpus, from which the size of all its files is estimated."""
    caches: bool = True
    """Whether the caller has a cache for the layers that are read."""
    changes: ChangeWorker | None = None
    """Its counters need every layer to be read here, so it is only for a caller with no cache."""

    @cached_property
    def stages(self) -> list[str]:
        return [name for name in self.readers if name not in RESERVED_NAMES]

    def stands_in_empty(self, name: str) -> bool:
        """Whether a layer that this source lacks is scored as an empty one."""
        return self.task.protocol.missing == "empty" and name in self.stages

    def read_layer(
        self, case: Case, name: str, size: Size | None, seen: Seen | None = None
    ) -> Layer | None:
        """A case's layer: read from its file, empty if that is missing, or None.

        `size` is the size of the case's reference, if it has a readable one.
        """
        if locator := case.locators.get(name):
            return self.readers[name].read(locator, size, seen)
        if size and self.stands_in_empty(name):
            return self.readers[name].empty(size)
        return None

    def __call__(self, batch: list[CaseJob]) -> list[CaseJob]:
        last_photo: _LastPhoto = deque(maxlen=1)
        waiting: dict[tuple[int, ...], ChangeBatch] = {}
        at_once = max(page_cache.FILES_AT_ONCE // len(self.readers), 1)
        for start in range(0, len(batch), at_once):
            jobs = batch[start : start + at_once]
            share = len(jobs) / self.corpus_cases
            with page_cache.read_ahead(_locators_to_read(jobs), share=share):
                for job in jobs:
                    stop_if_unwanted()
                    self._finish(job, self._read(job, last_photo), waiting)
        if self.changes:
            batch[-1].changes = [found for each in waiting.values() for found in self.changes(each)]
        return batch

    def _finish(
        self, job: CaseJob, layers: dict[str, Layer], waiting: dict[tuple[int, ...], ChangeBatch]
    ) -> None:
        """`waiting` has the cases whose changes are still to be counted, by their counters."""
        derived: _Derived = defaultdict(dict)
        self._measure(job, layers, derived)
        self._pack_new_layers(job, layers, derived)
        if self.changes:
            scored = set(scorable_stages(job.records, self.stages))
            numbers = self.changes.possible(scored)
            if numbers not in waiting:
                sources = self.changes.sources(numbers)
                waiting[numbers] = ChangeBatch(numbers, [], {name: [] for name in sources})
            waiting[numbers].cases.append(job.index)
            for name, blobs in waiting[numbers].blobs.items():
                blobs.append(self.task.kind.pack(layers[name].pixels, layers[name].bits))
        job.lighten()

    def _read(self, job: CaseJob, last_photo: _LastPhoto) -> dict[str, Layer]:
        layers = {}
        seen: Seen = {}
        for name in self.readers:
            if name in job.records:
                continue
            if name == PHOTOS:
                layer = self._read_photo(job.case, last_photo)
            else:
                layer = self.read_layer(job.case, name, reference_size(job.records), seen)
            if layer:
                layers[name] = layer
                self._note_layer(job, name, layer)
        return layers

    def _read_photo(self, case: Case, last: _LastPhoto) -> Layer | None:
        """Cases on one photo are usually neighbours, and need it read only once."""
        locator = case.locators.get(PHOTOS)
        if locator is None:
            return None
        if not last or last[0][0] != locator:
            last.append((locator, self.readers[PHOTOS].read(locator)))
        return last[0][1]

    def _note_layer(self, job: CaseJob, name: str, layer: Layer) -> None:
        job.records[name] = layer.record
        locator = job.case.locators.get(name)
        if layer.record.error and locator and not os.access(locator.path, os.R_OK):
            job.out_of_reach = job.out_of_reach or locator.path
        if self.caches and layer.key:
            job.new_layers[name] = layer.key, layer.record

    def _pack_new_layers(self, job: CaseJob, layers: dict[str, Layer], derived: _Derived) -> None:
        for name in job.new_layers:
            layer, kind = layers[name], self.readers[name].kind
            # Stages often agree, and then share one blob.
            if layer.pixels is not None and (key := pixels_key(layer.record)) not in job.new_blobs:
                job.new_blobs[key] = kind.pack_scored(layer.pixels, layer.bits, derived[name])

    def missing_counts(self, job: CaseJob, stage: str) -> list[tuple[Counter, bytes]]:
        """The counters that have yet to run on a scorable stage, each with its pair key."""
        keys: dict[bool, bytes] = {}
        missing = []
        for counter in self.task.scorer.counters:
            with_files = counter.reads_files
            if with_files not in keys:
                keys[with_files] = pair_key(
                    job.records, stage, readers=self.readers, with_files=with_files
                )
            if (counter.id, keys[with_files]) not in job.known_counts:
                missing.append((counter, keys[with_files]))
        return missing

    def _measure(self, job: CaseJob, layers: dict[str, Layer], derived: _Derived) -> None:
        for stage in scorable_stages(job.records, self.stages):
            missing = self.missing_counts(job, stage)
            if not missing:
                continue
            inputs = self._case_layers(job, stage, layers, derived)
            try:
                found = self.task.scorer.count(inputs, [counter for counter, _ in missing])
            except InputError as error:
                job.records[stage] = LayerRecord(error=(error.cause, error.remedy))
                continue
            for counter, key in missing:
                job.known_counts.add((counter.id, key))
                job.new_counts.append(Counted(counter.id, key, stage, found[counter.id]))

    def _case_layers(
        self, job: CaseJob, stage: str, layers: dict[str, Layer], derived: _Derived
    ) -> CaseLayers:
        """`layers` are those that were just read. The others are unpacked and added to them."""
        for name in (stage, REFERENCE, TRIMAPS):
            if name in job.records and name not in layers:
                pixels = self.readers[name].kind.unpack(job.blobs[name])
                layers[name] = Layer(job.records[name], pixels)
        return CaseLayers(
            prediction=layers[stage].pixels,
            reference=layers[REFERENCE].pixels,
            band=layers[TRIMAPS].pixels if TRIMAPS in layers else None,
            prediction_bits=layers[stage].bits,
            reference_bits=layers[REFERENCE].bits,
            files=self._files(job, stage),
            of_prediction=derived[stage],
            of_reference=derived[REFERENCE],
        )

    def _files(self, job: CaseJob, stage: str) -> Callable[[], tuple[Stored, Stored]] | None:
        if stage not in job.case.locators or self.readers[stage].is_stored:
            return None
        return lambda: (self._stored(job, REFERENCE), self._stored(job, stage))

    def _stored(self, job: CaseJob, name: str) -> Stored:
        """This reads the file a second time, and must not mix two versions of it."""
        locator = job.case.locators[name]
        content = fetch(locator)
        if hashlib.sha256(content).digest() != job.records[name].source_sha256:
            raise InputError(f"{locator.label} changed while it was read.", "Run it again.")
        return self.readers[name].stored(msgspec.structs.replace(locator, content=content))


def _locators_to_read(jobs: list[CaseJob]) -> Iterator[Locator]:
    for job in jobs:
        for name, locator in job.case.locators.items():
            if name not in job.records:
                yield locator
