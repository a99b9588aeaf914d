"""COCO's compressed run lengths. Runs go down the columns, and the first is background."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import cv2
import numpy as np

from segviewer.pixels import Array, Mask
from segviewer.pixels.bits import Bits

_BITS = 5
_LONGEST_COUNT = 6
# From "0" on, 32 characters end a count, the upper 16 being negative, and 32 continue one.
_KINDS = (b"?" * ord("0") + b"." * 32 + b"+" * 32).ljust(256, b"?")
_CONTINUING = bytes(range(ord("0") + 32, ord("0") + 64))
_DIGITS = bytes([0] * ord("0") + [*range(16), *range(240, 256), *range(32)]).ljust(256, b"\0")


@cache
def mask_tools() -> Any:
    """pycocotools' mask functions. They trust their input, so run `checked_areas` first."""
    from pycocotools import mask

    return mask


def _stored_numbers(text: bytes) -> tuple[Array, Array]:
    """The signed numbers in a text, and the positions of the characters that end no number."""
    kinds = text.translate(_KINDS)
    if b"?" in kinds or not kinds.endswith(b"."):
        raise ValueError("its `counts` text is damaged")
    digits = np.frombuffer(text.translate(_DIGITS), np.int8)
    is_last = np.frombuffer(kinds, np.uint8) == ord(".")
    numbers = np.frombuffer(text.translate(_DIGITS, _CONTINUING), np.int8).astype(np.int64)
    # Most numbers are one character. The others get their lower digits one place at a time.
    continued = (~is_last).nonzero()[0]
    highest = is_last[continued + 1].nonzero()[0]
    positions = continued[highest]
    owners = positions - highest
    for _ in range(_LONGEST_COUNT - 1):
        numbers[owners] = (numbers[owners] << _BITS) + digits[positions]
        # Before the first character comes the last one, which ends a number.
        has_more = ~is_last[positions - 1]
        if not has_more.any():
            return numbers, continued
        positions, owners = positions[has_more] - 1, owners[has_more]
    raise ValueError("its `counts` text is damaged")


def decompressed(text: bytes) -> Array:
    """The runs of one mask. Raises ValueError if the text is damaged."""
    kinds = text.translate(_KINDS)
    if b"?" in kinds or not kinds.endswith(b".") or b"+" * _LONGEST_COUNT in kinds:
        raise ValueError("its `counts` text is damaged")
    # For one short text this takes fewer steps than `_stored_numbers`, which suits many.
    digits = np.frombuffer(text.translate(_DIGITS), np.int8).astype(np.int64)
    is_first = np.frombuffer(b"." + kinds[:-1], np.uint8) == ord(".")
    positions = np.arange(len(text))
    digits <<= _BITS * (positions - np.maximum.accumulate(positions * is_first))
    runs: Array = np.add.reduceat(digits, is_first.nonzero()[0])
    # From the fourth on, each is stored as its difference from the run two places before.
    for chain in (runs[1::2], runs[2::2]):
        np.add.accumulate(chain, out=chain)
    return runs


def expanded(runs: Array, size: tuple[int, int]) -> tuple[Mask, Bits]:
    """The mask of sound runs. Only the columns that hold foreground are turned and packed."""
    width, height = size
    # Whole bytes of columns are taken, by shortening the first and the last run of background.
    byte_px = 8 * height
    lengths = np.zeros(len(runs) | 1, np.int64)
    lengths[: len(runs)] = runs
    left, before = divmod(int(runs[0]), byte_px)
    end = width * height - int(lengths[-1])
    lengths[0], lengths[-1] = before, -end % byte_px
    mask = np.zeros((height, width), np.uint8)
    columns = alternating(len(lengths)).repeat(lengths).reshape(-1, height)
    if not len(columns):
        return mask.view(np.bool_), Bits.of(mask)
    upright: Array = cv2.transpose(columns.view(np.uint8))
    bits = Bits.of(upright)
    rows = bits.box.slices[0]
    mask[rows, 8 * left : 8 * left + len(columns)] = upright[rows, : width - 8 * left]
    return mask.view(np.bool_), bits.moved(left, width=width)


def alternating(length: int) -> Mask:
    """Whether each of so many runs is foreground."""
    flags = np.zeros(length, np.bool_)
    flags[1::2] = True
    return flags


def checked_areas(texts: Sequence[bytes], pixels: int) -> Array | None:
    """The area of each mask, or None unless every text is a sound mask of so many pixels.

    It is far quicker than decoding each.
    """
    if not texts:
        return np.zeros(0, np.int64)
    if not all(texts) or bytes([text[-1] for text in texts]).translate(_KINDS).strip(b"."):
        return None
    try:
        numbers, continued = _stored_numbers(b"".join(texts))
    except ValueError:
        return None
    offsets = np.cumsum([0, *map(len, texts)])
    bounds = offsets - continued.searchsorted(offsets)
    firsts = bounds[:-1]
    leading_runs = numbers[firsts]
    numbers[firsts] = 0
    # Each text has one chain of differences among the even numbers, and one among the odd.
    even = _chain_totals(numbers[0::2], (bounds + 1) // 2)
    odd = _chain_totals(numbers[1::2], bounds // 2)
    if even is None or odd is None or leading_runs.min() < 0:
        return None
    if (leading_runs + even + odd != pixels).any():
        return None
    return np.where(firsts % 2, even, odd)


def _chain_totals(differences: Array, bounds: Array) -> Array | None:
    """The sum of the runs between each pair of bounds, or None if a run is negative."""
    lengths = bounds[1:] - bounds[:-1]
    totals = np.zeros(len(lengths), np.int64)
    is_filled = lengths > 0
    starts = bounds[:-1][is_filled]
    if len(starts):
        running = differences.cumsum()
        carried = running[starts] - differences[starts]
        if (np.minimum.reduceat(running, starts) < carried).any():
            return None
        totals[is_filled] = np.add.reduceat(running, starts) - carried * lengths[is_filled]
    return totals


def compressed(starts: Array, ends: Array, width: int, height: int) -> bytes:
    """The text of a mask that covers these rising, separate spans of pixel numbers."""
    edges = np.column_stack((starts, ends)).ravel()
    runs = np.diff(edges, prepend=0, append=width * height).tolist()
    if len(runs) > 1 and not runs[-1]:
        runs.pop()
    plain = {"size": [height, width], "counts": runs}
    text: bytes = mask_tools().frPyObjects(plain, height, width)["counts"]
    return text


def compressed_patch(pixels: Mask, left: int, top: int, width: int, height: int) -> bytes:
    """The text of a mask whose pixels all lie in a box within the picture."""
    padded = np.zeros((pixels.shape[1], pixels.shape[0] + 2), np.bool_)
    padded[:, 1:-1] = pixels.T
    columns, rows = np.nonzero(padded[:, 1:] != padded[:, :-1])
    edges = (columns + left) * height + rows + top
    starts, ends = edges[::2], edges[1::2]
    # A span that ends a column and one that starts the next are the same run.
    joins = np.flatnonzero(ends[:-1] == starts[1:])
    return compressed(np.delete(starts, joins + 1), np.delete(ends, joins), width, height)


def spans(text: bytes) -> list[tuple[int, int]]:
    """The first and the one-past-last pixel number of each run of foreground."""
    edges = decompressed(text).cumsum().tolist()
    return list(zip(edges[::2], edges[1::2], strict=False))
