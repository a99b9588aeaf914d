"""Sources that the user names for one run, on the command line or in `segviewer.open`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from msgspec.structs import replace as changed

from segviewer.model.config import PHOTOS, REFERENCE, Config, SourceSpec, as_spec
from segviewer.model.protocol import TaskName
from segviewer.model.results import unknown_name
from segviewer.sources.folder import utf8_name
from segviewer.sources.place import Disk
from segviewer.support.errors import InputError

TASK_NAMES: tuple[str, ...] = get_args(TaskName)


@dataclass(frozen=True)
class NamedSources:
    """Overrides for the keys of `segviewer.toml` that have the same names.

    None leaves a key to the file or to detection, and "" says that there is no such source.
    A path whose last part holds a `*` takes only the files so named, as `pattern` does.
    """

    task: str | None = None
    reference: str | None = None
    images: str | None = None
    stages: Mapping[str, str] | None = None
    folder: str = field(default="", compare=False)
    """What relative paths start from: the current folder at the time when they were named."""

    def __post_init__(self) -> None:
        if self and not self.folder:
            object.__setattr__(self, "folder", os.getcwd())

    def __bool__(self) -> bool:
        return (self.task, self.reference, self.images, self.stages) != (None,) * 4

    def applied_to(self, config: Config, root: Path) -> Config:
        """The configuration of the corpus in `root`, with these sources in place of its own."""
        changes: dict[str, Any] = {}
        if self.task is not None:
            if self.task not in TASK_NAMES:
                raise unknown_name("task", self.task, list(TASK_NAMES))
            changes["task"] = self.task
        for role, path in ((REFERENCE, self.reference), (PHOTOS, self.images)):
            if path is not None:
                changes[role] = path and self._source(role, path, root, [getattr(config, role)])
        if self.stages is not None:
            own = config.stages or {}
            changes["stages"] = {
                name: self._source(f"stage {name}", path, root, [own.get(name), *own.values()])
                for name, path in self.stages.items()
            }
            names = set(self.stages)
            changes["compare"] = tuple(pair for pair in config.compare if set(pair) <= names)
        return changed(config, **changes)

    def _source(
        self, role: str, given: str, root: Path, configured: list[str | SourceSpec | None]
    ) -> str | SourceSpec:
        """A source that the file also lists keeps its options, since they describe its files."""
        path, pattern = _split_pattern(Path(self.folder, os.path.expanduser(given)))
        if not given or not os.path.exists(path):
            raise _missing(role, given, root)
        for source in filter(None, configured):
            spec = as_spec(source)
            is_same = os.path.realpath(Disk(root).resolve(spec.path)) == os.path.realpath(path)
            if is_same and pattern in (None, spec.pattern):
                return source
        spelled = _spelled_from(root, path, was_absolute=os.path.isabs(os.path.expanduser(given)))
        return SourceSpec(spelled, pattern=pattern) if pattern else spelled


def _split_pattern(path: Path) -> tuple[Path, str | None]:
    path = Path(os.path.abspath(path))
    if path.name.count("*") == 1 and not os.path.exists(path):
        return path.parent, utf8_name(path.name)
    return path, None


def _spelled_from(root: Path, path: Path, *, was_absolute: bool) -> str:
    """Relative where it can be, so that a saved configuration can move with its project."""
    if path.is_relative_to(root) or (not was_absolute and path.anchor == root.anchor):
        path = Path(os.path.relpath(path, root))
    return utf8_name(path.as_posix())


def _missing(role: str, given: str, root: Path) -> InputError:
    remedy = "Give a folder or an annotation file, relative to the current folder."
    if given and os.path.exists(root / given):
        remedy = f"Paths start from the current folder, not the corpus. Write {root / given}."
    return InputError(f"The path of the {role}, {given!r}, does not exist.", remedy)
