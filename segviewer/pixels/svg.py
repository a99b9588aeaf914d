"""Masks as SVG, exact to the pixel."""

import re

import numpy as np

from segviewer.pixels import Mask
from segviewer.pixels.runs import from_runs, to_runs

_RUN = re.compile(rb"M(\d{1,9}) (\d{1,9})h(\d{1,9})v1")


def mask_to_svg(mask: Mask, color: str) -> bytes:
    """One path for all runs: separate shapes would leave seams at fractional zooms."""
    height, width = mask.shape
    path = "".join(f"M{x} {y}h{n}v1h-{n}z" for x, y, n in to_runs(mask).tolist())
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}"><path fill="{color}" d="{path}"/></svg>\n'
    ).encode()


def svg_to_mask(svg: bytes, width: int, height: int, color: str) -> Mask:
    """Raises ValueError unless `svg` is exactly the drawing of the mask that it yields."""
    runs = np.array(_RUN.findall(svg), "S9").astype(np.int64)
    mask = from_runs(runs, width, height)
    if mask_to_svg(mask, color) != svg:
        raise ValueError("it holds something other than one path of one-pixel-high runs")
    return mask
