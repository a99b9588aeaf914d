"""The plot that all others are made from. pyqtgraph is slow to import, so this is imported late."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QMouseEvent, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QMenu, QToolTip

from segviewer.gui.copying import offer_menu, picture_items
from segviewer.gui.error_log import guarded
from segviewer.gui.state.session import Session
from segviewer.gui.theme import theme
from segviewer.gui.widgets import escaped, tip
from segviewer.pixels import Array
from segviewer.render.drawing import one_line

_LONGEST_NAME = 24


def short_name(name: str) -> str:
    """Keeps both ends of a long name, since stages often differ only at the end."""
    name, half = one_line(name), _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


class Plot(pg.PlotWidget):  # type: ignore[misc]  # pyqtgraph has no type hints.
    """A still plot: the wheel scrolls the page, a click goes to `clicked`, and a menu copies it."""

    def __init__(
        self,
        session: Session,
        across: str,
        up: str,
        clicked: Callable[[float, float], object] | None = None,
        *,
        height: int = 230,
    ) -> None:
        super().__init__(background=theme().card, enableMenu=False)
        self.session = session
        self.describe: Callable[[float, float], str] | None = None
        """Gives the tooltip for a point of the plot."""
        self.legend: Any = None
        self._clicked = clicked
        self.setFixedHeight(height)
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
        item.getAxis("bottom").setTickDensity(0.6)
        if clicked:
            self.setCursor(Qt.CursorShape.PointingHandCursor)
        offer_menu(self, self.fill_menu)

    def fill_menu(self, menu: QMenu) -> None:
        picture_items(self.session, self)(menu)

    def point_at(self, position: QPointF) -> tuple[float, float]:
        point = self.getPlotItem().vb.mapSceneToView(self.mapToScene(position.toPoint()))
        return point.x(), point.y()

    def position_of(self, x: float, y: float) -> QPointF:
        return QPointF(self.mapFromScene(self.getPlotItem().vb.mapViewToScene(QPointF(x, y))))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self._clicked and event.button() == Qt.MouseButton.LeftButton:
            self._clicked(*self.point_at(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if self.describe:
            text = tip(self.describe(*self.point_at(event.position())))
            QToolTip.showText(event.globalPosition().toPoint(), text, self)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)

    def curve(
        self,
        xs: Sequence[float] | Array,
        ys: Sequence[float | None] | Array,
        color: str,
        name: str = "",
        *,
        has_points: bool = True,
    ) -> None:
        line = self.getPlotItem().plot(
            np.array(xs, np.float64),
            np.array(ys, np.float64),
            pen=pg.mkPen(color, width=2 * self.devicePixelRatioF()),
            symbol="o" if has_points else None,
            symbolSize=5,
            symbolPen=None,
            symbolBrush=color,
            antialias=True,
            connect="finite",
        )
        if name:
            self._add_to_legend(line, name)

    def _add_to_legend(self, line: Any, name: str) -> None:
        """The legend stands beside the plot, which grows so that no entry is cut off."""
        if self.legend is None:
            self.legend = pg.LegendItem(labelTextColor=theme().ink, verSpacing=-6)
            self.getPlotItem().layout.addItem(self.legend, 2, 3)
        self.legend.addItem(line, escaped(short_name(name)))
        size = self.legend.layout.preferredSize()
        self.legend.setMaximumSize(size)
        self.setFixedHeight(max(self.height(), round(size.height()) + 50))

    def guide(self, **line: Any) -> None:
        pen = pg.mkPen(theme().soft, width=self.devicePixelRatioF(), style=Qt.PenStyle.DashLine)
        self.addItem(pg.InfiniteLine(pen=pen, **line), ignoreBounds=True)

    def name_rows(self, names: Sequence[str]) -> None:
        """Turns the upright axis into a list, with the first name at the top."""
        axis = self.getPlotItem().getAxis("left")
        axis.setTicks([list(enumerate(names))])
        axis.setTextPen(theme().ink)
        axis.setStyle(tickLength=0, hideOverlappingLabels=False)
        axis.setWidth(max(map(self.fontMetrics().horizontalAdvance, names), default=0) + 12)
        self.getPlotItem().invertY()
        self.setYRange(-0.6, len(names) - 0.4, padding=0)
