"""Results for a pull request, in Markdown, and for a paper, in LaTeX."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from segviewer.analysis import wording
from segviewer.analysis.answer import Answer, Figure
from segviewer.analysis.changes import compare
from segviewer.analysis.lead import lead_of, reported_figure
from segviewer.analysis.markup import latex_lines, latex_text, markdown_lines, markdown_text
from segviewer.analysis.means import stage_means
from segviewer.analysis.tables import Table, figure_rows, metric_heading
from segviewer.model.grouping import FEW_GROUPS
from segviewer.model.metric import SHARE, TIE
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.model.text import NO_VALUE, change_text, counted, score_text

MOST_MARKDOWN_LINES = 60
_MOST_DOUBTS = 2
_LINES_AROUND_ROWS = 7


def answer_table(results: Results, answer: Answer) -> Table:
    """The changes that the answer states, with their intervals."""
    groups = compare(results, answer.pair).groups if answer.changes else 0
    header = ["Figure", *answer.pair, "Change", "95% interval"]
    return Table(" → ".join(answer.pair), header, figure_rows(answer.changes, groups))


def markdown_report(
    title: str, results: Results, statement: str, tables: Sequence[Table], facts: str
) -> str:
    """At most 60 lines. The tables share the room, and each says how many rows it left out."""
    lines = [f"### {markdown_text(title)}", ""]
    doubts = wording.doubt_lines(results)
    if len(doubts) > _MOST_DOUBTS:
        doubts[_MOST_DOUBTS - 1 :] = [" ".join(doubts[_MOST_DOUBTS - 1 :])]
    if subset := results.subset:
        doubts.append(wording.subset_words(subset.filter, len(results), subset.corpus_cases))
    for doubt in doubts:
        lines += [f"**{markdown_text(doubt)}**", ""]
    lines += [markdown_text(statement), ""]
    room = MOST_MARKDOWN_LINES - len(lines) - 1
    shown = [table for table in tables if table.rows]
    for place, table in enumerate(shown):
        later = sum(min(len(other.rows), 4) + _LINES_AROUND_ROWS for other in shown[place + 1 :])
        part = list(_markdown_table(table, max(room - later - _LINES_AROUND_ROWS, 1)))
        if len(part) <= room:
            lines += part
            room -= len(part)
    return "\n".join([*lines, markdown_text(facts)]) + "\n"


def _markdown_table(table: Table, most_rows: int) -> Iterator[str]:
    yield f"**{markdown_text(table.title)}** {markdown_text(table.lead)}".rstrip()
    yield ""
    yield from markdown_lines(replace(table, rows=table.rows[:most_rows]))
    yield ""
    more = len(table.rows) - most_rows
    if note := f"{f'And {more:,} more rows.' if more > 0 else ''} {table.note}".strip():
        yield markdown_text(note)
        yield ""


def paper_figures(results: Results) -> list[Figure]:
    """The lead, then one figure for each other metric, and the field's own figures."""
    figures: list[Figure] = [lead_of(results).figure]
    figures += [reported_figure(results, each) for each in results.metrics if not each.is_detail]
    figures += [each for each in results.declared_aggregates if each.is_in_answer]
    means = [stage_means(results, stage) for stage in results.stages]
    distinct = {figure.id: figure for figure in figures}.values()
    return [f for f in distinct if any(each[f.id] is not None for each in means)]


def latex_report(name: str, results: Results, pairs: Sequence[Pair]) -> str:
    """A row for each stage, with the best values in bold; then each change, over its interval."""
    figures = paper_figures(results)
    means = [stage_means(results, stage) for stage in results.stages]
    # A stage that skipped cases cannot be the best.
    complete = [each for each in means if each.cases == max(other.cases for other in means)]
    rows = []
    for each in means:
        coverage = (
            "" if each.cases == each.cases_total else f" ({each.cases} of {each.cases_total})"
        )
        row = [latex_text(each.stage + coverage)]
        for figure in figures:
            gains = [value * figure.sign for m in complete if (value := m[figure.id]) is not None]
            value = each[figure.id]
            text = latex_text(_paper_number(value, figure.unit))
            is_best = (
                each in complete and value is not None and value * figure.sign >= max(gains) - TIE
            )
            row.append(rf"\textbf{{{text}}}" if is_best and len(means) > 1 else text)
        rows.append(row)
    changes = [row for pair in pairs for row in _change_rows(results, pair, figures)]
    header = ["Stage", *(latex_text(metric_heading(figure)) for figure in figures)]
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}.",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{latex_text(_caption(name, results, pairs))}}}",
            r"\small" if len(figures) <= 6 else r"\scriptsize\setlength{\tabcolsep}{2pt}",
            *latex_lines(header, [rows, changes], text_columns=1),
            r"\end{table}",
            "",
        ]
    )


def _paper_number(value: float | None, unit: str) -> str:
    if value is None:
        return NO_VALUE
    return f"{value * 100:.2f}" if unit == SHARE else score_text(value, unit, 3)


def _change_rows(results: Results, pair: Pair, figures: Sequence[Figure]) -> list[list[str]]:
    comparison = compare(results, pair)
    sizes, intervals = [f"{pair[0]} → {pair[1]}"], ["95% interval"]
    for figure in figures:
        change = comparison[figure.id]
        low, high = (
            change_text(v, figure.unit, suffix=False) for v in (change.ci_low, change.ci_high)
        )
        sizes.append(change_text(change.delta, figure.unit, suffix=False))
        intervals.append(NO_VALUE if change.ci_low is None else f"[{low}, {high}]")
    small = [rf"{{\scriptsize {latex_text(text)}}}" for text in intervals]
    return [[latex_text(text) for text in sizes], small]


def _caption(name: str, results: Results, pairs: Sequence[Pair]) -> str:
    unit = f"groups by {results.tags.group}" if results.tags.group else "photos"
    parts = [
        f"{name}, on {counted(int(results.headline.sum()), 'case')}.",
        "Shares are in percent, and the best value is in bold.",
    ]
    if pairs:
        groups = compare(results, pairs[0]).groups
        few = "only " if groups < FEW_GROUPS else ""
        parts.append(f"Changes are paired, with bootstrap intervals over {few}{groups} {unit}.")
    if excluded := int(results.excluded.sum()):
        parts.append(f"Excluded: {counted(excluded, 'case')}.")
    if results.subset:
        parts.append(f"Only a subset: {results.subset.filter}.")
    return " ".join(
        [*parts, *(line.partition(".")[0] + "." for line in wording.doubt_lines(results))]
    )
