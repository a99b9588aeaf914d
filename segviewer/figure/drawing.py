"""Lays a figure out with matplotlib, at its exact width and with real text."""

import io
import math
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Patch, PathPatch, Rectangle
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from matplotlib.textpath import text_to_path

from segviewer.figure.fonts import embed_font
from segviewer.figure.panels import Picture, RowPanels
from segviewer.figure.plan import FigurePlan
from segviewer.pixels.geometry import Box
from segviewer.render.drawing import LegendEntry, one_line

PNG_DPI = 600
_INSET_DPI = 300
_PT_PER_MM = 72 / 25.4
_ZOOM_COLORS = ("#f0e442", "#cc79a7", "#009e73")
_LINE_PT = 0.5
_MOST_LEGEND_ENTRIES = 16
_TALLEST_PANEL = 1.1
_STYLE: Any = {
    "font.family": "DejaVu Sans",
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "segviewer",
    "text.parse_math": False,
}
_METADATA: dict[str, dict[str, Any]] = {
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
    "png": {},
}
# matplotlib's settings are shared by all threads, and the window draws previews in several.
_LOCK = threading.Lock()


@dataclass(frozen=True)
class Rendered:
    """A figure's file, and the characters that its font could not show."""

    content: bytes
    has_missing_glyphs: bool


@dataclass(frozen=True)
class _Sizes:
    """In points."""

    width: float
    gap: float
    panel: float
    font: float

    @classmethod
    def of(cls, plan: FigurePlan) -> "_Sizes":
        width, columns = plan.width_mm * _PT_PER_MM, len(plan.columns)
        gap = min(max(width / 200, 1), 2.5)
        panel = (width - gap * (columns - 1)) / columns
        return cls(width, gap, panel, font=min(max(panel / 11, 5.5), 8))

    @property
    def line(self) -> float:
        return self.font * 1.45

    def main_height(self, row: RowPanels) -> float:
        return self.panel * min(row.view.height / row.view.width, _TALLEST_PANEL)

    def inset_width(self, row: RowPanels) -> float:
        return (self.panel - self.gap / 2 * (len(row.zooms) - 1)) / max(len(row.zooms), 1)

    def inset_height(self, row: RowPanels) -> float:
        tallest = max((box.height / box.width for box in row.zooms), default=0)
        return self.inset_width(row) * min(tallest, _TALLEST_PANEL)

    def row_height(self, row: RowPanels) -> float:
        insets = self.inset_height(row) + self.gap / 2 if row.zooms else 0
        text = self.line if any(panel.text for panel in row.panels) else 0
        return self.main_height(row) + insets + text + self.gap


class _Sheet:
    """A figure whose coordinates are points from its top left corner."""

    def __init__(self, width: float, height: float) -> None:
        self.figure = Figure(figsize=(width / 72, height / 72), facecolor="white")
        self._width, self._height = width, height

    def place(
        self, left: float, top: float, width: float, height: float
    ) -> tuple[float, float, float, float]:
        bottom = self._height - top - height
        return left / self._width, bottom / self._height, width / self._width, height / self._height

    def text(self, text: str, centre: float, top: float, room: float, size: float) -> None:
        """Centred, and made smaller if it would not fit."""
        text = one_line(text)
        if extent := _text_width(text, size):
            size *= min(room / extent, 1)
        x, y, _, _ = self.place(centre, top, 0, 0)
        self.figure.text(x, y, text, size=size, ha="center", va="top")

    def picture(self, picture: Picture, area: tuple[float, ...], frame: str | None = None) -> Any:
        axes = self.figure.add_axes(self.place(*area))
        box = picture.box
        extent = box.left, box.right, box.bottom, box.top
        # An inset is never smoothed. In PDF and SVG, "none" also keeps the very pixels.
        is_small = frame is not None or picture.rgb.shape[1] < area[2] / 72 * PNG_DPI
        rgb = picture.rgb
        if frame:
            # Some viewers smooth whatever they enlarge, so the pixels are enlarged beforehand.
            factor = math.ceil(area[2] / 72 * _INSET_DPI / rgb.shape[1])
            rgb = rgb.repeat(factor, axis=0).repeat(factor, axis=1)
        axes.imshow(rgb, extent=extent, interpolation="none" if is_small else "antialiased")
        for color, segments in picture.outlines:
            width = _LINE_PT if frame else _LINE_PT * 0.6
            # One path, since each path costs as much to write as a hundred of its segments.
            codes = np.tile([Path.MOVETO, Path.LINETO], len(segments))
            path = Path(segments.reshape(-1, 2), codes) if len(segments) else Path([(0, 0)])
            axes.add_artist(
                PathPatch(path, fill=False, color=color, linewidth=width, capstyle="projecting")
            )
        axes.set_axis_off()
        if frame:
            _outline(axes, box, frame, _LINE_PT * 3)
        return axes


