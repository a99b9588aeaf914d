"""The part of scoring that touches pixels, and so runs in workers."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import msgspec

from segviewer.cache.keys import cache_key
from segviewer.engine.fitting import scorable_stages
from segviewer.engine.processes import stop_if_unwanted
from segviewer.engine.reading import Layer, LayerReader, Size
from segviewer.model.case import Case, LayerRecord
from segviewer.model.config import PHOTOS, REFERENCE, RESERVED_NAMES, TRIMAPS, VERBATIM
from segviewer.model.files import fetch
from segviewer.model.metric import Measurement
from segviewer.pixels import Array
from segviewer.sources.base import Corpus
from segviewer.support.errors import InputError
from segviewer.support.version import __version__
from segviewer.tasks.base import Task
from segviewer.tasks.scorer import CaseLayers, Stored

encode = msgspec.msgpack.encode
decode_record = msgspec.msgpack.Decoder(LayerRecord).decode
decode_measurement = msgspec.msgpack.Decoder(Measurement).decode


def pixels_key(record: LayerRecord) -> bytes:
    return cache_key("pixels", record.pixels_sha256, record.size, record.dtype)


def reference_size(records: dict[str, LayerRecord]) -> Size | None:
    reference = records.get(REFERENCE)
    return reference.size if reference and not reference.error else None


class CaseJob(msgspec.Struct):
    """A case with whatever the cache knows of it; a worker fills in the rest."""

    index: int
    case: Case
    records: dict[str, LayerRecord] = {}
    blobs: dict[str, bytes] = {}
    measurements: dict[str, Measurement] = {}
    new_records: dict[bytes, bytes] = {}
    new_blobs: dict[bytes, bytes] = {}
    out_of_reach: str = ""
    """A file that the worker was not able to open."""


@dataclass(frozen=True)
class CaseWorker:
    task: Task
    readers: dict[str, LayerReader]
    """The reference comes first: other layers may depend on its size."""
    caches: bool = True

    @classmethod
    def for_corpus(cls, corpus: Corpus, *, caches: bool = True) -> "CaseWorker":
        names = sorted(corpus.sources, key=lambda name: name != REFERENCE)
        readers = {}
        for name in names:
            source = corpus.sources[name]
            kind = corpus.task.kind_of(name)
            is_stored = source.format == VERBATIM and name != TRIMAPS
            readers[name] = LayerReader(name, source.spec, kind, is_stored)
        return cls(corpus.task, readers, caches)

    @cached_property
    def stages(self) -> list[str]:
        return [name for name in self.readers if name not in RESERVED_NAMES]

    @cached_property
    def _measuring_key(self) -> bytes:
        keys = [counter.key(self.task.protocol) for counter in self.task.scorer.counters]
        return cache_key(__version__, keys)

    @cached_property
    def _reads_files(self) -> bool:
        return any(counter.reads_files for counter in self.task.scorer.counters)

    def score_key(self, records: dict[str, LayerRecord], stage: str) -> bytes:
        """By pixels, not files: a copied or re-encoded mask is not scored again."""
        used = [records[name] for name in (stage, REFERENCE, TRIMAPS) if name in records]
        files = [each.source_sha256 for each in used] if self._reads_files else None
        layers = [(each.pixels_sha256, each.size, each.dtype) for each in used]
        return cache_key(self._measuring_key, layers, files)

    def stands_in_empty(self, name: str, size: Size | None) -> bool:
        return self.task.protocol.missing == "empty" and size is not None and name in self.stages

    def __call__(self, batch: list[CaseJob]) -> list[CaseJob]:
        # Cases on one photo are usually neighbours, and need it read only once.
        photos: dict[bytes | None, Layer] = {}
        for job in batch:
            stop_if_unwanted()
            self._measure(job, self._read(job, photos))
            job.blobs = {}
        return batch

    def _read(self, job: CaseJob, photos: dict[bytes | None, Layer]) -> dict[str, Layer]:
        layers, seen = {}, dict[bytes, Layer]()
        for name, reader in self.readers.items():
            if name in job.records:
                continue
            locator, size = job.case.locators.get(name), reference_size(job.records)
            if locator and name == PHOTOS:
                key = reader.current_key(locator, size)
                layer = photos[key] = (key and photos.get(key)) or reader.read(locator)
            elif locator:
                layer = reader.read(locator, size, seen)
            elif size and self.stands_in_empty(name, size):
                layer = reader.empty(size)
            else:
                continue
            layers[name], job.records[name] = layer, layer.record
            if layer.record.error and locator and not os.access(locator.path, os.R_OK):
                job.out_of_reach = job.out_of_reach or locator.path
            if self.caches and layer.key:
                job.new_records[layer.key] = encode(layer.record)
                # Stages often agree, and then share one blob.
                blob_key = pixels_key(layer.record)
                if layer.pixels is not None and blob_key not in job.new_blobs:
                    job.new_blobs[blob_key] = reader.kind.pack(layer.pixels, layer.bits)
        return layers

    def _measure(self, job: CaseJob, fresh: dict[str, Layer]) -> None:
        pixels = {name: each.pixels for name, each in fresh.items() if each.pixels is not None}
        bits = {name: each.bits for name, each in fresh.items() if each.bits}

        def layer(name: str) -> Array:
            if name not in pixels:
                pixels[name] = self.readers[name].kind.unpack(job.blobs[name])
            return pixels[name]

        def measure(stage: str) -> Measurement:
            layers = CaseLayers(
                prediction=layer(stage),
                reference=layer(REFERENCE),
                band=layer(TRIMAPS) if TRIMAPS in job.records else None,
                prediction_bits=bits.get(stage),
                reference_bits=bits.get(REFERENCE),
                files=self._files(job, stage),
            )
            scorer = self.task.scorer
            return Measurement.merged(scorer.count(layers, scorer.counters).values())

        measured: dict[bytes, Measurement] = {}
        for stage in scorable_stages(job.records, self.stages):
            if stage in job.measurements:
                continue
            key = self.score_key(job.records, stage)
            if key not in measured:
                try:
                    measured[key] = measure(stage)
                except InputError as error:
                    job.records[stage] = LayerRecord(error=(error.cause, error.remedy))
                    continue
                if self.caches:
                    job.new_records[key] = encode(measured[key])
            job.measurements[stage] = measured[key]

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
