"""Reads a few files of a folder, to tell what kind of picture it holds."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from segviewer.cache.findings import Findings
from segviewer.model.case import Locator
from segviewer.model.config import SourceSpec
from segviewer.model.files import fetch
from segviewer.pixels import Array
from segviewer.pixels.channels import (
    class_scores,
    distinct,
    holds_class_scores,
    packed_colors,
    plane_of,
)
from segviewer.pixels.decode import Raster, decode_raster
from segviewer.pixels.hashes import sha256
from segviewer.sources.catalog import Catalog
from segviewer.support.errors import InputError

_PIXELS_READ = 20_000_000
_PIXELS_EXAMINED = 1_000_000
_MANY_VALUES = 24
_MANY_COLOURS = 300


class Kind(Enum):
    IDS = "ids"
    COLOURS = "colours"
    SOFT = "soft"
    LOSSY = "lossy"
    SCORES = "scores"
    PHOTO = "photo"


@dataclass(frozen=True)
class Sample:
    kind: Kind
    values: frozenset[int] = frozenset()
    """The ids or packed colours other than 0; for scores, the classes other than the first."""
    has_zero: bool = True
    has_voc_palette: bool = False
    pixels: int = 0


def samples(catalog: Catalog, name: str, count: int) -> list[Sample]:
    """Evenly spaced over the sorted names, so that they are the same on every machine."""
    if not catalog.is_folder(name):
        return []
    source, disk, found = catalog.folder(name), catalog.disk, list[Sample]()
    keys = disk.once(("sorted", id(source)), lambda: sorted(source.case_ids))
    spec = catalog.places[name].spec
    for key in keys[:: -(-len(keys) // count) or 1]:
        if sum(each.pixels for each in found) > _PIXELS_READ:
            break
        if (at := source.locate(key)) is not None:
            memo = "sample", at.path, spec.channel, spec.key
            sample = disk.once(memo, lambda at=at: _read(at, spec, disk.findings))  # type: ignore[misc]
            found += [sample] if sample else []
    return found


def sample_kinds(catalog: Catalog, name: str, count: int) -> set[Kind]:
    return {each.kind for each in samples(catalog, name, count)}


def _read(locator: Locator, spec: SourceSpec, findings: Findings) -> Sample | None:
    try:
        data = fetch(locator)
    except InputError:
        return None

    def decoded() -> Sample | None:
        try:
            raster = locator.decode(data, locator) if locator.decode else decode_raster(data)
            return _describe(
                raster, SourceSpec("", channel=spec.channel, class_axis=spec.class_axis)
            )
        except InputError:
            return None

    options = locator.label, locator.detail, spec.channel, spec.class_axis
    return findings.remember(lambda: ("sample", sha256(data), options), Sample | None, decoded)


def _describe(raster: Raster, spec: SourceSpec) -> Sample:
    size = raster.values.size
    if holds_class_scores(raster):
        return Sample(
            Kind.SCORES, frozenset(range(1, len(class_scores(raster, spec)))), pixels=size
        )
    values = plane_of(raster, spec).pixels
    values = values[:: values.shape[0] * values.shape[1] // _PIXELS_EXAMINED + 1]
    if values.ndim == 3:
        found = np.unique(packed_colors(values))
        is_lit = np.count_nonzero(values.max(axis=2) > 16) * 2 > values[..., 0].size
        if len(found) > _MANY_COLOURS and is_lit:
            return Sample(Kind.PHOTO, pixels=size)
        kind = Kind.COLOURS
    elif values.dtype.kind == "f" and (values != np.round(values)).any():
        return Sample(Kind.SOFT, pixels=size)
    else:
        found, kind = distinct(values).astype(np.int64), Kind.IDS
        if not raster.lossy and _is_soft(values, found):
            return Sample(Kind.SOFT, pixels=size)
    if raster.lossy:
        return Sample(Kind.LOSSY, pixels=size)
    palette = raster.palette
    is_voc = palette is not None and palette[[1, 15]].tolist() == [[128, 0, 0], [192, 128, 128]]
    return Sample(kind, frozenset(found.tolist()) - {0}, 0 in found, is_voc, size)


def _is_soft(values: Array, found: Array) -> bool:
    """An id fills regions, where a level seldom equals its neighbours."""
    if len(found) < 4 or found[-2] < 64:
        return False
    if len(found) < _MANY_VALUES and found[-1] not in (255, 65535):
        return False
    inner = values[:-1, :-1]
    is_flat = (inner == values[1:, :-1]) & (inner == values[:-1, 1:])
    at = np.searchsorted(found, inner)
    flat, every = (
        np.bincount(at[is_flat], minlength=len(found)),
        np.bincount(at.ravel(), None, len(found)),
    )
    return bool(np.count_nonzero(flat * 3 < every) * 2 >= len(found))
