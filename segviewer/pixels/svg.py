"""Masks as SVG, exact to the pixel."""

import numpy as np

from segviewer.pixels import Indices, Mask
from segviewer.pixels.runs import from_runs, to_runs

_DIGITS_ONLY = bytes(code if code in b"0123456789" else ord(" ") for code in range(256))


def _path(runs: Indices, largest: int) -> bytes:
    """`M{x} {y}h{n}v1h-{n}z` for each run. Fields are padded with zero bytes, which then go."""
    numerals = np.arange(largest + 1).astype(f"S{len(str(largest))}")
    x, y, length = (numerals.take(column) for column in runs.T)
    fields = [np.asarray(each) for each in (b"M", x, b" ", y, b"h", length, b"v1h-", length, b"z")]
    table = np.empty(len(runs), [("", each.dtype) for each in fields])
    for name, values in zip(table.dtype.names or (), fields, strict=True):
        table[name] = values
    return table.tobytes().translate(None, b"\0")


def mask_to_svg(mask: Mask, color: str) -> bytes:
    """One path for all runs: separate shapes would leave seams at fractional zooms."""
    height, width = mask.shape
    start = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}"><path fill="{color}" d="'
    )
    return b"".join((start.encode(), _path(to_runs(mask), max(width, height)), b'"/></svg>\n'))


def svg_to_mask(svg: bytes, width: int, height: int, color: str) -> Mask:
    """Raises ValueError unless `svg` is exactly the drawing of the mask that it yields."""
    path = svg.partition(b' d="')[2].partition(b'"')[0].translate(_DIGITS_ONLY)
    numbers = np.fromstring(path, np.int64, sep=" ") if path.strip() else np.zeros(0, np.int64)
    # Anything else that yields numbers is caught by drawing the mask again.
    runs = numbers[: len(numbers) // 5 * 5].reshape(-1, 5)[:, :3].clip(max=width + height)
    mask = from_runs(runs, width, height)
    if mask_to_svg(mask, color) != svg:
        raise ValueError("it holds something other than one path of one-pixel-high runs")
    return mask
