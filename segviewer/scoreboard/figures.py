"""The scoreboard's figures.

They are SVG: their text stays text, and a folder of them is never mistaken for a stage's masks.
"""

import io
import math
import textwrap
import warnings
from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from segviewer.analysis.tables import metric_heading
from segviewer.model.metric import SHARE, Metric
from segviewer.model.text import counted
from segviewer.scoreboard.comparability import Split
from segviewer.scoreboard.contents import Scoreboard
from segviewer.scoreboard.curves import Curve, Panel
from segviewer.scoreboard.markdown import HEADLINE, PRECISION_RECALL, SPLITS
from segviewer.scoreboard.ranking import Ranking, ranks
from segviewer.scoreboard.tables import NOT_SCORED, figure_text, mean_text, scope_text

# Okabe and Ito's colours, which stay apart under colour blindness. Markers tell the rest apart.
_COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555")
_MARKERS = "osD^vPX<>*"
_DASHES = ("-", "--", "-.", ":")
_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#888888",
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "figure.constrained_layout.w_pad": 0.1,
    "figure.constrained_layout.h_pad": 0.08,
    "legend.labelspacing": 0.8,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "segviewer",
}
_LONGEST_NAME = 36
_ROW_INCHES, _PANEL_INCHES, _LETTER_INCHES = 0.27, 2.3, 0.085


def draw_figure(scoreboard: Scoreboard, name: str) -> bytes:
    """The same bytes every time, whatever the user's matplotlib settings."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # The reader's own fonts draw the text, so a glyph that matplotlib lacks is no loss.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        buffer, metadata = io.BytesIO(), {"Date": None, "Creator": None}
        _DRAW[name](scoreboard).savefig(
            buffer, format="svg", metadata=metadata, bbox_inches="tight"
        )
    return buffer.getvalue().replace(b"\r\n", b"\n")


def _shown(text: str, most: int = _LONGEST_NAME) -> str:
    """Long names often differ at their ends, so the middle gives way."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(_shown(text, 2 * width - 10), width)


def _looks(ranking: Ranking) -> dict[str, tuple[str, str]]:
    """A stage keeps its colour in every figure."""
    return dict(zip(ranking.stages, zip(cycle(_COLORS), cycle(_MARKERS)), strict=False))


def _bar_grid(panels: int, stages: Sequence[str], title: str) -> tuple[Figure, list[Any]]:
    rows = math.ceil(panels / 4)
    columns = math.ceil(panels / rows)
    margin = _LETTER_INCHES * max(len(_shown(stage)) for stage in stages)
    width = max(columns * _PANEL_INCHES, 5) + margin
    size = width, rows * (len(stages) * _ROW_INCHES + 0.9) + 0.4
    figure = Figure(size, layout="constrained")
    figure.suptitle(_wrapped(title, int(width / _LETTER_INCHES)), fontsize=10.5, x=0.01, ha="left")
    grid = list(figure.subplots(rows, columns, sharey=True, squeeze=False).flat)
    for axes in grid[panels:]:
        axes.remove()
    grid[0].set_yticks(range(len(stages)), [_shown(stage) for stage in stages])
    grid[0].set_ylim(len(stages) - 0.4, -0.6)
    return figure, grid[:panels]


def _scale(axes: Any, metric: Metric, values: Sequence[float | None]) -> float:
    """From zero, so that no gap looks larger than it is."""
    top = 1.0 if metric.unit == SHARE else max(filter(None, values), default=1.0) * 1.05
    axes.set_xlim(0, top)
    axes.locator_params(axis="x", nbins=4)
    axes.ticklabel_format(axis="x", scilimits=(-3, 4))
    axes.grid(axis="x")
    axes.tick_params(axis="y", length=0)
    return top


def _bar(axes: Any, row: int, value: float, text: str, top: float, **look: Any) -> None:
    axes.barh(row, value, 0.72, **look)
    is_inside = value > top * 0.5
    axes.annotate(
        text,
        (value, row),
        (-4 if is_inside else 4, 0),
        textcoords="offset points",
        ha="right" if is_inside else "left",
        va="center",
        fontsize=8.5,
        bbox={"facecolor": "white", "edgecolor": "none", "boxstyle": "round,pad=0.12"},
    )


def _headline(scoreboard: Scoreboard) -> Figure:
    ranking = scoreboard.ranking
    splits, looks = ranking.headline_splits, _looks(ranking)
    means = {stage: ranking.mean_over_splits(stage) for stage in ranking.complete(splits)}
    stages = list(ranks(means, ranking.lead))
    title = f"Ranking by {mean_text(ranking)} ({scope_text(splits)}){_subset_text(scoreboard)}"
    figure, grid = _bar_grid(len(ranking.metrics), stages, title)
    for axes, metric in zip(grid, ranking.metrics, strict=True):
        values = [means[stage][metric.id] for stage in stages]
        top = _scale(axes, metric, values)
        axes.set_title(metric_heading(metric), loc="left")
        for row, (stage, value) in enumerate(zip(stages, values, strict=True)):
            _bar(axes, row, value or 0, figure_text(value, metric.unit), top, color=looks[stage][0])
    return figure


