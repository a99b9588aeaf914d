"""How CSV files are declared and written. Each format version lists its own in `formats/`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from operator import itemgetter

from segviewer.bundle.documents import Documents, Json

_NEEDS_QUOTES = frozenset(',"\r\n')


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

    def adding(self, *columns: str | Column | ColumnGroup) -> "CsvFile":
        return replace(self, columns=(*self.columns, *columns))

    def replacing(self, new: Column) -> "CsvFile":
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
        body = (_line([value(row) for value in values], escape) for row in chain([first], rows))
        return chain([header], body)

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


def _line(values: Iterable[object], escape: Callable[[str], str]) -> bytes:
    return (",".join([_cell(value, escape) for value in values]) + "\n").encode()


def _cell(value: object, escape: Callable[[str], str]) -> str:
    if isinstance(value, str):
        text = escape(value)
        return text if _NEEDS_QUOTES.isdisjoint(text) else '"' + text.replace('"', '""') + '"'
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else repr(value)
