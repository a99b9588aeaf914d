"""JSON as editors and scripts save it."""

import json
from pathlib import Path
from typing import Any

import msgspec

from segviewer.model.problem import Problem
from segviewer.sources.place import Place
from segviewer.sources.text_files import decode_text, encoding_warnings
from segviewer.support.errors import InputError, os_reason

MAX_ANNOTATION_BYTES = 4 << 30
EXPORT_AGAIN = "Correct it, or export it again."


def read_annotation_bytes(path: Path) -> bytes:
    """Errors do not name the file: callers know it by a better name."""
    try:
        if path.stat().st_size > MAX_ANNOTATION_BYTES:
            raise InputError(
                f"It is over the limit of {MAX_ANNOTATION_BYTES >> 30} GiB a file.", "Split it."
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(
            f"It cannot be read: {os_reason(error)}.", "Check its name and permissions."
        ) from error


def read_source_text(place: Place, problems: list[Problem]) -> str:
    """The text of a source that is one file. A guess at its encoding is added to `problems`."""
    data = read_annotation_bytes(place.path)
    text = decode_text(data)
    if not text.isascii():
        problems += encoding_warnings(place.path, source=place.name, label=place.label)
    return text


def parse_json(data: bytes, schema: Any = Any, what: str = "JSON") -> Any:
    """The value in a JSON file's bytes, as the type `schema`. `what` names that type in errors."""
    return parse_json_text(decode_text(data), schema, what)


def parse_json_text(text: str | bytes, schema: Any = Any, what: str = "JSON") -> Any:
    """The value in text, or in UTF-8 bytes cut from a file that was already decoded."""
    try:
        try:
            return msgspec.json.decode(text, type=schema, strict=False)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            return msgspec.json.decode(_from_python_dialect(text), type=schema, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"It is not {what}: {mismatch_text(error)}.", EXPORT_AGAIN) from error
    except RecursionError as error:
        raise InputError("It is nested too deeply.", EXPORT_AGAIN) from error
    except ValueError as error:
        raise InputError(f"It is not valid JSON: {error}.", EXPORT_AGAIN) from error


def _from_python_dialect(text: str | bytes) -> bytes:
    """Standard JSON from what scripts write: NaN becomes null, and JSON Lines become a list."""
    try:
        value = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        lines = [line for line in error.doc.splitlines() if line.strip()]
        if error.msg != "Extra data" or not all(line.lstrip().startswith("{") for line in lines):
            raise
        value = [json.loads(line) for line in lines]
    return msgspec.json.encode(value)


def mismatch_text(error: Exception) -> str:
    text = str(error).replace("`$.", "`").replace(" - at `", " at `")
    return text[:1].lower() + text[1:200]
