"""Compares recorded counts with those of a new measurement."""

from collections.abc import Mapping
from typing import TypeVar

import msgspec

from segviewer.bundle.differences import differences
from segviewer.bundle.formats import newest_format
from segviewer.bundle.schema import Specification
from segviewer.model.metric import Measurement

SUMS_AGREE_TO = 1e-8
"""Sums of floats are stored to nine digits."""

Value = TypeVar("Value")


def count_differences(recorded: Measurement, fresh: Measurement, spec: Specification) -> list[str]:
    # A table with no rows is not recorded.
    tables = {name: rows for name, rows in fresh.tables.items() if rows}
    fresh = msgspec.structs.replace(fresh, tables=tables)
    if spec.format_version != newest_format().version:
        # An older format has no place for what the counters have gained since.
        classes = {
            label: _among(counts, recorded.classes.get(label, counts))
            for label, counts in fresh.classes.items()
        }
        counts, tables = (
            _among(fresh.counts, recorded.counts),
            _among(fresh.tables, recorded.tables),
        )
        fresh = Measurement(counts, classes, tables)
    found, expected = msgspec.to_builtins(recorded), msgspec.to_builtins(fresh)
    return list(differences(found, expected, tolerance=SUMS_AGREE_TO))


def _among(values: Mapping[str, Value], names: Mapping[str, object]) -> dict[str, Value]:
    return {name: value for name, value in values.items() if name in names}
