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
from segviewer.bundle.per_case import ResultsReader
from segviewer.bundle.recount.cases import CaseChecker
from segviewer.bundle.recount.precision import detection_faults
from segviewer.bundle.recount.rules import Records
from segviewer.bundle.schema import (
    AGGREGATE,
    DETECTIONS,
    PER_CASE,
    SPECIFICATION,
    Mismatch,
    PerCase,
    ReviewEntry,
    Specification,
)
from segviewer.bundle.stored import StoredBundle, read_manifest, read_records, read_specification
from segviewer.model.objects import PhotoMatches
from segviewer.model.problem import Problem
from segviewer.model.results import Results
from segviewer.support.progress import Progress

_REPORT_EVERY = 256


class ArithmeticCheck:
    """`findings` reads the bundle as it goes, and leaves it in `bundle` for the next level."""

    def __init__(self, reader: Reader, progress: Progress) -> None:
        self._reader, self._progress = reader, progress
        self.bundle: StoredBundle | None = None
        self.unchecked_files: list[str] = []
        """The summaries in an older layout, which could not be written again."""

    def findings(self) -> Iterator[Mismatch]:
        # Each step lets go of what it read: `per-case.json` and its tallies are both large.
        aggregate = yield from self._check_documents()
        if aggregate is None or self.bundle is None:
            return
        bundle_format = FORMATS[self.bundle.spec.format_version]
        table_names = yield from check_tables(self._reader, bundle_format, self._read(aggregate))
        self.unchecked_files = yield from check_summaries(self._reader, self.bundle, aggregate)
        yield from check_names(self.bundle, table_names)

    def _read(self, aggregate: Json) -> Documents:
        per_case = self._reader.document(PER_CASE, PerCase)
        has_detections = read_specification(self._reader).traits.has_detections
        return Documents(
            specification=self._reader.document(SPECIFICATION, dict),
            aggregate=aggregate,
            encoded_cases=per_case.cases,
            problems=per_case.problems,
            reviews=per_case.reviews,
            detections=self._reader.document(DETECTIONS, dict) if has_detections else None,
        )

    def _check_documents(self) -> Generator[Mismatch, None, Json | None]:
        """Returns the contents of `aggregate.json` if they are right."""
        bundle, records = yield from self._check_records()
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

    def _check_records(self) -> Generator[Mismatch, None, tuple[StoredBundle, Records]]:
        reader = self._reader
        spec, documents = read_specification(reader), self._read(aggregate={})
        rules = FORMATS[spec.format_version].rules
        with as_mismatch(SPECIFICATION):
            checker = CaseChecker(
                rules, documents.specification, documents.problems, documents.detections
            )
            _require_formulas(checker.records)
        with as_mismatch(PER_CASE):
            gathered = yield from self._check_cases(spec, documents, checker)
            documents = replace(documents, encoded_cases=())
            results = yield from self._finish_results(gathered, documents, checker)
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
        return bundle, checker.records

    def _check_cases(
        self, spec: Specification, documents: Documents, checker: CaseChecker
    ) -> Generator[Mismatch, None, ResultsReader]:
        total = len(documents.encoded_cases)
        gathered = ResultsReader(spec, total)
        for done, case in enumerate(documents.cases()):
            if done % _REPORT_EVERY == 0:
                self._progress("Checking arithmetic", done, total)
            for fault in checker.add(case):
                yield Mismatch(PER_CASE, fault)
            gathered.add(case)
        return gathered

    def _finish_results(
        self, gathered: ResultsReader, documents: Documents, checker: CaseChecker
    ) -> Generator[Mismatch, None, Results]:
        with as_mismatch(DETECTIONS):
            detections = msgspec.convert(documents.detections, dict[str, list[PhotoMatches]] | None)
            yield from (Mismatch(DETECTIONS, found) for found in detection_faults(checker.records))
        return gathered.finish(msgspec.convert(documents.problems, list[Problem]), detections)


def _require_formulas(records: Records) -> None:
    spec, rules = records.spec, records.rules
    metrics = {metric["id"] for metric in spec["metrics"] + spec["class_metrics"]}
    unknown = (metrics - rules.formulas.keys()) | (spec["figures"].keys() - rules.aggregates.keys())
    if unknown:
        raise Mismatch(
            SPECIFICATION, f"format {spec['format_version']} has no formula for {min(unknown)!r}"
        )
