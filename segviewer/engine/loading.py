"""Loads one case's pixels for viewing or export: the very pixels that were scored."""

from collections.abc import Collection, Sequence

from segviewer.cache.store import Cache
from segviewer.engine.case_work import CaseWorker
from segviewer.engine.fitting import fit_case
from segviewer.engine.readers import layer_readers
from segviewer.engine.reading import Layer, pixels_key, reference_size
from segviewer.model.case import Case, CasePixels, LayerRecord, Locator
from segviewer.model.config import PHOTOS, RESERVED_NAMES
from segviewer.model.files import fetch
from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.pixels import Array
from segviewer.pixels.codec import read_only
from segviewer.pixels.photos import decode_photo, read_photo_header
from segviewer.sources.base import Corpus
from segviewer.support.errors import InputError

_CHANGED = ("It changed after it was scored.", "Reload the corpus.")


class CaseLoader:
    """Loads single cases of a corpus from any store. Any thread may use it."""

    def __init__(self, corpus: Corpus, cache: Cache | None) -> None:
        self._corpus = corpus
        self._cache = cache
        self._worker = CaseWorker(corpus.task, layer_readers(corpus))

    def load(
        self, case_id: str, stages: Collection[str], results: Results | None, *, photo: bool = True
    ) -> CasePixels:
        """Loads the named stages, the reference and the trimap; and the photo, unless told not to.

        Given `results`, a layer that no longer matches its score is withheld, as a problem.
        """
        case = self._corpus.case(case_id)
        sources = [name for name in self._worker.readers if name in (*stages, *RESERVED_NAMES)]
        records, layers = self._layers(case, sources, results)
        photo_bytes = b""
        if photo and PHOTOS in case.locators:
            photo_bytes, records[PHOTOS] = _read_photo(case.locators[PHOTOS])

        fit = fit_case(self._corpus, case, records)
        problems = [problem for problem in fit.problems if problem.source in sources]
        rgb = None
        if PHOTOS in fit.usable:
            try:
                bands = self._corpus.sources[PHOTOS].spec.bands
                rgb = read_only(decode_photo(photo_bytes, fit.orientation, bands=bands))
            except InputError as error:
                label = case.locators[PHOTOS].label
                problems.append(Problem(case_id, PHOTOS, label, error.cause, error.remedy))

        usable = [name for name in fit.usable if name in layers]
        width, height = fit.size
        return CasePixels(
            case_id=case_id,
            width=width,
            height=height,
            photo=rgb,
            layers={name: layers[name] for name in usable},
            hashes={name: records[name].pixels_sha256.hex() for name in usable},
            problems=tuple(problems),
            orientation=fit.orientation,
        )

    def packed(
        self, cases: Array, sources: Sequence[str], results: Results
    ) -> dict[str, list[bytes]]:
        """By source, the cases' scored layers as blobs. A lost one raises InputError."""
        blobs = {name: self.cached_blobs(cases, name, results) for name in sources}
        for at, own in enumerate(zip(*blobs.values(), strict=True)):
            if not all(own):
                again = self._packed_again(results.case_ids[cases[at]], sources, results)
                for name, blob in zip(sources, again, strict=True):
                    blobs[name][at] = blob
        return blobs

    def cached_blobs(self, cases: Array, name: str, results: Results) -> list[bytes]:
        """The scored layers of one source. A blob is empty where the cache lacks it."""
        if self._cache is None:
            return [b""] * len(cases)
        found = map(self._cache.pixels.get, _pixels_keys(results, name, cases))
        return [blob or b"" for blob in found]

    def _packed_again(self, case_id: str, sources: Sequence[str], results: Results) -> list[bytes]:
        pixels = self.load(case_id, sources, results, photo=False)
        for name in sources:
            if name not in pixels.layers:
                raise InputError(
                    f"The {name} of {case_id} is not the one that was scored, or is not here.",
                    "Reload the corpus. A bundle needs its masks for this.",
                )
        return [self._corpus.task.kind.pack(pixels.layers[name]) for name in sources]

    def _layers(
        self, case: Case, sources: list[str], results: Results | None
    ) -> tuple[dict[str, LayerRecord], dict[str, Array]]:
        """The record of every layer that the case has, and the pixels of those that were read."""
        records: dict[str, LayerRecord] = {}
        pixels: dict[str, Array] = {}
        for name in sources:
            if name != PHOTOS and (layer := self._layer(case, name, records, results)):
                records[name] = layer.record
                if layer.pixels is not None:
                    pixels[name] = layer.pixels
        return records, pixels

    def _layer(
        self, case: Case, name: str, records: dict[str, LayerRecord], results: Results | None
    ) -> Layer | None:
        """The one look-up of a layer: the scored pixels from the cache, or else from the file."""
        cache, kind = self._cache, self._worker.readers[name].kind
        scored = _scored_record(results, case.id, name) if results else None
        if scored and cache and (blob := cache.pixels.get(pixels_key(scored))):
            return Layer(scored, kind.unpack(blob))
        layer = self._worker.read_layer(case, name, reference_size(records))
        if layer is None or layer.record.error or scored is None:
            return layer
        if (layer.record.pixels_sha256, layer.record.size) != (scored.pixels_sha256, scored.size):
            return Layer(LayerRecord(error=_CHANGED))
        if cache:
            cache.pixels.put(pixels_key(scored), kind.pack(layer.pixels, layer.bits))
        return layer


def _scored_record(results: Results, case_id: str, name: str) -> LayerRecord | None:
    index, column = results.index_of.get(case_id), results.layers.get(name)
    if index is None or column is None or column.kind[index] < 0:
        return None
    width, height = results.sizes[index].tolist()
    dtype, _ = column.kinds[column.kind[index]]
    return LayerRecord(width, height, dtype, column.pixels_sha256[index].tobytes())


def _pixels_keys(results: Results, name: str, cases: Array) -> list[bytes]:
    column = results.layers[name]
    hashes = column.pixels_sha256[cases].view("V32").ravel().tolist()
    widths, heights = results.sizes[cases].T.tolist()
    dtypes = [column.kinds[kind][0] if kind >= 0 else "" for kind in column.kind[cases].tolist()]
    return list(map(pixels_key, map(LayerRecord, widths, heights, dtypes, hashes)))


def _read_photo(locator: Locator) -> tuple[bytes, LayerRecord]:
    try:
        data = fetch(locator)
        header = read_photo_header(data)
    except InputError as error:
        return b"", LayerRecord(error=(error.cause, error.remedy))
    return data, LayerRecord(header.width, header.height, orientation=header.orientation)
