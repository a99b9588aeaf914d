"""What every refiner asks of its arguments."""

import numpy as np

from segviewer.pixels import Array
from segviewer.support.errors import InputError


def check_photo(photo_rgb: Array) -> None:
    shaped = photo_rgb.ndim == 3 and photo_rgb.shape[2] == 3 and photo_rgb.size
    if not shaped or photo_rgb.dtype != np.uint8:
        raise InputError(
            f"The photo is an array of {photo_rgb.dtype} with shape {photo_rgb.shape}.",
            "Pass height × width × 3 RGB bytes.",
        )


def check_same_size(photo_shape: tuple[int, ...], plane: Array) -> None:
    if plane.shape != photo_shape[:2]:
        raise InputError(
            f"The mask has shape {plane.shape} and the photo {photo_shape[:2]}.",
            "Make the mask at the photo's size; nothing is resized for you.",
        )


def check_at_least(least: int, **parameters: int) -> None:
    for name, value in parameters.items():
        if not isinstance(value, int | np.integer) or value < least:
            raise InputError(f"{name} is {value!r}.", f"Use a whole number, {least} or more.")


def checked_copy(photo_rgb: Array, mask: Array) -> Array:
    """A fresh, contiguous copy of `mask`, once it is known to be boolean and to fit the photo."""
    check_photo(photo_rgb)
    check_same_size(photo_rgb.shape, mask)
    if mask.dtype != np.bool_:
        raise InputError(
            f"The mask is an array of {mask.dtype}.", "Pass booleans, such as `values > 0`."
        )
    # Pillow's 1-bit images give booleans whose bytes are 0 and 255.
    return np.ascontiguousarray(mask.view(np.uint8) != 0)
