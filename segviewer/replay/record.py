"""The record that a replayed stage carries in its folder."""

import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from segviewer.cache.keys import cache_key
from segviewer.model.case import Locator
from segviewer.model.config import SourceSpec
from segviewer.model.files import fetch
from segviewer.pixels.hashes import sha256
from segviewer.refiners.naming import spelled
from segviewer.sources.folder import is_litter
from segviewer.support.errors import InputError, os_reason

RECORD_NAME = ".segviewer-replay.json"
RECORD_FORMAT = 1

_FOLDERS = re.compile(r"""(?<![\w./\\:)\]])(?:[A-Za-z]:|~|\\)?[/\\]+(?:[^\s/\\'"]+[/\\]+)+""")
_QUOTED_FOLDERS = re.compile(r"""(?<=['"])(?:[A-Za-z]:|~)?[/\\][^'"]*[/\\]""")
_LONGEST_NAME_BYTES = 200


class Arguments(msgspec.Struct, frozen=True):
    """All that decides a replay's pixels; only the same arguments may resume it."""

    parent: str
    parent_identity: str
    refiner: str
    source_sha256: str
    parameters: dict[str, Any]
    timeout_s: float


class CaseRecord(msgspec.Struct, frozen=True, omit_defaults=True):
    """Hashes of pixels, but for the photo's, which is of its file. A failure has no output."""

    size: tuple[int, int] = (0, 0)
    parent_sha256: str = ""
    parent_fingerprint: str = ""
    photo_sha256: str = ""
    output_sha256: str = ""
    output_file_sha256: str = ""
    file_stem: str = ""
    """Only where the case's id cannot name a file."""
    error: tuple[str, str] | None = None


class Record(msgspec.Struct, frozen=True):
    """How a replayed stage was made, and the hashes of every case's input and output."""

    format: int
    task: str
    arguments: Arguments
    versions: dict[str, str]
    cases: dict[str, CaseRecord]

    @property
    def failed(self) -> int:
        return sum(case.error is not None for case in self.cases.values())

    def facts(self) -> dict[str, Any]:
        """What bundles say of it."""
        arguments = msgspec.structs.asdict(self.arguments)
        arguments["parameters"] = _without_folders_within(self.arguments.parameters)
        counts = {"cases": len(self.cases), "failed": self.failed}
        return arguments | counts | {"format": self.format, "versions": self.versions}

    def about(self) -> str:
        arguments = self.arguments
        parameters = spelled(_without_folders_within(arguments.parameters))
        refiner = f"{arguments.refiner} ({parameters})" if parameters else arguments.refiner
        digest = arguments.source_sha256
        return f"Replay of {refiner} over {arguments.parent}; source SHA-256 {digest}."


class _Header(msgspec.Struct):
    format: int


def read_record(folder: Path) -> Record:
    path, remedy = folder / RECORD_NAME, "Restore it, or delete the stage's folder and replay."
    try:
        data = path.read_bytes()
        if msgspec.json.decode(data, type=_Header).format > RECORD_FORMAT:
            cause = f"{folder.name}/{RECORD_NAME} is from a later release."
            raise InputError(cause, "Upgrade segviewer.")
        return msgspec.json.decode(data, type=Record)
    except OSError as error:
        cause = f"{folder.name}/{RECORD_NAME} cannot be read: {os_reason(error)}."
        raise InputError(cause, remedy) from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{folder.name}/{RECORD_NAME} is damaged: {error}.", remedy) from error


def has_record(folder: Path) -> bool:
    return os.path.isfile(folder / RECORD_NAME)


def fingerprint(locator: Locator | None, spec: SourceSpec) -> str:
    """While it stays the same, so do the pixels; it needs no decoding."""
    if locator is None:
        return ""
    try:
        return cache_key(sha256(fetch(locator)), locator.detail, spec.reading_options()).hex()
    except InputError:
        return ""


def without_folders(text: str) -> str:
    """Errors and parameters travel in bundles, which hold no absolute path."""
    return _FOLDERS.sub("…/", _QUOTED_FOLDERS.sub("…/", text))


def _without_folders_within(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_folders_within(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_folders_within(item) for item in value]
    if isinstance(value, str):
        return without_folders(f'"{value}"')[1:-1]
    return value


def is_portable_name(name: str) -> bool:
    """Whether every system can hold a file so named, and would list it under that name."""
    import pathvalidate  # Opening a corpus imports this module, and should not wait for it.

    if name.startswith(".") or is_litter(name):
        return False
    if not (name.isprintable() and unicodedata.is_normalized("NFC", name)):
        return False
    return pathvalidate.is_valid_filename(name, max_len=_LONGEST_NAME_BYTES, fs_encoding="utf-8")


def odd_file_stems(case_ids: Iterable[str]) -> dict[str, str]:
    """For the ids that cannot name a file: an annotation file can put anything in one."""
    stems, taken = {}, set()
    for case_id in case_ids:
        if case_id.casefold() in taken or not all(map(is_portable_name, case_id.split("/"))):
            readable = re.sub(r"[^A-Za-z0-9]+", "-", case_id).strip("-")[-60:]
            stems[case_id] = f"{readable}~{sha256(case_id.encode(errors='replace'))[:12]}"
        taken.add(case_id.casefold())
    return stems
