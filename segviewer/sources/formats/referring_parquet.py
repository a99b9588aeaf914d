"""Commands in Parquet files laid out as Hugging Face does: pictures are `{bytes, path}` cells."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from segviewer.model.case import Locator
from segviewer.sources.folder import below, printable
from segviewer.sources.formats.base import Content, Format
from segviewer.sources.formats.glance import GLANCE_BYTES
from segviewer.sources.formats.instance_maps import RULE
from segviewer.sources.formats.parquet_features import schema_features, with_class_names
from segviewer.sources.formats.referring import COMMAND_OPTIONS, Commands, command_opener
from segviewer.sources.formats.referring_fields import USUAL_NAMES, Fields
from segviewer.sources.formats.referring_rows import Row, add_rows
from segviewer.sources.json_files import MAX_ANNOTATION_BYTES
from segviewer.sources.place import Place, naming
from segviewer.support.errors import InputError
from segviewer.support.extras import require_extra

_PICTURES = ("image", "instance_map")
_IDS = ("targets", "image_id", "command_id", "case_id", "pair")
_SHARD = re.compile(r"(.+?)-[0-9]{5}-of-[0-9]{5}.*")
_SPLIT = re.compile(r"train(ing)?|val(id(ation)?)?|dev|test(ing)?")
_FETCH_AGAIN = "Download or write it again."


@contextmanager
def _opened(path: str) -> Iterator[Any]:
    require_extra("parquet", "Reading Parquet needs pyarrow, which is not installed.")
    import pyarrow
    from pyarrow import parquet

    try:
        # Given a name, pyarrow would take some for the address of a remote store.
        with open(path, "rb") as file:
            yield parquet.ParquetFile(file)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        reason = " ".join(str(getattr(error, "strerror", None) or error).split())[:160]
        cause = f"It cannot be read as Parquet: {reason.rstrip('.')}."
        raise InputError(cause, _FETCH_AGAIN) from error


def read_command_parquet(place: Place) -> Commands:
    """One file, or a folder of shards. No picture is read until its case is."""
    commands, fields, rows = Commands(place, RULE), Fields(place.spec.fields), list[Row]()
    shards = {
        below(place.label, name): place.path / name
        for name in sorted(place.files)
        if name.lower().endswith(".parquet")
    }
    for label, path in (shards or {place.label: place.path}).items():
        name = printable(path.relative_to(place.path).as_posix() if shards else path.name)
        with naming(path), _opened(str(path)) as file:
            rows += _rows(file, path, label, name.rpartition(".")[0], fields, bool(shards))
    add_rows(commands, rows)
    return commands


def _columns(schema: Any, fields: Fields) -> tuple[list[str], list[str]]:
    """The columns to read now, and those that hold pictures."""
    named = {part: fields.name_in(schema.names, part) for part in USUAL_NAMES}
    needed = ["instance_map", *(part for part in _PICTURES if part in fields.chosen)]
    for part in needed + ["commands"] * (not named["text"]):
        if not named[part]:
            raise InputError(
                f"It has no column `{fields.chosen.get(part, part)}`; its columns are: "
                f"{', '.join(schema.names[:30])}.",
                f'Set `fields = {{ {part} = "..." }}` on its source to the right one.',
            )
    if len(set(schema.names)) < len(schema.names):
        raise InputError("Two of its columns have the same name.", "Rename one of them.")
    pictures = [name for part in _PICTURES if (name := named[part])]
    embedded = [name for name in pictures if "string" not in str(schema.field(name).type)[:12]]
    wanted = {*filter(None, named.values()), *{"id"}.intersection(schema.names)}
    return sorted(wanted - set(embedded)), embedded


def _rows(
    file: Any, path: Path, label: str, name: str, fields: Fields, is_shard: bool
) -> Iterator[Row]:
    columns, embedded = _columns(file.schema_arrow, fields)
    number, split = 0, _split_of(path)
    features = schema_features(file.schema_arrow.metadata)
    ids = {"id", *(key for part in _IDS for key in fields.names_of(part))}
    for group in range(file.num_row_groups):
        linked = {column: _linked_cells(file, group, column) for column in embedded}
        for at, stored in enumerate(_read_group(file, group, columns).to_pylist()):
            number += 1
            record = with_class_names(stored, features, kept=ids)
            for column in embedded:
                record[column] = linked[column].get(at) or Locator(
                    f"{label}#{number}.{column}",
                    str(path),
                    detail=(group, at, column),
                    fetch=_fetch_cell,
                )
            where = f"Row {number} of {label}" if is_shard else f"Row {number}"
            yield Row(where, record, path.parent, f"{name}-{number}", split)


def _linked_cells(file: Any, group: int, column: str) -> dict[int, dict[str, str]]:
    """The cells, by row, that hold a file's path in place of its bytes."""
    described = file.metadata.row_group(group)
    chunks = {c.path_in_schema: c for c in map(described.column, range(described.num_columns))}
    if f"{column}.path" not in chunks:
        return {}
    # The count of nulls saves reading the pictures of a column that embeds them all.
    statistics = chunks[f"{column}.bytes"].statistics if f"{column}.bytes" in chunks else None
    if statistics is not None and statistics.has_null_count and not statistics.null_count:
        return {}
    cells = _read_group(file, group, [column]).column(0).to_pylist()
    return {
        at: {"path": cell["path"]}
        for at, cell in enumerate(cells)
        if cell and cell["path"] and not cell.get("bytes")
    }


