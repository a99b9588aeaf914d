"""Says where two JSON values differ."""

import math
from collections.abc import Iterator

_LABELS = ("case_id", "stage", "to_stage", "metric", "slice", "value", "class_id", "id")
# Both sides round these to nine digits, after summing in different ways.
_ROUNDED = ("ci_low", "ci_high")


def differences(
    found: object, expected: object, at: str = "", tolerance: float = 1e-12
) -> Iterator[str]:
    if isinstance(found, dict) and isinstance(expected, dict):
        for key in sorted(found.keys() | expected.keys(), key=str):
            where = f"{at}.{key}" if at else str(key)
            if key not in found or key not in expected:
                yield f"{where} is {'missing' if key in expected else 'unexpected'}"
            else:
                allowed = 1e-8 if key in _ROUNDED else tolerance
                yield from differences(found[key], expected[key], where, allowed)
    elif isinstance(found, list | tuple) and isinstance(expected, list | tuple):
        if len(found) != len(expected):
            yield f"{at} has {len(found)} entries, but should have {len(expected)}"
            return
        for number, (one, other) in enumerate(zip(found, expected, strict=True)):
            names = (
                [other[key] for key in _LABELS if other.get(key)] if isinstance(other, dict) else []
            )
            yield from differences(one, other, f"{at}[{names[0] if names else number}]", tolerance)
    elif not _same(found, expected, tolerance):
        yield f"{at} is {_short(found)}, but should be {_short(expected)}"


def _same(found: object, expected: object, tolerance: float) -> bool:
    if isinstance(expected, float) and isinstance(found, int | float):
        return math.isclose(found, expected, rel_tol=tolerance, abs_tol=min(tolerance, 1e-10))
    return found == expected


def _short(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."
