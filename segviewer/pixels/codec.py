"""Lossless encodings of layers: a fast one for the cache, and PNG for bundles."""

import io
import struct
import zlib
from collections.abc import Sequence

import imagecodecs
import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngImageFile

from segviewer.pixels import Array
from segviewer.pixels.bits import Bits, ManyBits, is_two_valued
from segviewer.pixels.geometry import Box

_HEADER = struct.Struct("<II3sB")
_BOX = struct.Struct("<4I")
_VALUES, _BITS_IN_BOX, _DEFLATED_BITS_IN_BOX, _RUNS = range(4)
_SHORTEST_MEAN_RUN = 32
_WORTH_DEFLATING_BYTES = 2048


def read_only(pixels: Array) -> Array:
    pixels.flags.writeable = False
    return pixels


def pack(pixels: Array, bits: Bits | None = None) -> bytes:
    """`bits` are those of `pixels`, if they are already known."""
    about = *pixels.shape, pixels.dtype.str.encode()
    if not (bits := bits or Bits.if_exact(pixels)):
        form, body = _packed_values(np.ascontiguousarray(pixels).ravel())
        return _HEADER.pack(*about, form) + body
    form, body = _BITS_IN_BOX, bits.inside.tobytes()
    if len(body) > _WORTH_DEFLATING_BYTES:
        deflater = zlib.compressobj(1, strategy=zlib.Z_RLE)
        form, body = _DEFLATED_BITS_IN_BOX, deflater.compress(body) + deflater.flush()
    return _HEADER.pack(*about, form) + _BOX.pack(*bits.box) + body


def _packed_values(values: Array) -> tuple[int, bytes]:
    """Long runs are stored as their lengths and then their values, which is far quicker."""
    stored = values.view(f"u{values.itemsize}")
    is_end = np.empty(len(values), np.bool_)
    np.not_equal(stored[1:], stored[:-1], out=is_end[:-1])
    is_end[-1:] = True
    if not have_long_runs(values, int(np.count_nonzero(is_end))):
        return _VALUES, _deflated(stored.tobytes())
    return _packed_runs(values, np.flatnonzero(is_end))


def pack_runs(pixels: Array, starts: Array) -> bytes:
    """`pack`, for pixels that are known to change only at `starts`, and to `have_long_runs`."""
    form, body = _packed_runs(pixels.ravel(), np.append(starts[1:], pixels.size) - 1)
    return _HEADER.pack(*pixels.shape, pixels.dtype.str.encode(), form) + body


def have_long_runs(pixels: Array, runs: int) -> bool:
    return runs * _SHORTEST_MEAN_RUN <= pixels.size


def _packed_runs(values: Array, ends: Array) -> tuple[int, bytes]:
    lengths = np.diff(ends, prepend=-1).astype("<u4")
    return _RUNS, _deflated(lengths.tobytes() + values[ends].tobytes())


def _deflated(content: bytes) -> bytes:
    """In zlib's format. This library writes it several times as fast as zlib."""
    return bytes(imagecodecs.deflate_encode(content, level=1))


def unpack(blob: bytes) -> Array:
    height, width, dtype, form = _HEADER.unpack_from(blob)
    if form == _VALUES:
        values = np.frombuffer(zlib.decompress(blob[_HEADER.size :]), dtype.decode())
        return read_only(values.reshape(height, width))
    if form == _RUNS:
        body = zlib.decompress(blob[_HEADER.size :])
        runs = len(body) // (4 + np.dtype(dtype.decode()).itemsize)
        values = np.frombuffer(body, dtype.decode(), offset=4 * runs)
        return read_only(values.repeat(np.frombuffer(body, "<u4", runs)).reshape(height, width))
    box, body = Box(*_BOX.unpack_from(blob, _HEADER.size)), blob[_HEADER.size + _BOX.size :]
    body = zlib.decompress(body) if form == _DEFLATED_BITS_IN_BOX else body
    inside = np.frombuffer(body, np.uint8).reshape(box.height, box.width)
    return read_only(Bits(width, height, box, inside).unpacked())


def small_masks(blobs: Sequence[bytes]) -> ManyBits:
    """Reads at once all the blobs that hold bits too few to have been deflated."""
    is_known = [blob[_HEADER.size - 1] == _BITS_IN_BOX for blob in blobs]
    blank = bytes(_HEADER.size + _BOX.size)
    kept = [blob if known else blank for blob, known in zip(blobs, is_known, strict=True)]
    lengths = np.fromiter(map(len, kept), np.int64, len(kept))
    content, starts = np.frombuffer(b"".join(kept), np.uint8), np.cumsum(lengths) - lengths
    words = content[starts[:, None] + np.arange(len(blank))].view("<u4").astype(np.int64)
    return ManyBits(
        is_known=np.array(is_known, np.bool_),
        sizes=words[:, [1, 0]],
        boxes=words[:, -4:],
        starts=starts + len(blank),
        content=content,
    )


def layer_to_png(pixels: Array) -> bytes:
    """0/1 as 1-bit, 8 and 16 bits as grey, and 32-bit values as four little-endian channels."""
    if is_two_valued(pixels):
        pixels = pixels.view(np.bool_)
    elif pixels.dtype.itemsize == 4:
        ordered = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("<"))
        pixels = ordered.view(np.uint8).reshape(*pixels.shape, 4)
    return picture_to_png(pixels)


def layer_from_png(data: bytes, dtype: str, width: int, height: int) -> Array:
    """The inverse of `layer_to_png`. Raises ValueError for anything else."""
    try:
        with PngImageFile(io.BytesIO(data)) as image:
            if image.size != (width, height):
                raise ValueError(f"it is {image.width}×{image.height}, not {width}×{height}")
            values = np.asarray(image)
    except (OSError, SyntaxError) as error:
        raise ValueError("it is not a readable PNG") from error
    if values.dtype == np.bool_:
        values = (values.view(np.uint8) != 0).view(np.uint8)
    elif values.shape[2:] == (4,) and np.dtype(dtype).itemsize == 4:
        values = values.view(np.dtype(dtype).newbyteorder("<"))[..., 0]
    if values.ndim != 2 or values.dtype.name != dtype:
        raise ValueError(f"it does not hold {dtype} values")
    return read_only(values)


def picture_to_png(pixels: Array) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG")
    return buffer.getvalue()
