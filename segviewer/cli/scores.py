"""`score`, `gate` and `parity`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from segviewer.analysis import tables, wording
from segviewer.analysis.aggregate_tables import aggregate_tables, breakdown_tags
from segviewer.analysis.corpus_figures import as_json_values, corpus_figures
from segviewer.analysis.doubts import doubts
from segviewer.analysis.gates import decide, decide_all, overall
from segviewer.analysis.means import stage_means
from segviewer.analysis.slices import held_out_slices, resolve_tag
from segviewer.cli.app import CHECK_FAILED
from segviewer.cli.options import Run, corpus_argument, json_option, scoring_options
from segviewer.cli.output import print_json, print_table, say
from segviewer.model.results import Results
from segviewer.model.text import counted, score_text
from segviewer.workspace.evaluation import Evaluation, require_reference
from segviewer.workspace.outcome import require_scores

_MOST_FLIPPED_CASES = 10


@click.command("score")
@corpus_argument
@json_option
@click.option("--by", multiple=True, metavar="COLUMN", help="Break down by a tag; repeatable.")
@scoring_options
def score_command(corpus: Path, as_json: bool, by: Sequence[str], run: Run) -> None:
    """Print means, paired changes, what got worse, and problems."""
    evaluation = require_reference(run.open(corpus))
    tags = [resolve_tag(tag, list(evaluation.corpus.tags)) for tag in by]
    results = run.score(evaluation)
    if as_json:
        _print_scores_json(evaluation, results, tags)
    # A script still gets the problems as JSON, but empty tables would only hide the cause.
    require_scores(evaluation, results)
    if not as_json:
        print_scores(evaluation, results, tags)


def _print_json(results: Results, document: dict[str, object]) -> None:
    """The doubts come first, since they qualify every figure."""
    print_json(document | {"doubts": doubts(results)}, first="doubts")


def _print_scores_json(evaluation: Evaluation, results: Results, tags: Sequence[str]) -> None:
    tags = [*dict.fromkeys([*tags, *breakdown_tags(results), *results.held_out])]
    figures = corpus_figures(
        results, evaluation.corpus.comparisons, evaluation.corpus.config.gate, tags
    )
    about = {"task": results.task, "protocol": results.protocol.spelled_out()}
    _print_json(results, about | as_json_values(figures) | {"problems": results.problems})


def print_scores(evaluation: Evaluation, results: Results, tags: Sequence[str] = ()) -> None:
    corpus, pairs = evaluation.corpus, evaluation.corpus.comparisons
    figures = corpus_figures(results, pairs, (), tags)
    _print_heading(evaluation, results)
    shown = aggregate_tables(results, pairs, tags) + tables.means_tables(results, figures.stages)
    for comparison in figures.comparisons:
        shown.append(tables.comparison_table(results, comparison))
        shown += tables.aggregate_change_tables(results, comparison)
    if figures.classes:
        changes = [tables.class_change_table(results, pair) for pair in pairs]
        shown += changes or [tables.class_table(results, figures.classes)]
    for tag in tags:
        shown += tables.slice_tables(results, [each for each in figures.slices if each.tag == tag])
    held_out = [each for each in held_out_slices(results, pairs) if each.tag not in tags]
    shown += tables.slice_tables(results, held_out)
    for table in shown:
        print_table(table)
    if pairs:
        say(wording.INTERVAL_NOTE)
    if corpus.config.scope:
        say(f"Scope: {corpus.config.scope}")


def print_doubts(results: Results) -> None:
    for line in wording.doubt_lines(results):
        say(line)


def _print_heading(evaluation: Evaluation, results: Results) -> None:
    print_doubts(results)
    say(f"{evaluation.corpus.name}: {wording.corpus_words(results, evaluation.corpus.task)}")
    if results.subset:
        say(wording.subset_words(results.subset.filter, len(results), results.subset.corpus_cases))
    say()


@click.command("gate")
@corpus_argument
@click.option("--register", is_flag=True, help="Record the gates, protocol and existing stages.")
@json_option
@scoring_options
def gate_command(corpus: Path, register: bool, as_json: bool, run: Run) -> int:
    """Print PASS, FAIL or INCOMPLETE for each gate; exit 1 unless all pass."""
    evaluation = run.open(corpus)
    results = run.score(evaluation)
    if register:
        path = evaluation.register_gates(results)
        gates = counted(len(evaluation.corpus.config.gate), "gate")
        stages = ", ".join(results.stages) or "none"
        say(f"Registered {gates} in {path}. Stages that exist now: {stages}.", err=as_json)
    outcomes = decide_all(results, evaluation.corpus.config.gate)
    verdict, status = overall(each.verdict for each in outcomes), evaluation.registration(results)
    if as_json:
        _print_json(
            results, {"verdict": verdict, "gates": as_json_values(outcomes), "registration": status}
        )
    else:
        _print_heading(evaluation, results)
        note = (
            wording.registration_words(status) if outcomes else "Add a [[gate]] to segviewer.toml."
        )
        print_table(tables.gate_table(results, outcomes, note))
        for reasons in results.held_out.values():
            for name, reason in reasons.items():
                say(f"Held out of every gate: {name} ({reason})")
    if register:
        # Gates are registered before the tested stage exists, when they cannot pass yet.
        return 0
    require_scores(evaluation, results)
    return 0 if verdict == "PASS" else CHECK_FAILED


@click.command("parity")
@corpus_argument
@click.argument("first", metavar="STAGE")
@click.argument("second", metavar="STAGE")
@json_option
@scoring_options
def parity_command(corpus: Path, first: str, second: str, as_json: bool, run: Run) -> int:
    """Compare two stages' decisions, such as a model's and its quantised copy's.

    It needs no reference. It exits 1 if a gate on this pair does not pass.
    """
    evaluation, pair = run.open(corpus), (first, second)
    results = run.score(evaluation.parity(pair))
    figures, held_out = stage_means(results, second), held_out_slices(results, ())
    flipped = np.nan_to_num(results.column(second, "flipped_pixels")) * results.headline
    worst = np.argsort(-flipped, kind="stable")[: np.count_nonzero(flipped)].tolist()
    identical = not worst and 0 < figures.cases == figures.cases_total
    holder = replace(results, parities={pair: results})
    outcomes = [
        decide(holder, gate) for gate in evaluation.corpus.config.gate if gate.parity == pair
    ]
    if as_json:
        metric_ids = [metric.id for metric in results.metrics]
        cases = [
            {"case_id": results.case_ids[at]}
            | {m.id: results.score(at, second, m.id) for m in results.metrics}
            for at in worst
        ]
        _print_json(
            results,
            {"stages": pair, "same_decisions": identical, "cases_with_flips": cases}
            | {name: figures[f"pooled_{name}"] for name in metric_ids}
            | {"cases": figures.cases, "cases_total": figures.cases_total}
            | {"means": {name: figures[name] for name in metric_ids}}
            | {"gates": as_json_values(outcomes), "problems": results.problems}
            | {"held_out": as_json_values(held_out)},
        )
    else:
        print_doubts(results)
        say(wording.parity_words(pair, figures, len(worst)))
        say()
        shown = tables.means_tables(results, [figures]) + tables.slice_tables(results, held_out)
        for table in shown:
            print_table(table)
        for at in worst[:_MOST_FLIPPED_CASES]:
            share = score_text(results.score(at, second, "agreement"), digits=6)
            say(f"{results.case_ids[at]}: {flipped[at]:,.0f} pixels flipped, agreement {share}")
        if outcomes:
            print_table(tables.gate_table(holder, outcomes))
    require_scores(evaluation, results)
    return CHECK_FAILED if any(each.verdict != "PASS" for each in outcomes) else 0
