"""How long work reports, and is stopped."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with (activity, done, total). It raises `Cancelled` to stop the work."""


def no_progress(activity: str, done: int, total: int) -> None:
    """The callback for callers that do not care."""
