"""Reads `per-case.json` into columns, a block of cases at a time."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile
from typing import NamedTuple

import msgspec

from segviewer.bundle.columns import CASES_AT_ONCE, CaseColumns
from segviewer.bundle.container import Reader, parsing
from segviewer.bundle.documents import Json
from segviewer.bundle.entries import CaseEntry
from segviewer.bundle.per_case.gathering import CaseGatherer
from segviewer.bundle.schema import PER_CASE, Mismatch, Specification
from segviewer.support.progress import Progress

_OPENING = b'{\n"cases": [\n'
_FIRST_KEY = b'{"case_id":'
_CLOSING = b"],\n"

_decode_cases = msgspec.json.Decoder(list[CaseEntry]).decode


class _Notes(msgspec.Struct, forbid_unknown_fields=True):
    problems: list[Json]
    reviews: list[Json]


class _Whole(_Notes):
    cases: list[msgspec.Raw]


class PerCase(NamedTuple):
    cases: CaseColumns
    problems: list[Json]
    reviews: list[Json]


def read_per_case(reader: Reader, spec: Specification, progress: Progress) -> PerCase:
    with reader.open(PER_CASE) as file:
        if file.read(len(_OPENING)) == _OPENING and file.read(len(_FIRST_KEY)) == _FIRST_KEY:
            lines = chain([_FIRST_KEY + file.readline()], takewhile(_CLOSING.__ne__, file))
            cases = _gathered(_blocks_of_lines(lines), spec, progress)
            with parsing(PER_CASE):
                notes = msgspec.json.decode(b"{" + file.read(), type=_Notes)
            return PerCase(cases, notes.problems, notes.reviews)
    # A file that another program has laid out anew means the same, but must fit into memory.
    whole = reader.document(PER_CASE, _Whole)
    starts = range(0, len(whole.cases), CASES_AT_ONCE)
    blocks = (b",".join(whole.cases[start : start + CASES_AT_ONCE]) for start in starts)
    return PerCase(_gathered(blocks, spec, progress), whole.problems, whole.reviews)


def _blocks_of_lines(lines: Iterator[bytes]) -> Iterator[bytes]:
    """Joins lines that hold one case each. The comma between two blocks is left out."""
    block = list(islice(lines, CASES_AT_ONCE))
    while following := list(islice(lines, CASES_AT_ONCE)):
        if not block[-1].endswith(b",\n"):
            raise Mismatch(PER_CASE, "it is not valid (a comma is missing after a case)")
        block[-1] = block[-1].removesuffix(b",\n")
        yield b"".join(block)
        block = following
    yield b"".join(block)


def _gathered(blocks: Iterable[bytes], spec: Specification, progress: Progress) -> CaseColumns:
    gatherer = CaseGatherer(spec)
    for block in blocks:
        progress("Checking arithmetic", min(len(gatherer), spec.cases), spec.cases)
        with parsing(PER_CASE):
            entries = _decode_cases(b"[%b]" % block)
        gatherer.add(entries)
    return gatherer.finish()
