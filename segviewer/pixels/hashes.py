"""SHA-256 of bytes and of pixels."""

import hashlib
from functools import cache

import numpy as np

from segviewer.pixels import Array
from segviewer.pixels.bits import Bits

_ZEROS = bytes(2048)
_MOST_ZERO_BLOCKS = 1024


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def pixels_sha256(pixels: Array, bits: Bits | None = None) -> str:
    """Of the row-major, little-endian values; for a mask, one 0 or 1 byte per pixel.

    `bits` are those of `pixels`, if they are already known.
    """
    ordered = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("<"))
    content = ordered.reshape(-1).view(np.uint8)
    # Masks start with background, which need be hashed only once.
    blank_rows = 0 if bits is None else bits.box.top if bits.inside.size else bits.height
    blocks = min(blank_rows * pixels.shape[1] // len(_ZEROS), _MOST_ZERO_BLOCKS)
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
