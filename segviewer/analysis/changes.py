"""Paired changes between two stages."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from segviewer.analysis.bootstrap import interval, resample
from segviewer.analysis.estimates import difference, estimates, scored_in_all
from segviewer.analysis.means import mean
from segviewer.model.aggregate import Aggregate, Estimate, Resampler, Sums, mean_terms, ratio
from segviewer.model.comparison import Change, Comparison, Interventions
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
    results: Results,
    pair: Pair,
    chosen: Array | None = None,
    *,
    with_intervals: bool = True,
    only: Collection[str] | None = None,
) -> Comparison:
    """Compares the chosen cases that both stages have scored; by default, the headline's.

    `only` names the metrics and aggregates that are needed. Others may be left out.
    """
    wanted = frozenset(results.figures if only is None else only)
    if chosen is not None:
        return _compare(results, pair, chosen, wanted, with_intervals)
    key = "comparison", pair, wanted, with_intervals
    whole = "comparison", pair, frozenset(results.figures), True
    if only is not None and with_intervals and whole in results.derived:
        key = whole
    if key not in results.derived:
        results.derived[key] = _compare(results, pair, results.headline, wanted, with_intervals)
    comparison: Comparison = results.derived[key]
    return comparison


def remember(results: Results, comparison: Comparison) -> None:
    """Has `compare` give this whole comparison of the headline, without working it out."""
    pair = comparison.from_stage, comparison.to_stage
    results.derived["comparison", pair, frozenset(results.figures), True] = comparison


def _compare(
    results: Results, pair: Pair, chosen: Array, wanted: Collection[str], with_intervals: bool
) -> Comparison:
    paired = chosen & scored_in_all(results, pair)
    metrics = [metric for metric in results.metrics if metric.id in wanted]
    aggregates = [aggregate for aggregate in results.aggregates if aggregate.id in wanted]
    estimated = estimates(results, aggregates, pair, chosen)
    changes = [_mean_change(results, pair, metric, paired) for metric in metrics]
    for aggregate, (before, after) in zip(aggregates, estimated, strict=True):
        changes.append(_aggregate_change(results, pair, aggregate, paired, before, after))
    if with_intervals:
        resampled = _resampled_changes(results, pair, paired, metrics, estimated)
        for at, (low, high) in enumerate(map(interval, resampled)):
            changes[at] = replace(changes[at], ci_low=low, ci_high=high)
    return Comparison(
        from_stage=pair[0],
        to_stage=pair[1],
        cases=_count(paired),
        cases_total=_count(chosen),
        changed=_count(results.changed(*pair) & paired),
        changes=tuple(changes[: len(metrics)]),
        aggregates=tuple(changes[len(metrics) :]),
        groups=_count(np.bincount(results.groups[paired]) > 0),
    )


def _count(marked: Array) -> int:
    return int(np.count_nonzero(marked))


class _Outcomes(NamedTuple):
    """How many cases improved, declined and tied."""

    improved: int
    declined: int
    tied: int


def _outcomes(case_gains: Array) -> _Outcomes:
    return _Outcomes(
        improved=_count(case_gains > TIE),
        declined=_count(case_gains < -TIE),
        tied=_count(abs(case_gains) <= TIE),
    )


def _mean_change(results: Results, pair: Pair, metric: Metric, paired: Array) -> Change:
    case_deltas = deltas(results, pair, metric.id)
    defined = paired & ~np.isnan(case_deltas)
    delta = mean(case_deltas[defined])
    return Change(
        metric=metric.id,
        cases=_count(defined),
        before=mean(results.column(pair[0], metric.id)[defined]),
        after=mean(results.column(pair[1], metric.id)[defined]),
        delta=delta,
        worse=delta is not None and delta * metric.sign < -TIE,
        **_outcomes(case_deltas[defined] * metric.sign)._asdict(),
    )


def _aggregate_change(
    results: Results,
    pair: Pair,
    aggregate: Aggregate,
    paired: Array,
    before: Estimate,
    after: Estimate,
) -> Change:
    case_gains = np.zeros(0)
    if before.outcomes is not None and after.outcomes is not None:
        case_gains = (after.outcomes - before.outcomes) * aggregate.sign
    elif aggregate.case_metric:
        case_gains = gains(results, pair, aggregate.case_metric)[paired]
    delta = difference(before.value, after.value)
    return Change(
        metric=aggregate.id,
        cases=_count(paired) if after.covered is None else after.covered,
        before=before.value,
        after=after.value,
        delta=delta,
        worse=delta is not None and delta * aggregate.sign < -TIE,
        **_outcomes(case_gains)._asdict(),
    )


def _resampled_changes(
    results: Results,
    pair: Pair,
    paired: Array,
    metrics: Sequence[Metric],
    estimated: Sequence[Sequence[Estimate]],
) -> list[Array]:
    """The change of every metric's mean, then of every aggregate, in each resample."""
    resamplers: list[Resampler] = []
    all_paired = np.flatnonzero(paired)
    for metric in metrics:
        case_deltas = deltas(results, pair, metric.id)
        is_defined = ~np.isnan(case_deltas[all_paired])
        cases = all_paired if is_defined.all() else all_paired[is_defined]
        resamplers.append(Sums(mean_terms(cases, case_deltas[cases]), ratio))
    for sides in estimated:
        # A sum of no terms rests on no group, so it gets no interval.
        resamplers += [side.resampler() if side.resampler else Sums([], ratio) for side in sides]
    values = resample(resamplers, results.groups, paired, memo=results.memo)
    means, rest = values[: len(metrics)], values[len(metrics) :]
    return means + [after - before for before, after in zip(rest[::2], rest[1::2], strict=True)]


def interventions(results: Results, pair: Pair, metric_id: str, chosen: Array) -> Interventions:
    """Counts the cases whose pixels the later stage changed, and whether that helped."""
    paired = chosen & scored_in_all(results, pair)
    touched = paired & results.changed(*pair)
    outcomes = _outcomes(gains(results, pair, metric_id)[touched])
    return Interventions(
        from_stage=pair[0],
        to_stage=pair[1],
        cases=_count(paired),
        touched=_count(touched),
        touched_share=_count(touched) / _count(paired) if paired.any() else None,
        helpful=outcomes.improved,
        harmful=outcomes.declined,
        harmful_share=outcomes.declined / _count(touched) if touched.any() else None,
    )
