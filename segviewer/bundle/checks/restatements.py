"""Writes the CSV files and the summaries again from the JSON documents, and compares them."""

import csv
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import suppress
from itertools import zip_longest

from segviewer.bundle.checks.malformed import as_mismatch
from segviewer.bundle.container import Reader
from segviewer.bundle.documents import Documents, Json
from segviewer.bundle.formats import FORMATS
from segviewer.bundle.formats.base import BundleFormat
from segviewer.bundle.schema import (
    AGGREGATE,
    CHECKSUMS,
    DETECTIONS,
    JOURNAL,
    MANIFEST,
    PER_CASE,
    README,
    REPORT,
    SPECIFICATION,
    Mismatch,
)
from segviewer.bundle.stored import StoredBundle
from segviewer.bundle.summaries import summaries

_LONGEST_CSV_LINE = 99_999
_CONTEXT = 30


def check_tables(
    reader: Reader, bundle_format: BundleFormat, documents: Documents
) -> Generator[Mismatch, None, list[str]]:
    """Returns the names of the CSV files, and the like, that the bundle should have."""
    names = []
    with as_mismatch(PER_CASE):
        for name, lines in bundle_format.restatements(documents):
            names.append(name)
            yield from _compare(reader, name, lines)
    return names


def check_summaries(
    reader: Reader, bundle: StoredBundle, aggregate: Json
) -> Generator[Mismatch, None, list[str]]:
    """Returns the names of the summaries that could not be written again."""
    spec = bundle.spec
    verdict_faults = FORMATS[spec.format_version].older_layouts.get(spec.versions["summary_layout"])
    if verdict_faults is None:
        for name, content in _written_again(bundle, aggregate).items():
            yield from _compare(reader, name, [content])
        return []
    # An older layout still gives today's bytes wherever its wording has not changed.
    written: dict[str, bytes] = {}
    with suppress(Mismatch):
        written = _written_again(bundle, aggregate)
    unchecked = []
    for name in (README, REPORT):
        content = reader.read(name)
        if content != written.get(name):
            unchecked.append(name)
            for fault in verdict_faults(name, content.decode(errors="replace"), aggregate):
                yield Mismatch(name, fault)
    return unchecked


def _written_again(bundle: StoredBundle, aggregate: Json) -> dict[str, bytes]:
    with as_mismatch(MANIFEST if bundle.manifest else SPECIFICATION):
        return summaries(bundle.spec, bundle.results, aggregate, bundle.reviews, bundle.manifest)


def check_names(bundle: StoredBundle, table_names: Collection[str]) -> Iterator[Mismatch]:
    """The files must be those that the specification promises."""
    contents = bundle.spec.contents
    known = {*table_names, CHECKSUMS, SPECIFICATION, PER_CASE, AGGREGATE, README, REPORT}
    if bundle.spec.traits.has_detections:
        known.add(DETECTIONS)
    folders = []
    if contents.masks:
        folders.append("masks/")
    if contents.photos:
        folders.append("photos/")
        known.add(JOURNAL)
    if contents.visuals != "none":
        folders.append("visuals/")
        if MANIFEST not in bundle.names:
            yield Mismatch(MANIFEST, "it is missing")
    for name in sorted(bundle.names - known):
        if not name.startswith(tuple(folders)):
            yield Mismatch(name, "it is no part of this bundle")


def _compare(reader: Reader, name: str, chunks: Iterable[bytes]) -> Iterator[Mismatch]:
    """Names the first line that differs."""
    expected = (line for chunk in chunks for line in chunk.split(b"\n")[:-1])
    header = b""
    try:
        with reader.open(name) as file:
            found = (line.removesuffix(b"\n") for line in file)
            for number, (one, other) in enumerate(zip_longest(found, expected), 1):
                header = header or other or b""
                if one != other:
                    yield Mismatch(name, f"line {number} {_line_fault(name, header, one, other)}")
                    return
    except Mismatch as unreadable:
        yield unreadable


def _line_fault(name: str, header: bytes, found: bytes | None, expected: bytes | None) -> str:
    if found is None:
        return "is missing"
    if expected is None:
        return "was added"
    lines = [line.decode(errors="replace") for line in (header, found, expected)]
    if name.endswith(".csv") and all(map(_is_plain_csv, lines)):
        names, cells, wanted = (next(csv.reader([line]), []) for line in lines)
        for column, cell, value in zip(names, cells, wanted, strict=False):
            if cell != value:
                return f"has {cell!r} for {column}, but the JSON files give {value!r}"
    at = next((n for n, (a, b) in enumerate(zip_longest(*lines[1:])) if a != b), 0)
    one, other = (line[max(at - _CONTEXT, 0) : at + _CONTEXT] for line in lines[1:])
    return f"has {one!r}, but the JSON files give {other!r}"


def _is_plain_csv(line: str) -> bool:
    """Whether the `csv` module can parse it without raising."""
    return len(line) <= _LONGEST_CSV_LINE and "\r" not in line and "\0" not in line
