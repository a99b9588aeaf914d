"""Where a source is, and a memory of what was listed while one corpus opens."""

import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from segviewer.cache.findings import Findings
from segviewer.model.config import SourceSpec
from segviewer.model.problem import Problem, Severity
from segviewer.sources.folder import Entries, list_folder, printable, system_name, utf8_name, walk
from segviewer.support.errors import InputError

Value = TypeVar("Value")
_BUNDLE_MARK = "/checksums.json"


class Disk:
    """Detection and opening ask about the same files; each is listed or parsed once."""

    def __init__(self, root: Path, findings: Findings | None = None) -> None:
        self.root = root
        self.findings = findings or Findings()
        self._known: dict[Hashable, Any] = {}

    def once(self, key: Hashable, make: Callable[[], Value]) -> Value:
        if key not in self._known:
            self._known[key] = make()
        known: Value = self._known[key]
        return known

    def forget(self) -> None:
        """An open corpus keeps its `Disk` alive, but needs none of the listings."""
        self._known.clear()

    def resolve(self, path: str) -> Path:
        """The place of a path as `segviewer.toml` or an annotation file spells it."""
        if not path.isascii() and not os.path.exists(self.root / path):
            path = system_name(path)
        found = self.root / os.path.expanduser(path)
        if "\\" in path and not os.path.exists(found):
            found = self.root / path.replace("\\", "/")
        return Path(os.path.normpath(found))

    def relative(self, path: Path) -> str:
        """As `segviewer.toml` spells it."""
        inside = path.is_relative_to(self.root)
        return utf8_name((path.relative_to(self.root) if inside else path).as_posix())

    def label(self, path: Path) -> str:
        """As notes spell it, which may be passed on."""
        return printable(self.relative(path) if path.is_relative_to(self.root) else path.name)

    def files(self, folder: Path) -> list[str]:
        """Every file below `folder`, in no set order."""
        return self.once(
            ("files", folder), lambda: _without_bundles(list(walk(folder, self.unsorted_entries)))
        )

    def unsorted_entries(self, folder: Path) -> Entries:
        return self.once(("listed", folder), lambda: list_folder(folder))

    def entries(self, folder: Path) -> Entries:
        """The sorted names of the folders, and of the files, directly in `folder`."""
        folders, files = self.unsorted_entries(folder)
        return self.once(("entries", folder), lambda: (sorted(folders), sorted(files)))


def _without_bundles(files: list[str]) -> list[str]:
    """A bundle exported into its corpus holds masks, but is no part of it."""
    if _BUNDLE_MARK not in "\n".join(files):
        return files
    bundles = tuple(f.rpartition("/")[0] + "/" for f in files if f.endswith(_BUNDLE_MARK))
    return [file for file in files if not file.startswith(bundles)]


@dataclass(frozen=True)
class Place:
    name: str
    spec: SourceSpec
    path: Path
    label: str
    format: str
    disk: Disk
    files: list[str]
    """Its share of its folder's files; none if it is a file."""

    def problem(
        self,
        file: str,
        cause: str,
        remedy: str,
        severity: Severity = "warning",
        *,
        suspect: bool = True,
    ) -> Problem:
        """A warning makes the source suspect, unless the reader knows that nothing was lost."""
        return Problem(
            "", self.name, file, cause, remedy, severity, suspect=suspect and severity == "warning"
        )


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name on an error that stops the corpus from opening."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error.cause}", error.remedy) from error
