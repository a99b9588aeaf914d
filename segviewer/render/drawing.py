"""What is to be painted over a scene, independent of the zoom and the size of the screen."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from segviewer.pixels import Array
from segviewer.pixels.geometry import Box
from segviewer.render.colors import rgb
from segviewer.render.marks import Marks
from segviewer.render.sampling import ColorPlane, Plane

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def one_line(text: str) -> str:
    """Replaces line breaks, other controls and direction overrides in a name with spaces."""
    return _CONTROLS.sub(" ", text)


@dataclass(frozen=True)
class Tint:
    """A translucent colour for each value of a plane."""

    plane: Plane
    table: Array
    """An RGBA row, in floats from 0 to 255, for each value of the plane."""
    has_borders: bool = False
    """Whether each value's area also gets a solid border in its colour."""


@dataclass(frozen=True)
class Label:
    """A few words at the corner of a box of the photo. The canvas writes those that have room."""

    box: Box
    text: str
    color: str


@dataclass(frozen=True)
class LegendEntry:
    """A swatch with its label and count. One without a colour is a heading or a remark."""

    label: str
    color: str | None = None
    pixels: int | None = None
    is_line: bool = False
    unit: str = " px"

    @property
    def text(self) -> str:
        label = one_line(self.label)
        return label if self.pixels is None else f"{label} {self.pixels:,}{self.unit}"


@dataclass(frozen=True)
class MarkStyle:
    """How one bit of a plane is coloured, and what the legend calls it."""

    label: str
    color: str
    opacity: float = 1


@dataclass
class Drawing:
    """One pane's content, painted in this order: picture, fills, outlines, marks."""

    picture: ColorPlane
    dimmed: bool = False
    spotlight: tuple[Plane, int] | None = None
    """A plane and one of its bits, outside which the picture is darkened."""
    fills: list[Tint] = field(default_factory=list)
    outlines: dict[str, str] = field(default_factory=dict)
    """The colour of each outlined layer, by source name."""
    marks: list[Tint] = field(default_factory=list)
    legend: list[LegendEntry] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)

    def add_marks(self, marks: Marks, styles: Sequence[MarkStyle | None]) -> None:
        """Dims the picture and colours each bit that has a style."""
        self.dimmed = True
        self.marks.append(Tint(marks.plane, flag_table(styles)))
        # The topmost colour leads the legend.
        for style, pixels in reversed(list(zip(styles, marks.counts, strict=True))):
            if style:
                self.legend.append(LegendEntry(style.label, style.color, pixels))


def flag_table(styles: Sequence[MarkStyle | None], *, mix: bool = False) -> Array:
    """A tint's table for bit flags. Higher bits cover lower ones; with `mix` they are averaged."""
    table = np.zeros((1 << len(styles), 4))
    for value in range(len(table)):
        rows = [
            (*rgb(style.color), style.opacity * 255)
            for bit, style in enumerate(styles)
            if style and value >> bit & 1
        ]
        if rows:
            table[value] = np.mean(rows, axis=0) if mix else rows[-1]
    return table
