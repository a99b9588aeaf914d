"""The two plots at the top of the Overview: each change with its interval, and why IoU changed."""

from collections.abc import Sequence

import pyqtgraph as pg
from msgspec.structs import replace

from segviewer.analysis.answer import Answer
from segviewer.analysis.intervals import IntervalRow, interval_rows
from segviewer.analysis.kinds import kind_query
from segviewer.analysis.query import Outcome, Query
from segviewer.analysis.tables import headline_query
from segviewer.gui.plot import Plot
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.model.error_kinds import KINDS
from segviewer.model.metric import Metric
from segviewer.model.results import Results
from segviewer.model.text import change_text
from segviewer.workspace.explanation import Kinds

PLOT_HEIGHT = 200
_ROW_PX = 17


def _row_at(y: float, rows: int) -> int | None:
    return round(y) if 0 <= round(y) < rows else None


def _write_values(plot: Plot, texts: Sequence[str], ends: Sequence[float]) -> None:
    """Writes each row's value in a column to the right of everything drawn."""
    low, high = min(0, *ends), max(0, *ends)
    span = (high - low) or 1
    right = high + span * 0.3
    plot.setXRange(low - span * 0.04, right, padding=0)
    for at, text in enumerate(texts):
        item = pg.TextItem(text, color=theme().ink, anchor=(1, 0.5))
        item.setPos(right, at)
        plot.addItem(item, ignoreBounds=True)


def _cases_behind(results: Results, row: IntervalRow) -> Query:
    """The cases that moved the way that the figure did."""
    figure, scope = row.figure, headline_query(results)
    metric_id = figure.id if isinstance(figure, Metric) else figure.case_metric
    outcome: Outcome = "improved" if row.value * figure.sign > 0 else "declined"
    return replace(scope, outcome=(metric_id, outcome) if metric_id else ("", "changed"))


def interval_plot(session: Session, results: Results, answer: Answer) -> Plot | None:
    rows, caption = interval_rows(answer)
    if not rows:
        return None

    def clicked(_: float, y: float) -> None:
        if (at := _row_at(y, len(rows))) is not None:
            session.show_cases(_cases_behind(results, rows[at]))

    def describe(_: float, y: float) -> str:
        at = _row_at(y, len(rows))
        return "" if at is None else f"{rows[at].words}\n{rows[at].figure.definition}"

    plot = Plot(session, caption, "", clicked, height=max(PLOT_HEIGHT, _ROW_PX * len(rows) + 55))
    plot.describe = describe
    plot.name_rows([row.label for row in rows])
    plot.guide(pos=0)
    for at, row in enumerate(rows):
        color = {"better": theme().good, "worse": theme().bad}.get(row.finding, theme().soft)
        plot.curve([row.low, row.high], [at, at], color, has_points=False)
        is_clear = row.finding in ("better", "worse")
        brush = color if is_clear else theme().card
        dot = pg.ScatterPlotItem([row.value], [at], size=9, brush=brush, pen=pg.mkPen(color))
        plot.addItem(dot)
    texts = [change_text(row.value / 100, suffix=False) for row in rows]
    _write_values(plot, texts, [end for row in rows for end in (row.low, row.high, row.value)])
    return plot


def kinds_plot(session: Session, results: Results, kinds: Kinds) -> Plot:
    changes = kinds.changes
    order = sorted(range(len(changes)), key=lambda at: -changes[at].iou_delta)

    def clicked(_: float, y: float) -> None:
        at = _row_at(y, len(order))
        query = None if at is None else kind_query(results, kinds.counts, kinds.chosen, order[at])
        if query:
            session.show_cases(replace(query, class_id=kinds.class_id))
            session.set_look(view="change", by_kind=True)

    def describe(_: float, y: float) -> str:
        at = _row_at(y, len(order))
        if at is None:
            return ""
        kind, change = KINDS[order[at]], changes[order[at]]
        return f"{kind.meaning}.\n{change.fixed_px:,} px fixed, {change.broken_px:,} px broken"

    caption = "IoU lost to more of it, or gained from less (pp)"
    plot = Plot(session, caption, "", clicked, height=PLOT_HEIGHT)
    plot.describe = describe
    plot.name_rows([KINDS[at].label for at in order])
    plot.guide(pos=0)
    deltas = [changes[at].iou_delta for at in order]
    for at, delta in enumerate(deltas):
        left, right = sorted((0, delta * 100))
        brush, pen = theme().of_gain(delta), pg.mkPen(None)
        plot.addItem(
            pg.BarGraphItem(x0=[left], x1=[right], y=[at], height=0.7, brush=brush, pen=pen)
        )
    texts = [change_text(delta, suffix=False) for delta in deltas]
    _write_values(plot, texts, [delta * 100 for delta in deltas])
    return plot
