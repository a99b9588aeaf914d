"""Clean-up by shape alone."""

import cv2
import numpy as np

from segviewer.pixels import Array
from segviewer.pixels.geometry import as_bytes
from segviewer.refiners.checks import check_at_least, checked_copy


def morphological_cleanup(
    photo_rgb: Array, mask: Array, *, radius: int = 1, speck_px: int = 32, pinhole_px: int = 32
) -> Array:
    """Opens and closes with a disc, then drops specks and fills pinholes under the given areas.

    The photo's colours are not used, so real parts thinner than the disc go too. The largest piece
    that survives the opening is never a speck, however small.
    """
    refined = checked_copy(photo_rgb, mask)
    check_at_least(0, radius=radius, speck_px=speck_px, pinhole_px=pinhole_px)
    if refined.all() or not refined.any():
        return refined
    reach = min(radius, sum(refined.shape))
    steps = np.arange(-reach, reach + 1) ** 2
    disc = as_bytes(steps[:, None] + steps <= reach * reach)
    opened = cv2.morphologyEx(as_bytes(refined), cv2.MORPH_OPEN, disc)
    refined = cv2.morphologyEx(opened, cv2.MORPH_CLOSE, disc) != 0
    refined &= ~_specks(refined, speck_px)
    return refined | _pinholes(refined, pinhole_px)


def _specks(mask: Array, area_px: int) -> Array:
    pieces, areas = _pieces(mask, connectivity=8)
    return mask & (areas < min(area_px, areas[1:].max(initial=0)))[pieces]


def _pinholes(mask: Array, area_px: int) -> Array:
    pieces, areas = _pieces(~mask, connectivity=4)
    small = areas < area_px
    # Background that reaches the border may go on beyond it, so it is not a hole.
    for border in (pieces[0], pieces[-1], pieces[:, 0], pieces[:, -1]):
        small[border] = False
    return ~mask & small[pieces]


def _pieces(mask: Array, connectivity: int) -> tuple[Array, Array]:
    """Each pixel's piece number (0 outside `mask`), and the area of each number."""
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(
        as_bytes(mask), connectivity=connectivity
    )
    return pieces, stats[:, cv2.CC_STAT_AREA]
