"""Tells glibc's allocator when to keep freed memory, and when to give it back."""

import ctypes
import sys

import numpy as np


def keep_freed_memory() -> None:
    """Makes glibc reuse picture-sized blocks, instead of faulting in new pages for each.

    It sizes its reserve by the largest block freed so far. Other allocators are not affected.
    """
    np.empty(24 << 20, np.uint8)


def release_freed_memory() -> None:
    """Gives back what glibc has kept, which is hundreds of megabytes after a vast corpus."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
