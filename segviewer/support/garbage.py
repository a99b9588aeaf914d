"""Tunes the garbage collector, in the processes that segviewer owns."""

import gc

_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


def collect_garbage_rarely() -> None:
    """Scoring makes millions of small objects and few cycles, so most collections find nothing."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
