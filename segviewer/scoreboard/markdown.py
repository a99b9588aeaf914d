"""The scoreboard's block of its page."""

from collections.abc import Collection, Iterator
from urllib.parse import quote

from segviewer.analysis.markup import markdown_text
from segviewer.analysis.tables import Cell, Table
from segviewer.model.tolerance import describe_tolerance
from segviewer.scoreboard.contents import Scoreboard
from segviewer.scoreboard.curves import panel_table
from segviewer.scoreboard.tables import headline_tables, split_tables
from segviewer.tasks import make_task

JSON_NAME = "scoreboard.json"
HEADLINE, SPLITS, PRECISION_RECALL = "headline.svg", "splits.svg", "precision-recall.svg"
FIGURE_TITLES = {
    HEADLINE: "The headline figures of each stage",
    SPLITS: "Each stage in each split",
    PRECISION_RECALL: "Precision against recall",
}
SUBSET_MARK = "<!-- segviewer:scoreboard:subset -->"
_GENERATED = "<!-- Written by `segviewer scoreboard`. Edits between the markers are lost. -->"


def figure_names(scoreboard: Scoreboard) -> list[str]:
    """The figures that would have something to show."""
    figures = scoreboard.ranking
    shown = {
        HEADLINE: figures.complete(figures.headline_splits),
        SPLITS: figures.scores,
        PRECISION_RECALL: scoreboard.curves.panels,
    }
    return [name for name, content in shown.items() if content]


def scoreboard_block(scoreboard: Scoreboard, folder: str, figures: Collection[str]) -> str:
    """`folder` lies beside the page, and holds the JSON file and the named figures."""

    def link(name: str) -> str:
        return quote(f"{folder}/{name}", errors="surrogateescape")

    def figure(name: str) -> list[str]:
        return [f"![{FIGURE_TITLES[name]}]({link(name)})"] if name in figures else []

    sections = (
        (headline_tables(scoreboard.ranking), HEADLINE),
        (split_tables(scoreboard.ranking), SPLITS),
        ([panel_table(panel) for panel in scoreboard.curves.panels], PRECISION_RECALL),
    )
    parts = [_GENERATED]
    if scoreboard.is_subset:
        parts.append(SUBSET_MARK)
    for tables, name in sections:
        parts += [part for table in tables for part in _table(table)] + figure(name)
    parts += map(markdown_text, scoreboard.curves.gaps)
    parts += _table(_bundle_table(scoreboard))
    parts.append(f"[{JSON_NAME}]({link(JSON_NAME)}) has the figures to six decimals.")
    return "\n\n".join(parts) + "\n\n"


def _bundle_table(scoreboard: Scoreboard) -> Table:
    results = scoreboard.ranking.entries[0].results
    task = make_task(results.task, results.protocol)
    lead = f"The task is {task.name}"
    if task.uses_tolerance:
        lead += f", with a boundary tolerance of {describe_tolerance(results.protocol.tolerance)}"
    if results.protocol.missing == "empty":
        lead += "; a missing prediction is scored as empty"
    rows = [
        [
            Cell(bundle.spec.name),
            Cell(", ".join(bundle.spec.stages) or "none"),
            Cell(bundle.verification.describe()),
            Cell((bundle.verification.digest or "")[:16]),
        ]
        for bundle in scoreboard.bundles
    ]
    stated = (
        f"{kind}: {text}"
        for bundle in scoreboard.bundles
        for kind, texts in (("Scope", [bundle.spec.scope]), ("Limitation", bundle.spec.limitations))
        for text in texts
        if text
    )
    header = ["Corpus", "Stages", "Checks", "Digest starts"]
    return Table("Bundles", header, rows, f"{lead}.", " ".join(dict.fromkeys(stated)), len(header))


def _table(table: Table) -> Iterator[str]:
    yield f"### {markdown_text(table.title)}"
    if table.lead:
        yield markdown_text(table.lead)
    if table.rows:
        rule = [
            ":--" if column < table.text_columns else "--:" for column in range(len(table.header))
        ]
        rows = [map(markdown_text, table.header), rule, *(map(_cell, row) for row in table.rows)]
        yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
    if table.note:
        yield markdown_text(table.note)


def _cell(cell: Cell) -> str:
    text = markdown_text(cell.text)
    return f"**{text}**" if cell.tone == "good" else text
