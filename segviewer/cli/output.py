"""Results on stdout; progress and problems on stderr."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click
import msgspec

from segviewer.analysis.tables import Table
from segviewer.model.problem import Problem
from segviewer.model.problem_groups import group_problems
from segviewer.model.text import counted, visible
from segviewer.support.progress import Progress

_STYLES = {"": "", "good": "bright_blue", "bad": "bold dark_orange", "unsure": "yellow"}
_MOST_WARNINGS = 20
_LOG_EVERY_S = 5


def plain(text: str) -> str:
    """A case id must not be able to drive the terminal."""
    return visible(text)


def say(text: str = "", *, err: bool = False) -> None:
    click.echo(plain(text), err=err)


def print_json(value: object, *, first: str | None = None) -> None:
    """Keys are sorted, except that `first` leads the top level."""
    encoded = msgspec.json.encode(value, order="sorted")
    if first:
        members = msgspec.json.decode(encoded, type=dict[str, msgspec.Raw])
        encoded = msgspec.json.encode({first: members[first]} | members)
    click.echo(msgspec.json.format(encoded, indent=1))


def print_table(table: Table) -> None:
    # Imported here, since the window starts sooner without them.
    import rich.box
    import rich.table
    from rich.console import Console
    from rich.text import Text

    # Figures are never cut short to fit, so the terminal's own width is ignored.
    console = Console(width=1000, highlight=False)
    console.print(Text(plain(table.title), "bold"))
    if table.lead:
        say(table.lead)
    if table.rows:
        grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
        rows = [[Text(plain(cell.text), _STYLES[cell.tone]) for cell in row] for row in table.rows]
        for at, name in enumerate(table.header):
            justify = "left" if at < table.text_columns else "right"
            heading = Text(plain(name))
            # A stated width spares rich from measuring each cell, which is slow.
            width = max(text.cell_len for text in (heading, *(row[at] for row in rows)))
            grid.add_column(heading, justify=justify, no_wrap=True, width=width)  # type: ignore[arg-type]
        for row in rows:
            grid.add_row(*row)
        console.print(grid)
    if table.note:
        say(table.note)
    say()


def print_problems(problems: Sequence[Problem]) -> None:
    """Prints a line for each cause. Errors come last, where the eye falls first."""
    groups = group_problems(problems)
    warnings = [group for group in groups if group.example.severity == "warning"]
    for group in warnings[:_MOST_WARNINGS]:
        say(f"warning: {group.describe()}", err=True)
    if left_out := sum(len(group.problems) for group in warnings[_MOST_WARNINGS:]):
        say(f"... and {counted(left_out, 'more warning')}.", err=True)
    for group in groups:
        if group.example.severity == "error":
            say(f"problem: {group.describe()}", err=True)
    if left_out or len(groups) < len(problems):
        say(f"`score --json` and a bundle's problems.csv list all {len(problems):,}.", err=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; in a log, a line every few seconds."""
    if not sys.stderr.isatty():
        yield _ProgressLog()
        return
    import rich.progress  # A run in a script starts sooner without it.
    from rich.console import Console

    columns = (*rich.progress.Progress.get_default_columns(), rich.progress.MofNCompleteColumn())
    console = Console(stderr=True)
    with rich.progress.Progress(
        *columns, console=console, transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Opening", total=None)
        yield lambda name, done, total: bar.update(
            task, description=name, completed=done, total=total
        )


class _ProgressLog:
    def __init__(self) -> None:
        self._logged_at = time.monotonic()

    def __call__(self, activity: str, done: int, total: int) -> None:
        if time.monotonic() - self._logged_at > _LOG_EVERY_S:
            self._logged_at = time.monotonic()
            say(f"{activity}: {done:,} of {total:,}", err=True)
