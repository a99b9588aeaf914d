"""Built-in mask refiners.

Each takes an H×W×3 RGB photo of bytes and an H×W boolean mask, and returns a new mask. They are
deterministic, leave their inputs alone, and return empty and full masks as they are.
"""

from collections.abc import Callable

from segviewer.pixels import Array
from segviewer.refiners.grabcut import grabcut_band
from segviewer.refiners.guided import GuidedFilter, guided_filter, soft_guided_filter
from segviewer.refiners.morphology import morphological_cleanup

BUILT_IN: dict[str, Callable[..., Array]] = {
    "guided-filter": guided_filter,
    "grabcut-band": grabcut_band,
    "cleanup": morphological_cleanup,
}

__all__ = [
    "BUILT_IN",
    "GuidedFilter",
    "grabcut_band",
    "guided_filter",
    "morphological_cleanup",
    "soft_guided_filter",
]
