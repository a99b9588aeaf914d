"""Commands from rows: each row is a picture with its commands, or a single command."""

import os
import posixpath
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from segviewer.model.case import CREDIT_TAGS, Locator
from segviewer.model.referring import (
    COMMAND_TAG,
    FAMILY_TAG,
    IMAGE_TAG,
    PAIR_TAG,
    RENDER_STYLE_TAG,
)
from segviewer.model.results import SPLIT_TAG
from segviewer.sources.drawing import picture_key
from segviewer.sources.formats.base import Content, Format
from segviewer.sources.formats.glance import Glance
from segviewer.sources.formats.instance_maps import RULE, target_locator
from segviewer.sources.formats.referring import COMMAND_OPTIONS, Command, Commands, command_opener
from segviewer.sources.formats.referring_fields import BadRecord, Fields, Record
from segviewer.sources.json_files import parse_json_text, read_source_text
from segviewer.sources.pairing import tails
from segviewer.sources.place import Place, naming
from segviewer.support.errors import InputError

_SET_FIELDS = "Correct it, or name its keys with `fields` on its source; see docs/referring.md."
_INHERITED = (FAMILY_TAG, RENDER_STYLE_TAG, SPLIT_TAG, *CREDIT_TAGS)


class Row(NamedTuple):
    where: str
    record: Record
    """A picture is a path, or a Locator where the file holds it."""
    folder: Path
    """What its paths are relative to."""
    name: str = ""
    """Its picture's id, if the record gives none and names no file."""
    split: str = ""


def read_command_lines(place: Place) -> Commands:
    """JSON Lines, or one JSON list of the same records."""
    commands = Commands(place, RULE)
    with naming(place.path):
        text = read_source_text(place, commands.problems)
        records = parse_json_text(text, list) if text.lstrip().startswith("[") else None
    numbered = [(f"Record {at}", record) for at, record in enumerate(records or (), 1)]
    # Not `splitlines`, which also breaks at characters that JSON allows inside text.
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n") if records is None else []
    for number, line in enumerate(lines, 1):
        try:
            numbered += [(f"Line {number}", parse_json_text(line))] if line.strip() else []
        except InputError as error:
            commands.skip(f"Line {number}", _clause(error))
    add_rows(commands, [Row(where, record, place.path.parent) for where, record in numbered])
    return commands


def _clause(error: InputError) -> str:
    return error.cause[0].lower() + error.cause[1:].rstrip(".")


def add_rows(commands: Commands, rows: Sequence[Row]) -> None:
    reader = _RowReader(commands, rows)
    for row in rows:
        try:
            reader.add(row)
        except BadRecord as error:
            commands.skip(row.where, str(error), _SET_FIELDS)


