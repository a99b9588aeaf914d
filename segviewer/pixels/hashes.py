"""SHA-256 of bytes and of pixels."""

import hashlib

import numpy as np

from segviewer.pixels import Array


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def pixels_sha256(pixels: Array) -> str:
    """Of the row-major, little-endian values; for a mask, one 0 or 1 byte per pixel."""
    ordered = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("<"))
    return hashlib.sha256(ordered.data).hexdigest()
