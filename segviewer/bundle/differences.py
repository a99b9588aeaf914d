"""Says where two JSON values differ."""

import math
from collections.abc import Iterator
from typing import NamedTuple

_LABELS = ("case_id", "stage", "to_stage", "metric", "slice", "value", "class_id", "id")
# Both sides round these to nine digits, after summing in different ways.
_ROUNDED = ("ci_low", "ci_high", "lowest_gain")
_ABSENT = object()


class Phrases(NamedTuple):
    missing: str
    added: str
    other: str
    """It stands between the value found and the value expected."""


_FAULTS = Phrases(missing="is missing", added="is unexpected", other="but should be")


def differences(
    found: object,
    expected: object,
    at: str = "",
    *,
    tolerance: float = 1e-12,
    phrases: Phrases = _FAULTS,
) -> Iterator[str]:
    """A phrase for each difference. `at` is the path of the two values."""
    for path, one, other in _differing(found, expected, at, tolerance):
        if one is _ABSENT:
            yield f"{path} {phrases.missing}"
        elif other is _ABSENT:
            yield f"{path} {phrases.added}"
        else:
            yield f"{path} is {_short(one)}, {phrases.other} {_short(other)}"


def _differing(
    found: object, expected: object, at: str, tolerance: float
) -> Iterator[tuple[str, object, object]]:
    if found == expected:
        return
    if isinstance(found, dict) and isinstance(expected, dict):
        for key in sorted(found.keys() | expected.keys(), key=str):
            path = f"{at}.{key}" if at else str(key)
            allowed = 1e-8 if key in _ROUNDED else tolerance
            yield from _differing(
                found.get(key, _ABSENT), expected.get(key, _ABSENT), path, allowed
            )
    elif isinstance(found, list | tuple) and isinstance(expected, list | tuple):
        if len(found) != len(expected):
            yield f"the length of {at}", len(found), len(expected)
            return
        for number, (one, other) in enumerate(zip(found, expected, strict=True)):
            yield from _differing(one, other, f"{at}[{_label(other, number)}]", tolerance)
    elif not _same(found, expected, tolerance):
        yield at, found, expected


def _label(item: object, number: int) -> object:
    """What names an item of a list best."""
    if not isinstance(item, dict):
        return number
    return next((item[key] for key in _LABELS if item.get(key)), number)


def _same(found: object, expected: object, tolerance: float) -> bool:
    if isinstance(expected, float) and isinstance(found, int | float):
        return math.isclose(found, expected, rel_tol=tolerance, abs_tol=min(tolerance, 1e-10))
    return found == expected


def _short(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."
