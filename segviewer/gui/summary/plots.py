"""The pyqtgraph plots. This module is slow to import, so only the Summary page asks for it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPaintEvent, QWheelEvent

from segviewer.analysis.histogram import bars
from segviewer.analysis.means import stage_means
from segviewer.analysis.query import Column, Query, Range
from segviewer.gui.error_log import guarded
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import escaped
from segviewer.model.metric import POOLED, SHARE, TIE
from segviewer.model.results import Results
from segviewer.model.tolerance import describe_tolerance
from segviewer.pixels import Array
from segviewer.tasks.sweeps import THRESHOLDS, TOLERANCES_PX, swept_id

_CLICK_REACH_PX = 8
_SCATTER_CELLS = 220


class Plot(pg.PlotWidget):  # type: ignore[misc]  # pyqtgraph has no type hints.
    """A still plot: the wheel scrolls the page, and a click goes to `clicked`."""

    def __init__(
        self, across: str, up: str, clicked: Callable[[float, float], object] | None = None
    ) -> None:
        super().__init__(background=theme().card, enableMenu=False)
        self.setFixedHeight(230)
        self.setMinimumWidth(220)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        item = self.getPlotItem()
        item.setMouseEnabled(False, False)
        item.hideButtons()
        item.layout.setContentsMargins(1, 8, 8, 1)
        for side, text in (("bottom", across), ("left", up)):
            axis = item.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setPen(theme().rule)
            axis.setTextPen(theme().soft)
            axis.setLabel(escaped(text), color=theme().soft)
            axis.setStyle(maxTickLevel=1, maxTextLevel=int(side == "bottom"))
        self._clicked = clicked
        if clicked:
            self.setCursor(Qt.CursorShape.PointingHandCursor)

    def mouseReleaseEvent(self, event: Any) -> None:
        super().mouseReleaseEvent(event)
        if self._clicked:
            point = self.getPlotItem().vb.mapSceneToView(
                self.mapToScene(event.position().toPoint())
            )
            self._clicked(point.x(), point.y())

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)

    def position_of(self, x: float, y: float) -> QPointF:
        return QPointF(self.mapFromScene(self.getPlotItem().vb.mapViewToScene(QPointF(x, y))))

    def curve(
        self, xs: Sequence[float], ys: Sequence[float | None], number: int, name: str = ""
    ) -> None:
        color = theme().series[number % len(theme().series)]
        item = self.getPlotItem()
        if name and item.legend is None:
            item.addLegend(
                offset=(-4, -4), labelTextColor=theme().ink, brush=theme().card, verSpacing=-6
            )
        values = np.array(ys, np.float64)
        pen = pg.mkPen(color, width=2 * self.devicePixelRatioF())
        item.plot(
            np.array(xs, np.float64),
            values,
            pen=pen,
            symbol="o",
            symbolSize=5,
            symbolPen=None,
            symbolBrush=color,
            name=escaped(name) or None,
            antialias=True,
        )

    def guide(self, **line: Any) -> None:
        pen = pg.mkPen(theme().soft, width=self.devicePixelRatioF(), style=Qt.PenStyle.DashLine)
        self.addItem(pg.InfiniteLine(pen=pen, **line), ignoreBounds=True)


def histogram(session: Session, results: Results) -> Plot:
    metric = session.metric
    column: Column = "change" if session.is_paired else "test"
    factor = 100 if metric.unit == SHARE and session.is_paired else 1
    found, width = bars(session.presentation.values(column)[results.headline])
    halves = [width / 2 if bar.centre else width / 6 for bar in found]

    def clicked(x: float, _: float) -> None:
        hits = [
            (half, bar)
            for bar, half in zip(found, halves, strict=True)
            if abs(x / factor - bar.centre) <= half
        ]
        if hits:
            bar = min(hits, key=lambda hit: hit[0])[1]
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
        f"change in {metric.label} ({unit})" if session.is_paired else metric.label,
        "cases",
        clicked,
    )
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

    def clicked(x: float, y: float) -> None:
        across, up = plot.getPlotItem().vb.viewPixelSize()
        distance = np.hypot((before - x) / across, (after - y) / up)
        near = np.flatnonzero(defined & (distance <= _CLICK_REACH_PX))
        if len(near):
            session.show_cases(
                Query(case_ids=tuple(results.case_ids[each] for each in near.tolist()))
            )
            session.go_to(results.case_ids[int(near[distance[near].argmin()])])

    plot = Plot(f"{metric.label} of {session.pair[0]}", session.pair[1], clicked)
    plot.guide(pos=(0, 0), angle=45)
    listed = np.zeros(len(results), np.bool_)
    listed[session.queue.order] = True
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


def tolerance_curves(session: Session, swept: Results) -> Plot:
    def clicked(x: float, _: float) -> None:
        session.loader.adjust(tolerance=min(TOLERANCES_PX, key=lambda radius: abs(radius - x)))

    plot = Plot("tolerance (px)", "mean boundary F1", clicked)
    tolerance = swept.protocol.tolerance
    plot.setToolTip(f"Now {describe_tolerance(tolerance)}. Click a tolerance to re-score at it.")
    for number, stage in enumerate(swept.stages):
        means = stage_means(swept, stage)
        plot.curve(
            TOLERANCES_PX,
            [means[swept_id("boundary_f1", each)] for each in TOLERANCES_PX],
            number,
            stage,
        )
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
            Plot("threshold", "mean" if unit == SHARE else f"mean ({unit})", set_threshold)
        )
        plots[-1].setToolTip("Click a threshold to re-score at it.")
        for number, metric in enumerate(each for each in results.metrics if each.unit == unit):
            plots[-1].curve(
                THRESHOLDS,
                [means[swept_id(metric.id, cut)] for cut in THRESHOLDS],
                number,
                metric.short,
            )
        plots[-1].guide(pos=session.corpus.sources[stage].spec.threshold)
    curve = Plot("pooled recall", "pooled precision")
    recall, precision = (
        [1 - (means[POOLED + swept_id(name, cut)] or 0) for cut in THRESHOLDS]
        for name in ("missed", "leakage")
    )
    curve.curve(recall, precision, 1)
    point = [[1 - (operating[POOLED + name] or 0)] for name in ("missed", "leakage")]
    curve.addItem(
        pg.ScatterPlotItem(
            *point, size=13, brush=None, pen=pg.mkPen(theme().ink, width=2), antialias=True
        )
    )
    curve.setToolTip("The ring marks the threshold in use.")
    return [*plots, curve]
