"""The record of registered gates. It only grows, so registering again hides nothing."""

from pathlib import Path

import msgspec

from segviewer.model.gate import Registration
from segviewer.review.jsonl import append_lines, read_lines

REGISTRATIONS_NAME = "segviewer-registrations.jsonl"
REGISTRATION_FORMAT = 1


def read_registrations(path: Path) -> list[Registration]:
    """A line that cannot be read registers nothing, which can only weaken a bundle's claim."""
    found = []
    for line in read_lines(path)[0]:
        try:
            found.append(msgspec.json.decode(line, type=Registration))
        except (msgspec.DecodeError, ValueError):
            continue
    return found


def append_registration(path: Path, registration: Registration) -> None:
    append_lines(path, [msgspec.json.encode(registration)])
