"""A bundle's data as plain values. Every CSV file follows from these alone."""

from dataclasses import dataclass
from typing import Any

import msgspec

from segviewer.bundle.columns import CaseColumns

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
    cases: CaseColumns
    problems: list[Json]
    reviews: list[Json]
    detections: Json | None = None
    """The contents of `detections.json`, if there is such a file."""
