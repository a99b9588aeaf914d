"""An unfinished replay: a hidden folder that becomes the stage in one rename."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

import msgspec

from segviewer.pixels.hashes import sha256
from segviewer.replay.record import RECORD_NAME, Arguments, CaseRecord, Record
from segviewer.support.atomic import sync_directory, write_atomic
from segviewer.support.errors import InputError

DRAFT_SUFFIX = ".unfinished-replay"
_JOURNAL = ".journal.jsonl"
_decode_entry = msgspec.json.Decoder(tuple[str, CaseRecord]).decode
_DIFFERENCES = {
    "parent": "another parent",
    "parent_identity": "other masks in its parent",
    "refiner": "another refiner",
    "source_sha256": "another version of the refiner's source",
    "parameters": "other parameters",
    "timeout_s": "another time limit",
}


def require_same(earlier: Arguments, now: Arguments, folder: Path) -> None:
    for key, difference in _DIFFERENCES.items():
        if getattr(earlier, key) != getattr(now, key):
            raise InputError(
                f"{folder} holds a replay with {difference} ({getattr(earlier, key)}).",
                "Repeat the same arguments, choose another name, or delete that folder.",
            )


class Draft:
    """Its journal holds the arguments, then a line per finished case, and is also its lock."""

    def __init__(self, target: Path, arguments: Arguments) -> None:
        self.folder = target.with_name(f".{target.name}{DRAFT_SUFFIX}")
        self.cases: dict[str, CaseRecord] = {}
        self._target = target
        self.folder.mkdir(exist_ok=True)
        self._journal = (self.folder / _JOURNAL).open("a+b")
        try:
            if not _lock(self._journal):
                cause = f"Another process is replaying into {self.folder}."
                raise InputError(cause, "Wait for it, or choose another name.")
            self._resume(arguments)
        except BaseException:
            self._journal.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        # With nothing worth resuming, the name is left free for a mended refiner.
        is_worthless = not any(case.output_sha256 for case in self.cases.values())
        self._journal.close()
        if is_worthless:
            shutil.rmtree(self.folder, ignore_errors=True)

    def _resume(self, arguments: Arguments) -> None:
        self._journal.seek(0)
        whole, newline, _torn = self._journal.read().rpartition(b"\n")
        self._journal.truncate(len(whole + newline))
        if not whole:
            return self._append(arguments)
        first, *lines = whole.split(b"\n")
        try:
            require_same(msgspec.json.decode(first, type=Arguments), arguments, self.folder)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            cause = f"{self.folder / _JOURNAL} is damaged."
            raise InputError(cause, "Delete its folder, and replay again.") from error
        for line in lines:
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                case_id, case = _decode_entry(line)
                self.cases[case_id] = case
        return None

    def _append(self, value: object) -> None:
        self._journal.write(msgspec.json.encode(value) + b"\n")
        self._journal.flush()

    def holds(self, stem: str, case: CaseRecord) -> bool:
        """Files are not synced one by one, so a power cut may have left this one short."""
        try:
            return sha256((self.folder / f"{stem}.png").read_bytes()) == case.output_file_sha256
        except OSError:
            return False

    def add(self, case_id: str, case: CaseRecord, png: bytes) -> None:
        path = self.folder / f"{case.file_stem or case_id}.png"
        if not (self.folder / _JOURNAL).exists():
            raise InputError(
                f"{self.folder} was moved or deleted while the refiner ran.",
                "Run the same replay on the corpus where it is now; its work is kept.",
            )
        if png:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(png)
        else:
            path.unlink(missing_ok=True)
        self._append((case_id, case))
        self.cases[case_id] = case

    def publish(self, record: Record) -> None:
        write_atomic(self.folder / RECORD_NAME, msgspec.json.encode(record, order="sorted") + b"\n")
        # Windows cannot rename a folder that holds an open file.
        self._journal.close()
        if os.path.lexists(self._target):
            raise InputError(
                f"{self._target} appeared while the refiner ran.",
                "Move it away, and run the same replay again; its work is kept.",
            )
        os.rename(self.folder, self._target)
        sync_directory(self._target.parent)

    def withdraw(self) -> None:
        os.rename(self._target, self.folder)

    def forget_journal(self) -> None:
        (self._target / _JOURNAL).unlink(missing_ok=True)


def _lock(file: IO[bytes]) -> bool:
    """The system frees it when its holder dies. File systems with no locks go without."""
    import filelock

    try:
        return filelock.lock_descriptor(file.fileno(), blocking=False)
    except OSError:
        return True
