"""Reads `cases.csv`, however a spreadsheet saved it."""

import csv
import io
import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path, PurePosixPath

from segviewer.model.case import PHOTO_TAGS
from segviewer.model.problem import Problem
from segviewer.sources.tag_spellings import near_duplicates, unify_accents
from segviewer.sources.text_files import encoding_warnings, read_text, separator_of
from segviewer.support.errors import InputError

_ID = "case_id"
_ID_CELL = re.compile(r'[,;\t|]?[ "]*case[\s_-]*id[ "]*[,;\t|]?', re.IGNORECASE)
_KNOWN = (_ID, "split", *PHOTO_TAGS)
_HEADER_SEARCH_CHARACTERS = 100_000
_ROWS_BEFORE_HEADER = 20

Tags = dict[str, Sequence[str]]


def read_case_table(path: Path, case_ids: Sequence[str]) -> tuple[Tags, list[Problem]]:
    """A column of text per tag, in the order of `case_ids`."""
    header, rows = _header_and_rows(path)
    id_column = header.index(_ID)
    find = _CaseFinder(case_ids)
    columns = {name: [""] * len(case_ids) for name in header if name and name != _ID}
    filled = [(at, columns[name]) for at, name in enumerate(header) if name in columns]
    has_row = bytearray(len(case_ids))
    problems = encoding_warnings(path, source="cases", label=path.name)

    def warn(case_id: str, cause: str, remedy: str) -> None:
        problems.append(Problem(case_id, "cases", path.name, cause, remedy, "warning"))

    for line, cells in rows:
        if len(cells) != len(header):
            cells = _fitted(cells, len(header), where=f"{path}, line {line},")
        index = find(cells[id_column])
        if index is None:
            cause = f"Line {line} names the case {cells[id_column]!r}, which has no files."
            warn("", cause, "Correct the id, or remove the row.")
        elif not has_row[index]:
            has_row[index] = True
            for at, column in filled:
                # Interning stores a repeated tag value once.
                column[index] = sys.intern(cells[at])
        elif any(column[index] != cells[at] for at, column in filled):
            raise InputError(
                f"{path}, line {line}, describes {case_ids[index]!r} again, differently.",
                "Keep one row for each case.",
            )
    for index, case_id in enumerate(case_ids):
        if not has_row[index]:
            warn(case_id, f"It has no row for {case_id!r}, which so has no tags.", "Add a row.")
    tags: Tags = {name: unify_accents(values) for name, values in columns.items()}
    return tags, [*problems, *_spelling_warnings(tags, path.name)]


def _fitted(cells: list[str], columns: int, *, where: str) -> list[str]:
    """A row with a cell for each column. Spreadsheets drop, or add, empty cells at its end."""
    if any(cells[columns:]):
        raise InputError(
            f"{where} has more cells than the header has names.",
            "Put quotes around text that holds the separator, or name the column.",
        )
    return cells + [""] * (columns - len(cells))


def _spelling_warnings(tags: Tags, file: str) -> Iterator[Problem]:
    remedy = "Spell them alike if they mean the same."
    for name, values in tags.items():
        if name in PHOTO_TAGS:
            continue
        for group in near_duplicates(values):
            cause = f"The tag {name!r} has {' and '.join(map(repr, group))}, which are kept apart."
            yield Problem("", "cases", file, cause, remedy, "warning")


def _header_and_rows(path: Path) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The rows come one at a time, each with its line number, since there may be millions."""
    text = read_text(path).replace("\xa0", " ")
    delimiter, header_at = _find_header(path, text)
    if text.count('"') % 2 and _swallows_rows(text, delimiter):
        raise InputError(f"{path} has a quote that is never closed.", "Close it, or remove it.")
    rows = _rows(path, text, delimiter)
    _, names = next(islice(rows, header_at, None))
    header = [_column_name(name) for name in names]
    for name in filter(None, header):
        if header.count(name) > 1:
            raise InputError(f"{path} has two columns named {name!r}.", "Rename one of them.")
    return header, ((line, cells) for line, cells in rows if any(cells) and cells != names)


def _rows(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, [*map(str.strip, cells)]
    except csv.Error as error:
        raise InputError(
            f"{path}, line {reader.line_num}: {error}.", "Look for an unclosed quote."
        ) from error


def _swallows_rows(text: str, delimiter: str) -> bool:
    """An unclosed quote would make one cell of the rest of the file; 5" in a cell does not."""
    try:
        for _ in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True):
            pass
    except csv.Error as error:
        return "end of data" in str(error)
    return False


def _find_header(path: Path, text: str) -> tuple[str, int]:
    """The separator, and the index of the row with a `case_id` cell; titles may stand above it."""
    start = text[:_HEADER_SEARCH_CHARACTERS]
    for cell in islice(_ID_CELL.findall(start), _ROWS_BEFORE_HEADER):
        # Other columns' names may hold commas, so only the marks around this one are sniffed.
        delimiter = separator_of(cell)
        lines = io.StringIO(start, newline="")
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        for index, row in enumerate(islice(rows, _ROWS_BEFORE_HEADER)):
            if _ID in map(_column_name, row):
                return delimiter, index
    raise InputError(
        f"{path} has no `case_id` column.",
        "Add a header row, with `case_id` over the file names (without their extension).",
    )


def _column_name(cell: str) -> str:
    """Lower case throughout, so that `Split` and `split` are one tag."""
    name = cell.strip().lower()
    underscored = re.sub(r"[\s\-]+", "_", name).replace("licence", "license")
    if underscored == "caseid":
        return _ID
    return underscored if underscored in _KNOWN else name


class _CaseFinder:
    """Finds a row's case even where a spreadsheet dropped leading zeros or kept an extension."""

    def __init__(self, case_ids: Sequence[str]) -> None:
        self._exact = {case_id: index for index, case_id in enumerate(case_ids)}
        self._numbers: dict[str, int | None] = {}
        for case_id, index in self._exact.items():
            if case_id.isdecimal():
                number = case_id.lstrip("0")
                self._numbers[number] = None if number in self._numbers else index

    def __call__(self, cell: str) -> int | None:
        if cell in self._exact:
            return self._exact[cell]
        name = unicodedata.normalize("NFC", cell).replace("\\", "/").lstrip("'")
        name = re.sub(r'^="(.*)"$', r"\1", name)
        for spelling in (name, name.removesuffix(PurePosixPath(name).suffix)):
            if spelling in self._exact:
                return self._exact[spelling]
        number = re.fullmatch(r"([0-9]+)(\.0+)?", name)
        return self._numbers.get(number[1].lstrip("0")) if number else None
