"""Text files in the encodings that editors and spreadsheets save."""

import codecs
from pathlib import Path

from segviewer.support.errors import InputError, os_reason


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes())
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {os_reason(error)}.", "Check its name and permissions."
        ) from error


def decode_text(data: bytes) -> str:
    """By its byte-order mark, else UTF-8, else Windows-1252; never by the machine's locale."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return data.decode("utf-32", "replace")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    if len(data) > 3 and data[:200].count(0) > len(data[:200]) // 4:
        return data.decode("utf-16-le" if data[0] else "utf-16-be", "replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")
