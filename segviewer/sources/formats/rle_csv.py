"""Kaggle's run-length tables: a row for each mask, as pairs of a first pixel and a length."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import msgspec
import numpy as np

from segviewer.model.case import Locator
from segviewer.model.config import ClassSpec
from segviewer.model.results import unknown_name
from segviewer.pixels import Array
from segviewer.pixels.decode import Raster
from segviewer.sources.classes import SourceClasses
from segviewer.sources.drawing import (
    NO_LABEL,
    BadShape,
    Canvas,
    Frame,
    Legend,
    Patch,
    Size,
    frame_size,
    picture_key,
)
from segviewer.sources.folder import refusal
from segviewer.sources.formats.base import Format
from segviewer.sources.formats.glance import Glance
from segviewer.sources.formats.shapes import SHAPE_OPTIONS, Shapes
from segviewer.sources.json_files import EXPORT_AGAIN, read_source_text
from segviewer.sources.place import Place, naming
from segviewer.sources.text_files import separator_of
from segviewer.support.errors import InputError

_DIRECTIONS = {"columns": "down the columns", "rows": "along the rows"}
# Column names are compared in lower case, without separators.
_ID_WITH_CLASS = ("imageidclassid", "imagelabel")
_CERTAIN_RUNS = ("encodedpixels", "rlemask", "maskrle", "rle")
_COLUMNS = {
    "image": ("imageid", "img", "image", "filename", *_ID_WITH_CLASS, "id"),
    "runs": (*_CERTAIN_RUNS, "segmentation", "annotation", "encoding", "predicted", "mask"),
    "class": ("classid", "class", "classname", "category", "categoryid", "label", "celltype"),
    "width": ("width", "imgwidth", "imagewidth"),
    "height": ("height", "imgheight", "imageheight"),
}
_NO_MASK = ("", "-1", "nan", "na", "n/a", "null", "none")
_RUNS = re.compile(r"[0-9]+ [0-9]+ [0-9]+ [0-9]+")
_TOTALS = ("total", "grand total", "sum")
_LINES_ABOVE_HEADER = 20
_SPREADSHEET_CELL_LIMIT = 32_767
_CLEARLY_ROUGHER = 3


class _Header(NamedTuple):
    line: int
    """How many lines stand above it."""
    separator: str
    names: list[str]
    columns: dict[str, int]
    """The position of each part that was found."""


class _Mask(msgspec.Struct, array_like=True):
    class_name: str
    runs: str


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _find_header(text: str, chosen: Mapping[str, str]) -> _Header | None:
    """The first line that names a column of pictures and one of runs."""
    for number, line in enumerate(re.split("\r\n|\r|\n", text[: 1 << 16])[:_LINES_ABOVE_HEADER]):
        separator = separator_of(line[:1000])
        names = [_plain(name) for name in next(csv.reader([line], delimiter=separator), [])]
        columns = {}
        for part, usual in _COLUMNS.items():
            wanted = (_plain(chosen[part]),) if part in chosen else usual
            if found := [name for name in wanted if name in names]:
                columns[part] = names.index(found[0])
        if columns.keys() >= {"image", "runs", *chosen}:
            return _Header(number, separator, names, columns)
    return None


@contextmanager
def _cells_up_to(length: int) -> Iterator[None]:
    """The runs of a large mask exceed the csv module's limit, which the whole process shares."""
    before = csv.field_size_limit()
    csv.field_size_limit(min(max(before, length), 2**31 - 1))
    try:
        yield
    finally:
        csv.field_size_limit(before)


class RunLengthTable(Shapes):
    """The rows of one table, by picture."""

    def __init__(self, place: Place) -> None:
        super().__init__(place)
        self.rule = (
            "Run-length CSV: pairs of a first pixel, counted from 1, and a length, "
            f"{_DIRECTIONS[place.spec.order or 'columns']}; smaller masks cover larger ones"
        )
        self._masks: dict[str, list[_Mask]] = {}
        self.keys = self._masks.keys()
        self.sizes: dict[str, Size] = {}
        with naming(place.path):
            self._read(read_source_text(place, self.problems))
        names = {mask.class_name for masks in self._masks.values() for mask in masks}
        self.classes = SourceClasses(
            {name: ClassSpec(name) for name in sorted(names)},
            own_ids={name: int(name) for name in names if _whole_number(name) is not None},
        )

    def _read(self, text: str) -> None:
        for part in self.place.spec.fields:
            if part not in _COLUMNS:
                raise unknown_name("field of a run-length table", part, list(_COLUMNS))
        header = _find_header(text, self.place.spec.fields)
        if header is None:
            raise InputError(
                "No header line names its columns of pictures and of run lengths.",
                'Name them on its source, as in `fields = { image = "id", runs = "pixels" }`.',
            )
        lines = io.StringIO(text, newline=None).readlines()[header.line + 1 :]
        rows = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
        with _cells_up_to(len(text)):
            try:
                for cells in rows:
                    self._add_row(header.line + 1 + rows.line_num, cells, header)
            except csv.Error as error:
                cause = f"Line {header.line + 1 + rows.line_num} is not valid CSV: {error}."
                raise InputError(cause, EXPORT_AGAIN) from error

    def _add_row(self, line: int, cells: list[str], header: _Header) -> None:
        cells = [cell.strip() for cell in cells]
        if not any(cells) or [_plain(cell[:80]) for cell in cells] == header.names:
            return
        if any(cells[len(header.names) :]) or len(cells) <= max(header.columns.values()):
            self._skip(line, f"it has {len(cells)} cells, and the header {len(header.names)}")
            return
        row = {part: cells[position] for part, position in header.columns.items()}
        name, class_name = row["image"], row.get("class", "")
        if header.names[header.columns["image"]] in _ID_WITH_CLASS:
            name, _, class_name = name.rpartition("_")
        if not (key := picture_key(name)):
            self._skip(line, "it names no picture")
            return
        has_mask = row["runs"].lower() not in _NO_MASK
        if name.lower() in _TOTALS and not has_mask:
            self._warn(f"Line {line} was skipped: it looks like a total.", "Remove it.")
            return
        masks = self._masks.setdefault(key, [])
        if has_mask:
            class_id = _whole_number(class_name)
            class_name = class_name if class_id is None else str(class_id)
            masks.append(_Mask(class_name or NO_LABEL, row["runs"]))
        width, height = (_whole_number(row.get(side, "")) for side in ("width", "height"))
        if width and height and self.sizes.setdefault(key, (width, height)) != (width, height):
            self._warn(f"Line {line} gives {key} another size than an earlier line.", EXPORT_AGAIN)

    def _warn(self, cause: str, remedy: str) -> None:
        self.problems.append(self.place.problem(self.place.label, cause, remedy))

    def _skip(self, line: int, why: str) -> None:
        cause = f"Line {line} was skipped: {why}."
        self.problems.append(self.place.problem(self.place.label, cause, EXPORT_AGAIN, "error"))

    def locate(self, key: str, legend: Legend, frame: Callable[[], Frame]) -> Locator | None:
        if key not in self._masks:
            return None
        label, masks = f"{self.place.label}#{key}", self._masks[key]
        try:
            size = self.sizes.get(key) or frame_size(frame())
        except InputError as error:
            return refusal(label, error.cause, error.remedy)
        detail = size, legend.only(mask.class_name for mask in masks), self.place.spec.order
        return Locator(label, content=msgspec.json.encode(masks), detail=detail, decode=_decode)


