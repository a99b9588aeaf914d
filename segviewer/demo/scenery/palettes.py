"""Sets of colours that go together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from segviewer.demo.drawing.scene import Colour, rgb

Rng = np.random.Generator
Option = TypeVar("Option")

CREAM = rgb("#faf3e6")
INK = rgb("#33303d")
BRASS = rgb("#dfae55")
STEEL = rgb("#c4c8cf")
GREENS = (rgb("#2f7355"), rgb("#4a915f"), rgb("#7ab369"))


@dataclass(frozen=True)
class Palette:
    wall: Colour
    wood: Colour
    main: Colour
    second: Colour
    third: Colour

    def rotated(self) -> "Palette":
        """The same accents in other roles, so that neighbours differ from the subject."""
        return replace(self, main=self.second, second=self.third, third=self.main)


PALETTES = tuple(
    Palette(*map(rgb, codes.split()))
    for codes in (
        "#c9dac6 #d2a679 #e06a48 #f0b94f #2f6f78",
        "#2f616b #d9ac7c #f5b841 #f08262 #a9d8c9",
        "#f4d5c5 #b98560 #2b7f8c #e8735a #f2bd55",
        "#bbd8e6 #e0bd92 #e85d4c #f6c453 #35598a",
        "#414e78 #c9976c #f59b82 #f5d06e #7cc4c4",
        "#f1e3c6 #b57c55 #3b6fb0 #de6740 #ebb244",
        "#efc777 #9c694b #236f80 #d4563f #7c4a72",
        "#d8cfe6 #dfbc94 #6553a6 #f3a44e #e57390",
    )
)


def pick(rng: Rng, options: Sequence[Option]) -> Option:
    return options[int(rng.integers(len(options)))]
