"""`figure`."""

from pathlib import Path

import click

from segviewer.cli.options import PATH, Run, corpus_argument, scoring_options
from segviewer.cli.output import progress_bar, say
from segviewer.figure.plan import DEFAULT_WIDTH_MM, parse_width
from segviewer.workspace import figures
from segviewer.workspace.evaluation import require_comparison
from segviewer.workspace.outcome import require_scores


@click.command("figure")
@corpus_argument
@click.option("--out", type=PATH, required=True, metavar="FILE", help="A .pdf, .svg or .png.")
@click.option(
    "--case",
    "case_ids",
    multiple=True,
    metavar="ID",
    help="A row; repeatable. [default: the examples]",
)
@click.option("--stages", metavar="A,B", help="The stages to show. [default: the first comparison]")
@click.option(
    "--width", default=f"{DEFAULT_WIDTH_MM:g}mm", show_default=True, help="In mm, cm, in or pt."
)
@click.option("--public", is_flag=True, help="Only attributed photos.")
@click.option(
    "--panels", type=PATH, metavar="DIR", help="Also save each panel alone, in a new folder."
)
@scoring_options
def figure_command(
    corpus: Path,
    out: Path,
    case_ids: tuple[str, ...],
    stages: str | None,
    width: str,
    public: bool,
    panels: Path | None,
    run: Run,
) -> None:
    """Draw cases by stages for a paper, with close-ups, scores and a caption."""
    figures.check_figure_target(out)
    width_mm = parse_width(width)
    evaluation = require_comparison(run.open(corpus))
    names = [] if stages is None else [name.strip() for name in stages.split(",")]
    evaluation.corpus.require_stages(*names)
    results = run.score(evaluation)
    require_scores(evaluation, results)
    plan = figures.plan_figure(
        evaluation,
        results,
        pair=evaluation.first_pair,
        case_ids=case_ids,
        stages=names,
        width_mm=width_mm,
        public=public,
    )
    if public:
        figures.require_publishable(evaluation, results, plan)
    with progress_bar() as progress:
        warnings = figures.write_figure(
            evaluation, results, plan, out, progress, panel_folder=panels
        )
    for warning in warnings:
        say(f"warning: {warning}", err=True)
    say(f"Wrote {out} and {figures.caption_path(out)}")