class _RowReader:
    def __init__(self, commands: Commands, rows: Sequence[Row]) -> None:
        self._commands, self._place = commands, commands.place
        self._fields = Fields(self._place.spec.fields)
        self._maps: dict[str, list[Locator]] = {}
        self._numbers = Counter[str]()
        names = (self._file_name(row.record) for row in rows if isinstance(row.record, dict))
        self._shared_folder = _shared_folder(filter(None, names))

    def _file_name(self, record: Record) -> str:
        paths = (self._fields.value(record, part) for part in ("image", "instance_map"))
        return next((picture_key(path) for path in paths if isinstance(path, str) and path), "")

    def add(self, row: Row) -> None:
        record, fields = row.record, self._fields
        if not isinstance(record, dict):
            raise BadRecord("it is not a JSON object")
        listed = self._listed_commands(record)
        picture = (fields.text if listed is None else fields.own_id)(record, "image_id")
        picture = picture or self._file_name(record).removeprefix(self._shared_folder) or row.name
        photo, instance_map = (self._picture(row, part) for part in ("image", "instance_map"))
        if instance_map is None:
            raise fields.lacking(record, "instance_map")
        # With a row for each command, every row embeds a copy of the picture in a cell of its own.
        files = [at for at in (photo, instance_map) if at and not (at.fetch and listed is None)]
        if self._maps.setdefault(picture, files) != files:
            raise BadRecord(f"an earlier row has its picture's id, {picture}, for other files")
        if photo:
            self._commands.photos.setdefault(picture, photo)
        tags = {SPLIT_TAG: row.split} | self._tags(record) | {IMAGE_TAG: picture}
        for number, command in enumerate([record] if listed is None else listed, 1):
            where = row.where if listed is None else f"{row.where}, command {number},"
            self._numbers[picture] += 1
            try:
                self._add_command(where, command, command is record, tags, instance_map)
            except BadRecord as error:
                self._commands.skip(where, str(error), _SET_FIELDS)

    def _listed_commands(self, record: Record) -> list[Any] | None:
        """None where the row is itself one command."""
        listed = self._fields.value(record, "commands")
        if listed is None:
            if self._fields.value(record, "text") is None:
                raise self._fields.lacking(record, "commands")
            return None
        if isinstance(listed, str | bytes):
            try:
                listed = parse_json_text(listed)
            except InputError as error:
                raise BadRecord(f"its commands cannot be read, as {_clause(error)}") from error
        if isinstance(listed, dict):
            listed = _as_records(listed)
        if not isinstance(listed, list):
            raise BadRecord("its commands are not a list")
        return listed

    def _picture(self, row: Row, part: str) -> Locator | None:
        value = self._fields.value(row.record, part)
        if isinstance(value, dict) and not value.get("bytes"):
            value = value.get("path")
        if value is None or value == "" or isinstance(value, Locator):
            return value or None
        if not isinstance(value, str) or not value.isprintable():
            raise BadRecord(f"its `{part}` is not the path of a file")
        disk, relative = self._place.disk, value.replace("\\", "/")
        path = disk.once(("beside", row.folder, value), lambda: _found(relative, row, disk.root))
        self._commands.uses.add(path.parent)
        return Locator(disk.label(path), str(path))

    def _tags(self, record: Record) -> dict[str, str]:
        tags = self._fields.further_tags(record)
        tags |= {tag: text for tag in _INHERITED if (text := self._fields.text(record, tag))}
        return tags

    def _add_command(
        self, where: str, command: Any, is_row: bool, tags: dict[str, str], instance_map: Locator
    ) -> None:
        fields, picture = self._fields, tags[IMAGE_TAG]
        if not isinstance(command, dict):
            raise BadRecord("it is not a JSON object")
        if not (text := fields.text(command, "text")):
            raise fields.lacking(command, "text")
        target = partial(
            target_locator, instance_map, fields.targets(command), self._place.spec.key
        )
        whole = (fields.own_id if is_row else fields.text)(command, "case_id")
        own = fields.own_id(command, "command_id") or self._numbers[picture]
        # Files often number the pairs of each picture afresh.
        pair = fields.text(command, "pair")
        given = {COMMAND_TAG: text, PAIR_TAG: pair and f"{picture}/{pair}", IMAGE_TAG: picture}
        tags = given | tags | self._tags(command) | given
        self._commands.add(where, whole or f"{picture}-{own}", Command(picture, tags, target))


def _as_records(columns: dict[str, Any]) -> list[dict[str, Any]]:
    """The `datasets` library stores a sequence of records as a record of lists."""
    if not all(isinstance(column, list) for column in columns.values()):
        raise BadRecord("its commands are not a list")
    if len({len(column) for column in columns.values()}) > 1:
        raise BadRecord("the lists of its commands differ in length")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _found(relative: str, row: Row, root: Path) -> Path:
    """Beside the file that names it, or failing that in the corpus's folder."""
    # An absolute path may be another machine's, and then only its end can be found here.
    is_absolute = relative.startswith("/") or relative[1:3] == ":/"
    spellings = [relative, *tails(relative.lstrip("/"))] if is_absolute else [relative]
    places = [Path(os.path.normpath(at / each)) for each in spellings for at in (row.folder, root)]
    if len(set(places)) == 1:
        return places[0]
    return next(filter(os.path.exists, places), places[0])


def _shared_folder(names: Iterable[str]) -> str:
    shared = posixpath.commonpath([posixpath.dirname(name) for name in names] or [""])
    return shared and f"{shared}/"


def _is_commands(glance: Glance) -> bool:
    has_maps = glance.has_any("instance_map", "instance_map_path")
    return has_maps and not glance.has_any("segmentation")


FORMAT = Format(
    name="commands",
    title="commands",
    open=command_opener(read_command_lines),
    options=COMMAND_OPTIONS,
    content=Content.COMMANDS,
    extensions=(".json", ".jsonl"),
    recognise=_is_commands,
    assumed_for=(".json", ".jsonl"),
)
