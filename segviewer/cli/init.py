"""`init`."""

import os
from pathlib import Path

import click

from segviewer.analysis.tables import Cell, Table
from segviewer.cli.options import PATH, source_options
from segviewer.cli.output import print_problems, print_table, say
from segviewer.engine.survey import survey
from segviewer.model.config import CONFIG_NAME, Config
from segviewer.model.text import counted
from segviewer.sources.config_edit import config_text, edit_config
from segviewer.sources.config_file import read_config
from segviewer.sources.discovery import open_corpus
from segviewer.sources.named import NamedSources
from segviewer.support.errors import InputError

_MOST_UNPAIRED = 10


@click.command("init")
@click.argument("directory", type=PATH, metavar="DIR")
@click.option("--dry-run", is_flag=True, help="Print the file instead of writing it.")
@source_options
def init_command(directory: Path, dry_run: bool, sources: NamedSources) -> None:
    """Print what is detected in a folder, and write it as segviewer.toml."""
    if not directory.is_dir():
        raise InputError(f"{directory} is not a folder.", "Give the folder that holds the corpus.")
    path = directory / CONFIG_NAME
    config = read_config(path) if path.exists() else Config()
    corpus = open_corpus(directory, sources.applied_to(config, Path(os.path.abspath(directory))))
    found = survey(corpus)
    rows = [
        [
            *map(Cell, (each.name, each.role, each.path, each.format, each.encoding)),
            Cell(f"{each.paired:,} of {each.files:,}"),
            Cell(f"{each.missing:,}"),
        ]
        for each in found
    ]
    header = ["Source", "Role", "Path", "Format", "Read as", "Paired", "Cases lacking"]
    title = f"{corpus.name}: {counted(len(corpus.case_ids), f'{corpus.task.noun} case')}"
    print_table(Table(title, header, rows, text_columns=5))
    for each in (each for each in found if each.unpaired):
        more = len(each.unpaired) - _MOST_UNPAIRED
        say(
            f"Not paired in {each.name}: {', '.join(each.unpaired[:_MOST_UNPAIRED])}"
            + f", and {more} more" * (more > 0)
        )
    for note in corpus.notes:
        say(f"Detected: {note}")
    print_problems(corpus.problems)
    if dry_run:
        click.echo(f"\n{config_text(corpus.config)}", nl=False)
    elif path.exists():
        raise InputError(
            f"{path} already exists, and was left as it is.",
            "Edit it, or remove it and run this again.",
        )
    else:
        edit_config(path, lambda _: corpus.config)
        say(f"Wrote {path}")
