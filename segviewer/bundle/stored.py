"""Reads a bundle's documents, and offers whatever pixels it has as a corpus."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import msgspec

from segviewer.bundle import assets
from segviewer.bundle.container import Reader, is_safe_name, read_member
from segviewer.bundle.formats import FORMATS
from segviewer.bundle.members import Member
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
from segviewer.model.config import (
    PHOTOS,
    REFERENCE,
    RESERVED_NAMES,
    TRIMAPS,
    VERBATIM,
    Config,
    SourceSpec,
)
from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.pixels.decode import Raster, check_size
from segviewer.review.journal import parse_records
from segviewer.review.records import Record
from segviewer.sources.base import Corpus, Source
from segviewer.support.errors import InputError
from segviewer.tasks import is_task, make_task, task_type
from segviewer.tasks.base import Task
from segviewer.tasks.kind import LayerKind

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
        known = "protocol" if is_task(spec.task) else "task"
        raise Mismatch(SPECIFICATION, f"its {known} is not valid ({error})") from error
    if strangers := {*spec.stages} ^ (spec.sources.keys() - {*RESERVED_NAMES}):
        raise Mismatch(SPECIFICATION, f"its stages and sources disagree on {min(strangers)!r}")
    return spec


def mask_name(results: Results, source: str, index: int) -> str:
    """By content, so that equal masks are stored once and no case id becomes a file name."""
    digest, (width, height) = results.layers[source].pixels_hash(index) or "", results.sizes[index]
    suffix = task_type(results.task).file_suffix(source)
    return f"masks/{digest[:2]}/{digest[:32]}-{width}x{height}{suffix}"


def photo_name(results: Results, index: int) -> str:
    return f"photos/{results.layers[PHOTOS].source_hash(index)}"


@dataclass(frozen=True)
class StoredBundle:
    path: Path
    names: set[str]
    member: Callable[[str], Member]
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
            self._task,
            self.results.case_ids,
            {name: self._source(name, shown) for name in names},
            self.results.tags,
            self.results.classes,
        )

    @cached_property
    def _task(self) -> Task:
        return make_task(self.spec.task, self.results.protocol)

    @cached_property
    def _errors(self) -> dict[tuple[str, str], Problem]:
        return {(p.case_id, p.source): p for p in self.results.problems if p.severity == "error"}

    def _source(self, name: str, shown: dict[str, dict]) -> Source:
        results, record = self.results, self.spec.sources[name]
        kind = self._task.kind_of(name)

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
            files, role = self._files(name, index, shown.get(case_id))
            if not files:
                return None
            column = results.layers[name]
            dtype, _ = column.kinds[column.kind[index]]
            fetch = partial(_fetch, [self.member(file) for file in files])
            detail = files, dtype, *results.sizes[index].tolist()
            decode = None if name == PHOTOS else _LayerDecoder(kind, role).decode
            return Locator(files[0], str(self.path), detail=detail, fetch=fetch, decode=decode)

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

    def _files(
        self, source: str, index: int, shown: dict[str, Any] | None
    ) -> tuple[list[str], str | None]:
        """The files that hold a layer; and its role, if they are those of an illustrated case."""
        results = self.results
        name = photo_name(results, index) if source == PHOTOS else mask_name(results, source, index)
        if name in self.names:
            return [name], None
        if not shown or not self.manifest:
            return [], None
        roles = assets.role_sources(self.manifest.selection.stages, results, index)
        role = next((role for role in roles if roles[role] == source), None)
        if source == PHOTOS:
            wanted = [str(shown.get("photo_file"))]
        elif role:
            wanted = assets.exact_names(self._task, role)
        else:
            return [], None
        paths = [f"visuals/{shown.get('asset_directory')}/{file}" for file in wanted]
        return [path for path in paths if path in self.names], role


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


def _fetch(members: list[Member], locator: Locator) -> bytes:
    try:
        contents = [read_member(locator.path, member) for member in members]
    except Mismatch as error:
        raise InputError(f"{error}.", _DAMAGED) from error
    # Only SVGs come in twos, and they hold no NUL.
    return b"\0".join(contents)


def _fail_as_recorded(locator: Locator) -> bytes:
    raise InputError(*locator.detail)


@dataclass(frozen=True)
class _LayerDecoder:
    """Turns a bundle's files back into a layer. It is sent to workers."""

    kind: LayerKind[Any]
    role: str | None
    """Set for the files of an illustrated case."""

    def decode(self, data: bytes, locator: Locator) -> Raster:
        paths, dtype, width, height = locator.detail
        names = [path.rpartition("/")[2] for path in paths]
        check_size(width, height)
        try:
            if self.role is None:
                layer = self.kind.from_file(data, dtype, width, height)
            else:
                contents = data.split(b"\0") if len(names) > 1 else [data]
                files = dict(zip(names, contents, strict=True))
                layer = assets.rebuilt_layer(self.kind, self.role, files, dtype, (width, height))
        except (Mismatch, ValueError, TypeError) as error:
            raise InputError(f"It is damaged: {error}.", _DAMAGED) from error
        return Raster(layer, f"stored {names[0].rpartition('.')[2].upper()}")
