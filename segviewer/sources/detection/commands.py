"""Recognises a corpus of commands."""

from pathlib import Path

from segviewer.model.config import REFERENCE, Config
from segviewer.model.referring import COMMANDS_TASK
from segviewer.model.results import SPLIT_TAG
from segviewer.sources.catalog import Catalog, format_at
from segviewer.sources.detection import finds, names
from segviewer.sources.detection.draft import Draft
from segviewer.sources.formats.grefcoco import PICKLE_EXTENSIONS
from segviewer.sources.formats.referring import Commands
from segviewer.sources.formats.referring_parquet import holds_command_columns
from segviewer.sources.place import Disk

_HOMES = ("annotations", "data", "grefcoco")


def command_files(disk: Disk, base: Path, task: str | None) -> list[Path]:
    """The likeliest references among the files of commands in `base` or a usual folder of it."""
    homes = [at for at in finds.subfolders(disk, base) if at.name.lower() in _HOMES]
    for folder in (base, *homes):
        listed = [
            each.path
            for each in finds.annotation_files(disk, folder)
            if each.format in ("commands", "grefcoco")
        ]
        # `test.jsonl` is a stage beside another file of commands, and a split on its own.
        found = [path for path in listed if not names.is_stage_name(path.stem)]
        found = found or [path for path in listed if names.is_split(path.stem)]
        files = [folder / name for name in disk.entries(folder)[1]]
        tables = [
            path
            for path in files
            if path.suffix.lower() == ".parquet"
            and (task == COMMANDS_TASK or holds_command_columns(path))
        ]
        if len(tables) > 1 and folder != base:
            return [folder]
        # A pickle is chosen only so that opening can say why it is refused.
        pickles = [f for f in files if f.suffix in PICKLE_EXTENSIONS and f.name[:6] == "grefs("]
        expected = [f for f in files if f.name == "commands.jsonl" and not format_at(disk, f)]
        if found := found + tables or pickles or expected * (task == COMMANDS_TASK):
            best = min(names.split_rank(path.stem) for path in found)
            return [path for path in found if names.split_rank(path.stem) == best]
    return []


def reference_commands(disk: Disk, config: Config) -> Commands | None:
    catalog = Catalog(disk, Config(task=config.task, reference=config.reference))
    return catalog.commands(REFERENCE) if catalog.is_commands(REFERENCE) else None


def recognise_commands(draft: Draft) -> None:
    if draft.config.task is None and draft.catalog.is_commands(REFERENCE):
        note = f'The task is "{COMMANDS_TASK}": {draft.label(REFERENCE)} holds commands.'
        draft.set(note, task=COMMANDS_TASK)


def narrow_to_predicted_splits(draft: Draft) -> None:
    """A data set's file holds all its splits, and a model is run on some of them."""
    catalog = draft.catalog
    if not catalog.is_commands(REFERENCE):
        return
    commands = catalog.commands(REFERENCE)
    every = {each.tags.get(SPLIT_TAG, "") for each in commands.by_id.values()}
    predicted = (key for stage in catalog.stages for key in catalog.keys(stage))
    used = {commands.tags_of(key).get(SPLIT_TAG, "") for key in predicted if key in commands.by_id}
    used |= every & draft.config.protocol.held_out.keys() if used else set()
    if used and used != every and "" not in every:
        note = (
            f"Of {draft.label(REFERENCE)}, the splits {', '.join(sorted(every - used))} are left "
            "out, since no stage has them; `splits` on the reference chooses others."
        )
        draft.set_source(REFERENCE, note, splits=tuple(sorted(used)))