def _split_of(path: Path) -> str:
    if shard := _SHARD.fullmatch(path.stem):
        return printable(shard[1])
    return next(filter(_SPLIT.fullmatch, (path.stem, path.parent.name)), "")


def _read_group(file: Any, group: int, columns: list[str]) -> Any:
    described = file.metadata.row_group(group)
    chunks = map(described.column, range(described.num_columns))
    wanted = (each for each in chunks if each.path_in_schema.partition(".")[0] in columns)
    if sum(each.total_uncompressed_size for each in wanted) > MAX_ANNOTATION_BYTES:
        raise InputError(
            f"One of its row groups is over the limit of {MAX_ANNOTATION_BYTES >> 30} GiB.",
            "Write it again with a smaller `row_group_size`.",
        )
    return file.read_row_group(group, columns, use_threads=False)


# Parquet is read a row group at a time, and neighbouring cases lie in the same one.
@lru_cache(4)
def _cells(path: str, stamp: tuple[int, ...], group: int, column: str) -> Any:
    with _opened(path) as file:
        if group >= file.num_row_groups or column not in file.schema_arrow.names:
            return ()
        return _read_group(file, group, [column]).column(0)


def _fetch_cell(locator: Locator) -> bytes:
    # A target's detail starts with that of its instance map.
    group, at, column = locator.detail[0] if locator.decode else locator.detail
    status = os.stat(locator.path)
    stamp = status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino
    cells = _cells(locator.path, stamp, group, column)
    if at >= len(cells):
        raise InputError("It changed after the corpus was opened.", "Reload the corpus.")
    try:
        value = cells[at].as_py()
        value = value.get("bytes") if isinstance(value, dict) else value
        return value if isinstance(value, bytes) else _as_array_file(value)
    except (ValueError, OverflowError) as error:
        raise InputError(
            "This cell holds no picture.",
            "Store the image file's bytes in it, or make the column one of paths.",
        ) from error


def _as_array_file(rows: Any) -> bytes:
    """An instance map may be stored as a list of rows of ids."""
    ids, file = np.array(rows), io.BytesIO()
    if ids.ndim != 2:
        raise ValueError("not a grid")
    np.save(file, ids, allow_pickle=False)
    return file.getvalue()


def holds_command_columns(path: Path) -> bool:
    """Parquet names its columns at its end, in plain text, so this needs no pyarrow."""
    try:
        with open(path, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - GLANCE_BYTES))
            end = file.read()
    except OSError:
        return False
    return b"instance_map" in end or b"commands_json" in end


def _is_folder_of_shards(folder: Path, files: list[str]) -> bool:
    return sum(name.lower().endswith(".parquet") for name in files) * 2 > len(files)


FORMAT = Format(
    name="parquet",
    title="Parquet",
    open=command_opener(read_command_parquet),
    options=COMMAND_OPTIONS,
    content=Content.COMMANDS,
    extensions=(".parquet",),
    recognise=lambda glance: True,
    recognise_folder=_is_folder_of_shards,
    reads_folder=True,
)
