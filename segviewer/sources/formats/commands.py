"""What the formats of commands share: a case for each command, and its source of targets."""

import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace as changed

from segviewer.model.case import Locator
from segviewer.model.commands import COMMANDS_TASK
from segviewer.model.config import REFERENCE, Config
from segviewer.model.problem import Problem
from segviewer.model.results import SPLIT_TAG, unknown_name
from segviewer.sources.base import Source
from segviewer.sources.json_files import EXPORT_AGAIN
from segviewer.sources.place import Place
from segviewer.support.errors import InputError

VOID = 255
_OPTIONS = {"format", "fields", "splits", "ignore", "key", "resize"}


class Command(NamedTuple):
    picture: str
    tags: Mapping[str, str]
    target: Callable[[int | None], Locator]
    """Takes the value that marks void pixels in the instance map, if any does."""


@dataclass
class Commands:
    place: Place
    rule: str
    cases: dict[str, Command] = field(default_factory=dict)
    photos: dict[str, Locator] = field(default_factory=dict)
    """By picture, where the file names or holds them."""
    uses: set[Path] = field(default_factory=set)
    """The other files and folders that it reads, which therefore are no stages."""
    problems: list[Problem] = field(default_factory=list)
    left_out: frozenset[str] = frozenset()
    """The commands of the splits that were not chosen."""

    def skip(self, where: str, cause: str, remedy: str = EXPORT_AGAIN) -> None:
        cause = f"{where} was skipped: {cause}."
        self.problems.append(self.place.problem(self.place.label, cause, remedy, "error"))

    def add(self, where: str, case_id: str, command: Command) -> None:
        case_id = unicodedata.normalize("NFC", case_id)
        # Masks are looked up, and replays are written, under this name.
        escapes = {"", ".", ".."} & set(case_id.split("/")) or case_id[1:2] == ":"
        if escapes or "\\" in case_id or not case_id.isprintable():
            self.skip(where, f"its id {case_id[:80]!r} cannot name a file", "Give it a plain id.")
        elif self.cases.setdefault(case_id, command) is not command:
            remedy = "Give each picture, and each of its commands, an id of its own."
            self.skip(where, f"an earlier command has its id, {case_id}", remedy)

    def of_splits(self, splits: tuple[str, ...]) -> "Commands":
        if not splits:
            return self
        known = sorted({each.tags.get(SPLIT_TAG, "") for each in self.cases.values()} - {""})
        for name in splits:
            if name not in known:
                raise unknown_name("split", name, known)
        kept = {i: each for i, each in self.cases.items() if each.tags.get(SPLIT_TAG) in splits}
        return replace(self, cases=kept, left_out=frozenset(self.cases.keys() - kept.keys()))

    def tags(self, case_id: str) -> Mapping[str, str]:
        return self.cases[case_id].tags if case_id in self.cases else {}


def command_source(commands: Commands, config: Config) -> Source:
    place, cases, ignore = commands.place, commands.cases, config.protocol.ignore
    if config.task not in (COMMANDS_TASK, "mask"):
        raise InputError(
            f"The source {place.name!r} holds commands, whose targets are binary masks.",
            f'Set task = "{COMMANDS_TASK}".',
        )
    if unusable := sorted(place.spec.reading_options().keys() - _OPTIONS):
        raise InputError(
            f"The source {place.name!r} holds commands, so `{unusable[0]}` does not apply.",
            "Remove it: a command's targets say which instances are foreground.",
        )
    if ignore in (0, 1) and place.name == REFERENCE:
        raise InputError(
            f"Under [protocol], `ignore = {ignore}` would void part of every command's mask.",
            f"If {ignore} is void in the instance maps, set `ignore` on the reference instead.",
        )
    void = place.spec.ignore
    void = ignore if void is None and place.name == REFERENCE else void
    return Source(
        place.name,
        changed(place.spec, ignore=None if void is None else VOID),
        place.format,
        cases.keys(),
        lambda case_id: cases[case_id].target(void) if case_id in cases else None,
        commands.rule,
        place.label,
        commands.problems,
        {} if void is None else {"void_in_instance_maps": void},
    )
