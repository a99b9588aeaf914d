"""Turns one locator into a record and pixels, by its source's options and the task's rules."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import msgspec
import numpy as np

from segviewer.cache.keys import KEY_BYTES, cache_key, digest
from segviewer.engine.stamps import STAMP_FIELDS, fetch_stamped
from segviewer.model.case import LayerRecord, Locator
from segviewer.model.config import PHOTOS, REFERENCE, TRIMAPS, SourceSpec
from segviewer.model.files import UnreadableFile, fetch
from segviewer.pixels import Array
from segviewer.pixels.bits import Bits
from segviewer.pixels.decode import Raster, decode_raster
from segviewer.pixels.photos import check_bands, read_photo_header
from segviewer.pixels.reading import Reading
from segviewer.support.errors import InputError, ReadWarning
from segviewer.tasks.kind import LayerKind
from segviewer.tasks.scorer import Stored

Size = tuple[int, int]

FILE_KEY = np.dtype(
    [("locator", np.uint8, (KEY_BYTES,)), *((name, "<u8") for name in STAMP_FIELDS)]
)
"""What identifies one version of one file: a digest of its locator, and then its stamp."""
MISSING_AS_EMPTY = "missing, scored as empty"
_SHA256_BYTES = 32


@dataclass(frozen=True)
class Layer:
    """What one source holds for one case."""

    record: LayerRecord
    pixels: Array | None = None
    key: bytes | None = None
    """The `FILE_KEY` under which the record may be cached, or None if it must not be."""
    bits: Bits | None = None
    """The pixels as packed bits, if they were just read and are all 0 or 1."""


Seen = dict[bytes, Layer]
"""The layers of one case by content, so that a stage that copies another is decoded once."""


@dataclass(frozen=True)
class LayerReader:
    """Reads the layers of one source. It is sent to workers."""

    name: str
    spec: SourceSpec
    kind: LayerKind[Any]
    is_stored: bool = False
    """Whether its layers were read once already, as in a bundle."""
    format: tuple[str, int] | None = None
    """The name and revision of its format."""

    @cached_property
    def options(self) -> dict[str, object]:
        """All that a layer depends on apart from its locator and its file, as plain values."""
        if self.name == PHOTOS:
            return {"role": PHOTOS, "format": self.format, "bands": self.spec.bands}
        return {
            "format": self.format,
            "role": self.name if self.name in (REFERENCE, TRIMAPS) else "stage",
            "kind": self.kind.reading_key,
            "options": self.spec.reading_options(),
            "is_stored": self.is_stored,
        }

    @cached_property
    def options_key(self) -> bytes:
        return cache_key(self.options)

    def locator_key(self, locator: Locator, reference_size: Size | None) -> bytes:
        """The part of a `FILE_KEY` that comes before the stamp."""
        decoder = locator.decode and f"{locator.decode.__module__}.{locator.decode.__name__}"
        size = reference_size if self.spec.resize else None
        return cache_key(locator.label, locator.detail, decoder, size)

    def read(
        self, locator: Locator, reference_size: Size | None = None, seen: Seen | None = None
    ) -> Layer:
        """Never raises InputError: a failure becomes the layer's record."""
        key = None
        try:
            data, stamp = fetch_stamped(locator)
            key = self.locator_key(locator, reference_size) + stamp
            source_sha256 = hashlib.sha256(data).digest()
            if self.name == PHOTOS:
                return Layer(_photo_record(data, source_sha256, self.spec), key=key)
            content = self.locator_key(_unlabelled(locator), reference_size) + source_sha256
            content_key = self.options_key + content
            if seen and content_key in seen:
                return replace(seen[content_key], key=key)
            raster = _decode(data, locator)
            reading = self._interpret(raster, reference_size)
        except InputError as error:
            key = None if isinstance(error, UnreadableFile) else key
            return Layer(LayerRecord(error=(error.cause, error.remedy)), key=key)
        layer = layer_of(self.kind, reading, source_sha256, key, raster.bits_of(reading.pixels))
        if seen is not None:
            seen[content_key] = layer
        return layer

    def _interpret(self, raster: Raster, reference_size: Size | None) -> Reading:
        if self.is_stored:
            return self.kind.read_stored(raster)
        reading = self.kind.read(raster, self.spec, is_reference=self.name == REFERENCE)
        may_resize = self.spec.resize and self.name != TRIMAPS
        if may_resize and reference_size and reference_size != self.kind.size(reading.pixels):
            resized = self.kind.resized(reading.pixels, *reference_size)
            return reading.then(resized, "resized to the reference by nearest neighbour")
        return reading

    def stored(self, locator: Locator) -> Stored:
        """The file's own values, before the task decides anything."""
        return _decode(fetch(locator), locator), self.spec

    def empty(self, size: Size) -> Layer:
        """The layer that stands in for a missing prediction."""
        return layer_of(self.kind, Reading(self.kind.empty(*size), MISSING_AS_EMPTY))

    def empty_record(self, size: Size) -> LayerRecord:
        if size not in self._empty_records:
            self._empty_records[size] = self.empty(size).record
        return self._empty_records[size]

    @cached_property
    def _empty_records(self) -> dict[Size, LayerRecord]:
        return {}


