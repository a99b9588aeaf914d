"""Limits of gates that are written in percentage points, such as `min_gain = "1pp"`."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from segviewer.model.config import CONFIG_NAME
from segviewer.model.metric import SHARE
from segviewer.model.problem import Problem
from segviewer.support.errors import InputError

CHANGE_KEYS = ("min_gain", "max_case_drop")
_SCORE_KEYS = ("min", "max")
_POINTS = re.compile(r"([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+))\s*(?:pp|%)")
_LARGEST_LIKELY_CHANGE = 0.2


def parse_points(text: str) -> float:
    """`1pp` and `1%` are 0.01, exactly as if that had been written. Raises InputError."""
    found = _POINTS.fullmatch(text.strip().lower().replace("\u2212", "-"))
    if found is None:
        remedy = 'Write a number such as 0.01, or percentage points such as "1pp".'
        raise InputError(f"{text!r} is not a limit.", remedy)
    return float(Decimal(found[1]) / 100)


def points_text(share: float, suffix: str = "pp") -> str:
    """The text from which `parse_points` gives the share back."""
    return f"{(Decimal(repr(share)) * 100).normalize():f}{suffix}"


def with_plain_limits(gate: Any) -> Any:
    """A `[[gate]]` table, with every limit as a number."""
    if not isinstance(gate, dict):
        return gate
    plain = dict(gate)
    for key in (*CHANGE_KEYS, *_SCORE_KEYS, "max_declined"):
        if isinstance(gate.get(key), str):
            plain[key] = parse_points(gate[key])
    return plain


def unit_problems(gates: list[dict[str, Any]], units: Mapping[str, str]) -> Iterator[Problem]:
    """Warns of bare numbers that look like points. Raises InputError for points of no share."""
    for number, gate in enumerate(gates, 1):
        unit = units.get(gate["metric"])
        for key in (*CHANGE_KEYS, *_SCORE_KEYS):
            limit = gate.get(key)
            if isinstance(limit, str) and unit not in (None, SHARE):
                raise InputError(
                    f"{CONFIG_NAME}: gate {number} has `{key} = {limit!r}`, but {gate['metric']} "
                    f"is measured in {unit}, not as a share.",
                    "Give a plain number in that unit.",
                )
            if unit == SHARE and isinstance(limit, int | float) and _looks_like_points(key, limit):
                suffix = "pp" if key in CHANGE_KEYS else "%"
                meant, taken = f"{limit:g}{suffix}", points_text(limit, suffix)
                cause = f"In gate {number}, `{key} = {limit:g}` means {taken}."
                remedy = f'If you meant {meant}, write "{meant}". If not, write "{taken}".'
                yield Problem("", CONFIG_NAME, CONFIG_NAME, cause, remedy, "warning")


def _looks_like_points(key: str, limit: float) -> bool:
    return abs(limit) >= _LARGEST_LIKELY_CHANGE if key in CHANGE_KEYS else limit > 1
