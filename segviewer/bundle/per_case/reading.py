"""Reads `per-case.json` as blocks of cases, so that it need not fit into memory."""

from collections.abc import Generator, Iterator
from itertools import chain, islice, takewhile

import msgspec

from segviewer.bundle.columns import CASES_AT_ONCE
from segviewer.bundle.container import Reader, parsing
from segviewer.bundle.documents import Json
from segviewer.bundle.schema import PER_CASE, Mismatch

_OPENING = b'{\n"cases": [\n'
_FIRST_KEY = b'{"case_id":'
_CLOSING = b"],\n"


class Notes(msgspec.Struct, forbid_unknown_fields=True):
    """What follows the cases."""

    problems: list[Json]
    reviews: list[Json]


class _Whole(Notes):
    cases: list[msgspec.Raw]


class PerCaseReader:
    """`notes` are known once `blocks` has been read to its end."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.notes = Notes([], [])

    def blocks(self) -> Generator[bytes, None, None]:
        """One or more JSON lists, which together hold the cases."""
        with self._reader.open(PER_CASE) as file:
            if file.read(len(_OPENING + _FIRST_KEY)) == _OPENING + _FIRST_KEY:
                lines = chain([_FIRST_KEY + file.readline()], takewhile(_CLOSING.__ne__, file))
                yield from _blocks_of_lines(lines)
                with parsing(PER_CASE):
                    self.notes = msgspec.json.decode(b"{" + file.read(), type=Notes)
                return
        # Another program has laid it out anew, which does not change what it says.
        whole = self._reader.document(PER_CASE, _Whole)
        self.notes = Notes(whole.problems, whole.reviews)
        for start in range(0, max(len(whole.cases), 1), CASES_AT_ONCE):
            yield msgspec.json.encode(whole.cases[start : start + CASES_AT_ONCE])


def _blocks_of_lines(lines: Iterator[bytes]) -> Iterator[bytes]:
    """Each line holds one case, and all but the last end with a comma."""
    block = list(islice(lines, CASES_AT_ONCE))
    while block:
        following = list(islice(lines, CASES_AT_ONCE))
        if following and not block[-1].endswith(b",\n"):
            raise Mismatch(PER_CASE, "it is not valid (a comma is missing after a case)")
        last = block[-1].removesuffix(b",\n") if following else block[-1]
        yield b"".join([b"[", *block[:-1], last, b"]"])
        block = following
