"""Reads a bundle's documents, and offers whatever pixels it has as a corpus."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from segviewer.bundle import assets
from segviewer.bundle.address import Address
from segviewer.bundle.container import Reader, is_safe_name, read_file
from segviewer.bundle.formats import FORMATS
from segviewer.bundle.schema import (
    BUNDLE_KIND,
    JOURNAL,
    MANIFEST,
    SPECIFICATION,
    Manifest,
    Mismatch,
    ReviewEntry,
    Specification,
)
from segviewer.model.case import Locator
from segviewer.model.config import PHOTOS, REFERENCE, RESERVED_NAMES, TRIMAPS, Config, SourceSpec
from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.pixels.codec import layer_from_png
from segviewer.pixels.decode import Raster, check_size
from segviewer.review.journal import parse_records
from segviewer.review.records import Record
from segviewer.sources.base import Corpus, Source
from segviewer.support.errors import InputError
from segviewer.tasks import TASKS, make_task
from segviewer.tasks.verbatim import VERBATIM

_DAMAGED = "Get a fresh copy; `segviewer verify` lists all that is wrong with this one."


class _Header(msgspec.Struct):
    kind: str
    format_version: int


def read_specification(reader: Reader) -> Specification:
    header = reader.document(SPECIFICATION, _Header)
    if header.kind != BUNDLE_KIND:
        raise Mismatch(SPECIFICATION, f"its kind is {header.kind!r}, not {BUNDLE_KIND!r}")
    if header.format_version > max(FORMATS):
        raise InputError(
            f"{reader.path} has format {header.format_version}, from a later release.",
            "Upgrade segviewer.",
        )
    if header.format_version not in FORMATS:
        raise Mismatch(SPECIFICATION, f"there is no format {header.format_version}")
    spec = reader.document(SPECIFICATION, Specification)
    try:
        make_task(spec.task, spec.scoring_protocol)
    except (KeyError, InputError, msgspec.ValidationError) as error:
        known = "protocol" if spec.task in TASKS else "task"
        raise Mismatch(SPECIFICATION, f"its {known} is not valid ({error})") from error
    if strangers := {*spec.stages} ^ (spec.sources.keys() - {*RESERVED_NAMES}):
        raise Mismatch(SPECIFICATION, f"its stages and sources disagree on {min(strangers)!r}")
    return spec


def mask_name(results: Results, source: str, index: int) -> str:
    """By content, so that equal masks are stored once and no case id becomes a file name."""
    digest, (width, height) = results.layers[source].pixels_hash(index) or "", results.sizes[index]
    return f"masks/{digest[:2]}/{digest[:32]}-{width}x{height}.png"


def photo_name(results: Results, index: int) -> str:
    return f"photos/{results.layers[PHOTOS].source_hash(index)}"


@dataclass(frozen=True)
class StoredBundle:
    path: Path
    names: set[str]
    address: Callable[[str], Address]
    spec: Specification
    results: Results
    reviews: list[ReviewEntry]
    manifest: Manifest | None
    records: Sequence[Record] = ()
    """The journal that a pack holds."""

    def corpus(self, *, from_visuals: bool = True) -> Corpus:
        spec = self.spec
        shown = (
            {c["case_id"]: c for c in self.manifest.cases} if self.manifest and from_visuals else {}
        )
        names = [n for n in (REFERENCE, PHOTOS, TRIMAPS) if n in spec.sources] + spec.stages
        config = Config(
            name=spec.name,
            compare=tuple(spec.comparisons),
            scope=spec.scope,
            limitations=tuple(spec.limitations),
            protocol=self.results.protocol,
            gate=tuple(spec.gates),
        )
        return Corpus(
            spec.name,
            self.path,
            config,
            make_task(spec.task, self.results.protocol),
            self.results.case_ids,
            {name: self._source(name, shown) for name in names},
            self.results.tags,
            self.results.classes,
        )

    @cached_property
    def _errors(self) -> dict[tuple[str, str], Problem]:
        return {(p.case_id, p.source): p for p in self.results.problems if p.severity == "error"}

    def _source(self, name: str, shown: dict[str, dict]) -> Source:
        results, record = self.results, self.spec.sources[name]

        def locate(case_id: str) -> Locator | None:
            index = results.index_of.get(case_id)
            if index is None:
                return None
            if results.layers[name].kind[index] < 0:
                # A file that was broken must not become a missing one, which may score as empty.
                error = self._errors.get((case_id, name))
                if error is None:
                    return None
                why = error.cause, error.remedy
                return Locator(error.file, detail=why, fetch=_fail_as_recorded)
            files = self._files(name, index, shown.get(case_id))
            if not files:
                return None
            column = results.layers[name]
            addresses, dtype = [*map(self.address, files)], column.kinds[column.kind[index]][0]
            detail = addresses, dtype, *results.sizes[index].tolist()
            decode = None if name == PHOTOS else _decode_band if name == TRIMAPS else _decode_layer
            return Locator(files[0], str(self.path), detail=detail, fetch=_fetch, decode=decode)

        orientation = record.options.get("orientation") if name == PHOTOS else None
        spec = SourceSpec(record.path, record.about, orientation=orientation)
        return Source(
            name,
            spec,
            VERBATIM,
            results.case_ids,
            locate,
            record.rule,
            record.path,
            (),
            record.facts,
        )

    def _files(self, source: str, index: int, shown: dict | None) -> list[str]:
        results = self.results
        name = photo_name(results, index) if source == PHOTOS else mask_name(results, source, index)
        if name in self.names:
            return [name]
        if not shown or not self.manifest:
            return []
        roles = assets.role_sources(self.manifest.selection.stages, results, index)
        task = make_task(results.task, results.protocol)
        names = [assets.exact_names(task, role) for role, each in roles.items() if each == source]
        wanted = [shown.get("photo_file")] if source == PHOTOS else names[0] if names else []
        paths = [f"visuals/{shown.get('asset_directory')}/{each}" for each in wanted]
        return [path for path in paths if path in self.names]


def read_manifest(reader: Reader) -> Manifest | None:
    if MANIFEST not in reader.names:
        return None
    manifest = reader.document(MANIFEST, Manifest)
    for case in manifest.cases:
        folder, files = case.get("asset_directory"), case.get("assets")
        if not (isinstance(case.get("case_id"), str) and isinstance(files, dict)):
            raise Mismatch(MANIFEST, "a case lacks its `case_id` or `assets`")
        for name in (folder, *files):
            if not isinstance(name, str) or not is_safe_name(name) or "/" in name:
                raise Mismatch(MANIFEST, f"the path {name!r} leads outside its folder")
    return manifest


def read_records(reader: Reader) -> list[Record]:
    records, unreadable = parse_records(reader.read(JOURNAL).splitlines())
    if unreadable:
        raise Mismatch(JOURNAL, "it has lines that are not review records")
    return records


def _fetch(locator: Locator) -> bytes:
    try:
        contents = [read_file(locator.path, address) for address in locator.detail[0]]
    except Mismatch as error:
        raise InputError(f"{error}.", _DAMAGED) from error
    # Only SVGs come in twos, and they hold no NUL.
    return b"\0".join(contents)


def _fail_as_recorded(locator: Locator) -> bytes:
    raise InputError(*locator.detail)


def _decode_layer(data: bytes, locator: Locator) -> Raster:
    addresses, dtype, width, height = locator.detail
    paths = [address.name for address in addresses]
    check_size(width, height)
    try:
        if paths[0].endswith(".png"):
            return Raster(layer_from_png(data, dtype, width, height), "stored PNG")
        names = [path.rpartition("/")[2] for path in paths]
        files = dict(zip(names, data.split(b"\0"), strict=True))
        return Raster(assets.layer_from_files(names[0], files, dtype, width, height), "stored SVG")
    except (Mismatch, ValueError, TypeError) as error:
        raise InputError(f"It is damaged: {error}.", _DAMAGED) from error


def _decode_band(data: bytes, locator: Locator) -> Raster:
    return Raster(_decode_layer(data, locator).values * np.uint8(128), "stored PNG")
