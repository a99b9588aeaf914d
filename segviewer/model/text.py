"""How names are ordered and numbers are written, wherever they appear."""

import re
from collections.abc import Collection
from decimal import Decimal

from segviewer.model.metric import SHARE, TIE

_DIGITS = re.compile(r"[0-9]+")
_DIGITS_TO_ZERO = str.maketrans("123456789", "0" * 9)
# Control characters, and those that reverse the direction of the text after them.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
NO_VALUE = "n/a"
NO_TAG = "(none)"
COUNTED_UNITS = ("objects", "results")


def natural_key(name: str) -> str:
    """Sorts `case2` before `case10`. A string, because 100,000 of them must sort quickly."""
    return _DIGITS.sub(_padded, name.lower()) + "\0" + name


def natural_order(names: Collection[str]) -> list[str]:
    """The names sorted by `natural_key`."""
    # Names that differ in nothing but their digits, as numbered files do, need no key.
    patterns = "\0".join(names).translate(_DIGITS_TO_ZERO).split("\0")
    are_alike = len(patterns) == len(names) and len(set(patterns)) == 1
    return sorted(names, key=None if are_alike else natural_key)


def _padded(digits: re.Match[str]) -> str:
    return digits[0].rjust(20, "0")


def visible(text: str, *, keep: str = "") -> str:
    """With each control character, except those in `keep`, written as its escape sequence."""
    return _CONTROL.sub(lambda found: found[0] if found[0] in keep else repr(found[0])[1:-1], text)


def score_text(value: float | None, unit: str = SHARE, digits: int = 4) -> str:
    if value is None:
        return NO_VALUE
    if unit in COUNTED_UNITS and value == round(value):
        return f"{value:,.0f}"
    if unit == SHARE or value == 0 or 0.1 <= abs(value) < 10:
        return f"{value:.{digits}f}"
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:#.{digits}g}"


def change_text(delta: float | None, unit: str = SHARE, *, suffix: bool = True) -> str:
    """A signed change: percentage points for shares. Only a tie is shown as zero."""
    if delta is None:
        return NO_VALUE
    shown = delta * 100 if unit == SHARE else delta
    if unit in COUNTED_UNITS and abs(delta - round(delta)) < 1e-6:
        text = f"{delta:+,.0f}" if round(delta) else "0"
    elif abs(delta) <= TIE:
        text = "0.00"
    elif abs(shown) >= (0.005 if unit == SHARE else 0.1):
        text = f"{shown:+.2f}"
    elif unit == SHARE:
        # One significant digit, written out, since "-9e-05 pp" is hard to read.
        text = f"{Decimal(f'{shown:.1g}'):+f}"
    else:
        text = f"{shown:+.2g}"
    name = {SHARE: " pp", "px": " px"}.get(unit, "")
    return text + name if suffix else text


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"
