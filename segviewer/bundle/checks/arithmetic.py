"""The second level: scores from counts, figures from scores, and every file that restates them."""

from collections.abc import Generator, Iterator
from dataclasses import replace

import msgspec

from segviewer.bundle.checks.cases import check_cases
from segviewer.bundle.checks.malformed import as_mismatch
from segviewer.bundle.checks.records import record_faults, specification_faults
from segviewer.bundle.checks.restatements import check_names, check_summaries, check_tables
from segviewer.bundle.container import Reader
from segviewer.bundle.differences import differences
from segviewer.bundle.documents import Documents, Json
from segviewer.bundle.formats import FORMATS
from segviewer.bundle.per_case.results import results_of
from segviewer.bundle.recount.cases import records_of
from segviewer.bundle.recount.precision import detection_faults
from segviewer.bundle.recount.rules import Records, Rules
from segviewer.bundle.schema import (
    AGGREGATE,
    DETECTIONS,
    PER_CASE,
    SPECIFICATION,
    Mismatch,
    ReviewEntry,
    Specification,
)
from segviewer.bundle.stored import StoredBundle, read_manifest, read_records, read_specification
from segviewer.engine.runner import Runner
from segviewer.model.objects import PhotoMatches
from segviewer.model.problem import Problem
from segviewer.support.allocator import release_freed_memory
from segviewer.support.progress import Progress


class ArithmeticCheck:
    """`findings` reads the bundle as it goes, and leaves it in `bundle` for the next level."""

    def __init__(self, reader: Reader, runner: Runner, progress: Progress) -> None:
        self._reader, self._runner, self._progress = reader, runner, progress
        self.bundle: StoredBundle | None = None
        self.unchecked_files: list[str] = []
        """The summaries in an older layout, which could not be written again."""

    def findings(self) -> Iterator[Mismatch]:
        spec = read_specification(self._reader)
        bundle_format = FORMATS[spec.format_version]
        _require_formulas(spec, bundle_format.rules)
        documents = yield from self._check_documents(spec)
        if documents is None or self.bundle is None:
            return
        table_names = yield from check_tables(self._reader, bundle_format, documents)
        aggregate = documents.aggregate
        self.unchecked_files = yield from check_summaries(self._reader, self.bundle, aggregate)
        yield from check_names(self.bundle, table_names)

    def _check_documents(self, spec: Specification) -> Generator[Mismatch, None, Documents | None]:
        """Returns the JSON documents if `aggregate.json` is right."""
        documents, records = yield from self._check_cases(spec)
        bundle = yield from self._check_records(spec, documents, records)
        # Resampling needs more memory than any other step.
        if not spec.contents.masks:
            self._runner.end_kept_workers()
        release_freed_memory()
        with as_mismatch(SPECIFICATION):
            faults = list(specification_faults(bundle, records))
            yield from (Mismatch(SPECIFICATION, found) for found in faults)
            if faults:
                return None
            expected = records.rules.aggregate(records)
        stated: Json = self._reader.document(AGGREGATE, dict)
        faults = list(differences(stated, expected))
        yield from (Mismatch(AGGREGATE, found) for found in faults)
        return None if faults else replace(documents, aggregate=stated)

    def _check_cases(
        self, spec: Specification
    ) -> Generator[Mismatch, None, tuple[Documents, Records]]:
        """The documents have no aggregate yet."""
        reader, rules = self._reader, FORMATS[spec.format_version].rules
        stated_spec: Json = reader.document(SPECIFICATION, dict)
        cases, scores, notes = yield from check_cases(
            reader, spec, stated_spec, self._runner, self._progress
        )
        detections = reader.document(DETECTIONS, dict) if spec.traits.has_detections else None
        return (
            Documents(stated_spec, {}, cases, notes.problems, notes.reviews, detections),
            records_of(rules, stated_spec, cases, scores, notes.problems, detections),
        )

    def _check_records(
        self, spec: Specification, documents: Documents, records: Records
    ) -> Generator[Mismatch, None, StoredBundle]:
        reader = self._reader
        with as_mismatch(DETECTIONS):
            detections = msgspec.convert(documents.detections, dict[str, list[PhotoMatches]] | None)
            yield from (Mismatch(DETECTIONS, found) for found in detection_faults(records))
        with as_mismatch(PER_CASE):
            doubtful = [
                subject
                for subject, stated in documents.cases.subjects.items()
                if records.tallies[subject].differs_from(stated.scores).any()
            ]
            problems = msgspec.convert(documents.problems, list[Problem])
            results = results_of(spec, documents.cases, problems, detections, doubtful)
            reviews = msgspec.convert(documents.reviews, list[ReviewEntry])
        self.bundle = bundle = StoredBundle(
            path=reader.path,
            names=reader.names,
            member=reader.member,
            spec=spec,
            results=results,
            reviews=reviews,
            manifest=read_manifest(reader),
            records=read_records(reader) if spec.contents.photos else [],
        )
        yield from (Mismatch(PER_CASE, found) for found in record_faults(bundle, documents))
        return bundle


def _require_formulas(spec: Specification, rules: Rules) -> None:
    metrics = {metric.id for metric in spec.metrics + spec.class_metrics}
    unknown = (metrics - rules.formulas.keys()) | (spec.figures.keys() - rules.aggregates.keys())
    if unknown:
        raise Mismatch(
            SPECIFICATION, f"format {spec.format_version} has no formula for {min(unknown)!r}"
        )
