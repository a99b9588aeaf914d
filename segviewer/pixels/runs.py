"""One-pixel-high runs: the exact vector form of a mask."""

import numpy as np

from segviewer.pixels import Indices, Mask


def to_runs(mask: Mask) -> Indices:
    """An (N, 3) array of x, y and length, in reading order."""
    framed = np.zeros((len(mask), mask.shape[1] + 1), np.bool_)
    framed[:, :-1] = mask
    flat = framed.ravel()
    is_edge = flat.copy()
    is_edge[1:] ^= flat[:-1]
    rows, columns = np.divmod(np.flatnonzero(is_edge), framed.shape[1])
    return np.column_stack([columns[0::2], rows[0::2], columns[1::2] - columns[0::2]])


def from_runs(runs: Indices, width: int, height: int) -> Mask:
    """The boolean mask that `runs` cover. Raises ValueError if one leaves the picture."""
    x, y, length = runs.reshape(-1, 3).T
    if ((x < 0) | (y < 0) | (length < 1) | (x + length > width) | (y >= height)).any():
        raise ValueError("a run lies outside the picture")
    steps, starts = np.zeros(height * width + 1, np.int8), y * width + x
    np.add.at(steps, starts, np.int8(1))
    np.add.at(steps, starts + length, np.int8(-1))
    mask: Mask = np.cumsum(steps, out=steps)[:-1].reshape(height, width) > 0
    return mask
