"""What the formats of commands share: a case for each command, and its source of targets."""

import copy
import unicodedata
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace as changed

from segviewer.model.case import Locator
from segviewer.model.config import PHOTOS, REFERENCE, Config, SourceSpec
from segviewer.model.referring import COMMANDS_TASK
from segviewer.model.results import SPLIT_TAG, unknown_name
from segviewer.sources.base import Source
from segviewer.sources.formats.base import Cases, Context, Listing, shared_by_cases
from segviewer.sources.json_files import EXPORT_AGAIN
from segviewer.sources.place import Place
from segviewer.support.errors import InputError
from segviewer.tasks import task_type

VOID = 255
COMMAND_OPTIONS = frozenset(("fields", "splits", "ignore", "key"))


class Command(NamedTuple):
    picture: str
    tags: Mapping[str, str]
    target: Callable[[int | None], Locator]
    """Takes the value that marks void pixels in the instance map, if any does."""


class Commands(Listing):
    """A file of commands. Its keys are those of the commands, not of the pictures."""

    def __init__(self, place: Place, rule: str) -> None:
        super().__init__(place)
        self._rule = rule
        self.by_id: dict[str, Command] = {}
        self.keys = self.by_id.keys()
        self.photos: dict[str, Locator] = {}
        self.uses: set[Path] = set()
        """The other files and folders that it reads, which therefore are no stages."""
        self._left_out: Collection[str] = ()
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
        elif self.by_id.setdefault(case_id, command) is not command:
            remedy = "Give each picture, and each of its commands, an id of its own."
            self.skip(where, f"an earlier command has its id, {case_id}", remedy)

    def of_splits(self, place: Place) -> "Commands":
        """The commands of the splits that the options at `place` choose."""
        chosen, splits = copy.copy(self), place.spec.splits
        chosen.place = place
        if not splits:
            return chosen
        known = sorted({each.tags.get(SPLIT_TAG, "") for each in self.by_id.values()} - {""})
        for name in splits:
            if name not in known:
                raise unknown_name("split", name, known)
        chosen.by_id = {i: c for i, c in self.by_id.items() if c.tags.get(SPLIT_TAG) in splits}
        chosen.keys = chosen.by_id.keys()
        chosen._left_out = self.by_id.keys() - chosen.keys
        return chosen

    def tags_of(self, case_id: str) -> Mapping[str, str]:
        return self.by_id[case_id].tags if case_id in self.by_id else {}

    @property
    def photo_names(self) -> Collection[str]:
        return {command.picture for command in self.by_id.values()}

    def source(self, spec: SourceSpec, context: Context) -> Source:
        place, commands = self.place, self.by_id
        self._check_settings(context.config)
        void = spec.ignore
        if void is None and place.name == REFERENCE:
            void = context.config.protocol.ignore
        return Source(
            name=place.name,
            spec=changed(spec, ignore=None if void is None else VOID),
            format=place.format,
            case_ids=self.keys,
            locate=lambda case_id: commands[case_id].target(void) if case_id in commands else None,
            rule=self._rule,
            label=place.label,
            problems=self.problems,
            facts={} if void is None else {"void_in_instance_maps": void},
        )

    def _check_settings(self, config: Config) -> None:
        place, ignore = self.place, config.protocol.ignore
        kind = task_type(config.task).kind
        if kind.has_classes or kind.has_opacity:
            raise InputError(
                f"The source {place.name!r} holds commands, whose targets are binary masks.",
                f'Set task = "{COMMANDS_TASK}".',
            )
        usable = COMMAND_OPTIONS | {"format", "resize"}
        if unusable := sorted(place.spec.reading_options().keys() - usable):
            raise InputError(
                f"The source {place.name!r} holds commands, so `{unusable[0]}` does not apply.",
                "Remove it: a command's targets say which instances are foreground.",
            )
        if ignore in (0, 1) and place.name == REFERENCE:
            raise InputError(
                f"Under [protocol], `ignore = {ignore}` would void part of every command's mask.",
                f"If {ignore} is void in the instance maps, set `ignore` on the reference instead.",
            )

    def cases(self, sources: dict[str, Source], context: Context) -> Cases:
        divided = dict(sources)
        if PHOTOS in sources:
            pictures = {case_id: command.picture for case_id, command in self.by_id.items()}
            # A data set's folder holds far more photos than its commands use, so none is a stray.
            photos, held = sources[PHOTOS], set(sources[PHOTOS].case_ids)
            served = {case for case, picture in pictures.items() if picture in held or case in held}
            divided[PHOTOS] = replace(shared_by_cases(photos, pictures, held), case_ids=served)
        if self._left_out:
            # A stage's masks for the other splits would be cases with no reference.
            for name, source in divided.items():
                kept = set(source.case_ids).difference(self._left_out)
                divided[name] = replace(source, case_ids=kept)
        return Cases(divided, self.tags_of)


def command_opener(read: Callable[[Place], Commands]) -> Callable[[Place], Commands]:
    """A format's `open`, which reads the file once however many choices of splits are tried."""

    def open_commands(place: Place) -> Commands:
        options = msgspec.json.encode(changed(place.spec, splits=()))
        whole = place.disk.once(("commands", place.name, options), lambda: read(place))
        chosen = whole.of_splits(place)
        if place.name != REFERENCE:
            chosen.photos = {}
        return chosen

    return open_commands
