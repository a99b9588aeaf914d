"""Text files in the encodings and with the separators that editors and spreadsheets save."""

import csv
from pathlib import Path
from typing import TYPE_CHECKING

from segviewer.model.problem import Problem
from segviewer.support.errors import InputError, os_reason

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

# Latin-1 stands in for Windows-1252 where a file uses one of the five bytes that it lacks.
_LEGACY = ["cp1252", "latin_1"]
# With ASCII among them, the library stops early on plain text.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", *_LEGACY]
# In short files the library can rank a legacy or UTF-16 reading above the obvious one.
_PREFERENCE = {"ascii": -3, "utf_8": -3, "utf_16": -3, "utf_32": -3, "cp1252": -2, "latin_1": -1}
_END_OF_FILE_MARKS = "\x1a\0"
_SAVE_AS_UTF8 = "Save it as UTF-8."


def read_text(path: Path) -> str:
    """The text of a file. Errors name it by its path."""
    try:
        return decode_text(path.read_bytes())
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {os_reason(error)}.", "Check its name and permissions."
        ) from error
    except InputError as error:
        raise InputError(f"{path}: {error.cause}", error.remedy) from error


def decode_text(data: bytes) -> str:
    """The text in Unicode or Windows-1252 bytes. The machine's locale plays no part."""
    return str(_reading(data)).rstrip(_END_OF_FILE_MARKS)


def encoding_warnings(path: Path, *, source: str, label: str) -> list[Problem]:
    """A warning if a text file is not Unicode, since its encoding is then only a guess."""
    if _reading(path.read_bytes()).encoding not in _LEGACY:
        return []
    cause = "It is not Unicode, and was read as Windows-1252."
    remedy = "If its accented letters look wrong, save it as UTF-8."
    return [Problem("", source, label, cause, remedy, "warning")]


def separator_of(header: str) -> str:
    """The separator of a table's header line; a comma if the line has only one column."""
    try:
        return csv.Sniffer().sniff(header, delimiters=",;\t|").delimiter
    except csv.Error:
        return ","


def _reading(data: bytes) -> "CharsetMatch":
    import charset_normalizer  # Corpora with no text file start sooner without it.

    readings = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0)
    if not readings:
        raise InputError("It is not text in Unicode or Windows-1252.", _SAVE_AS_UTF8)
    return min(readings, key=lambda reading: _PREFERENCE.get(reading.encoding, 0))
