"""Paired changes between two stages."""

import numpy as np

from segviewer.analysis.bootstrap import Interval, intervals
from segviewer.analysis.means import mean
from segviewer.model.comparison import Change, Comparison
from segviewer.model.metric import TIE, Metric
from segviewer.model.results import Results
from segviewer.model.review import Pair
from segviewer.pixels import Array


def deltas(results: Results, pair: Pair, metric_id: str) -> Array:
    """Later minus earlier for each case; NaN unless both stages have a score."""
    return results.column(pair[1], metric_id) - results.column(pair[0], metric_id)


def gains(results: Results, pair: Pair, metric_id: str) -> Array:
    """Like `deltas`, but positive always means better."""
    return deltas(results, pair, metric_id) * results.metric(metric_id).sign


def compare(
    results: Results, pair: Pair, chosen: Array | None = None, *, with_intervals: bool = True
) -> Comparison:
    chosen = results.headline if chosen is None else chosen
    paired = chosen & results.stage(pair[0]).scored & results.stage(pair[1]).scored
    before, after = (
        np.column_stack([results.column(stage, metric.id)[paired] for metric in results.metrics])
        for stage in pair
    )
    bounds: list[Interval] = [(None, None)] * len(results.metrics)
    if with_intervals:
        bounds = intervals(after - before, results.photo_groups[paired])
    return Comparison(
        *pair,
        cases=len(before),
        cases_total=int(np.count_nonzero(chosen)),
        changed=int(np.count_nonzero(results.changed(*pair) & paired)),
        changes=tuple(
            _change(metric, before[:, at], after[:, at], bounds[at])
            for at, metric in enumerate(results.metrics)
        ),
    )


def _change(metric: Metric, before: Array, after: Array, interval: Interval) -> Change:
    defined = ~np.isnan(after - before)
    before, after = before[defined], after[defined]
    gain, delta = (after - before) * metric.sign, mean(after - before)
    improved, declined = int(np.count_nonzero(gain > TIE)), int(np.count_nonzero(gain < -TIE))
    return Change(
        metric.id,
        len(gain),
        mean(before),
        mean(after),
        delta,
        improved,
        declined,
        len(gain) - improved - declined,
        delta is not None and delta * metric.sign < -TIE,
        *interval,
    )