@lru_cache(64)
def pixels_key(record: LayerRecord) -> bytes:
    """Identifies a layer's pixels, whichever file they came from."""
    return cache_key(record.pixels_sha256, record.width, record.height, record.dtype)


def pair_key(
    records: Mapping[str, LayerRecord],
    stage: str,
    *,
    readers: Mapping[str, LayerReader],
    with_files: bool,
) -> bytes:
    """The key of one pair. `pairs.Pairs` gives the same keys for whole columns.

    `with_files` is for counters that read the files again, and so depend on their bytes and on
    their sources' options.
    """
    used = [name for name in (stage, REFERENCE, TRIMAPS) if name in records]
    parts = [pixels_key(records[name]) for name in used]
    if with_files:
        parts += [records[name].source_sha256 or bytes(_SHA256_BYTES) for name in used]
        parts += [readers[name].options_key for name in used]
    return digest(b"".join(parts))


def reference_size(records: Mapping[str, LayerRecord]) -> Size | None:
    reference = records.get(REFERENCE)
    return reference.size if reference and not reference.error else None


def _photo_record(data: bytes, source_sha256: bytes, spec: SourceSpec) -> LayerRecord:
    header = read_photo_header(data)
    warnings = []
    if spec.bands:
        check_bands(spec.bands, header.bands)
    elif header.has_unshown_bands:
        shown = "the first three are" if header.bands > 3 else "the first is"
        cause = f"It has {header.bands} bands, and {shown} shown."
        remedy = "To choose, set `bands = [3, 2, 1]` or `bands = [1]` on `images`."
        if header.bands < 3:
            remedy = "To choose, set `bands = [2]` on `images`."
        warnings.append(ReadWarning(cause, remedy, suspect=False))
    return LayerRecord(
        header.width,
        header.height,
        source_sha256=source_sha256,
        orientation=header.orientation,
        warnings=tuple(warnings),
    )


def _unlabelled(locator: Locator) -> Locator:
    """A format's own decoder may go by the file's name."""
    return locator if locator.decode else msgspec.structs.replace(locator, label="")


def _decode(data: bytes, locator: Locator) -> Raster:
    return locator.decode(data, locator) if locator.decode else decode_raster(data)


def layer_of(
    kind: LayerKind[Any],
    reading: Reading,
    source_sha256: bytes = b"",
    key: bytes | None = None,
    bits: Bits | None = None,
) -> Layer:
    found = kind.fingerprint(reading.pixels, bits)
    record = LayerRecord(
        found.width,
        found.height,
        found.dtype,
        found.sha256,
        source_sha256,
        reading.encoding,
        warnings=reading.warnings,
    )
    return Layer(record, found.layer, key, found.bits)
