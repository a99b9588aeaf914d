"""Turns a program's arrays into one source's bytes, by case id, and checks their shapes and types.

Each array is copied as it is met, so later changes to the caller's arrays change nothing.
"""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from segviewer.model.case import Locator
from segviewer.pixels import Array
from segviewer.pixels.limits import check_size
from segviewer.sources.formats.arrays import decode_array
from segviewer.support.errors import InputError

PerCase = Mapping[Any, Any] | Iterable[Any]
"""One value for each case: by case id, or in order, as a sequence or along a first axis."""
Size = tuple[int, int]

_BY_CASE = "Give a dictionary from case id to array, a list of arrays, or an N×H×W batch."


def by_case(values: PerCase, label: str, order: Sequence[str] | None) -> Iterator[tuple[str, Any]]:
    """Yields each case id with its value.

    `order` lists the corpus's cases. The first source has none: its keys or positions name them.
    """
    if isinstance(values, Mapping):
        return _by_key(values, label, order)
    return _by_position(values, label, order)


def _by_key(
    values: Mapping[Any, Any], label: str, order: Sequence[str] | None
) -> Iterator[tuple[str, Any]]:
    known, seen = set(order or ()), set()
    for key, value in values.items():
        case_id = checked_name(key, f"a case of {label}")
        if case_id in seen:
            raise InputError(f"{label} has case {case_id!r} twice.", "Give each case one key.")
        if order is not None and case_id not in known:
            raise InputError(
                f"{label} has the unknown case {case_id!r}.",
                f"Use the ids of the reference, such as {order[0]!r}.",
            )
        seen.add(case_id)
        yield case_id, value


def _by_position(
    values: Iterable[Any], label: str, order: Sequence[str] | None
) -> Iterator[tuple[str, Any]]:
    if hasattr(values, "__array__") and not isinstance(values, np.ndarray):
        values = _as_array(values, label)
    is_scalar = isinstance(values, np.ndarray) and values.ndim == 0
    if is_scalar or isinstance(values, str | bytes | set) or not isinstance(values, Iterable):
        raise InputError(f"{label} is of type {type(values).__name__}.", _BY_CASE)
    count = 0
    for value in values:
        if order is None:
            yield str(count), value
        elif count < len(order):
            yield order[count], value
        count += 1
    if order is not None and count != len(order):
        lacking = f", so it lacks case {order[count]!r}" if count < len(order) else ""
        raise InputError(
            f"{label} has {count} entries for {len(order)} cases{lacking}.",
            "Give one for each case, in order, or a dictionary by case id.",
        )


def checked_name(key: object, what: str) -> str:
    """A dictionary key as the text that names a case, a stage or a tag."""
    name = str(key)
    if not name.strip() or not name.isprintable():
        raise InputError(f"{key!r} cannot name {what}.", "Use printable text that is not empty.")
    return name


def objects_locator(value: object, label: str) -> tuple[Locator, Size]:
    """A map of object ids, or an N×H×W stack with a binary mask for each object."""
    values = _numbers(value, label)
    if values.ndim == 4 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 3 or values.shape[2] == 1 or len(values) == 1:
        return mask_locator(values, label)
    if not len(values):
        return mask_locator(np.zeros(values.shape[1:], np.uint8), label)
    if not ((values == 0) | (values == 1)).all():
        raise InputError(
            f"{label} has shape {values.shape}, but is no stack of binary masks.",
            "Give booleans, such as `probabilities >= 0.5`, or one map of object ids.",
        )
    buffer = io.BytesIO()
    np.save(buffer, values != 0, allow_pickle=False)
    size = _checked_size(values[0], label)
    return Locator(label, content=buffer.getvalue(), decode=decode_array), size


def mask_locator(value: object, label: str) -> tuple[Locator, Size]:
    """A mask, label map or matte as the bytes of an NPY file, with its width and height."""
    values = _numbers(value, label)
    shape = values.shape
    # Models leave batch and channel axes of length one on their outputs.
    while values.ndim > 2 and 1 in (values.shape[0], values.shape[-1]):
        values = values[0] if values.shape[0] == 1 else values[..., 0]
    if values.ndim != 2:
        remedy = _BY_CASE
        if values.ndim > 2:
            remedy = "Give one value for each pixel; of class scores, give their argmax."
        raise InputError(f"{label} has shape {shape}, not height × width.", remedy)
    size = _checked_size(values, label)
    buffer = io.BytesIO()
    np.save(buffer, np.ascontiguousarray(values), allow_pickle=False)
    return Locator(label, content=buffer.getvalue(), decode=decode_array), size


def photo_locator(value: object, label: str) -> tuple[Locator, Size]:
    """A photo as the bytes of a PNG file, with its width and height."""
    values = _numbers(value, label)
    if values.ndim != 2 and not (values.ndim == 3 and values.shape[2] in (1, 3, 4)):
        raise InputError(
            f"{label} has shape {values.shape}, not height × width × 3.",
            "Give an RGB or grey photo, with its channels last: `numpy.moveaxis(photo, 0, -1)`.",
        )
    size = _checked_size(values, label)
    levels = _photo_levels(values, label)
    if levels.ndim == 3 and levels.shape[2] > 1:
        levels = levels[..., 2::-1]  # OpenCV writes BGR, and alpha is never shown.
    _, png = cv2.imencode(".png", np.ascontiguousarray(levels))
    return Locator(label, content=png.tobytes()), size


def _photo_levels(values: Array, label: str) -> Array:
    if values.dtype in (np.uint8, np.uint16):
        return values
    low, high = float(values.min()), float(values.max())
    if values.dtype.kind in "bf" and low >= 0 and high <= 1:
        return np.rint(values.astype(np.float32) * 255).astype(np.uint8)
    if low >= 0 and high <= 255 and np.array_equal(values, np.rint(values)):
        return values.astype(np.uint8)
    raise InputError(
        f"{label} holds {values.dtype} values from {low:g} to {high:g}.",
        "Give whole numbers from 0 to 255, or floats from 0 to 1; undo any normalisation.",
    )


def _as_array(value: object, label: str) -> Array:
    try:
        return np.asarray(value)
    except MemoryError:
        raise
    except Exception as error:  # Each array library raises its own kind.
        reason = " ".join(str(error).split()).rstrip(".")
        raise InputError(
            f"{label} is not an array: {reason}.",
            "Give what `numpy.asarray` accepts; for a tensor, `tensor.detach().cpu()`.",
        ) from error


def _numbers(value: object, label: str) -> Array:
    if np.ma.is_masked(value):
        raise InputError(
            f"{label} has masked entries, whose hidden values would be scored.",
            "Give `array.filled(value)`, and pass that value as `ignore` to leave them out.",
        )
    values = _as_array(value, label)
    if values.dtype.kind not in "biuf" or values.dtype.itemsize > 8:
        held = f"{values.dtype} values" if values.ndim else f"a {type(value).__name__}"
        raise InputError(f"{label} holds {held}.", "Give an array of booleans, integers or floats.")
    return values


def _checked_size(values: Array, label: str) -> Size:
    height, width = values.shape[:2]
    try:
        check_size(width, height)
    except InputError as error:
        raise InputError(f"{label}: {error.cause}", error.remedy) from error
    return width, height
