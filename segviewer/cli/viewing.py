"""`open`, `demo` and `snapshot`."""

import itertools
import re
from pathlib import Path
from typing import Literal, get_args

import click
from msgspec.structs import replace

from segviewer.cli.options import PATH, Run, corpus_argument, scoring_options
from segviewer.cli.output import print_problems, progress_bar, say
from segviewer.engine.runner import Runner
from segviewer.gui.display import why_no_window
from segviewer.model.config import PHOTOS
from segviewer.model.results import unknown_name
from segviewer.pixels.codec import picture_to_png
from segviewer.render.framing import Zoom
from segviewer.render.kinds import first_look
from segviewer.render.look import ROLES, LayerRole, PaneLayout, View
from segviewer.support.atomic import write_atomic
from segviewer.support.errors import InputError
from segviewer.tasks import DEFAULT_TASK, TASKS
from segviewer.workspace.places import demo_home
from segviewer.workspace.settings import Settings
from segviewer.workspace.snapshot import snapshot

_LARGEST_SNAPSHOT_PX = 16_000


@click.command("open")
@click.argument("corpus", type=PATH, required=False)
@click.option("--reviewer", metavar="NAME", help="Who gives the verdicts. [default: as last time]")
@click.option(
    "--reviewer-kind",
    type=click.Choice(["human", "model"]),
    default="human",
    show_default=True,
    help="A model's verdicts are never counted as a person's.",
)
@scoring_options
def open_command(
    corpus: Path | None, reviewer: str | None, reviewer_kind: Literal["human", "model"], run: Run
) -> int:
    """Open the window; with no corpus, on its start screen."""
    if corpus and not corpus.exists():
        raise InputError(
            f"{corpus} does not exist.", "Give a corpus folder, or try `segviewer demo`."
        )
    if obstacle := why_no_window():
        raise obstacle
    from segviewer.gui.application import run_window

    return run_window(corpus, run.settings, run.runner, reviewer, reviewer_kind)


@click.command("demo")
@click.argument("directory", type=PATH, required=False, metavar="[DIR]")
@click.option("--cases", type=click.IntRange(min=1), default=50, show_default=True, metavar="N")
@click.option("--task", type=click.Choice(list(TASKS)), default=DEFAULT_TASK, show_default=True)
@click.option("--no-open", is_flag=True, help="Only write the corpus.")
def demo_command(directory: Path | None, cases: int, task: str, no_open: bool) -> int:
    """Draw a synthetic corpus and open it; with no display, score and export it."""
    from segviewer.demo import is_demo, write_demo

    directory = (directory or demo_home(task, cases)).resolve()
    if not is_demo(directory, cases=cases, task=task):
        with progress_bar() as progress:
            write_demo(directory, cases=cases, task=task, progress=progress)
    say(f"The synthetic demo corpus is in {directory}")
    if no_open:
        return 0
    run, obstacle = Run(Settings(), Runner(), strict=False), why_no_window()
    if obstacle is None:
        from segviewer.gui.application import run_window

        return run_window(directory, run.settings, run.runner)
    _score_and_export(directory, run)
    say(f"No window opened. {obstacle.cause} {obstacle.remedy}")
    return 0


def _score_and_export(directory: Path, run: Run) -> None:
    from segviewer.cli.bundles import print_verification
    from segviewer.cli.scores import print_scores
    from segviewer.workspace.exports import ExportOptions, export

    evaluation = run.open(directory)
    results = run.score(evaluation)
    print_scores(evaluation, results)
    names = (directory / ("bundle" if n == 1 else f"bundle-{n}") for n in itertools.count(1))
    target = next(name for name in names if not name.exists())
    with progress_bar() as progress:
        options = ExportOptions(masks=True, visuals="picks")
        verification = export(evaluation, results, target, options, progress)
    say(f"Wrote {target}; its report.html opens in a browser.")
    print_verification(verification)


def _roles(text: str | None, default: frozenset[LayerRole]) -> frozenset[LayerRole]:
    if text is None:
        return default
    names = [name for name in text.split(",") if name not in ("", "none")]
    for name in names:
        if name not in ROLES:
            raise unknown_name("layer", name, [*ROLES, "none"])
    return frozenset(role for role in ROLES if role in names)


@click.command("snapshot")
@corpus_argument
@click.option("--case", "case_id", required=True, metavar="ID")
@click.option("--out", type=PATH, required=True, metavar="FILE.png")
@click.option("--view", type=click.Choice(get_args(View)), help="[default: the window's first]")
@click.option(
    "--layout", type=click.Choice(get_args(PaneLayout)), default="single", show_default=True
)
@click.option("--zoom", type=click.Choice(get_args(Zoom)), default="target", show_default=True)
@click.option("--fills", metavar="ROLES", help="Such as raw,test or none.")
@click.option("--outlines", metavar="ROLES", help="Such as test,reference or none.")
@click.option("--class", "class_id", type=int, metavar="ID", help="One class of a label map.")
@click.option("--size", default="1200x800", show_default=True, help="Without the legend.")
@click.option("--force", is_flag=True, help="Replace an existing picture.")
@scoring_options
def snapshot_command(
    corpus: Path,
    case_id: str,
    out: Path,
    view: View | None,
    layout: PaneLayout,
    zoom: Zoom,
    fills: str | None,
    outlines: str | None,
    class_id: int | None,
    size: str,
    force: bool,
    run: Run,
) -> None:
    """Draw one case as the window would, with its legend. It needs no display."""
    sides = re.fullmatch(r"([0-9]{2,5})[x×]([0-9]{2,5})", size)
    if not sides or not all(16 <= int(side) <= _LARGEST_SNAPSHOT_PX for side in sides.groups()):
        raise InputError(f"{size} is not a size.", "Write it as 1200x800, from 16 to 16000 a side.")
    if out.suffix.lower() != ".png":
        raise InputError(f"{out} does not end in .png.", "Snapshots are PNG; name it so.")
    if out.exists() and not force:
        raise InputError(f"{out} already exists.", "Choose another name, or use --force.")
    evaluation = run.open(corpus)
    look = first_look(evaluation.corpus.task, bool(evaluation.corpus.stages))
    look = replace(
        look,
        view=view or look.view,
        layout=layout,
        fills=_roles(fills, look.fills),
        outlines=_roles(outlines, look.outlines),
        guides=_roles(outlines, look.guides),
        class_id=class_id,
    )
    pixels = int(sides[1]), int(sides[2])
    picture, scene = snapshot(evaluation, case_id, evaluation.first_pair, look, zoom, pixels)
    problems = scene.pixels.problems
    if evaluation.is_recorded and scene.pixels.photo is None:
        # Leaving photos out is usual in a bundle, and its reader cannot add them.
        problems = tuple(p for p in problems if p.source != PHOTOS or p.severity == "error")
        say(f"{corpus} gives no photo of {case_id}, so its masks are drawn alone.", err=True)
    print_problems(problems)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomic(out, picture_to_png(picture))
    say(f"Wrote {out}")
