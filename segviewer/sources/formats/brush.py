"""Label Studio's brush encoding: a bit stream of runs over a picture's RGBA values."""

from typing import Any

import numpy as np

from segviewer.pixels import Array
from segviewer.sources.drawing import BadShape

_CHANNELS = 4
_HEADER_BITS = 32 + 5 + 4 * 4


def brush_alpha(stream: Any, width: int, height: int) -> Array:
    """The alpha channel, which is the mask."""
    try:
        data = bytes(stream if isinstance(stream, list) else None)  # type: ignore[arg-type]
    except (TypeError, ValueError) as error:
        raise BadShape("its `rle` is not a list of bytes") from error
    bits = (np.unpackbits(np.frombuffer(data, np.uint8)) + np.uint8(ord("0"))).tobytes()
    if len(bits) < _HEADER_BITS:
        raise BadShape("its `rle` is cut short")
    total, word = int(bits[:32], 2), int(bits[32:37], 2) + 1
    length_bits = [int(bits[at : at + 4], 2) + 1 for at in range(37, _HEADER_BITS, 4)]
    if total != width * height * _CHANNELS:
        raise BadShape(f"it holds {total:,} values, not the RGBA of {width}×{height} pixels")
    alpha = np.zeros(width * height, np.uint8)
    at, done = _HEADER_BITS, 0
    while done < total:
        if at + 3 > len(bits):
            raise BadShape("its `rle` is cut short")
        repeats = bits[at] == ord("1")
        words_at = at + 3 + length_bits[int(bits[at + 1 : at + 3], 2)]
        length = int(bits[at + 3 : words_at] or b"0", 2) + 1
        at, end = words_at + word * (1 if repeats else length), done + length
        if at > len(bits) or end > total:
            raise BadShape("its runs do not sum to the picture")
        if not repeats:
            for pixel in range(done // _CHANNELS, end // _CHANNELS):
                start = words_at + (pixel * _CHANNELS + 3 - done) * word
                alpha[pixel] = min(int(bits[start : start + word], 2), 255)
        elif level := int(bits[words_at:at], 2):
            alpha[done // _CHANNELS : end // _CHANNELS] = min(level, 255)
        done = end
    return alpha.reshape(height, width)
