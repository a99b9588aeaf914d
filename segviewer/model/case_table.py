"""What is known about each case besides its pixels: tags and attributes, as typed columns."""

import math
import re
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, overload

import numpy as np

from segviewer.model.case import MOST_TAG_VALUES, PHOTO_TAGS
from segviewer.model.text import natural_key
from segviewer.pixels import Array

MOST_LONE_VALUES = 12
"""A column with no more distinct values is sliced by value, whatever they are."""
# A leading zero marks a name, such as the frame 0017.
_NUMBER = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")


class Column(Sequence[str]):
    """One value for each case. As a sequence it gives their text, which is "" where missing."""

    @property
    @abstractmethod
    def numbers(self) -> Array | None:
        """The values as floats, with NaN where missing; None unless the column is numeric."""

    @property
    @abstractmethod
    def categories(self) -> "TextColumn":
        """The groups of cases that a gate with `by` checks."""

    @property
    def slices(self) -> "TextColumn":
        """The groups of cases that a breakdown shows."""
        return self.categories

    @abstractmethod
    def take(self, cases: Array | list[int]) -> Self:
        """The column of some cases, given as a mask or as indices."""

    @abstractmethod
    def text(self, index: int) -> str: ...

    def matching(self, names: Collection[str]) -> Array:
        """Marks the cases in any of the named categories or slices."""
        marked: Array = self.categories.among(names) | self.slices.among(names)
        return marked

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self.text(at) for at in range(len(self))[index]]
        return self.text(index)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Column | list) and list(self) == list(other)


