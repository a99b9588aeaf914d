"""`pack` and `merge`."""

from pathlib import Path

import click

from segviewer.cli.bundles import print_verification
from segviewer.cli.options import PATH, Run, corpus_argument, scoring_options, source_options
from segviewer.cli.output import progress_bar, say
from segviewer.model.text import counted
from segviewer.sources.named import NamedSources
from segviewer.workspace import packs
from segviewer.workspace.bundle_stores import pack_journal_path
from segviewer.workspace.evaluation import open_evaluation
from segviewer.workspace.settings import Settings


@click.command("pack")
@corpus_argument
@click.option("--out", type=PATH, required=True, metavar="FILE.h5", help="The new pack.")
@click.option("--force", is_flag=True, help="Replace an existing pack.")
@scoring_options
def pack_command(corpus: Path, out: Path, force: bool, run: Run) -> None:
    """Write one portable file with the photos, masks, tags, scores and reviews."""
    packs.check_pack_target(out, force)
    evaluation = run.open(corpus)
    results = run.score(evaluation)
    with progress_bar() as progress:
        verification = packs.pack(evaluation, results, out, force, progress)
    say(f"Wrote {out}: {counted(len(results), 'case')}, {out.stat().st_size / 1e6:,.1f} MB")
    print_verification(verification)
    say(f"Reviews made on it go to {pack_journal_path(out).name} beside it.")
    say("`segviewer merge` brings them back.")


@click.command("merge")
@corpus_argument
@click.argument("pack", type=PATH)
@source_options
def merge_command(corpus: Path, pack: Path, sources: NamedSources) -> None:
    """Bring the reviews made on a pack back to its corpus. Repeating it adds nothing.

    PACK is the pack, with its .jsonl file of reviews beside it, or that file alone.
    """
    with progress_bar() as progress:
        evaluation = open_evaluation(corpus, Settings(sources=sources), progress=progress)
    merged = packs.merge(evaluation, pack)
    if merged.absent_journal:
        say(f"warning: {merged.absent_journal} does not exist; copy it with the pack.", err=True)
    if merged.unreadable:
        say(f"warning: {counted(merged.unreadable, 'line')} could not be read.", err=True)
    if merged.about_other_cases:
        others = counted(merged.about_other_cases, "record")
        say(f"warning: this corpus lacks the cases of {others}, which are kept.", err=True)
    say(f"Added {counted(merged.added, 'review record')}; it had {merged.already_there} already.")
