"""`replay`."""

from dataclasses import replace
from pathlib import Path

import click

from segviewer.analysis.changes import compare
from segviewer.analysis.tables import comparison_table
from segviewer.cli.app import CHECK_FAILED
from segviewer.cli.options import Run, corpus_argument, scoring_options
from segviewer.cli.output import print_table, progress_bar, say
from segviewer.cli.results import print_answer
from segviewer.model.text import counted
from segviewer.refiners import BUILT_IN
from segviewer.refiners.naming import parse_parameters, spelled
from segviewer.replay.execution import replay
from segviewer.replay.reproduction import check_replay, record_of
from segviewer.replay.request import DEFAULT_TIMEOUT_S, ReplayRequest, check_request, swept
from segviewer.support.errors import InputError
from segviewer.workspace.evaluation import Evaluation


@click.command("replay")
@corpus_argument
@click.option("--from", "parent", metavar="STAGE", help="The stage whose masks are refined.")
@click.option(
    "--refiner",
    metavar="NAME",
    help=f"{', '.join(BUILT_IN)}, FILE.py:FUNCTION or MODULE:FUNCTION.",
)
@click.option("--as", "name", required=True, metavar="STAGE", help="The new stage's name.")
@click.option("--param", "assignments", multiple=True, metavar="KEY=VALUE", help="Repeatable.")
@click.option("--sweep", metavar="KEY=V1,V2", help="Make one stage for each value.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="S",
    help=f"Seconds allowed for each case. [default: {DEFAULT_TIMEOUT_S:g}]",
)
@click.option("--check", is_flag=True, help="Run a stage again; exit 1 if any pixel differs.")
@scoring_options
def replay_command(
    corpus: Path,
    parent: str | None,
    refiner: str | None,
    name: str,
    assignments: tuple[str, ...],
    sweep: str | None,
    timeout: float | None,
    check: bool,
    run: Run,
) -> int:
    """Run function(photo_rgb, mask) over a stage, and store the result as a new stage.

    The same command resumes an interrupted replay.
    """
    parameters = parse_parameters(assignments)
    if check and sweep:
        raise InputError(
            "--check runs one stage again.", "Leave out --sweep, and name it with --as."
        )
    if check:
        evaluation = run.open(corpus)
        recorded = record_of(evaluation, name).arguments
        if parent not in (None, recorded.parent) or (
            recorded.parameters | parameters != recorded.parameters
        ):
            raise InputError(
                f"{name} was replayed from {recorded.parent}, with "
                f"{spelled(recorded.parameters) or 'no parameters'}.",
                "Leave out --from and --param: --check takes them from the record.",
            )
        return _check(evaluation, name, refiner, timeout)
    if parent is None or refiner is None:
        raise click.UsageError("A replay needs --from and --refiner.", click.get_current_context())
    limit = DEFAULT_TIMEOUT_S if timeout is None else timeout
    request = ReplayRequest(parent, refiner, name, parameters, limit)
    _replay(corpus, swept(request, sweep) if sweep else [request], run)
    return 0


def _replay(corpus: Path, requests: list[ReplayRequest], run: Run) -> None:
    parent, names = requests[0].parent, [request.name for request in requests]
    # Comparisons may name the new stages, so they are set aside until those exist.
    meanwhile = replace(run.settings, compare=((parent, parent),))
    evaluation = replace(run, settings=meanwhile).open(corpus)
    compared = {stage for pair in run.settings.compare for stage in pair}
    evaluation.corpus.require_stages(*sorted(compared - set(names)))
    for request in requests:
        check_request(evaluation, request)
    for request in requests:
        with progress_bar() as progress:
            outcome = replay(evaluation, request, progress)
        refined = outcome.cases - len(outcome.problems)
        earlier = f"; {outcome.resumed} had been done before" if outcome.resumed else ""
        say(f"{outcome.folder} holds {refined} of {counted(outcome.cases, 'case')}{earlier}.")
        evaluation = outcome.evaluation
    results = run.score(evaluation)
    if not evaluation.corpus.has_reference:
        return
    say()
    if len(requests) > 1:
        print_table(*evaluation.candidate_tables(results, parent))
    for pair in run.settings.compare or ([(parent, names[0])] if len(requests) == 1 else []):
        print_answer(evaluation.answer(results, pair))
        print_table(comparison_table(results, compare(results, pair)))


def _check(evaluation: Evaluation, name: str, refiner: str | None, timeout: float | None) -> int:
    with progress_bar() as progress:
        found = check_replay(evaluation, name, refiner, timeout, progress)
    for case_id, words in found.differences.items():
        say(f"{case_id}: {words}")
    for note in found.notes:
        say(note)
    cases = counted(found.cases, "case")
    if found.differences:
        say(f"NOT REPRODUCED: {name} differs in {len(found.differences)} of {cases}.")
        return CHECK_FAILED
    failures = f"; {found.failed_again} failed, as on record" if found.failed_again else ""
    say(f"Reproduced: {name} matches its record in {cases}{failures}.")
    return 0
