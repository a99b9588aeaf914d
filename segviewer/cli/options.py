"""The options that all scoring commands share, and the run that they describe."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from segviewer.cli.output import print_problems, progress_bar, say
from segviewer.engine.runner import Runner
from segviewer.model.results import Results
from segviewer.model.text import counted
from segviewer.sources.folder import printable
from segviewer.sources.named import TASK_NAMES, NamedSources
from segviewer.support.errors import InputError
from segviewer.workspace.evaluation import Evaluation, open_evaluation, require_verified
from segviewer.workspace.settings import Settings
from segviewer.workspace.stores import has_cache

PATH = click.Path(path_type=Path, readable=False)
corpus_argument = click.argument("corpus", type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
jobs_option = click.option(
    "--jobs", type=click.IntRange(min=1), metavar="N", help="Worker processes. [default: all cores]"
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Work on this Dask cluster, such as tcp://HOST:8786."
)

lead_option = click.option(
    "--lead", metavar="METRIC", help="The metric of the headline, which also orders and ranks."
)

_SOURCE_OPTIONS = (
    click.option("--reference", metavar="PATH", help="The folder or file of reference masks."),
    click.option("--no-reference", is_flag=True, help="Compare the stages with each other."),
    click.option("--images", metavar="PATH", help="The folder of photos."),
    click.option(
        "--stage",
        "stage_assignments",
        multiple=True,
        metavar="NAME=PATH",
        help="A set of predictions; repeatable. No other stage is then detected.",
    ),
    click.option("--task", type=click.Choice(TASK_NAMES), help="[default: detected]"),
)

_SCORING_OPTIONS = (
    click.option(
        "--compare",
        nargs=2,
        multiple=True,
        metavar="FROM TO",
        help="Stages to compare; repeatable.",
    ),
    click.option("--tolerance", metavar="PX|N%", help="Boundary tolerance, such as 2 or 0.8%."),
    click.option(
        "--metric", "metrics", multiple=True, metavar="ID", help="Add an optional metric."
    ),
    lead_option,
    click.option(
        "--threshold",
        "thresholds",
        type=(str, click.FloatRange(0, 1)),
        multiple=True,
        metavar="STAGE VALUE",
        help="Where to cut a soft stage.",
    ),
    jobs_option,
    scheduler_option,
    click.option("--strict", is_flag=True, help="Exit 2 if any case has an error."),
)


@dataclass(frozen=True)
class Run:
    settings: Settings
    runner: Runner
    strict: bool
    may_fork: bool = False
    """Whether this process is segviewer's own, and has done nothing yet but start."""

    def open(self, corpus: Path) -> Evaluation:
        if self.may_fork and not has_cache(corpus):
            # Every case is still to be read, so the workers will be wanted.
            click.get_current_context().with_resource(self.runner.workers_ahead())
        with progress_bar() as progress:
            evaluation = open_evaluation(corpus, self.settings, self.runner, progress)
        for note in evaluation.corpus.notes:
            say(f"detected: {note}", err=True)
        return require_verified(evaluation)

    def score(self, evaluation: Evaluation) -> Results:
        with progress_bar() as progress:
            results = evaluation.score(progress)
        print_problems(results.problems)
        if evaluation.measurer.cache and evaluation.measurer.cache.trouble:
            say(f"warning: {evaluation.measurer.cache.trouble}", err=True)
        errors = sum(problem.severity == "error" for problem in results.problems)
        if self.strict and errors:
            raise InputError(
                f"{evaluation.path} has {counted(errors, 'problem')}, and --strict allows none.",
                "Mend the files named above, or leave out --strict.",
            )
        return results


def one_format(as_json: bool, markup: str | None) -> None:
    if as_json and markup:
        raise InputError("--json and --format contradict each other.", "Give only one.")


def source_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options that name sources, and passes them on as one `sources` argument."""

    @functools.wraps(command)
    def with_sources(**given: Any) -> Any:
        reference = given.pop("reference")
        if given.pop("no_reference"):
            if reference:
                raise InputError(
                    "--reference and --no-reference contradict each other.", "Give only one."
                )
            reference = ""
        sources = NamedSources(
            task=given.pop("task"),
            reference=reference,
            images=given.pop("images"),
            stages=_stage_paths(given.pop("stage_assignments")) or None,
        )
        return command(sources=sources, **given)

    for option in reversed(_SOURCE_OPTIONS):
        with_sources = option(with_sources)
    return with_sources


def _stage_paths(assignments: Sequence[str]) -> dict[str, str]:
    paths: dict[str, str] = {}
    for assignment in assignments:
        name, _, path = assignment.partition("=")
        name = printable(name)
        if not name or not path:
            raise InputError(
                f"--stage {assignment} lacks a name or a path.",
                "Write it as NAME=PATH, such as --stage new=runs/b/masks.",
            )
        if name in paths:
            raise InputError(f"The stage {name} is named twice.", "Give each its own name.")
        paths[name] = path
    return paths


def scoring_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the shared options, and passes them on as one `run` argument."""

    @functools.wraps(command)
    def with_run(**given: Any) -> Any:
        settings = Settings(
            compare=given.pop("compare"),
            tolerance=given.pop("tolerance"),
            metrics=given.pop("metrics"),
            thresholds=dict(given.pop("thresholds")),
            lead=given.pop("lead"),
            sources=given.pop("sources"),
        )
        runner = Runner(given.pop("jobs"), given.pop("scheduler"))
        may_fork = bool(click.get_current_context().obj)
        return command(run=Run(settings, runner, given.pop("strict"), may_fork), **given)

    for option in reversed(_SCORING_OPTIONS):
        with_run = option(with_run)
    return source_options(with_run)
