"""The second level: scores from counts, figures from scores, and every file that restates them."""

from collections.abc import Generator, Iterator
from dataclasses import replace

import msgspec

from segviewer.bundle.checks.malformed import as_mismatch
from segviewer.bundle.checks.records import record_faults, specification_faults
from segviewer.bundle.checks.restatements import check_names, check_summaries, check_tables
from segviewer.bundle.container import Reader
from segviewer.bundle.differences import differences
from segviewer.bundle.documents import Documents, Json
from segviewer.bundle.formats import FORMATS
from segviewer.bundle.per_case.reading import read_per_case
from segviewer.bundle.per_case.results import results_of
from segviewer.bundle.recount.case_faults import case_faults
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
from segviewer.model.objects import PhotoMatches
from segviewer.model.problem import Problem
from segviewer.support.progress import Progress


class ArithmeticCheck:
    """`findings` reads the bundle as it goes, and leaves it in `bundle` for the next level."""

    def __init__(self, reader: Reader, progress: Progress) -> None:
        self._reader, self._progress = reader, progress
        self.bundle: StoredBundle | None = None
        self.unchecked_files: list[str] = []
        """The summaries in an older layout, which could not be written again."""

    def findings(self) -> Iterator[Mismatch]:
        spec = read_specification(self._reader)
        bundle_format = FORMATS[spec.format_version]
        _require_formulas(spec, bundle_format.rules)
        documents = self._read(spec)
        aggregate = yield from self._check_documents(spec, documents)
        if aggregate is None or self.bundle is None:
            return
        documents = replace(documents, aggregate=aggregate)
        table_names = yield from check_tables(self._reader, bundle_format, documents)
        self.unchecked_files = yield from check_summaries(self._reader, self.bundle, aggregate)
        yield from check_names(self.bundle, table_names)

    def _read(self, spec: Specification) -> Documents:
        """All but the aggregate, which is read once there is something to compare it with."""
        reader = self._reader
        with as_mismatch(PER_CASE):
            per_case = read_per_case(reader, spec, self._progress)
        return Documents(
            specification=reader.document(SPECIFICATION, dict),
            aggregate={},
            cases=per_case.cases,
            problems=per_case.problems,
            reviews=per_case.reviews,
            detections=reader.document(DETECTIONS, dict) if spec.traits.has_detections else None,
        )

    def _check_documents(
        self, spec: Specification, documents: Documents
    ) -> Generator[Mismatch, None, Json | None]:
        """Returns the contents of `aggregate.json` if they are right."""
        bundle, records = yield from self._check_records(spec, documents)
        with as_mismatch(SPECIFICATION):
            faults = list(specification_faults(bundle, records))
            yield from (Mismatch(SPECIFICATION, found) for found in faults)
            if faults:
                return None
            expected = records.rules.aggregate(records)
        stated: Json = self._reader.document(AGGREGATE, dict)
        faults = list(differences(stated, expected))
        yield from (Mismatch(AGGREGATE, found) for found in faults)
        return None if faults else stated

    def _check_records(
        self, spec: Specification, documents: Documents
    ) -> Generator[Mismatch, None, tuple[StoredBundle, Records]]:
        reader = self._reader
        with as_mismatch(PER_CASE):
            records = records_of(
                FORMATS[spec.format_version].rules,
                documents.specification,
                documents.cases,
                documents.problems,
                documents.detections,
            )
            yield from (Mismatch(PER_CASE, found) for found in case_faults(records))
        with as_mismatch(DETECTIONS):
            detections = msgspec.convert(documents.detections, dict[str, list[PhotoMatches]] | None)
            yield from (Mismatch(DETECTIONS, found) for found in detection_faults(records))
        with as_mismatch(PER_CASE):
            problems = msgspec.convert(documents.problems, list[Problem])
            results = results_of(spec, documents.cases, problems, detections)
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
        return bundle, records


def _require_formulas(spec: Specification, rules: Rules) -> None:
    metrics = {metric.id for metric in spec.metrics + spec.class_metrics}
    unknown = (metrics - rules.formulas.keys()) | (spec.figures.keys() - rules.aggregates.keys())
    if unknown:
        raise Mismatch(
            SPECIFICATION, f"format {spec.format_version} has no formula for {min(unknown)!r}"
        )
