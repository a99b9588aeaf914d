"""The rows of the interval plot, which the window and the report both draw."""

from dataclasses import dataclass

from segviewer.analysis.answer import Answer, Figure
from segviewer.analysis.wording import Finding, finding_of, interval_words
from segviewer.model.metric import SHARE
from segviewer.model.text import change_text


@dataclass(frozen=True)
class IntervalRow:
    """One change on the plot's common scale."""

    figure: Figure
    label: str
    value: float
    low: float
    high: float
    finding: Finding
    words: str


def interval_rows(answer: Answer) -> tuple[list[IntervalRow], str]:
    """The rows and the axis's caption.

    Shares are plotted in percentage points. Where the lead has another unit, no two figures have a
    common one, so every change is plotted as a percentage of its earlier value.
    """
    is_relative = bool(answer.changes) and answer.changes[0][0].unit != SHARE
    rows = []
    for figure, change in answer.changes:
        if change.delta is None or not (change.before if is_relative else figure.unit == SHARE):
            continue
        scale = 100 / abs(change.before or 1) if is_relative else 100
        low, high = (
            change.delta if end is None else end for end in (change.ci_low, change.ci_high)
        )
        size = change_text(change.delta, figure.unit)
        rows.append(
            IntervalRow(
                figure=figure,
                label=f"{figure.label} {'↑' if figure.higher_is_better else '↓'}",
                value=change.delta * scale,
                low=low * scale,
                high=high * scale,
                finding=finding_of(change, figure),
                words=f"{figure.label} {size}, 95% interval {interval_words(change, figure.unit)}",
            )
        )
    unit = "% of the earlier value" if is_relative else "percentage points"
    return rows, f"Change and its 95% interval ({unit})"