def _whole_number(cell: str) -> int | None:
    """Pandas writes a column of whole numbers as 1.0, 2.0 when some of its cells are empty."""
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return None
    # Python would read the class 1_2 as twelve.
    is_plain = number.is_integer() and 0 <= number < 2**31 and "_" not in cell
    return int(number) if is_plain else None


def _decode(data: bytes, locator: Locator) -> Raster:
    (width, height), legend, order = locator.detail
    canvas = Canvas(width, height, legend)
    roughness = dict.fromkeys(_DIRECTIONS, 0)

    def draw(runs: str) -> Patch:
        starts, ends = _runs(runs, width * height)
        line = width if order == "rows" else height
        first = int(starts[0]) // line
        flat = _filled(starts - first * line, ends - first * line, line)
        if order is None:
            roughness["columns"] += _differences(flat, height)
            roughness["rows"] += _differences(flat, width)
        lines = flat.reshape(-1, line)
        return Patch(0, first, lines) if order == "rows" else Patch(first, 0, lines.T)

    for number, mask in enumerate(msgspec.json.decode(data, type=list[_Mask]), 1):
        what = f"Mask {number} of this picture"
        canvas.add(what, mask.class_name, 0, draw, mask.runs)
        if len(mask.runs) == _SPREADSHEET_CELL_LIMIT:
            cause = f"{what} is as long as a spreadsheet's cell can be, so it may be cut short."
            canvas.warn(cause, "Use the file as it was before a spreadsheet saved it.")
    if roughness["columns"] > _CLEARLY_ROUGHER * roughness["rows"]:
        canvas.warn(
            "Its runs make stripes down the columns, and solid shapes along the rows.",
            'Set `order = "rows"` on its source; `order = "columns"` keeps this reading.',
        )
    return canvas.finish("run lengths")


def _runs(text: str, pixels: int) -> tuple[Array, Array]:
    """Where each run starts and ends, counted from 0 and in rising order."""
    try:
        numbers = np.array(text.strip("[]").replace(",", " ").split(), np.int64)
    except (ValueError, OverflowError) as error:
        raise BadShape("its runs are not whole numbers") from error
    if len(numbers) % 2 or not len(numbers):
        raise BadShape("its runs do not come in pairs")
    starts, lengths = numbers[::2] - 1, numbers[1::2]
    if starts.min() < 0 or lengths.min() < 0:
        raise BadShape("a run starts before pixel 1 or has a negative length")
    if numbers.max() > pixels or (starts + lengths).max() > pixels:
        raise BadShape(f"a run ends beyond the picture's {pixels:,} pixels")
    ends = starts + lengths
    if (starts[1:] < ends[:-1]).any():
        raise BadShape("its runs overlap or go backwards, as offsets from the run before would")
    return starts, ends


def _filled(starts: Array, ends: Array, line: int) -> Array:
    """The pixels in the order of the runs, up to the end of the last line that they touch."""
    length = -(-int(ends[-1]) // line) * line
    edges = np.concatenate([[0], np.column_stack([starts, ends]).ravel(), [length]])
    return np.repeat(np.arange(len(edges) - 1) % 2 == 1, np.diff(edges))


def _differences(flat: Array, line: int) -> int:
    """How many pixels differ from their neighbour in the next line, if lines are this long."""
    shared = np.count_nonzero(flat[line:] & flat[:-line])
    return 2 * int(np.count_nonzero(flat) - shared)


def _is_run_length_table(glance: Glance) -> bool:
    # A competition's sample submission holds placeholders, not a model's output.
    if _plain(glance.path.stem) == "samplesubmission":
        return False
    header = _find_header(glance.text, {})
    if header is None:
        return False
    return header.names[header.columns["runs"]] in _CERTAIN_RUNS or bool(_RUNS.search(glance.text))


FORMAT = Format(
    name="rle-csv",
    title="run-length CSV",
    open=RunLengthTable,
    options=SHAPE_OPTIONS | {"fields", "order"},
    extensions=(".csv", ".tsv"),
    recognise=_is_run_length_table,
)
