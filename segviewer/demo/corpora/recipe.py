"""What the writer needs to know about one kind of demo."""

from collections.abc import Callable
from dataclasses import dataclass

from segviewer.demo.plan import CasePlan


@dataclass(frozen=True)
class Recipe:
    targets: tuple[str, ...]
    folders: tuple[str, ...]
    make_files: Callable[[CasePlan], dict[str, bytes]]
    """One case's encoded files, by folder."""
    configuration: str
    """The text of `segviewer.toml`."""
