"""The second level: scores from counts, figures from scores, and every file that restates them."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import zip_longest
from typing import Any

import jinja2
import msgspec
import numpy as np

from segviewer.analysis.aggregate import Aggregate
from segviewer.analysis.registration import registration_status
from segviewer.analysis.slices import grouping_tags
from segviewer.bundle.checks.cases import CaseChecker
from segviewer.bundle.checks.differences import differences
from segviewer.bundle.checks.recount import Recount
from segviewer.bundle.container import Reader
from segviewer.bundle.csv_files import csv_files
from segviewer.bundle.per_case import ResultsReader, decode_case, review_of
from segviewer.bundle.schema import (
    AGGREGATE,
    BUNDLE_FORMAT,
    CHECKSUMS,
    JOURNAL,
    MANIFEST,
    PER_CASE,
    README,
    REPORT,
    SPECIFICATION,
    Mismatch,
    PerCase,
)
from segviewer.bundle.specification import BOOTSTRAP, definitions, encodings_used
from segviewer.bundle.stored import StoredBundle, read_manifest, read_records, read_specification
from segviewer.bundle.summaries import layout_version, summaries
from segviewer.model.comparison import ClassFigures, StageMeans
from segviewer.model.config import PHOTOS, REFERENCE
from segviewer.review.ledger import is_stale
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress

_MALFORMED = (LookupError, ValueError, TypeError, ArithmeticError, AttributeError, RecursionError)


@contextmanager
def blaming(file: str, *, refusals: bool = True) -> Iterator[None]:
    """Anyone may have edited a bundle, so content that cannot be used is a finding, not a crash.

    Without `refusals` an InputError passes through: a worker that died is not the bundle's fault.
    """
    try:
        yield
    except (*_MALFORMED, InputError, msgspec.MsgspecError, jinja2.TemplateError) as error:
        if isinstance(error, InputError) and not refusals:
            raise
        raise Mismatch(file, f"it cannot be used ({type(error).__name__}: {error})") from error


class ArithmeticCheck:
    """`findings` reads the bundle as it goes, and leaves it in `bundle` for the next level."""

    def __init__(self, reader: Reader, progress: Progress) -> None:
        self._reader, self._progress = reader, progress
        self.bundle: StoredBundle | None = None
        self.notes: list[str] = []

    def findings(self) -> Iterator[Mismatch]:
        reader = self._reader
        spec, document = read_specification(reader), reader.document(PER_CASE, PerCase)
        checker, cases = CaseChecker(spec), len(document.cases)
        with blaming(PER_CASE):
            gathered = ResultsReader(spec, cases)
            for done, raw in enumerate(document.cases):
                if done % 256 == 0:
                    self._progress("Checking arithmetic", done, cases)
                case = decode_case(raw)
                yield from (Mismatch(PER_CASE, found) for found in checker.add(case))
                gathered.add(case)
            results, reviews = gathered.finish(document.problems), document.reviews
        document = raw = None  # type: ignore[assignment]  # They hold the whole file in memory.
        records = read_records(reader) if spec.contents.photos else []
        manifest = read_manifest(reader)
        bundle = self.bundle = StoredBundle(
            reader.path, reader.names, reader.address, spec, results, reviews, manifest, records
        )
        yield from (Mismatch(PER_CASE, found) for found in _record_faults(bundle))
        with blaming(SPECIFICATION):
            faults = [Mismatch(SPECIFICATION, found) for found in _specification_faults(bundle)]
            yield from faults
            if faults:
                return
            expected = Recount(spec, checker, results.tags).aggregate()
        stated = reader.document(AGGREGATE, dict)
        faults = [Mismatch(AGGREGATE, found) for found in differences(stated, expected)]
        yield from faults
        if not faults:
            with blaming(AGGREGATE):
                figures = aggregate_of(stated)
            yield from self._restatements(bundle, figures)

    def _restatements(self, bundle: StoredBundle, figures: Aggregate) -> Iterator[Mismatch]:
        files: dict[str, Iterable[bytes]] = {**csv_files(bundle.results, figures, bundle.reviews)}
        if bundle.spec.versions.get("summary_layout") == layout_version():
            with blaming(MANIFEST):
                written = summaries(
                    bundle.spec, bundle.results, figures, bundle.reviews, bundle.manifest
                )
            files |= {name: [content] for name, content in written.items()}
        else:
            self.notes.append(
                f"{README} and {REPORT} come from another release, so only their checksums were "
                "checked, as for any sentences in the manifest. Rely on the CSV and JSON files."
            )
        for name, chunks in files.items():
            try:
                yield from self._first_difference(name, chunks)
            except Mismatch as mismatch:
                yield mismatch
        contents = bundle.spec.contents
        allowed = {
            "masks/": contents.masks,
            "visuals/": bundle.manifest,
            "photos/": contents.photos,
        }
        folders = tuple(prefix for prefix, present in allowed.items() if present)
        known = {*files, CHECKSUMS, SPECIFICATION, PER_CASE, AGGREGATE, README, REPORT}
        for name in sorted(bundle.names - known - {*[JOURNAL] * contents.photos}):
            if not name.startswith(folders):
                yield Mismatch(name, "it is no part of this bundle")
        for name in sorted(
            {README, REPORT, *[MANIFEST] * (contents.visuals != "none")} - bundle.names
        ):
            yield Mismatch(name, "it is missing")

    def _first_difference(self, name: str, chunks: Iterable[bytes]) -> Iterator[Mismatch]:
        expected = (line for chunk in chunks for line in chunk.split(b"\n")[:-1])
        header = b""
        with self._reader.open(name) as file:
            found = (line.removesuffix(b"\n") for line in file)
            for number, (one, other) in enumerate(zip_longest(found, expected), 1):
                header = header or other or b""
                if one != other:
                    yield Mismatch(name, f"line {number} {_line_fault(name, header, one, other)}")
                    return


def _line_fault(name: str, header: bytes, found: bytes | None, expected: bytes | None) -> str:
    if found is None or expected is None:
        return "is missing" if found is None else "was added"
    lines = [line.decode(errors="replace") for line in (header, found, expected)]
    if name.endswith(".csv") and not any(
        set(line) & set("\r\0") or len(line) > 99_999 for line in lines
    ):
        names, cells, wanted = (next(csv.reader([line]), []) for line in lines)
        for column, cell, value in zip(names, cells, wanted, strict=False):
            if cell != value:
                return f"has {cell!r} for {column}, but the JSON files give {value!r}"
    at = next(
        (n for n, (a, b) in enumerate(zip(*lines[1:], strict=False)) if a != b), len(lines[2])
    )
    one, other = (line[max(at - 30, 0) : at + 30] for line in lines[1:])
    return f"has {one!r}, but the JSON files give {other!r}"


def aggregate_of(stated: dict[str, Any]) -> Aggregate:
    """The inverse of `as_json_values`."""

    def nested(row: dict[str, Any], schema: type[msgspec.Struct]) -> dict[str, Any]:
        values = {key: row[key] for key in row if key not in schema.__struct_fields__}
        return row | {"values": values}

    def with_stages(holder: dict[str, Any]) -> dict[str, Any]:
        return holder | {"stages": [nested(row, StageMeans) for row in holder["stages"]]}

    classes = [nested(row, ClassFigures) for row in stated["classes"]]
    slices = [with_stages(each) for each in stated["slices"]]
    return msgspec.convert(with_stages(stated) | {"classes": classes, "slices": slices}, Aggregate)


def _record_faults(bundle: StoredBundle) -> Iterator[str]:
    results = bundle.results
    if len(results.index_of) != len(results):
        yield "a case appears twice"
    explained = {problem.case_id for problem in results.problems if problem.severity == "error"}
    for stage, scores in results.stages.items() if REFERENCE in results.layers else ():
        for index in np.flatnonzero(~scores.scored).tolist():
            if results.case_ids[index] not in explained:
                yield f"case {results.case_ids[index]} lacks a {stage} score; no problem says why"
    for entry in bundle.reviews:
        if entry.stale != is_stale(review_of(entry), results):
            yield f"the review of {entry.case_id} says stale is {entry.stale}, against its hashes"


def _specification_faults(bundle: StoredBundle) -> Iterator[str]:
    spec, results = bundle.spec, bundle.results
    digest = results.protocol.digest(spec.task)
    expected: dict[str, Any] = {
        "cases": len(results),
        "protocol_digest": digest,
        "slice_tags": grouping_tags(results),
        "format_version": BUNDLE_FORMAT,
    }
    found = {key: getattr(spec, key) for key in expected}
    for key, metrics in (("metrics", results.metrics), ("class_metrics", results.class_metrics)):
        found[key] = [(m.id, m.better, m.pools) for m in getattr(spec, key)]
        expected[key] = [(m.id, m.better, m.pools) for m in definitions(metrics)]
    for key in ("resamples", "seed"):
        found[f"bootstrap.{key}"], expected[f"bootstrap.{key}"] = (
            spec.bootstrap[key],
            BOOTSTRAP[key],
        )
    for name, source in spec.sources.items():
        key = f"sources.{name}"
        found[key] = {
            "identity": source.identity,
            "cases": source.cases,
            "encodings": source.encodings,
        }
        expected[key] = {
            "identity": None if name == PHOTOS else results.identity(name),
            "cases": int(np.count_nonzero(results.layers[name].present)),
            "encodings": encodings_used(results, name),
        }
    if spec.subset:
        found["subset.cases"], expected["subset.cases"] = spec.subset.cases, len(results)
    else:
        identities = {stage: results.identity(stage) for stage in spec.stages}
        status = registration_status(spec.registered, spec.gates, digest, identities)
        found["registration"] = msgspec.to_builtins(spec.registration)
        expected["registration"] = msgspec.to_builtins(status)
    yield from differences(found, expected)
