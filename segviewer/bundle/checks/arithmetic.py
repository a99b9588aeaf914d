"""The second level: scores from counts, figures from scores, and every file that restates them."""

from collections.abc import Generator, Iterator

import msgspec

from segviewer.bundle.checks.malformed import as_mismatch
from segviewer.bundle.checks.records import record_faults, specification_faults
from segviewer.bundle.checks.restatements import check_names, check_summaries, check_tables
from segviewer.bundle.container import Reader
from segviewer.bundle.differences import differences
from segviewer.bundle.documents import Documents
from segviewer.bundle.formats import FORMATS
from segviewer.bundle.per_case import ResultsReader
from segviewer.bundle.recount.cases import CaseChecker
from segviewer.bundle.recount.rules import Records
from segviewer.bundle.schema import (
    AGGREGATE,
    PER_CASE,
    SPECIFICATION,
    Mismatch,
    PerCase,
    ReviewEntry,
    Specification,
)
from segviewer.bundle.stored import StoredBundle, read_manifest, read_records, read_specification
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
        reader = self._reader
        spec = read_specification(reader)
        bundle_format = FORMATS[spec.format_version]
        per_case = reader.document(PER_CASE, PerCase)
        documents = Documents(
            specification=reader.document(SPECIFICATION, dict),
            aggregate={},
            encoded_cases=per_case.cases,
            problems=per_case.problems,
            reviews=per_case.reviews,
        )
        with as_mismatch(SPECIFICATION):
            checker = CaseChecker(bundle_format.rules, documents.specification, documents.problems)
            _require_formulas(checker.records)
        with as_mismatch(PER_CASE):
            results = yield from self._check_cases(spec, documents, checker)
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
        with as_mismatch(SPECIFICATION):
            faults = list(specification_faults(bundle, checker.records))
            yield from (Mismatch(SPECIFICATION, found) for found in faults)
            if faults:
                return
            expected = bundle_format.rules.aggregate(checker.records)
        documents.aggregate.update(reader.document(AGGREGATE, dict))
        faults = list(differences(documents.aggregate, expected))
        yield from (Mismatch(AGGREGATE, found) for found in faults)
        if faults:
            return
        table_names = yield from check_tables(reader, bundle_format, documents)
        self.unchecked_files = yield from check_summaries(reader, bundle, documents.aggregate)
        yield from check_names(bundle, table_names)

    def _check_cases(
        self, spec: Specification, documents: Documents, checker: CaseChecker
    ) -> Generator[Mismatch, None, Results]:
        total = len(documents.encoded_cases)
        gathered = ResultsReader(spec, total)
        for done, case in enumerate(documents.cases()):
            if done % _REPORT_EVERY == 0:
                self._progress("Checking arithmetic", done, total)
            for fault in checker.add(case):
                yield Mismatch(PER_CASE, fault)
            gathered.add(case)
        return gathered.finish(msgspec.convert(documents.problems, list[Problem]))


def _require_formulas(records: Records) -> None:
    spec, rules = records.spec, records.rules
    metrics = {metric["id"] for metric in spec["metrics"] + spec["class_metrics"]}
    unknown = (metrics - rules.formulas.keys()) | (spec["figures"].keys() - rules.aggregates.keys())
    if unknown:
        raise Mismatch(
            SPECIFICATION, f"format {spec['format_version']} has no formula for {min(unknown)!r}"
        )