def _subset_text(scoreboard: Scoreboard) -> str:
    return " · SUBSET" if scoreboard.is_subset else ""


def _splits(scoreboard: Scoreboard) -> Figure:
    ranking = scoreboard.ranking
    lead, looks = ranking.lead, _looks(ranking)
    means = {s: ranking.mean_over_splits(s) for s in ranking.complete(ranking.headline_splits)}
    stages = [*ranks(means, lead), *(stage for stage in ranking.stages if stage not in means)]
    title = f"{metric_heading(lead)} by split: mean over cases{_subset_text(scoreboard)}"
    figure, grid = _bar_grid(len(ranking.splits), stages, title)
    values = [scores.means[lead.id] for scores in ranking.scores.values()]
    for axes, split in zip(grid, ranking.splits, strict=True):
        top = _scale(axes, lead, values)
        axes.set_title(_split_title(split), loc="left")
        if split.held_out is not None:
            axes.set_facecolor("#f3f3f3")
        for row, stage in enumerate(stages):
            scores, color = ranking.scores.get((stage, split.name)), looks[stage][0]
            value = scores.means[lead.id] if scores else None
            text = figure_text(value, lead.unit) if scores else NOT_SCORED
            look: dict[str, Any] = {"color": color}
            if scores and scores.cases < split.cases:
                text += f" ({scores.cases:,} of {split.cases:,})"
                look = {"facecolor": "white", "edgecolor": color, "hatch": "////"}
            _bar(axes, row, value or 0, text, top, **look)
    return figure


def _split_title(split: Split) -> str:
    held_out = ", held out" if split.held_out is not None else ""
    return f"{_shown(split.name, 26)}\n{counted(split.cases, 'case')}{held_out}"


def _precision_recall(scoreboard: Scoreboard) -> Figure:
    panels = scoreboard.curves.panels
    heights = [max(3.8, 0.5 * len(panel.traces) + 1) for panel in panels]
    figure = Figure((8, sum(heights)), layout="constrained")
    grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
    for axes, panel in zip(grid.flat, panels, strict=True):
        _panel(axes, panel, scoreboard)
    return figure


def _panel(axes: Any, panel: Panel, scoreboard: Scoreboard) -> None:
    handles, labels, looks = [], [], _looks(scoreboard.ranking)
    for trace, dashes in zip(panel.ordered(), cycle(_DASHES)):
        (color, marker), curve, point = looks[trace.stage], trace.curve, trace.point
        words = f"P {figure_text(point.precision)}, R {figure_text(point.recall)}"
        if curve:
            axes.plot(*_reached(curve), dashes, color=color, linewidth=1.6)
            words += f"\nAP {figure_text(curve.ap)}, score floor {figure_text(curve.score_floor)}"
        # Hollow, since the stages of one corpus often lie on top of each other.
        handles += axes.plot(
            *(math.nan if value is None else value for value in (point.recall, point.precision)),
            marker + (dashes if curve else ""),
            color=color,
            markerfacecolor="none",
            markeredgewidth=1.5,
            markersize=9,
            zorder=3,
            clip_on=False,
        )
        labels.append(f"{_shown(trace.stage)}\n{words}")
    scope = _wrapped(panel.scope + _subset_text(scoreboard), 70)
    axes.set_title(f"{panel.title}\n{scope}", loc="left")
    axes.set(xlim=_span(*axes.dataLim.intervalx), ylim=_span(*axes.dataLim.intervaly))
    axes.set(xlabel="Recall", ylabel="Precision")
    axes.grid()
    # A legend drops any label that starts with an underscore, so the labels are set afterwards.
    legend = axes.legend(
        handles, ["-"] * len(handles), loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False
    )
    legend.set_title("Markers are operating points", prop={"size": 8})
    legend.set_alignment("left")
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)


def _reached(curve: Curve) -> tuple[list[float], list[float]]:
    """A recorded curve is padded with zeros beyond the recall that it reaches."""
    pairs = [pair for pair in zip(curve.recall, curve.precision, strict=True) if pair[1] > 0]
    last = curve.operating_point
    if pairs and last.recall and last.precision and last.recall > pairs[-1][0]:
        pairs.append((last.recall, last.precision))
    return [recall for recall, _ in pairs], [precision for _, precision in pairs]


def _span(low: float, high: float) -> tuple[float, float]:
    """The round tenths around the data."""
    if not math.isfinite(high - low):
        return 0, 1
    return max(math.floor(low * 10 - 0.3), 0) / 10, min(math.ceil(high * 10 + 0.3), 10.05) / 10


_DRAW: dict[str, Callable[[Scoreboard], Figure]] = {
    HEADLINE: _headline,
    SPLITS: _splits,
    PRECISION_RECALL: _precision_recall,
}
