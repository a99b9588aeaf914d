"""The `pooled_` aggregates: a metric's own formula, applied to counts summed over cases."""

import math
from collections.abc import Iterable
from functools import cached_property, partial

import numpy as np

from segviewer.model.aggregate import Aggregate, Estimate, Family, Sample, Sums, Term
from segviewer.model.counter import Count, Counts, Pooling
from segviewer.model.metric import POOLED, CountArrays, Measurement, Metric, counters_of
from segviewer.pixels import Array

POOLED_FAMILY = Family("Pooled over pixels")


def with_pooled(metrics: Iterable[Metric], declared: Iterable[Aggregate]) -> tuple[Aggregate, ...]:
    """The aggregate of each metric that pools, followed by those that a scorer declares."""
    pooled = [_pooled_aggregate(metric) for metric in metrics if metric.pools]
    return (*pooled, *declared)


def _pooled_aggregate(metric: Metric) -> Aggregate:
    return Aggregate(
        id=POOLED + metric.id,
        label=f"Pooled {metric.label}",
        definition=f"{metric.label} from counts summed over the cases",
        estimate=partial(_estimate, metric),
        family=POOLED_FAMILY,
        higher_is_better=metric.higher_is_better,
        unit=metric.unit,
        case_metric=metric.id,
    )


def _estimate(metric: Metric, sample: Sample) -> Estimate:
    if not len(sample.cases):
        return Estimate(None)
    pool = sample.shared(_Pool)
    value = metric.formula(pool.whole)

    def formula(totals: Array) -> Array:
        if metric.array_formula:
            return metric.array_formula(pool.arrays(totals))
        values = [metric.formula(pool.measurement(row.tolist())) for row in totals]
        return np.array(values, np.float64)

    return Estimate(value, resampler=lambda: Sums(pool.terms, formula))


class _Pool:
    """A sample's summed counts, shared by all its pooled metrics."""

    def __init__(self, sample: Sample) -> None:
        self._scores, self._mask, self._cases = sample.scores, sample.mask, sample.cases
        self.whole = self._scores.pooled(sample.mask)
        counters = counters_of(metric for metric in sample.results.metrics if metric.pools)
        self._names = _summed(count for counter in counters for count in counter.counts)
        self._class_names = _summed(c for counter in counters for c in counter.class_counts)

    @cached_property
    def terms(self) -> list[Term]:
        """The counts of the whole picture; then, for each class, its presence and its counts."""
        scores = self._scores
        terms = [Term(self._cases, scores.whole.counts[name][self._cases]) for name in self._names]
        for rows in scores.class_rows(self._mask).values():
            cases = scores.class_case[rows]
            terms.append(Term(cases, np.ones(len(rows))))
            terms += [Term(cases, scores.per_class.counts[n][rows]) for n in self._class_names]
        return terms

    def arrays(self, totals: Array) -> CountArrays:
        """Names the columns of the terms' resampled totals."""
        whole, rest = np.hsplit(totals, [len(self._names)])
        by_class = rest.reshape(len(totals), len(self.whole.classes), 1 + len(self._class_names))
        return CountArrays(
            counts=dict(zip(self._names, whole.T, strict=True)),
            class_ids=list(self.whole.classes),
            class_counts={name: by_class[..., at] for at, name in enumerate(self._class_names, 1)},
            class_present=by_class[..., 0] > 0,
        )

    def measurement(self, totals: list[float]) -> Measurement:
        """One resample's totals, as a metric's formula takes them."""
        classes = {}
        start, width = len(self._names), 1 + len(self._class_names)
        for class_id, all_counts in self.whole.classes.items():
            if totals[start]:
                counts = totals[start + 1 : start + width]
                classes[class_id] = _named(counts, self._class_names, all_counts)
            start += width
        return Measurement(_named(totals, self._names, self.whole.counts), classes)


def _summed(counts: Iterable[Count]) -> list[str]:
    return [count.name for count in counts if count.pooling is Pooling.SUM]


def _named(totals: list[float], names: list[str], all_counts: Counts) -> Counts:
    """A count that is not a sum is NaN, so a figure that reads it gets no interval.

    No resample exceeds the largest value, so percentiles would be no interval for a maximum.
    """
    counts: Counts = dict.fromkeys(all_counts, math.nan)
    counts.update(zip(names, totals, strict=False))
    return counts
