"""SHA-256 of bytes and of pixels."""

import hashlib
from functools import cache

import numpy as np

from segviewer.pixels import Array

_ZEROS = bytes(8192)
_MOST_ZERO_BLOCKS = 256


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def pixels_sha256(pixels: Array) -> str:
    """Of the row-major, little-endian values; for a mask, one 0 or 1 byte per pixel."""
    ordered = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("<"))
    content = ordered.reshape(-1).view(np.uint8)
    # Masks start with background, which need be hashed only once.
    head = content[: _MOST_ZERO_BLOCKS * len(_ZEROS)].view(np.bool_)
    first = int(head.argmax()) if head.size else 0
    blocks = (first if head[first : first + 1].any() else head.size) // len(_ZEROS)
    digest = _after_zeros()[blocks].copy()
    digest.update(content[blocks * len(_ZEROS) :].data)
    return digest.hexdigest()


@cache
def _after_zeros() -> list["hashlib._Hash"]:
    states = [hashlib.sha256()]
    for _ in range(_MOST_ZERO_BLOCKS):
        states.append(states[-1].copy())
        states[-1].update(_ZEROS)
    return states
