"""What a figure shows: its rows, its columns and its width."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from segviewer.model.config import REFERENCE
from segviewer.model.review import Pair
from segviewer.pixels.geometry import Box
from segviewer.support.errors import InputError

DEFAULT_WIDTH_MM = 180.0
MOST_ROWS = 24
MOST_COLUMNS = 12
MOST_ZOOMS = 3
FILE_TYPES = (".pdf", ".svg", ".png")
_WIDTHS_MM = 40, 600
_MM_PER_UNIT = {"mm": 1, "cm": 10, "in": 25.4, "pt": 25.4 / 72}
_WIDTH = re.compile(r"([0-9]+\.?[0-9]*)\s*(mm|cm|in|pt)")


@dataclass(frozen=True)
class FigureColumn:
    """The photo, one source's layer, the pair's change, or one stage's errors."""

    shows: Literal["photo", "layer", "change", "error"]
    title: str
    source: str = ""


@dataclass(frozen=True)
class FigureRow:
    """One case. With None for `zooms`, one box is proposed from its largest change."""

    case_id: str
    zooms: tuple[Box, ...] | None = None


@dataclass(frozen=True)
class FigurePlan:
    """`pair` is the comparison that Change shows, and `rule` says how the rows were chosen."""

    rows: tuple[FigureRow, ...]
    columns: tuple[FigureColumn, ...]
    pair: Pair
    metric: str
    rule: str
    width_mm: float = DEFAULT_WIDTH_MM

    @property
    def stages(self) -> list[str]:
        """The stages that must be loaded. The pair's are the first and the last."""
        shown = {column.source for column in self.columns} - {"", REFERENCE, *self.pair}
        return [self.pair[0], *sorted(shown), self.pair[1]]

    def check(self) -> None:
        for items, noun, most in (
            (self.rows, "case", MOST_ROWS),
            (self.columns, "column", MOST_COLUMNS),
        ):
            if not 1 <= len(items) <= most:
                raise InputError(
                    f"A figure has 1 to {most} {noun}s, and this one would have {len(items)}.",
                    f"Choose {'fewer' if items else 'some'} {noun}s.",
                )


def usual_columns(
    stages: Sequence[str], *, has_photos: bool, has_reference: bool
) -> tuple[FigureColumn, ...]:
    columns = [FigureColumn("photo", "Photo")] if has_photos else []
    if has_reference:
        columns.append(FigureColumn("layer", "Reference", REFERENCE))
    columns += [FigureColumn("layer", stage, stage) for stage in stages]
    if len(stages) == 2:
        columns.append(FigureColumn("change", "Change"))
    elif len(stages) == 1 and has_reference:
        columns.append(FigureColumn("error", "Errors", stages[0]))
    return tuple(columns)


def parse_width(text: str) -> float:
    """In millimetres. Raises InputError."""
    found = _WIDTH.fullmatch(text.strip().lower())
    if found is None:
        raise InputError(
            f"{text!r} is not a width.", "Give it a unit, as in 85mm, 18cm, 7in or 240pt."
        )
    width = float(found[1]) * _MM_PER_UNIT[found[2]]
    if not _WIDTHS_MM[0] <= width <= _WIDTHS_MM[1]:
        remedy = "Give one from {} to {} mm.".format(*_WIDTHS_MM)
        raise InputError(f"A figure cannot be {width:g} mm wide.", remedy)
    return width
