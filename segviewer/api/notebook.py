"""Shows scores in a notebook or at a prompt, from the same tables as the terminal prints."""

from collections.abc import Sequence
from html import escape

from segviewer.analysis import tables, wording
from segviewer.analysis.answer import answer_for
from segviewer.analysis.corpus_figures import corpus_figures
from segviewer.analysis.tables import Table
from segviewer.model.results import Results
from segviewer.model.text import counted, visible
from segviewer.sources.base import Corpus

# Readable on both light and dark notebook themes.
_COLORS = {"good": "#1a8f5a", "bad": "#d9480f", "unsure": "#b07d00"}


def scores_html(results: Results, corpus: Corpus, notes: Sequence[str]) -> str:
    parts = [_paragraph(line) for line in _heading(results, corpus, notes)]
    parts += [_table_html(table) for table in _tables(results, corpus)]
    # These classes keep a notebook from reading `$` in a name as mathematics.
    return '<div class="tex2jax_ignore mathjax_ignore">\n' + "\n".join(parts) + "\n</div>"


def scores_text(results: Results, corpus: Corpus, notes: Sequence[str]) -> str:
    parts = ["\n".join(_heading(results, corpus, notes))]
    parts += [_table_text(table) for table in _tables(results, corpus)]
    return visible("\n\n".join(parts), keep="\n")


def _heading(results: Results, corpus: Corpus, notes: Sequence[str]) -> list[str]:
    facts = f"{corpus.name}: {wording.corpus_words(results, corpus.task)}"
    pair = next(iter(corpus.comparisons), None) or tuple(corpus.stages[:1] * 2)
    answer = [answer_for(results, (pair[0], pair[1])).text] if pair else []
    lines = [*wording.doubt_lines(results), *answer, facts, *notes]
    if subset := results.subset:
        lines.append(wording.subset_words(subset.filter, len(results), subset.corpus_cases))
    if results.problems:
        first = min(results.problems, key=lambda problem: problem.severity != "error")
        count = counted(len(results.problems), "problem")
        lines.append(f"`problems` lists {count}, such as {first.file}: {first.cause}")
    return lines


def _tables(results: Results, corpus: Corpus) -> list[Table]:
    figures = corpus_figures(results, corpus.comparisons, (), ())
    changes = []
    for comparison in figures.comparisons:
        changes.append(tables.comparison_table(results, comparison))
        changes += tables.aggregate_change_tables(results, comparison)
    return [*tables.means_tables(results, figures.stages), *changes]


def _paragraph(text: str) -> str:
    return f"<p>{escape(visible(text))}</p>" if text else ""


def _table_html(table: Table) -> str:
    def cell(tag: str, column: int, text: str, tone: str = "") -> str:
        style = "text-align:left" if column < table.text_columns else "text-align:right"
        if tone:
            style += f";color:{_COLORS[tone]}"
        return f'<{tag} style="{style}">{escape(visible(text))}</{tag}>'

    header = "".join(cell("th", column, text) for column, text in enumerate(table.header))
    lines = [f"<h4>{escape(visible(table.title))}</h4>", _paragraph(table.lead)]
    lines.append(f"<table><thead><tr>{header}</tr></thead><tbody>")
    for row in table.rows:
        cells = [cell("td", column, value.text, value.tone) for column, value in enumerate(row)]
        lines.append(f"<tr>{''.join(cells)}</tr>")
    lines += ["</tbody></table>", _paragraph(table.note)]
    return "\n".join(filter(None, lines))


def _table_text(table: Table) -> str:
    rows = [table.header]
    rows += [[cell.text for cell in row] for row in table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [table.title, table.lead]
    for row in rows:
        cells = []
        for column, text in enumerate(row):
            align = str.ljust if column < table.text_columns else str.rjust
            cells.append(align(text, widths[column]))
        lines.append("  ".join(cells).rstrip())
    lines.append(table.note)
    return "\n".join(filter(None, lines))