def _text_width(text: str, size: float) -> float:
    font = FontProperties(size=size)
    return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])


def _outline(axes: Any, box: Box, color: str, width: float, *, halo: bool = False) -> None:
    shape = Rectangle((box.left, box.top), box.width, box.height, fill=False, color=color, lw=width)
    if halo:
        shape.set_path_effects([withStroke(linewidth=width * 2, foreground="black")])
    axes.add_patch(shape)


@contextmanager
def _styled() -> Iterator[list[warnings.WarningMessage]]:
    with (
        _LOCK,
        matplotlib.style.context(["default", _STYLE]),
        warnings.catch_warnings(record=True) as seen,
    ):
        warnings.simplefilter("always")
        yield seen


def draw(
    plan: FigurePlan, rows: Sequence[RowPanels], file_type: str, dpi: int = PNG_DPI
) -> Rendered:
    """The same bytes every time, whatever the user's matplotlib settings."""
    with _styled() as seen:
        sizes, entries = _Sizes.of(plan), _legend_entries(rows)
        widest = max((_text_width(_legend_text(each), sizes.font) for each in entries), default=0)
        across = max(int(sizes.width // (widest + sizes.font * 2.6)), 1)
        legend_height = -(-len(entries) // across) * sizes.line + sizes.gap
        height = sizes.line + sum(map(sizes.row_height, rows)) + legend_height
        sheet = _Sheet(sizes.width, height)
        for place, column in enumerate(plan.columns):
            centre = place * (sizes.panel + sizes.gap) + sizes.panel / 2
            sheet.text(column.title, centre, sizes.font * 0.15, sizes.panel, sizes.font)
        top = sizes.line
        for row in rows:
            _draw_row(sheet, sizes, row, top)
            top += sizes.row_height(row)
        _draw_legend(sheet.figure, entries, across, sizes.font)
        content = _saved(sheet.figure, file_type, dpi)
    return Rendered(content, any("missing from" in str(each.message) for each in seen))


def draw_picture(picture: Picture, width_mm: float, file_type: str) -> bytes:
    """One panel or inset alone, with no text."""
    with _styled():
        width = width_mm * _PT_PER_MM
        height = width * picture.box.height / picture.box.width
        sheet = _Sheet(width, height)
        sheet.picture(picture, (0, 0, width, height))
        return _saved(sheet.figure, file_type, PNG_DPI)


def _draw_row(sheet: _Sheet, sizes: _Sizes, row: RowPanels, top: float) -> None:
    main, inset = sizes.main_height(row), sizes.inset_height(row)
    for place, panel in enumerate(row.panels):
        left = place * (sizes.panel + sizes.gap)
        axes = sheet.picture(panel.main, (left, top, sizes.panel, main))
        for number, (picture, color) in enumerate(zip(panel.insets, _ZOOM_COLORS, strict=False)):
            _outline(axes, picture.box, color, _LINE_PT, halo=True)
            width = sizes.inset_width(row)
            area = left + number * (width + sizes.gap / 2), top + main + sizes.gap / 2, width, inset
            sheet.picture(picture, area, frame=color)
        if panel.text:
            below = top + sizes.row_height(row) - sizes.gap - sizes.line + sizes.font * 0.25
            sheet.text(panel.text, left + sizes.panel / 2, below, sizes.panel, sizes.font)


def _legend_entries(rows: Sequence[RowPanels]) -> list[LegendEntry]:
    entries = dict.fromkeys(entry for row in rows for panel in row.panels for entry in panel.legend)
    return list(entries)[:_MOST_LEGEND_ENTRIES]


def _legend_text(entry: LegendEntry) -> str:
    return f"{entry.text} outline" if entry.is_line else entry.text


def _draw_legend(figure: Figure, entries: Sequence[LegendEntry], across: int, size: float) -> None:
    if not entries:
        return
    handles = [Patch(facecolor=entry.color, edgecolor="#444444", lw=0.3) for entry in entries]
    texts = [_legend_text(entry) for entry in entries]
    spacing = {
        "handlelength": 0.9,
        "handletextpad": 0.35,
        "columnspacing": 1.0,
        "labelspacing": 0.3,
    }
    legend = figure.legend(
        handles,
        # matplotlib leaves out a label that starts with an underscore, so the texts are set after.
        ["-"] * len(texts),
        loc="lower center",
        ncols=across,
        fontsize=size,
        frameon=False,
        borderpad=0.1,
        borderaxespad=0.1,
        **spacing,
    )
    for label, text in zip(legend.get_texts(), texts, strict=True):
        label.set_text(text)


def _saved(figure: Figure, file_type: str, dpi: int) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=file_type, dpi=dpi, metadata=_METADATA[file_type])
    return embed_font(buffer.getvalue()) if file_type == "svg" else buffer.getvalue()
