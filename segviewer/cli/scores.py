"""`score`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from segviewer.analysis import tables, wording
from segviewer.analysis.aggregate_tables import aggregate_tables, breakdown_tags
from segviewer.analysis.corpus_figures import as_json_values, corpus_figures
from segviewer.analysis.gates import decide_all
from segviewer.analysis.lead import lead_of
from segviewer.analysis.means import stage_means
from segviewer.analysis.preference import preference_tables
from segviewer.analysis.publishing import answer_table, latex_report, markdown_report
from segviewer.analysis.slices import held_out_slices, resolve_tag
from segviewer.analysis.statement import pair_reviews
from segviewer.analysis.tables import Table
from segviewer.analysis.unreferenced import parity_tables
from segviewer.cli.options import Run, corpus_argument, json_option, one_format, scoring_options
from segviewer.cli.output import print_table, progress_bar, say
from segviewer.cli.results import print_heading, print_results_json
from segviewer.model.results import Results
from segviewer.support.errors import InputError
from segviewer.workspace.evaluation import Evaluation, require_comparison, require_reference
from segviewer.workspace.outcome import require_scores


@click.command("score")
@corpus_argument
@json_option
@click.option(
    "--format",
    "markup",
    type=click.Choice(["markdown", "latex"]),
    help="A comment for a pull request, or a table for a paper.",
)
@click.option(
    "--by", multiple=True, metavar="COLUMN", help="Break down by a tag or attribute; repeatable."
)
@scoring_options
def score_command(
    corpus: Path, as_json: bool, markup: str | None, by: Sequence[str], run: Run
) -> None:
    """Print the answer, then means, paired changes and problems."""
    one_format(as_json, markup)
    if markup == "latex" and by:
        raise InputError(
            "The LaTeX table has no breakdowns.", "Leave out --by, or use --format markdown."
        )
    evaluation = (require_reference if markup == "latex" else require_comparison)(run.open(corpus))
    tags = [resolve_tag(tag, evaluation.tag_names) for tag in by]
    results = run.score(evaluation)
    with progress_bar() as progress:
        results = evaluation.with_attributes(results, progress, tags)
    if as_json:
        _print_json(evaluation, results, tags)
    # A script still gets the problems as JSON, but empty tables would only hide the cause.
    require_scores(evaluation, results)
    if markup == "latex":
        click.echo(
            latex_report(evaluation.corpus.name, results, evaluation.corpus.comparisons), nl=False
        )
    elif markup:
        click.echo(_markdown(evaluation, results, tags), nl=False)
    elif not as_json:
        print_scores(evaluation, results, tags)


def _print_json(evaluation: Evaluation, results: Results, tags: Sequence[str]) -> None:
    corpus = evaluation.corpus
    tags = [*dict.fromkeys([*tags, *breakdown_tags(results), *results.held_out])]
    figures = corpus_figures(results, corpus.comparisons, corpus.config.gate, tags)
    about: dict[str, object] = {
        "task": results.task,
        "protocol": results.protocol.spelled_out(),
        "lead": lead_of(results).figure.id,
        "answer": evaluation.answer(results).text if evaluation.has_answer else None,
        "problems": results.problems,
    }
    if not corpus.has_reference:
        about["parity"] = [
            {"from_stage": pair[0]} | as_json_values(stage_means(parity, pair[1]))
            for pair, parity in results.parities.items()
        ]
    print_results_json(results, about | as_json_values(figures))


def _markdown(evaluation: Evaluation, results: Results, tags: Sequence[str]) -> str:
    corpus, answer = evaluation.corpus, evaluation.answer(results)
    shown = []
    if corpus.config.gate:
        shown.append(tables.gate_table(results, decide_all(results, corpus.config.gate)))
    if not corpus.has_reference:
        shown += _unreferenced_tables(evaluation, results)
    elif answer.changes:
        shown.append(answer_table(results, answer))
    else:
        shown += tables.means_tables(results, [stage_means(results, s) for s in results.stages])[:1]
    shown += evaluation.candidate_tables(results)
    figures = corpus_figures(results, corpus.comparisons[:1], (), tags)
    for tag in tags:
        shown += tables.slice_tables(results, [s for s in figures.slices if s.tag == tag])[-1:]
    facts = wording.corpus_words(results, corpus.task)
    return markdown_report(corpus.name, results, answer.text, shown, facts)


def _unreferenced_tables(evaluation: Evaluation, results: Results) -> list[Table]:
    shown, reviews = parity_tables(results), evaluation.ledger().reviews()
    for pair in evaluation.corpus.comparisons:
        shown += preference_tables(results, pair, pair_reviews(results, pair, reviews))
    return shown


def _scored_tables(evaluation: Evaluation, results: Results, tags: Sequence[str]) -> list[Table]:
    pairs = evaluation.corpus.comparisons
    figures = corpus_figures(results, pairs, (), tags)
    shown = evaluation.candidate_tables(results)
    for pair, comparison in zip(pairs, figures.comparisons, strict=True):
        table = tables.comparison_table(results, comparison)
        if pair != pairs[0]:
            table = replace(table, lead=evaluation.answer(results, pair).text)
        shown += [table, *tables.aggregate_change_tables(results, comparison)]
    shown += tables.means_tables(results, figures.stages) + aggregate_tables(results, pairs, tags)
    if figures.classes:
        changes = [tables.class_change_table(results, pair) for pair in pairs]
        shown += changes or [tables.class_table(results, figures.classes)]
    for tag in tags:
        shown += tables.slice_tables(results, [each for each in figures.slices if each.tag == tag])
    held_out = [each for each in held_out_slices(results, pairs) if each.tag not in tags]
    return shown + tables.slice_tables(results, held_out)


def print_scores(evaluation: Evaluation, results: Results, tags: Sequence[str] = ()) -> None:
    corpus = evaluation.corpus
    print_heading(evaluation, results)
    if corpus.has_reference:
        shown = _scored_tables(evaluation, results, tags)
    else:
        shown = _unreferenced_tables(evaluation, results)
    for table in shown + tables.excluded_table(results):
        print_table(table)
    if corpus.comparisons and corpus.has_reference:
        say(wording.INTERVAL_NOTE)
    if corpus.config.scope:
        say(f"Scope: {corpus.config.scope}")
