"""Class lists and colour tables, in the layouts that data sets and tools ship them in."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from segviewer.model.config import ClassSpec
from segviewer.sources.json_files import parse_json, read_annotation_bytes
from segviewer.sources.place import naming
from segviewer.sources.text_files import decode_text, separator_of
from segviewer.support.errors import InputError

IGNORE_LABEL = "__ignore__"
_REMEDY = "List a class on each line, as `name`, `id name` or `R G B name`."
_MAX_YAML_BYTES = 1 << 20
_MOST_TITLE_LINES = 10
_NUMBER = r"([0-9]{1,9})"
_RGB = r"([0-9]{1,3})[\s,;]+([0-9]{1,3})[\s,;]+([0-9]{1,3})"
_LINE_FORMS = (
    (re.compile(rf"{_RGB}(?:[\s,;]+(.*))?"), ("r", "g", "b", "name")),
    (re.compile(rf"{_NUMBER}[\s,;:]+(\D.*?)[\s,;:]+{_RGB}"), ("id", "name", "r", "g", "b")),
    (re.compile(rf"(.+?)[\s,;:]+{_RGB}(?::.*)?"), ("name", "r", "g", "b")),
    (re.compile(rf"{_NUMBER}[\s,;:=]+(.+)"), ("id", "name")),
    (re.compile(rf"(.+?)\s*[,;:=\t]\s*{_NUMBER}"), ("name", "id")),
    (re.compile(r"(.+)"), ("name",)),
)
_COLUMNS = {
    "id": ("id", "idx", "index", "class_id", "label_id", "category_id", "value", "pixel_value"),
    "name": ("name", "class", "class_name", "class_names", "label", "category", "readable"),
    "r": ("r", "red"), "g": ("g", "green"), "b": ("b", "blue"), "color": ("color", "colour", "hex"),
}  # fmt: skip
_FIELD_OF = {column: field for field, columns in _COLUMNS.items() for column in columns}

_Row = dict[str, Any]


@dataclass(frozen=True)
class ClassFile:
    classes: dict[int, ClassSpec]
    is_numbered: bool
    """Whether the file gives ids, rather than only an order."""


def read_class_file(path: Path) -> ClassFile:
    with naming(path):
        data, extension = read_annotation_bytes(path), path.suffix.lower()
        if extension == ".json":
            return _table(_structured_rows(parse_json(data)))
        if extension in (".yaml", ".yml"):
            # YOLO's numbers leave no room for a background, as a plain list does not.
            return ClassFile(_table(_structured_rows(_yaml_names(data))).classes, False)
        return _table(_text_rows(decode_text(data), is_table=extension in (".csv", ".tsv")))


def _yaml_names(data: bytes) -> Any:
    import yaml

    try:
        if len(data) > _MAX_YAML_BYTES:
            raise ValueError("it is too long")
        text = decode_text(data)
        # Aliases can make a few lines stand for gigabytes.
        if sum(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)) > 8:
            raise ValueError("it has too many aliases")
        document = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        reason = " ".join(str(error).split())[:200]
        raise InputError(f"It is not usable YAML: {reason}.", "Correct it.") from error
    if not isinstance(document, dict) or "names" not in document:
        raise InputError("It has no `names`.", "List the classes under `names`.")
    return document["names"]


def _structured_rows(value: Any) -> list[_Row]:
    for key in ("id2label", "categories", "classes", "labels", "names"):
        if isinstance(value, dict) and isinstance(value.get(key), dict | list):
            value = value[key]
    if isinstance(value, list):
        return [_fields(each) if isinstance(each, dict) else {"name": each} for each in value]
    if not isinstance(value, dict):
        return []
    rows = []
    for key, entry in value.items():
        own = {"id": key} if key.isdecimal() else {"name": key}
        if isinstance(entry, dict):
            rows.append(own | _fields(entry))
        elif color_text(entry):
            rows.append({"name": key, "color": entry} | own)
        else:
            rows.append(own | {"name" if "id" in own else "id": entry})
    return rows


def _fields(record: dict[str, Any]) -> _Row:
    named = ((re.sub(r"\W+", "_", key.strip().lower()), value) for key, value in record.items())
    return {_FIELD_OF[key]: value for key, value in reversed(list(named)) if key in _FIELD_OF}


def _text_rows(text: str, *, is_table: bool) -> list[_Row]:
    lines = [line.strip() for line in text.splitlines()]
    lines = [line for line in lines if line.strip(",;") and not line.startswith("#")]
    if any(len(line) > 1000 for line in lines):
        return []
    for start, line in enumerate(lines[: _MOST_TITLE_LINES + 1]):
        rows = csv.reader(lines[start:], delimiter=separator_of(line), skipinitialspace=True)
        header = next(rows)
        known = _fields(dict.fromkeys(header))
        # In a plain list, a lone word such as "label" is a class and not a header.
        is_only_column = is_table and start == 0 and len(header) == len(known) == 1
        if is_only_column and "name" not in known:
            raise InputError("It has no column of names.", "Add one, with the header `name`.")
        if is_only_column or (len(known) > 1 and "name" in known):
            return [_fields(dict(zip(header, row, strict=False))) for row in rows]
    for form, fields in _LINE_FORMS:
        matches = [found for line in lines if (found := form.fullmatch(line))]
        if len(matches) == len(lines):
            return [dict(zip(fields, found.groups(), strict=True)) for found in matches]
    return []


def _table(rows: list[_Row]) -> ClassFile:
    rows = [row for row in rows if row.get("name") != IGNORE_LABEL]
    classes: dict[int, ClassSpec] = {}
    for position, row in enumerate(rows):
        number, name = row.get("id", position), row.get("name") or f"class {position}"
        is_id = isinstance(number, int | str) and re.fullmatch(_NUMBER, str(number).strip())
        if not is_id or not isinstance(name, str | int) or not row:
            raise InputError(f"Its entry {position + 1} is not an id and a name.", _REMEDY)
        if int(number) in classes:
            raise InputError(f"It lists the id {number} twice.", "Give each class its own id.")
        classes[int(number)] = ClassSpec(str(name).strip(), _color(row))
    if not classes:
        raise InputError("It lists no classes.", _REMEDY)
    return ClassFile(classes, "id" in rows[0])


def _color(row: _Row) -> str | None:
    parts = [str(row.get(channel)).strip() for channel in "rgb"]
    if all(re.fullmatch("[0-9]{1,3}", part) for part in parts):
        return color_text([int(part) for part in parts])
    return color_text(row.get("color"))


def color_text(color: Any) -> str | None:
    """A colour as `#rrggbb`, from that or from a list of three bytes; None for anything else."""
    is_rgb = isinstance(color, list) and len(color) == 3
    if is_rgb and all(type(part) is int and 0 <= part < 256 for part in color):
        return "#" + bytes(color).hex()
    is_hex = isinstance(color, str) and len(color) == 7 and color[0] == "#"
    return color if is_hex and set(color[1:].lower()) <= set("0123456789abcdef") else None
