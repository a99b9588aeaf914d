"""Recognises a corpus of commands."""

from pathlib import Path

from segviewer.model.config import REFERENCE, Config
from segviewer.model.referring import COMMANDS_TASK
from segviewer.model.results import SPLIT_TAG
from segviewer.sources.catalog import Catalog, format_at
from segviewer.sources.detection import names
from segviewer.sources.detection.annotation_files import annotation_files, subfolders
from segviewer.sources.detection.draft import Draft
from segviewer.sources.detection.layout import Layout
from segviewer.sources.formats.base import Content
from segviewer.sources.formats.grefcoco import PICKLE_EXTENSIONS
from segviewer.sources.formats.referring_parquet import holds_command_columns
from segviewer.sources.place import Disk

_USUAL_FOLDERS = ("annotations", "data", "grefcoco")


def command_files(disk: Disk, base: Path, task: str | None) -> list[Path]:
    """The likeliest references among the files of commands in `base` or a usual folder of it."""
    usual = [at for at in subfolders(disk, base) if at.name.lower() in _USUAL_FOLDERS]
    is_expected = task == COMMANDS_TASK
    for folder in (base, *usual):
        files = [folder / name for name in disk.entries(folder)[1]]
        tables = [path for path in files if path.suffix.lower() == ".parquet"]
        tables = [path for path in tables if is_expected or holds_command_columns(path)]
        if len(tables) > 1 and folder != base:
            return [folder]
        found = _text_files(disk, folder) + tables or _refused_files(disk, files, is_expected)
        if found:
            best = min(names.split_rank(path.stem) for path in found)
            return [path for path in found if names.split_rank(path.stem) == best]
    return []


def _text_files(disk: Disk, folder: Path) -> list[Path]:
    paths = [
        file.path
        for file in annotation_files(disk, folder)
        if file.format.content is Content.COMMANDS and file.path.suffix.lower() != ".parquet"
    ]
    # `test.jsonl` is a stage beside another file of commands, and a split on its own.
    unlike_stages = [path for path in paths if not names.is_stage_name(path.stem)]
    return unlike_stages or [path for path in paths if names.is_split(path.stem)]


def _refused_files(disk: Disk, files: list[Path], is_expected: bool) -> list[Path]:
    """A pickle or a damaged file is chosen only so that opening can say why it is refused."""
    pickles = [at for at in files if at.suffix in PICKLE_EXTENSIONS and at.name[:6] == "grefs("]
    if pickles or not is_expected:
        return pickles
    return [at for at in files if at.name == "commands.jsonl" and not format_at(disk, at)]


def claim_files_of_commands(layout: Layout) -> None:
    """The instance maps and photos that commands refer to are no sources of their own."""
    config = layout.draft.config
    catalog = Catalog(layout.disk, Config(task=config.task, reference=config.reference))
    if catalog.is_commands(REFERENCE):
        commands = catalog.commands(REFERENCE)
        layout.take(*{_outermost(layout.base, path) for path in commands.uses})
        layout.reference_has_photos = bool(commands.photos)


def _outermost(base: Path, path: Path) -> Path:
    """A folder for each picture would make thousands of paths to compare with."""
    inside = path.relative_to(base).parts if path.is_relative_to(base) else ()
    return base / inside[0] if len(inside) > 1 and not path.is_file() else path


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
    every = {command.tags.get(SPLIT_TAG, "") for command in commands.by_id.values()}
    predicted = (key for stage in catalog.stages for key in catalog.keys(stage))
    used = {commands.tags_of(key).get(SPLIT_TAG, "") for key in predicted if key in commands.by_id}
    if not used or "" in every:
        return
    used |= every & draft.config.protocol.held_out.keys()
    if used != every:
        note = (
            f"Of {draft.label(REFERENCE)}, the splits {', '.join(sorted(every - used))} are left "
            "out, since no stage has them; `splits` on the reference chooses others."
        )
        draft.set_source(REFERENCE, note, splits=tuple(sorted(used)))
