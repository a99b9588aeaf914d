"""The figures of a scoreboard: each stage in each split, and in the headline."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from segviewer.analysis.estimates import estimates
from segviewer.analysis.lead import lead_of
from segviewer.analysis.means import mean
from segviewer.model.aggregate import Aggregate
from segviewer.model.counter import Count
from segviewer.model.metric import POOLED, TIE, Counts, Measurement, Metric, counters_of
from segviewer.model.results import unknown_name
from segviewer.model.text import counted, natural_key
from segviewer.scoreboard.comparability import Entry, Split, join_splits

Values = dict[str, float | None]


@dataclass(frozen=True)
class SplitScores:
    """One stage in one split. `coverage` counts the cases behind each mean."""

    cases: int
    means: Values
    coverage: dict[str, int]
    totals: Measurement
    aggregates: Values
    """The scorer's own aggregates, each computed over the whole split."""


@dataclass(frozen=True)
class Ranking:
    """Every stage's scores in every split, from which the headline figures and ranks follow."""

    entries: Sequence[Entry]
    metrics: tuple[Metric, ...]
    aggregates: tuple[Aggregate, ...]
    """The scorer's own. The pooled ones are computed across splits, from `totals`."""
    lead: Metric
    lead_id: str | None
    """The metric or aggregate that the user chose."""
    stages: list[str]
    omitted_stages: list[str]
    splits: list[Split]
    scores: dict[tuple[str, str], SplitScores]
    """By stage and split; absent where the stage has no score there."""

    @property
    def headline_splits(self) -> list[Split]:
        return [split for split in self.splits if split.held_out is None and split.cases]

    @property
    def pooled_metrics(self) -> list[Metric]:
        return [metric for metric in self.metrics if metric.pools]

    @property
    def pooled_lead(self) -> Metric | None:
        return self.lead if self.lead.pools else next(iter(self.pooled_metrics), None)

    @property
    def subset_filter(self) -> str | None:
        subset = self.entries[0].results.subset
        return subset.filter if subset else None

    def cases(self, stage: str, split: Split) -> int:
        scores = self.scores.get((stage, split.name))
        return scores.cases if scores else 0

    def complete(self, splits: Sequence[Split]) -> list[str]:
        """The stages that cover every case of the splits: skipping hard cases must not pay."""
        if not splits or not all(split.cases for split in splits):
            return []
        return [
            stage
            for stage in self.stages
            if all(self.cases(stage, split) == split.cases for split in splits)
        ]

    def gap(self, stage: str) -> str:
        """Why a stage is not in the headline; empty if it is."""
        gaps = [
            f"{done:,} of the {counted(split.cases, 'case')} of {split.name}"
            for split in self.headline_splits
            if (done := self.cases(stage, split)) < split.cases
        ]
        if not self.headline_splits:
            return "There is no split for the headline."
        return f"It has scores for {', and '.join(gaps)}." if gaps else ""

    def mean_over_splits(self, stage: str) -> Values:
        """The mean of the splits' means, by metric. It is None if any split has no mean."""
        means = [self.scores[stage, split.name].means for split in self.headline_splits]
        return _mean_of_each(means, self.metrics)

    def aggregates_over_splits(self, stage: str, splits: Sequence[Split]) -> Values:
        """The mean of the splits' values, by aggregate. It is None if any split has no value."""
        values = [self.scores[stage, split.name].aggregates for split in splits]
        return _mean_of_each(values, self.aggregates)

    def totals(self, stage: str, splits: Sequence[Split]) -> Measurement:
        parts = [self.scores[stage, split.name].totals for split in splits]
        labels = sorted({label for part in parts for label in part.classes})
        counters = counters_of(self.entries[0].results.metrics)
        class_counts = [count for counter in counters for count in counter.class_counts]
        classes = {}
        for label in labels:
            present = [part.classes[label] for part in parts if label in part.classes]
            classes[label] = _pooled(present, class_counts)
        counts = [count for counter in counters for count in counter.counts]
        return Measurement(_pooled([part.counts for part in parts], counts), classes)

    def pooled(self, stage: str, splits: Sequence[Split]) -> Values:
        totals = self.totals(stage, splits)
        return {metric.id: metric.formula(totals) for metric in self.pooled_metrics}


