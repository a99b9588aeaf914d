"""NumPy's NPY and NPZ files. Nothing is unpickled, and headers are checked before use."""

import io
import math
import zipfile
from contextlib import suppress
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from segviewer.model.case import Locator
from segviewer.pixels import Array
from segviewer.pixels.decode import Raster
from segviewer.pixels.limits import check_bytes, check_size
from segviewer.support.errors import InputError

ARRAY_EXTENSIONS = frozenset(("npy", "npz"))
_SAVE_AGAIN = "Save one array of numbers with numpy.save."


def fetch_array(locator: Locator) -> bytes:
    """The bytes of an array file. One that is past a limit is refused from its header or size."""
    with open(locator.path, "rb") as file:
        # `decode_array` names a damaged header.
        with suppress(ValueError, SyntaxError, TokenError):
            _read_header(file)
        size = file.seek(0, io.SEEK_END)
        check_bytes(size, f"Its size, {size / 2**30:.1f} GiB,")
        file.seek(0)
        return file.read()


def decode_array(data: bytes, locator: Locator) -> Raster:
    try:
        if data.startswith(b"PK"):
            values, container = _read_archive(data, locator.detail), "NPZ"
        else:
            values, container = _read_array(io.BytesIO(data), len(data)), "NPY"
    except (InputError, MemoryError):
        raise
    except Exception as error:  # The header parser and zipfile raise many kinds on damaged files.
        raise InputError("It is not an array file, or it is damaged.", _SAVE_AGAIN) from error
    encoding = f"{values.dtype.name} {container}"
    if values.ndim == 2 and values.dtype.kind == "f" and not np.isfinite(values).all():
        raise InputError(
            "It holds NaN or infinite values.", "Find out why the model produced them."
        )
    if values.dtype == np.float16:
        values = values.astype(np.float32)
    return Raster(values, encoding)


def _read_archive(data: bytes, key: str | None) -> Array:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {each.filename.removesuffix(".npy"): each for each in archive.infolist()}
        if key is None and len(members) == 1:
            (key,) = members
        if key is None or key not in members:
            raise InputError(
                f"It holds the arrays: {', '.join(sorted(members)[:10]) or 'none'}.",
                "Set `key` on its source to the name of the one to read.",
            )
        with archive.open(members[key]) as file:
            return _read_array(file, members[key].file_size)


def _read_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """The shape, whether the order is Fortran's, and the type. It checks them against limits."""
    major, _ = npy.read_magic(file)
    read_header = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
    shape, fortran_order, dtype = read_header(file)
    if dtype.kind not in "biuf" or dtype.itemsize > 8:
        held = "pickled objects, which are never loaded" if dtype.hasobject else f"{dtype} values"
        raise InputError(f"It holds {held}.", _SAVE_AGAIN)
    _without_unit_axes(shape)
    check_bytes(math.prod(shape) * dtype.itemsize, f"Its shape {shape}")
    return shape, fortran_order, dtype


def _read_array(file: IO[bytes], stored_bytes: int) -> Array:
    shape, fortran_order, dtype = _read_header(file)
    kept = _without_unit_axes(shape)
    size = math.prod(shape) * dtype.itemsize
    if size > stored_bytes or len(buffer := file.read(size)) < size:
        raise InputError(f"It is cut short of its shape {shape}.", "Replace it with a good copy.")
    values = np.frombuffer(buffer, dtype).reshape(shape, order="F" if fortran_order else "C")
    if dtype.kind == "b":
        foreground: Array = values.view(np.uint8).reshape(kept) != 0
        return foreground
    return np.ascontiguousarray(values.reshape(kept), dtype.newbyteorder("="))


def _without_unit_axes(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Models leave batch and channel axes of length one on their outputs."""
    kept = shape
    while len(kept) > 2 and 1 in (kept[0], kept[-1]):
        kept = kept[1:] if kept[0] == 1 else kept[:-1]
    if len(kept) not in (2, 3) or min(kept) < 1:
        raise InputError(
            f"It is an array of shape {shape}, not one picture.",
            "Save a 2-D array for each case, or a 3-D array of per-class scores.",
        )
    height, width = kept if len(kept) == 2 else sorted(kept)[1:]
    check_size(width, height)
    return kept
