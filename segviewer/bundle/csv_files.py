"""How CSV files are declared and written. Each format version lists its own in `formats/`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import chain, repeat
from operator import itemgetter
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np

from segviewer.bundle.columns import Array
from segviewer.bundle.documents import Documents, Json

_NEEDS_QUOTES = frozenset(',"\r\n')
_REMEMBERED_TEXTS = 20_000


@dataclass(frozen=True)
class Column:
    name: str
    value: Callable[[Json], object]
    """Takes one of the file's rows."""


def column(name: str) -> Column:
    """The column that holds the rows' key of the same name."""
    return Column(name, itemgetter(name))


ColumnGroup = Callable[[Documents, Sequence[str]], Iterable[Column]]
"""Columns that depend on the bundle, such as its metrics. It is given the names before them."""


@dataclass(frozen=True)
class CsvFile:
    """A table that restates the JSON documents, so that a verifier can write it again."""

    rows: Callable[[Documents], Iterable[Json]]
    columns: tuple[str | Column | ColumnGroup, ...]
    """A string stands for `column(name)`."""
    always: bool = False
    """Whether it is written even with no rows."""

    def adding(self, *columns: str | Column | ColumnGroup) -> Self:
        return replace(self, columns=(*self.columns, *columns))

    def replacing(self, new: Column) -> Self:
        """With `new` in place of the `Column` of that name."""
        old = next(c for c in self.columns if isinstance(c, Column) and c.name == new.name)
        return replace(self, columns=tuple(new if each is old else each for each in self.columns))

    def lines(self, documents: Documents, escape: Callable[[str], str]) -> Iterator[bytes] | None:
        """The file's content, or None if this bundle has no such file."""
        rows = iter(self.rows(documents))
        first = next(rows, None)
        if first is None and not self.always:
            return None
        columns = self._columns(documents)
        header = _line([each.name for each in columns], escape)
        if first is None:
            return iter([header])
        values = [each.value for each in columns]
        body = (
            self._text([value(row) for value in values], escape) for row in chain([first], rows)
        )
        return chain([header], body)

    def _text(self, values: list[Any], escape: Callable[[str], str]) -> bytes:
        return _line(values, escape)

    def _columns(self, documents: Documents) -> list[Column]:
        columns: list[Column] = []
        for declared in self.columns:
            if isinstance(declared, str):
                columns.append(column(declared))
            elif isinstance(declared, Column):
                columns.append(declared)
            else:
                columns += declared(documents, [each.name for each in columns])
        # A subset says so on every row, since a CSV file is often passed on alone.
        if subset := documents.aggregate["subset"]:
            columns.append(Column("subset", lambda row: subset))
        return columns


class Texts(NamedTuple):
    """A column of text, in which each row has one of `choices`."""

    choices: Sequence[str]
    rows: Array


class BlockCsvFile(CsvFile):
    """A table that is too long to write cell by cell. Each of its "rows" is a block of rows.

    A column's value is then an array of numbers, `Texts`, or one text for the whole block.
    """

    def _text(self, values: list[Any], escape: Callable[[str], str]) -> bytes:
        columns = [_cells(each, escape) for each in values]
        return ("\n".join(map(",".join, zip(*columns, strict=False))) + "\n").encode()


def _cells(values: Array | Texts | str, escape: Callable[[str], str]) -> Iterable[str]:
    if isinstance(values, str):
        return repeat(_cell(values, escape))
    if isinstance(values, Texts):
        choices = np.array(list(map(_cell_maker(escape), values.choices)), object)
        texts: list[str] = choices[values.rows].tolist()
        return texts
    # This gives the digits of `repr` in a tenth of the time, but has its own rule for exponents.
    cells = msgspec.json.encode(values.tolist())[1:-1].decode().split(",")
    sizes = np.abs(values)
    is_plain = (values == 0) | ((sizes >= 1e-3) & (sizes < 1e15))
    for at in np.flatnonzero(~is_plain).tolist():
        cells[at] = "" if np.isnan(values[at]) else repr(values[at].item())
    return cells


@cache
def _cell_maker(escape: Callable[[str], str]) -> Callable[[str], str]:
    """It remembers recent texts, since most tags have few values."""
    return lru_cache(_REMEMBERED_TEXTS)(lambda text: _cell(text, escape))


def _line(values: Iterable[object], escape: Callable[[str], str]) -> bytes:
    return (",".join([_cell(value, escape) for value in values]) + "\n").encode()


def _cell(value: object, escape: Callable[[str], str]) -> str:
    if isinstance(value, str):
        text = escape(value)
        return text if _NEEDS_QUOTES.isdisjoint(text) else '"' + text.replace('"', '""') + '"'
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else repr(value)
