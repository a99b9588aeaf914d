"""A layer on its way from stored values, and the options that steer it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

from segviewer.support.errors import ReadWarning


@dataclass(frozen=True)
class Reading:
    """Pixels, with an account of every step that led to them."""

    pixels: Any
    """An array while it is being read; at the end, a layer of the kind that read it."""
    encoding: str
    warnings: tuple[ReadWarning, ...] = ()
    full_scale: int | None = None
    """The stored value that stands for white, where it is not the largest of its type."""

    def then(self, pixels: Any, step: str, warning: ReadWarning | None = None) -> "Reading":
        """The reading after one more step."""
        warnings = self.warnings
        if warning:
            warnings = (*warnings, warning)
        return replace(self, pixels=pixels, encoding=f"{self.encoding}, {step}", warnings=warnings)


class ReadOptions(Protocol):
    """The options of a source that choose a channel and map its ids."""

    @property
    def channel(self) -> str | None: ...
    @property
    def class_axis(self) -> str | None: ...
    @property
    def colors(self) -> str | dict[str, int] | None: ...
    @property
    def ids(self) -> Mapping[str, int]: ...
    @property
    def ignore(self) -> int | None: ...
    @property
    def shift(self) -> int: ...