def _mean_of_each(rows: Sequence[Values], figures: Sequence[Metric | Aggregate]) -> Values:
    means: Values = {}
    for figure in figures:
        column = [row[figure.id] for row in rows]
        means[figure.id] = None if None in column else mean(np.array(column, np.float64))
    return means


def rank_stages(
    entries: Sequence[Entry], stages: Sequence[str] = (), lead: str | None = None
) -> Ranking:
    """`stages` keeps only those, if given. Raises InputError where no ranking would be fair."""
    splits = join_splits(entries)
    known = sorted({name for entry in entries for name in entry.results.stages}, key=natural_key)
    for name in stages:
        if name not in known:
            raise unknown_name("stage", name, known)
    first = entries[0].results
    shared = set.intersection(*({m.id for m in entry.results.metrics} for entry in entries))
    metrics = tuple(metric for metric in first.metrics if metric.id in shared)
    aggregates = first.declared_aggregates
    for entry in entries:
        declared = {aggregate.id for aggregate in entry.results.declared_aggregates}
        aggregates = tuple(aggregate for aggregate in aggregates if aggregate.id in declared)
    ranked = [each.id for each in metrics] + [each.id for each in aggregates]
    ranked += [POOLED + metric.id for metric in metrics if metric.pools]
    if lead is not None and lead not in ranked:
        raise unknown_name("metric to lead", lead, ranked)
    lead = lead or (first.lead if first.lead in ranked else None)
    kept = [name for name in known if not stages or name in stages]
    found = {
        (stage, split.name): _scores(stage, split, metrics, aggregates)
        for stage in kept
        for split in splits
    }
    return Ranking(
        entries=entries,
        metrics=metrics,
        aggregates=aggregates,
        lead=lead_of(replace(first, lead=lead)).metric,
        lead_id=lead,
        stages=kept,
        omitted_stages=[name for name in known if name not in kept],
        splits=splits,
        scores={key: scores for key, scores in found.items() if scores},
    )


def _scores(
    stage: str, split: Split, metrics: Sequence[Metric], aggregates: Sequence[Aggregate]
) -> SplitScores | None:
    part = split.part_with(stage)
    if part is None:
        return None
    scores = part.entry.results.stages[stage]
    columns = {metric.id: scores.whole.scores[metric.id][part.chosen] for metric in metrics}
    found = estimates(part.entry.results, aggregates, [stage], part.chosen)
    return SplitScores(
        int(np.count_nonzero(scores.scored & part.chosen)),
        {metric_id: mean(column) for metric_id, column in columns.items()},
        {
            metric_id: int(np.count_nonzero(~np.isnan(column)))
            for metric_id, column in columns.items()
        },
        scores.pooled(part.chosen),
        {each.id: estimate.value for each, (estimate,) in zip(aggregates, found, strict=True)},
    )


def _pooled(parts: Sequence[Counts], declared: Iterable[Count]) -> Counts:
    totals = {}
    for count in declared:
        if values := [part[count.name] for part in parts if count.name in part]:
            totals[count.name] = count.pooling.pool(values)
    return totals


def ranks(figures: Mapping[str, Values], metric: Metric | Aggregate) -> dict[str, int | None]:
    """Best first. Ties share a rank, and a stage with no value has none."""
    gains = {
        stage: metric.sign * value
        for stage, values in figures.items()
        if (value := values[metric.id]) is not None
    }
    place = {
        s: 1 + sum(other > gain + TIE for other in gains.values()) for s, gain in gains.items()
    }
    order = sorted(figures, key=lambda stage: (place.get(stage, math.inf), natural_key(stage)))
    return {stage: place.get(stage) for stage in order}
