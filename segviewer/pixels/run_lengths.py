"""COCO's compressed run lengths. Runs go down the columns, and the first is background."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from segviewer.pixels import Array, Mask

_BITS = 5
_LONGEST_COUNT = 6
# From "0" on, 32 characters end a count, the upper 16 being negative, and 32 continue one.
_KINDS = (b"?" * ord("0") + b"." * 32 + b"+" * 32).ljust(256, b"?")
_DIGITS = bytes([0] * ord("0") + [*range(16), *range(240, 256), *range(32)]).ljust(256, b"\0")


def mask_tools() -> Any:
    """pycocotools' mask functions. They trust their input, so check it with `are_whole` first."""
    from pycocotools import mask

    return mask


def _stored_numbers(text: bytes) -> tuple[Array, Array]:
    """The signed numbers in a text, and the position at which each starts."""
    kinds = text.translate(_KINDS)
    if b"?" in kinds or b"+" * _LONGEST_COUNT in kinds or not kinds.endswith(b"."):
        raise ValueError("its `counts` text is damaged")
    ends = (np.frombuffer(b"." + kinds, np.uint8) == ord(".")).nonzero()[0]
    starts = ends[:-1]
    shifts = (np.arange(len(text)) - starts.repeat(ends[1:] - starts)) * _BITS
    digits = np.frombuffer(text.translate(_DIGITS), np.int8)
    return np.add.reduceat(digits << shifts, starts), starts


def decompressed(text: bytes) -> Array:
    """The runs of one mask. Raises ValueError if the text is damaged."""
    runs, _ = _stored_numbers(text)
    # From the fourth on, each is stored as its difference from the run two places before.
    runs[1::2] = runs[1::2].cumsum()
    runs[2::2] = runs[2::2].cumsum()
    return runs


def are_whole(texts: Sequence[bytes], pixels: int) -> bool:
    """Whether every text is a mask of so many pixels. It is far quicker than decoding each."""
    if not texts:
        return True
    if not all(text[-1:].translate(_KINDS) == b"." for text in texts):
        return False
    try:
        numbers, starts = _stored_numbers(b"".join(texts))
    except ValueError:
        return False
    firsts = np.searchsorted(starts, np.cumsum([0, *map(len, texts[:-1])]))
    lengths = np.diff(firsts, append=len(numbers))
    backgrounds = numbers[firsts]
    numbers[firsts] = 0
    runs = np.empty_like(numbers)
    for parity in (0, 1):
        sums = np.concatenate(([0], numbers[parity::2].cumsum()))
        # Each text's chain of differences starts afresh, at its first number of this parity.
        bounds = (np.append(firsts, firsts[-1] + lengths[-1]) + 1 - parity) // 2
        runs[parity::2] = sums[1:] - sums[bounds[:-1]].repeat(np.diff(bounds))
    runs[firsts] = backgrounds
    return bool(runs.min() >= 0 and (np.add.reduceat(runs, firsts) == pixels).all())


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
