"""What is measured on a case, and the scores that follow from it."""

from collections.abc import Callable
from dataclasses import dataclass

import msgspec

Counts = dict[str, int | float]

TIE = 1e-12
SHARE = "share"
POOLED = "pooled_"


class Measurement(msgspec.Struct, frozen=True, omit_defaults=True):
    """The counts of one prediction, for the whole picture and for each class in it."""

    counts: Counts
    classes: dict[int, Counts] = {}
    confusion: tuple[tuple[int, int, int], ...] = ()
    """Reference class, predicted class and pixels, for the pairs that occur."""


@dataclass(frozen=True)
class Metric:
    id: str
    label: str
    short: str
    definition: str
    higher_is_better: bool
    formula: Callable[[Measurement], float | None]
    unit: str = SHARE
    """A share runs from 0 to 1, and its changes are shown in percentage points."""
    pools: bool = False
    """Whether the formula also holds for counts summed over cases."""

    @property
    def sign(self) -> int:
        """Turns a change into a gain."""
        return 1 if self.higher_is_better else -1
