"""Reads a bundle's documents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec

from segviewer.bundle.container import Reader, is_safe_name
from segviewer.bundle.formats import FORMATS
from segviewer.bundle.layers import LayerFiles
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
from segviewer.model.config import (
    PHOTOS,
    REFERENCE,
    RESERVED_NAMES,
    TRIMAPS,
    Config,
)
from segviewer.model.results import Results
from segviewer.review.journal import parse_records
from segviewer.review.records import Record
from segviewer.sources.base import Corpus, Source
from segviewer.support.errors import InputError
from segviewer.tasks import is_task, make_task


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


@dataclass(frozen=True)
class StoredBundle:
    """The documents of a bundle or a pack, as they were read for verification."""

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
        """The corpus that the bundle records, with those of its layers that the bundle holds."""
        spec, results = self.spec, self.results
        task = make_task(spec.task, results.protocol)
        files = LayerFiles(
            path=self.path,
            names=self.names,
            member=self.member,
            results=results,
            task=task,
            manifest=self.manifest if from_visuals else None,
        )
        roles = [name for name in (REFERENCE, PHOTOS, TRIMAPS) if name in spec.sources]
        config = Config(
            name=spec.name,
            compare=tuple(spec.comparisons),
            scope=spec.scope,
            limitations=tuple(spec.limitations),
            conclusion=spec.conclusion,
            lead=spec.lead,
            protocol=results.protocol,
            gate=tuple(spec.gates),
        )
        return Corpus(
            name=spec.name,
            root=self.path,
            config=config,
            task=task,
            case_ids=results.case_ids,
            sources={name: self._source(name, files) for name in roles + spec.stages},
            tags=results.tags,
            classes=results.classes,
            had_detections=spec.traits.has_detections,
            has_video_objects=spec.traits.has_video_objects,
        )

    def _source(self, name: str, files: LayerFiles) -> Source:
        record, detections = self.spec.sources[name], self.results.detections or {}
        return Source(
            name=name,
            spec=record.display_spec(),
            format=record.format,
            case_ids=self.results.case_ids,
            locate=partial(files.locate, name),
            rule=record.rule,
            label=record.path,
            facts=record.facts,
            is_stored=True,
            detections=(lambda: detections[name]) if name in detections else None,
        )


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
