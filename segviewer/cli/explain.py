"""`explain`."""

from pathlib import Path

import click

from segviewer.analysis.why import outright_failures
from segviewer.cli.options import Run, corpus_argument, json_option, scoring_options
from segviewer.cli.output import print_table, progress_bar
from segviewer.cli.results import print_heading, print_results_json
from segviewer.support.errors import InputError
from segviewer.workspace.evaluation import require_reference
from segviewer.workspace.explanation import class_named, explain
from segviewer.workspace.outcome import require_scores


@click.command("explain")
@corpus_argument
@json_option
@click.option(
    "--class", "class_name", metavar="NAME", help="The class to split into kinds of error."
)
@scoring_options
def explain_command(corpus: Path, as_json: bool, class_name: str | None, run: Run) -> None:
    """Say why the first comparison changed: by kind of error, and where it changed most."""
    evaluation = require_reference(run.open(corpus))
    results = run.score(evaluation)
    require_scores(evaluation, results)
    pair = evaluation.first_pair
    if pair[0] == pair[1]:
        raise InputError(f"{corpus} has only the stage {pair[0]}.", "Add a second with --stage.")
    class_id = None if class_name is None else class_named(results, class_name)
    with progress_bar() as progress:
        found = explain(evaluation, results, pair, progress, class_id)
    if not as_json:
        print_heading(evaluation, results)
        for table in found.tables():
            print_table(table)
        return
    document = {
        "from_stage": pair[0],
        "to_stage": pair[1],
        "answer": evaluation.answer(results).text,
        "class_id": found.kinds and found.kinds.class_id,
        "kinds": found.kinds.changes if found.kinds else [],
        "findings": found.search.findings,
        "candidates_tried": found.search.candidates,
        "outright_failures": [results.case_ids[at] for at in outright_failures(results, pair)],
    }
    print_results_json(results, document)
