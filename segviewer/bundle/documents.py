"""A bundle's data as plain JSON values. Every CSV file follows from these alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from segviewer.bundle.entries import CaseEntry, decode_case

Json = dict[str, Any]

encode = msgspec.json.Encoder(order="sorted").encode


def as_json(value: object) -> Any:
    """The value as a reader of its JSON sees it."""
    return msgspec.json.decode(encode(value))


@dataclass(frozen=True)
class Documents:
    """The contents of `specification.json`, `aggregate.json` and `per-case.json`."""

    specification: Json
    aggregate: Json
    encoded_cases: Sequence[bytes | msgspec.Raw]
    """Cases stay unparsed until needed: as objects, 100,000 of them take too much memory."""
    problems: list[Json]
    reviews: list[Json]
    detections: Json | None = None
    """The contents of `detections.json`, if there is such a file."""

    def cases(self) -> Iterator[CaseEntry]:
        return map(decode_case, self.encoded_cases)

    def per_case_json(self) -> Iterator[bytes]:
        """One record to a line, so that it streams and diffs well."""
        lists = {
            b"cases": map(bytes, self.encoded_cases),
            b"problems": map(encode, self.problems),
            b"reviews": map(encode, self.reviews),
        }
        opening = b"{\n"
        for key, records in lists.items():
            yield opening + b'"' + key + b'": ['
            separator = b"\n"
            for record in records:
                yield separator + record
                separator = b",\n"
            yield b"\n]"
            opening = b",\n"
        yield b"\n}\n"
