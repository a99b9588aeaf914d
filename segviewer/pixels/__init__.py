"""Decoding, runs, outlines and hashes of plain arrays."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
