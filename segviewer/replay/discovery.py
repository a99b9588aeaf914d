"""Finds the replays in a corpus's folder. Their records are data: nothing is run."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from segviewer.model.config import RESERVED_NAMES, Config, SourceSpec, as_spec
from segviewer.model.problem import Problem
from segviewer.model.text import natural_key
from segviewer.replay.draft import DRAFT_SUFFIX
from segviewer.replay.record import RECORD_NAME, Record, has_record, read_record
from segviewer.sources.folder import printable
from segviewer.support.errors import InputError


@dataclass(frozen=True)
class ReplayedStage:
    """A folder that a finished replay made."""

    name: str
    folder: Path
    record: Record
    listed: SourceSpec | None
    """Its entry under [stages], if the user wrote one."""

    @property
    def parent(self) -> str:
        return self.record.arguments.parent


@dataclass(frozen=True)
class Replays:
    """The replays of a corpus, with what the user should know of those that are left out."""

    stages: list[ReplayedStage] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def descended_from(self, ancestors: Collection[str]) -> "Replays":
        """Only the replays of these stages, the replays of those, and so on."""
        kept = set(ancestors)
        while children := {stage.name for stage in self.stages if stage.parent in kept} - kept:
            kept |= children
        return replace(self, stages=[stage for stage in self.stages if stage.name in kept])


def replay_folders(root: Path) -> list[Path]:
    """The folders of finished and unfinished replays."""
    try:
        with os.scandir(root) as entries:
            folders = [Path(entry.path) for entry in entries if entry.is_dir()]
    except OSError:
        return []
    found = [path for path in folders if path.name.endswith(DRAFT_SUFFIX) or has_record(path)]
    return sorted(found, key=lambda folder: natural_key(folder.name))


def find_replays(folders: list[Path], config: Config) -> Replays:
    replays = Replays()
    listed = {name: as_spec(source) for name, source in (config.stages or {}).items()}
    for folder in folders:
        name = printable(folder.name)
        if name.endswith(DRAFT_SUFFIX):
            replays.notes.append(
                f"The replay {name[1:].removesuffix(DRAFT_SUFFIX)} is unfinished, so it is not a "
                "stage yet; running it again resumes it."
            )
        if name.startswith("."):
            continue
        try:
            replays.stages.extend(_stages_in(folder, listed))
        except InputError as error:
            file = f"{name}/{RECORD_NAME}"
            replays.problems.append(Problem("", name, file, error.cause, error.remedy, "warning"))
    return replays


def _stages_in(folder: Path, listed: dict[str, SourceSpec]) -> list[ReplayedStage]:
    """A folder is a stage under each name that [stages] gives it, or else under its own."""
    record = read_record(folder)
    names = [name for name, spec in listed.items() if _points_to(spec, folder)]
    if names:
        return [ReplayedStage(name, folder, record, listed=listed[name]) for name in names]
    name = printable(folder.name)
    if name in listed or name in RESERVED_NAMES:
        cause = f"Another source is named {name}, so this replay is left out."
        raise InputError(cause, "Rename its folder.")
    return [ReplayedStage(name, folder, record, listed=None)]


def _points_to(spec: SourceSpec, folder: Path) -> bool:
    return os.path.realpath(folder.parent / spec.path) == os.path.realpath(folder)
