"""Tunes the garbage collector, in the processes that segviewer owns."""

import atexit
import gc

_ALLOCATIONS_BETWEEN_COLLECTIONS = 500_000


def collect_garbage_rarely() -> None:
    """Scoring makes millions of small objects and few cycles, so most collections find nothing."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    # Python would otherwise search every object for cycles as it exits.
    atexit.register(gc.freeze)
