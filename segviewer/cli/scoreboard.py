"""`scoreboard`."""

from pathlib import Path

import click

from segviewer.cli.app import CHECK_FAILED
from segviewer.cli.options import PATH, jobs_option, lead_option
from segviewer.cli.output import print_table, progress_bar, say
from segviewer.engine.runner import Runner
from segviewer.scoreboard.contents import NotVerified, build_scoreboard
from segviewer.scoreboard.files import (
    Destination,
    publish,
    require_outside,
    stale_files,
)
from segviewer.scoreboard.tables import headline_tables
from segviewer.support.errors import InputError


@click.command("scoreboard")
@click.argument("bundles", type=PATH, nargs=-1, required=True, metavar="BUNDLE...")
@click.option("--doc", type=PATH, required=True, metavar="FILE.md", help="The page to update.")
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if the page or JSON is stale.")
@click.option("--stages", metavar="A,B", help="Only these stages, on a page of their own.")
@click.option("--no-figures", is_flag=True, help="Tables only.")
@lead_option
@jobs_option
def scoreboard_command(
    bundles: tuple[Path, ...],
    doc: Path,
    check: bool,
    stages: str | None,
    no_figures: bool,
    lead: str | None,
    jobs: int | None,
) -> int:
    """Rank the stages of verified bundles, between two markers in a Markdown page."""
    chosen = [name.strip() for name in (stages or "").split(",") if name.strip()]
    if stages is not None and not chosen:
        raise InputError("--stages names no stage.", "Write it as --stages A,B.")
    destination = Destination(doc, with_figures=not no_figures)
    # Verifying can take minutes, so whatever can be refused sooner is.
    require_outside(doc, bundles)
    destination.read_page()
    try:
        with progress_bar() as progress:
            scoreboard = build_scoreboard(bundles, chosen, Runner(jobs), progress, lead=lead)
    except NotVerified as error:
        say(f"Error: {error.cause}", err=True)
        say(error.remedy, err=True)
        return CHECK_FAILED
    if check:
        stale = stale_files(scoreboard, destination)
        for path in stale:
            say(f"{'Stale' if path.exists() else 'Missing'}: {path}")
        say("Run it without --check to update them." if stale else f"{doc} is up to date.")
        return CHECK_FAILED if stale else 0
    changed = publish(scoreboard, destination)
    for table in headline_tables(scoreboard.ranking):
        print_table(table)
    for path in changed:
        say(f"Wrote {path}")
    if not changed:
        say(f"{doc} is up to date.")
    return 0
