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
    blocks = _leading_zero_blocks(content)
    digest = _after_zeros()[blocks].copy()
    digest.update(content[blocks * len(_ZEROS) :].data)
    return digest.hexdigest()


def _leading_zero_blocks(content: Array) -> int:
    blocks = min(content.size // len(_ZEROS), _MOST_ZERO_BLOCKS)
    # Not `argmax` over the bytes: it first copies a read-only array, which can outlast the hash.
    used = content[: blocks * len(_ZEROS)].reshape(blocks, len(_ZEROS)).max(axis=1).nonzero()[0]
    return int(used[0]) if used.size else blocks


@cache
def _after_zeros() -> list["hashlib._Hash"]:
    states = [hashlib.sha256()]
    for _ in range(_MOST_ZERO_BLOCKS):
        states.append(states[-1].copy())
        states[-1].update(_ZEROS)
    return states
