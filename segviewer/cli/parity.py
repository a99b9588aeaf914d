"""`parity`."""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from segviewer.analysis import tables, wording
from segviewer.analysis.corpus_figures import as_json_values
from segviewer.analysis.gates import decide
from segviewer.analysis.means import stage_means
from segviewer.analysis.slices import held_out_slices
from segviewer.cli.app import CHECK_FAILED
from segviewer.cli.options import Run, corpus_argument, json_option, scoring_options
from segviewer.cli.output import print_table, say
from segviewer.cli.results import print_doubts, print_results_json
from segviewer.model.text import score_text
from segviewer.workspace.outcome import require_scores

_MOST_FLIPPED_CASES = 10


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
        print_results_json(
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
