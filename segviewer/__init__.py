"""Is this segmentation model or mask refiner really better, and can you prove it?

The names in `__all__`, here and in `segviewer.metrics`, are the whole public interface.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from segviewer.support.errors import InputError
from segviewer.support.version import __version__

if TYPE_CHECKING:
    from segviewer.api import Scores, Verification, Workspace, from_arrays, open, verify

__all__ = [
    "InputError",
    "Scores",
    "Verification",
    "Workspace",
    "__version__",
    "from_arrays",
    "open",
    "verify",
]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that workers and `segviewer.metrics` start without the rest.
    if name in __all__:
        return getattr(import_module("segviewer.api"), name)
    raise AttributeError(f"module 'segviewer' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