class TextColumn(Column):
    """Stores each distinct text once, and for each case the index of its text."""

    def __init__(self, names: Sequence[str], codes: Array, *, ordered: bool = False) -> None:
        self.names = names
        self.codes = codes.astype(np.min_scalar_type(len(names)))
        self._ordered = ordered

    @classmethod
    def of(cls, texts: Iterable[str]) -> "TextColumn":
        code_of: dict[str, int] = {}
        codes = [code_of.setdefault(text, len(code_of)) for text in texts]
        return cls(list(code_of), np.array(codes, np.int64))

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[str]:
        return map(self.names.__getitem__, self.codes.tolist())

    def text(self, index: int) -> str:
        name: str = self.names[self.codes.item(index)]
        return name

    def take(self, cases: Array | list[int]) -> Self:
        used, codes = np.unique(self.codes[cases], return_inverse=True)
        return type(self)([self.names[code] for code in used.tolist()], codes)

    def among(self, names: Collection[str]) -> Array:
        """Marks the cases whose text is one of `names`."""
        marked: Array = np.array([name in names for name in self.names], np.bool_)[self.codes]
        return marked

    @cached_property
    def order(self) -> list[int]:
        """The codes in the order in which their names are shown."""
        codes = list(range(len(self.names)))
        if not self._ordered:
            codes.sort(key=lambda code: natural_key(self.names[code]))
        return codes

    @property
    def ordered_names(self) -> list[str]:
        return [self.names[code] for code in self.order]

    def groups(self, within: Array) -> Iterator[tuple[str, Array]]:
        """Each name in order, with a mask of the cases among `within` that have it."""
        sizes = np.bincount(self.codes[within], minlength=len(self.names))
        for code in self.order:
            if sizes[code]:
                yield self.names[code], (self.codes == code) & within

    @cached_property
    def numbers(self) -> Array | None:
        if not any(self.names) or not all(_NUMBER.fullmatch(name) for name in self.names if name):
            return None
        values: Array = np.array([float(name or "nan") for name in self.names])[self.codes]
        return values

    @property
    def categories(self) -> "TextColumn":
        return self

    @cached_property
    def slices(self) -> "TextColumn":
        """Thirds for a measured quantity. Whole numbers that many cases share are names."""
        distinct = len(self.names)
        if distinct <= MOST_LONE_VALUES or self.numbers is None:
            return self
        is_whole = not np.nan_to_num(self.numbers % 1).any()
        if is_whole and distinct <= min(MOST_TAG_VALUES, len(self) // 2):
            return self
        return thirds(self.numbers)


class NumberColumn(Column):
    """A quantity computed for each case, such as the area of its reference."""

    def __init__(self, values: Array) -> None:
        self._values = np.asarray(values, np.float64)

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[str]:
        # Equal numbers share one text, which is made once.
        distinct, codes = np.unique(self._values, return_inverse=True)
        texts = [_number_or_blank(value) for value in distinct.tolist()]
        return map(texts.__getitem__, codes.tolist())

    def text(self, index: int) -> str:
        return _number_or_blank(self._values.item(index))

    def take(self, cases: Array | list[int]) -> Self:
        return type(self)(self._values[cases])

    @property
    def numbers(self) -> Array:
        return self._values

    @cached_property
    def categories(self) -> TextColumn:
        return thirds(self._values)


def number_text(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(value + 0.0).removesuffix(".0")


def _number_or_blank(value: float) -> str:
    return "" if math.isnan(value) else number_text(value)


def thirds(numbers: Array) -> TextColumn:
    """Up to three ranges with equal shares of the cases. Equal numbers always stay together."""
    missing = np.isnan(numbers)
    rising = np.sort(numbers[~missing])
    if not len(rising):
        return TextColumn([""], np.zeros(len(numbers), np.int64))
    tops = np.unique([rising[(len(rising) * third - 1) // 3] for third in (1, 2, 3)])
    bottoms = rising[[0, *np.searchsorted(rising, tops[:-1], side="right")]]
    names = []
    for bottom, top in zip(bottoms.tolist(), tops.tolist(), strict=True):
        names.append(" to ".join(map(number_text, dict.fromkeys((bottom, top)))))
    # NaN sorts after every number, so missing values get the code after the last range.
    codes = np.searchsorted(tops, numbers)
    return TextColumn([*names, ""] if missing.any() else names, codes, ordered=True)


@dataclass(frozen=True, eq=False)
class CaseTable(Mapping[str, Column]):
    """Columns by name, each with one value per case, and which cases belong together."""

    columns: Mapping[str, Column] = field(default_factory=dict)
    identifiers: frozenset[str] = frozenset(PHOTO_TAGS)
    """The columns that name or describe single cases. They are never sliced unasked, or cut."""
    group: str | None = None
    """The column whose equal values mark dependent cases, such as a sequence or a patient."""
    attributes: tuple[str, ...] = ()
    """The columns that were computed from the pixels, and not given by the user."""

    @classmethod
    def of(cls, tags: Mapping[str, Iterable[str]], *, free_text: Iterable[str] = ()) -> "CaseTable":
        columns = {name: TextColumn.of(texts) for name, texts in tags.items()}
        return cls(columns, identifiers=frozenset((*PHOTO_TAGS, *free_text)))

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)

    def row(self, index: int) -> dict[str, str]:
        return {name: column.text(index) for name, column in self.columns.items()}

    def take(self, cases: Array | list[int]) -> "CaseTable":
        """The table of some cases, given as a mask or as indices."""
        columns = {name: column.take(cases) for name, column in self.columns.items()}
        return replace(self, columns=columns)

    def with_attributes(self, attributes: Mapping[str, Column]) -> "CaseTable":
        """Adds computed columns. A tag of the same name wins."""
        added = {name: column for name, column in attributes.items() if name not in self.columns}
        return replace(
            self, columns={**self.columns, **added}, attributes=(*self.attributes, *added)
        )

    def without_attributes(self) -> "CaseTable":
        columns = {name: each for name, each in self.columns.items() if name not in self.attributes}
        return replace(self, columns=columns, attributes=())

    def slices(self, name: str) -> TextColumn:
        """The groups by which a column breaks figures down."""
        column = self.columns[name]
        if name in self.identifiers or name == self.group:
            return column.categories
        return column.slices

    def group_numbers(self, photo_hashes: Array) -> Array:
        """A number for each case, shared by cases that are not independent, in order of first use.

        Cases belong together by their `group`, else by their `image_id`, else by the hash of their
        photo (a row of zeros if there is none). A case with none of these stands alone.
        """
        cases = len(photo_hashes)
        keys = np.arange(cases)
        has_photo = photo_hashes.any(axis=1)
        hashes = np.ascontiguousarray(photo_hashes[has_photo]).view("V32").ravel()
        keys[has_photo] = cases + np.unique(hashes, return_inverse=True)[1]
        for offset, name in enumerate(("image_id", self.group), start=2):
            if name is not None and name in self.columns:
                column = self.columns[name].categories
                named = ~column.among([""])
                keys[named] = offset * cases + column.codes[named].astype(np.int64)
        _, first_use, numbers = np.unique(keys, return_index=True, return_inverse=True)
        ranks: Array = np.argsort(np.argsort(first_use))[numbers]
        return ranks
