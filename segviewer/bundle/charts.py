"""The geometry of the report's charts; the template turns it into SVG."""

import math
from dataclasses import dataclass

from segviewer.analysis.answer import Answer
from segviewer.analysis.changes import deltas
from segviewer.analysis.histogram import bars, round_step
from segviewer.analysis.intervals import interval_rows
from segviewer.model.metric import SHARE, Metric
from segviewer.model.results import Results
from segviewer.model.review import Pair

WIDTH, HEIGHT = 440, 190
_LEFT, _RIGHT, _TOP, _BOTTOM = 14, 426, 22, 150
_LABEL_WIDTH = 124


@dataclass(frozen=True)
class Chart:
    caption: str
    zero: float
    ticks: list[tuple[float, str]]
    bars: list[dict[str, object]]
    intervals: list[dict[str, object]]


class _Axis:
    def __init__(self, low: float, high: float, left: float) -> None:
        self._step = round_step(max(high, 0) - min(low, 0), 6)
        self._first = math.floor(min(low, 0) / self._step)
        self._last = max(math.ceil(max(high, 0) / self._step), self._first + 1)
        self._left = left

    def at(self, value: float) -> float:
        share = (value / self._step - self._first) / (self._last - self._first)
        return round(self._left + share * (_RIGHT - self._left), 1)

    def ticks(self, factor: float) -> list[tuple[float, str]]:
        values = [number * self._step for number in range(self._first, self._last + 1)]
        return [(self.at(value), f"{value * factor:+.6g}" if value else "0") for value in values]


def _tone(change: float, metric: Metric) -> str:
    return "tied" if not change else "good" if change * metric.sign > 0 else "bad"


def histogram(results: Results, pair: Pair, metric: Metric) -> Chart | None:
    found, width = bars(deltas(results, pair, metric.id)[results.headline])
    if not any(bar.centre for bar in found):
        return None
    axis = _Axis(found[0].centre - width / 2, found[-1].centre + width / 2, _LEFT)
    tallest = max(bar.count for bar in found)
    drawn: list[dict[str, object]] = []
    for bar in sorted(found, key=lambda bar: not bar.centre):
        half = width / 2 if bar.centre else width / 8
        left, right = axis.at(bar.centre - half), axis.at(bar.centre + half)
        height = round(max(bar.count / tallest * (_BOTTOM - _TOP), 1.5), 1)
        drawn.append(
            {
                "x": left,
                "y": round(_BOTTOM - height, 1),
                "width": round(max(right - left - 1, 1), 1),
                "height": height,
                "count": bar.count,
                "tone": _tone(bar.centre, metric),
            }
        )
    unit = "percentage points" if metric.unit == SHARE else metric.unit
    ticks = axis.ticks(100 if metric.unit == SHARE else 1)
    return Chart(f"Cases by change in {metric.label} ({unit})", axis.at(0), ticks, drawn, [])


def interval_chart(answer: Answer) -> Chart | None:
    rows, caption = interval_rows(answer)
    if not any(row.low or row.high for row in rows):
        return None
    ends = [value for row in rows for value in (row.low, row.value, row.high)]
    axis = _Axis(min(ends), max(ends), _LABEL_WIDTH)
    drawn: list[dict[str, object]] = [
        {
            "label": row.label,
            "y": round(_TOP + (at + 0.5) * (_BOTTOM - _TOP) / len(rows), 1),
            "low": axis.at(row.low),
            "mean": axis.at(row.value),
            "high": axis.at(row.high),
            "tone": {"better": "good", "worse": "bad"}.get(row.finding, "tied"),
        }
        for at, row in enumerate(rows)
    ]
    return Chart(caption, axis.at(0), axis.ticks(1), [], drawn)
