"""Writes every layer of a bundle as a file, and in a pack the photos too."""

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from segviewer.bundle.container import Writer
from segviewer.bundle.layers import mask_name, photo_name
from segviewer.bundle.material import Material
from segviewer.engine.loading import CaseLoader
from segviewer.engine.processes import stop_if_unwanted
from segviewer.engine.runner import Runner, batch_size_for
from segviewer.model.config import PHOTOS
from segviewer.support.progress import Progress
from segviewer.tasks import make_task
from segviewer.tasks.base import Task


class _PackedLayer(NamedTuple):
    file_name: str
    source: str
    blob: bytes


@dataclass(frozen=True)
class _Encoder:
    """Gives the name and the content of each case's files. It is sent to workers."""

    task: Task

    def __call__(self, batch: list[list[_PackedLayer]]) -> list[list[tuple[str, bytes]]]:
        return [[self._file(layer) for layer in layers] for layers in batch]

    def _file(self, layer: _PackedLayer) -> tuple[str, bytes]:
        stop_if_unwanted()
        kind = self.task.kind_of(layer.source)
        return layer.file_name, kind.to_file(kind.unpack(layer.blob))


def write_layers(material: Material, writer: Writer, runner: Runner, progress: Progress) -> None:
    results, index = material.results, 0
    task = make_task(results.task, results.protocol)
    size = batch_size_for(results.sizes)

    def report() -> None:
        progress("Writing masks", index, len(results))

    report()
    batches = runner.local().map(
        _Encoder(task),
        _new_layers(material, task, size),
        expected=math.ceil(len(results) / size),
        heartbeat=report,
        may_share=True,
    )
    with closing(batches):
        for files in (files for batch in batches for files in batch):
            for name, content in files:
                writer.write(name, content)
            if material.contents.photos:
                _write_photo(material, index, writer)
            index += 1
            report()


def _write_photo(material: Material, index: int, writer: Writer) -> None:
    photos = material.results.layers.get(PHOTOS)
    if photos and photos.kind[index] >= 0:
        name = photo_name(material.results, index)
        if name not in writer.checksums:
            writer.write(name, material.photo_bytes(index) or b"")


def _new_layers(material: Material, task: Task, size: int) -> Iterator[list[list[_PackedLayer]]]:
    """Batches of cases, each case with those of its layers that no earlier one has."""
    results, loader = material.results, CaseLoader(material.corpus, material.cache)
    sources = sorted(results.layers.keys() - {PHOTOS})
    named: set[str] = set()
    for start in range(0, len(results), size):
        cases = np.arange(start, min(start + size, len(results)))
        cached = {source: loader.cached_blobs(cases, source, results) for source in sources}
        batch = []
        for at, index in enumerate(cases.tolist()):
            present = [source for source in sources if results.layers[source].kind[index] >= 0]
            files = {mask_name(results, source, index): source for source in present}
            new = {name: source for name, source in files.items() if name not in named}
            named.update(new)
            blobs = {source: cached[source][at] for source in new.values()}
            if not all(blobs.values()):
                layers = material.pixels(index, list(blobs), photo=False).layers
                blobs = {source: task.kind_of(source).pack(layers[source]) for source in blobs}
            batch.append(
                [_PackedLayer(name, source, blobs[source]) for name, source in new.items()]
            )
        yield batch
