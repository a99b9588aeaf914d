"""Decoding, runs, outlines and hashes of plain arrays, and the types that tell arrays apart."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
"""An array whose type is not known yet, such as the values of a file."""

Mask = NDArray[np.bool_]
"""A region: height by width, true inside."""

MaskLayer = NDArray[np.uint8]
"""A binary mask as it is scored and stored: 0 or 1, and 255 where a reference is ignored."""

LabelMap = NDArray[np.integer[Any]]
"""A class id for each pixel."""

Levels = NDArray[np.uint8 | np.uint16 | np.floating[Any]]
"""Alpha or probability for each pixel. The full scale is the type's maximum, or 1 for floats."""

Shades = NDArray[np.uint8]
"""An amount to draw for each pixel, from 0 to 255."""

Photo = np.ndarray[tuple[int, int, int], np.dtype[np.uint8]]
"""Height by width by RGB, or by RGBA for an overlay."""

Indices = NDArray[np.intp]
"""Positions in another array."""
