"""The boundary tolerance: pixels, or a percentage of the image's diagonal."""

import math
from fractions import Fraction

from segviewer.support.errors import InputError

Tolerance = int | float | str


def parse_tolerance(value: Tolerance) -> Tolerance:
    """The one spelling of a tolerance, so that 2, 2.0 and "2" are the same protocol."""
    text = str(value).strip().removesuffix("px").strip()
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise InputError(
            f"{value!r} is not a boundary tolerance.",
            'Give pixels, such as 2, or a share of the diagonal, such as "0.8%".',
        )
    plain = int(number) if number.is_integer() else number
    return f"{plain}%" if text.endswith("%") else plain


def tolerance_px(tolerance: Tolerance, width: int, height: int) -> float:
    tolerance = parse_tolerance(tolerance)
    if not isinstance(tolerance, str):
        return tolerance
    # Exact arithmetic: in floats, 7% of a 100 px diagonal would round up to 8.
    squared = (Fraction(tolerance[:-1]) / 100) ** 2 * (width * width + height * height)
    root = math.isqrt(math.floor(squared))
    return root if root * root == squared else root + 1


def describe_tolerance(tolerance: Tolerance) -> str:
    return f"{tolerance} of the diagonal" if isinstance(tolerance, str) else f"{tolerance} px"
