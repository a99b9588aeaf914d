"""`gate`."""

from pathlib import Path

import click

from segviewer.analysis import tables, wording
from segviewer.analysis.candidates import candidate_gates
from segviewer.analysis.corpus_figures import as_json_values
from segviewer.analysis.gates import decide_all, overall
from segviewer.analysis.publishing import markdown_report
from segviewer.cli.app import CHECK_FAILED
from segviewer.cli.options import Run, corpus_argument, json_option, one_format, scoring_options
from segviewer.cli.output import print_table, say
from segviewer.cli.results import print_heading, print_results_json
from segviewer.model.gate import Gate
from segviewer.model.review import Pair
from segviewer.model.text import counted
from segviewer.support.errors import InputError
from segviewer.workspace.evaluation import Evaluation
from segviewer.workspace.outcome import require_scores


@click.command("gate")
@corpus_argument
@click.option("--register", is_flag=True, help="Record the gates, protocol and existing stages.")
@click.option("--candidate", metavar="STAGE", help="Judge this stage in place of the tested one.")
@json_option
@click.option("--format", "markup", type=click.Choice(["markdown"]), help="For a pull request.")
@scoring_options
def gate_command(
    corpus: Path, register: bool, candidate: str | None, as_json: bool, markup: str | None, run: Run
) -> int:
    """Print PASS, FAIL or INCOMPLETE for each gate; exit 1 unless all pass."""
    one_format(as_json, markup)
    if register and candidate:
        raise InputError("A candidate cannot be registered.", "Name it in the gates instead.")
    evaluation = run.open(corpus)
    gates = list(evaluation.corpus.config.gate)
    if candidate:
        evaluation.corpus.require_stages(candidate)
        gates = candidate_gates(gates, candidate)
    results = run.score(evaluation)
    if register:
        path = evaluation.register_gates(results)
        stages = ", ".join(results.stages) or "none"
        text = (
            f"Registered {counted(len(gates), 'gate')} in {path}. Stages that exist now: {stages}."
        )
        say(text, err=as_json or bool(markup))
    outcomes = decide_all(results, gates)
    verdict = overall(each.verdict for each in outcomes)
    status = evaluation.store.registration_status(results, tuple(gates))
    note = wording.registration_words(status) if outcomes else "Add a [[gate]] to segviewer.toml."
    if tuple(gates) != evaluation.corpus.config.gate:
        note = (
            f"{candidate} is judged in place of the tested stage. It is not the registered stage."
        )
    table = tables.gate_table(results, outcomes, note)
    if as_json:
        document = {"verdict": verdict, "gates": as_json_values(outcomes), "registration": status}
        excluded = int(results.excluded.sum())
        print_results_json(results, document | {"candidate": candidate, "excluded": excluded})
    else:
        pair = _judged_pair(evaluation, gates)
        answer = evaluation.answer(results, pair) if evaluation.has_answer else None
        if markup:
            title, facts = (
                f"{verdict}: {evaluation.corpus.name}",
                wording.corpus_words(results, evaluation.corpus.task),
            )
            click.echo(
                markdown_report(title, results, answer.text if answer else "", [table], facts),
                nl=False,
            )
        else:
            print_heading(evaluation, results, answer)
            print_table(table)
            for reasons in results.held_out.values():
                for name, reason in reasons.items():
                    say(f"Held out of every gate: {name} ({reason})")
    if register:
        # Gates are registered before the tested stage exists, when they cannot pass yet.
        return 0
    require_scores(evaluation, results)
    return 0 if verdict == "PASS" else CHECK_FAILED


def _judged_pair(evaluation: Evaluation, gates: list[Gate]) -> Pair:
    """The answer above the gates must be about the stages that they judge."""
    stages, first = set(evaluation.corpus.stages), evaluation.first_pair
    usable = [
        gate for gate in gates if set(gate.stages) <= stages and not gate.compares_with_itself
    ]
    pairs = [gate.compare for gate in usable if gate.compare]
    pairs += [(first[0], gate.stage) for gate in usable if gate.stage and gate.stage != first[0]]
    return pairs[0] if pairs else first
