"""What a folder offers when its sources cannot be decided, and the error that lists it."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from segviewer.support.errors import InputError

_MOST_LISTED = 30


class Use(Enum):
    """What a candidate could serve as, by its content."""

    PHOTOS = "photos"
    MASKS = "masks"
    LEVELS = "levels"
    """Masks that need a threshold, unless they are mattes."""
    NONE = "none"


@dataclass(frozen=True)
class Candidate:
    """A folder, a file or a group of files that could be a source."""

    path: str
    """Relative to the corpus, as `segviewer.toml` spells it."""
    use: Use
    holds: str
    """Its content in words, such as "60 files: binary masks"."""
    pattern: str | None = None
    """Picks its files from a folder that it shares."""
    example: Path | None = None
    """One of its pictures, if it is a folder of them."""
    names: frozenset[str] | None = field(default=None, repr=False)
    """Its pictures' names without folders; None if they are not known."""
    only_predictions: bool = False

    @property
    def label(self) -> str:
        """Its path, and its pattern as the options of a command take it."""
        if self.pattern is None:
            return self.path
        return self.pattern if self.path == "." else f"{self.path}/{self.pattern}"


@dataclass(frozen=True)
class Suggestion:
    """One way of giving roles to candidates. It is a guess, which only the user can accept."""

    reference: Candidate
    images: Candidate | None
    stages: dict[str, Candidate]

    def options(self, folder: str) -> list[list[str]]:
        """Each option with its values, for a corpus that the current folder reaches as `folder`."""

        def path(candidate: Candidate) -> str:
            return Path(os.path.normpath(os.path.join(folder, candidate.label))).as_posix()

        options = [["--reference", path(self.reference)]]
        if self.images:
            options.append(["--images", path(self.images)])
        for name, stage in self.stages.items():
            options.append(["--stage", f"{name}={path(stage)}"])
        return options

    @property
    def soft_stages(self) -> list[str]:
        """The stages that need a threshold to be scored against this reference."""
        if self.reference.use is Use.LEVELS:
            return []
        return [name for name, stage in self.stages.items() if stage.use is Use.LEVELS]


class UndecidedSources(InputError):
    """Detection could not tell which folder or file has which role, so the user must say."""

    def __init__(
        self,
        cause: str,
        remedy: str,
        root: Path = Path(),
        candidates: Sequence[Candidate] = (),
        suggestions: Sequence[Suggestion] = (),
    ) -> None:
        super().__init__(cause, remedy)
        self.root = root
        self.candidates = candidates
        self.suggestions = suggestions

    @property
    def has_unread_files(self) -> bool:
        return any(candidate.use is Use.NONE for candidate in self.candidates)

    def listing(self) -> list[str]:
        """A line for each candidate, under a heading."""
        if not self.candidates:
            return []
        shown = self.candidates[:_MOST_LISTED]
        width = max(len(candidate.label) for candidate in shown)
        lines = [f"  {candidate.label:{width}}  {candidate.holds}" for candidate in shown]
        if len(self.candidates) > len(shown):
            lines.append(f"  and {len(self.candidates) - len(shown):,} more")
        return ["These could be sources:", *lines]

    def __str__(self) -> str:
        lines = [self.cause, self.remedy, *self.listing()]
        for suggestion in self.suggestions[:1]:
            options = [word for option in suggestion.options(str(self.root)) for word in option]
            command = command_line(["segviewer", "init", str(self.root), *options])
            lines += ["If these roles are right, this saves them:", f"  {command}"]
        return "\n".join(lines)


def command_line(words: Sequence[str]) -> str:
    """The words quoted for this system's shell."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
