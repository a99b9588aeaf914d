"""The plots of the details: each case's score, and the sweeps of tolerance and threshold."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor

from segviewer.analysis.histogram import Bar, bars
from segviewer.analysis.means import stage_means
from segviewer.analysis.query import Column, Query, Range
from segviewer.gui.plot import Plot
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.model.metric import POOLED, SHARE, TIE
from segviewer.model.results import Results
from segviewer.model.text import counted, score_text
from segviewer.model.tolerance import describe_tolerance
from segviewer.pixels import Array
from segviewer.tasks.sweeps import THRESHOLDS, TOLERANCES_PX, swept_id

_CLICK_REACH_PX = 8
_SCATTER_CELLS = 220


def histogram(session: Session, results: Results) -> Plot:
    metric = session.metric
    column: Column = "change" if session.is_paired else "test"
    factor = 100 if metric.unit == SHARE and session.is_paired else 1
    found, width = bars(session.presentation.values(column)[results.headline])
    halves = [width / 2 if bar.centre else width / 6 for bar in found]

    def bar_at(x: float) -> Bar | None:
        hits = [
            (half, bar)
            for bar, half in zip(found, halves, strict=True)
            if abs(x / factor - bar.centre) <= half
        ]
        return min(hits, key=lambda hit: hit[0])[1] if hits else None

    def describe(x: float, _: float) -> str:
        bar = bar_at(x)
        return f"{counted(bar.count, 'case')} near {bar.centre * factor:.4g}" if bar else ""

    def clicked(x: float, _: float) -> None:
        if bar := bar_at(x):
            ranges = (Range(metric.id, column, bar.low, bar.high),)
            session.show_cases(
                Query(
                    ranges=ranges,
                    headline_only=not results.headline.all(),
                    class_id=session.look.class_id,
                )
            )

    unit = "pp" if factor == 100 else metric.unit
    plot = Plot(
        session,
        f"change in {metric.label} ({unit})" if session.is_paired else metric.label,
        "cases",
        clicked,
    )
    plot.describe = describe
    for bar, half in sorted(zip(found, halves, strict=True), key=lambda each: -each[1]):
        color = theme().of_gain(bar.centre * metric.sign) if session.is_paired else theme().accent
        item = pg.BarGraphItem(
            x=[bar.centre * factor],
            height=[bar.count],
            width=1.85 * half * factor,
            brush=color,
            pen=pg.mkPen(None),
        )
        plot.addItem(item)
    return plot


def scatter(session: Session, results: Results) -> Plot:
    metric, before, after = (
        session.metric,
        session.presentation.values("raw"),
        session.presentation.values("test"),
    )
    defined = ~np.isnan(after - before) & results.headline

    def cases_near(x: float, y: float) -> list[str]:
        """The nearest comes first."""
        across, up = plot.getPlotItem().vb.viewPixelSize()
        distance = np.hypot((before - x) / across, (after - y) / up)
        near = np.flatnonzero(defined & (distance <= _CLICK_REACH_PX))
        return [results.case_ids[at] for at in near[np.argsort(distance[near])].tolist()]

    def clicked(x: float, y: float) -> None:
        if near := cases_near(x, y):
            session.show_cases(Query(case_ids=tuple(near)))
            session.go_to(near[0])

    plot = Plot(session, f"{metric.label} of {session.pair[0]}", session.pair[1], clicked)
    plot.describe = lambda x, y: "\n".join(cases_near(x, y)[:5])
    plot.guide(pos=(0, 0), angle=45)
    listed = np.zeros(len(results), np.bool_)
    listed[session.queue.matching] = True
    gain = (after - before) * metric.sign
    for in_list in (False, True):
        for sign, outcome in ((0, abs(gain) <= TIE), (1, gain > TIE), (-1, gain < -TIE)):
            color = QColor(theme().of_gain(sign))
            color.setAlpha(210 if in_list else 45)
            x, y = _thinned(before, after, defined & outcome & (listed == in_list))
            if len(x):
                plot.addItem(
                    pg.ScatterPlotItem(x, y, size=6, pen=None, brush=color, antialias=True)
                )
    return plot


def _thinned(x: Array, y: Array, chosen: Array) -> tuple[Array, Array]:
    """One point for each screen cell: the rest would hide beneath it."""
    x, y = x[chosen], y[chosen]
    if len(x) < 2000:
        return x, y
    cells = [
        ((each - each.min()) / (np.ptp(each) or 1) * _SCATTER_CELLS).astype(np.int64)
        for each in (x, y)
    ]
    kept = np.unique(cells[0] * (_SCATTER_CELLS + 1) + cells[1], return_index=True)[1]
    return x[kept], y[kept]


def _values_near(
    hint: str, xs: Sequence[float], curves: dict[str, list[float | None]], x: float, _: float
) -> str:
    at = min(range(len(xs)), key=lambda at: abs(xs[at] - x))
    lines = [f"{name}: {score_text(values[at])}" for name, values in curves.items()]
    return "\n".join([f"{hint} {xs[at]:g}.", *lines])


def tolerance_curves(session: Session, swept: Results) -> Plot:
    def clicked(x: float, _: float) -> None:
        session.loader.adjust(tolerance=min(TOLERANCES_PX, key=lambda radius: abs(radius - x)))

    plot = Plot(session, "tolerance (px)", "mean boundary F1", clicked)
    tolerance = swept.protocol.tolerance
    colors = theme().stage_colors(session.corpus.stages)
    curves = {}
    for stage in swept.stages:
        means = stage_means(swept, stage)
        curves[stage] = [means[swept_id("boundary_f1", each)] for each in TOLERANCES_PX]
        plot.curve(TOLERANCES_PX, curves[stage], colors[stage], stage)
    now = f"Now {describe_tolerance(tolerance)}. Click to re-score at"
    plot.describe = partial(_values_near, now, TOLERANCES_PX, curves)
    if not isinstance(tolerance, str):
        plot.guide(pos=tolerance)
    return plot


def threshold_curves(session: Session, results: Results, stage: str, swept: Results) -> list[Plot]:
    """Each score against the threshold, and precision against recall."""
    means, operating = stage_means(swept, stage), stage_means(results, stage)

    def set_threshold(x: float, _: float) -> None:
        cut = min(THRESHOLDS, key=lambda each: abs(each - x))
        session.loader.adjust(thresholds={stage: cut})

    plots = []
    for unit in dict.fromkeys(metric.unit for metric in results.metrics):
        plots.append(
            Plot(session, "threshold", "mean" if unit == SHARE else f"mean ({unit})", set_threshold)
        )
        curves = {
            metric.label: [means[swept_id(metric.id, cut)] for cut in THRESHOLDS]
            for metric in results.metrics
            if metric.unit == unit and not metric.is_detail
        }
        for (name, values), color in zip(curves.items(), theme().series, strict=False):
            plots[-1].curve(THRESHOLDS, values, color, name)
        plots[-1].describe = partial(_values_near, "Click to re-score at", THRESHOLDS, curves)
        plots[-1].guide(pos=session.corpus.sources[stage].spec.threshold)
    curve = Plot(session, "pooled recall", "pooled precision")
    recall, precision = (
        [1 - (means[POOLED + swept_id(name, cut)] or 0) for cut in THRESHOLDS]
        for name in ("missed", "leakage")
    )
    curve.curve(recall, precision, theme().stage_colors(session.corpus.stages)[stage])
    point = [[1 - (operating[POOLED + name] or 0)] for name in ("missed", "leakage")]
    curve.addItem(
        pg.ScatterPlotItem(
            *point, size=13, brush=None, pen=pg.mkPen(theme().ink, width=2), antialias=True
        )
    )
    curve.setToolTip("The ring marks the threshold in use.")
    return [*plots, curve]
