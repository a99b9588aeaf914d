"""Adds attributes and kinds of error to results. Both are computed only on request."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from segviewer.analysis.attributes import BASELINE_SCORE, baseline_column, shape_columns
from segviewer.analysis.lead import lead_of
from segviewer.cache.store import Cache
from segviewer.engine.change_work import PairCounter
from segviewer.engine.changes import count_changes
from segviewer.engine.runner import Runner
from segviewer.model.config import REFERENCE
from segviewer.model.counter import BatchCounter
from segviewer.model.results import CaseCounts, Results
from segviewer.model.review import Pair
from segviewer.sources.base import Corpus
from segviewer.support.progress import Progress
from segviewer.tasks.explaining import SHAPE, kinds_counter


@dataclass(frozen=True)
class Explainer:
    """`results` are always those of `corpus`, or of a subset of it."""

    corpus: Corpus
    cache: Cache | None
    runner: Runner
    progress: Progress
    counted: Mapping[Hashable, CaseCounts] = field(default_factory=dict)
    """What is already counted for those results, by `PairCounter.key`."""

    def having_counted(self, results: Results, counters: Sequence[PairCounter]) -> "Explainer":
        """Runs several counters in one pass over the cases, for the methods below to use."""
        found = count_changes(
            self.corpus,
            results,
            [each for each in counters if each.key not in self.counted],
            cache=self.cache,
            runner=self.runner,
            progress=self.progress,
        )
        return replace(self, counted={**self.counted, **found})

    def _count(self, results: Results, pair: Pair, counter: BatchCounter) -> CaseCounts:
        wanted = PairCounter(pair, counter)
        return self.having_counted(results, [wanted]).counted[wanted.key]

    def with_attributes(self, results: Results, baseline: str) -> Results:
        """Replaces any attributes that the results have."""
        if REFERENCE not in results.layers or baseline not in results.stages:
            return results
        columns = {}
        if self.corpus.task.kind.is_binary:
            columns = shape_columns(self._count(results, (baseline, baseline), SHAPE))
        scores = results.column(baseline, lead_of(results).metric.id)
        columns[BASELINE_SCORE] = baseline_column(scores)
        return results.with_more(tags=results.tags.without_attributes().with_attributes(columns))

    def kinds(self, results: Results, pair: Pair, class_id: int | None = None) -> CaseCounts:
        return self._count(results, pair, kinds_counter(class_id))

    def with_kinds(self, results: Results, pairs: Sequence[Pair]) -> Results:
        """Only binary masks have kinds of error without a class being chosen."""
        if REFERENCE not in results.layers or not self.corpus.task.kind.is_binary:
            return results
        kinds = {p: results.error_kinds.get(p) or self.kinds(results, p) for p in pairs}
        return results.with_more(error_kinds=results.error_kinds | kinds)


def explaining_counters(corpus: Corpus, baseline: str, pairs: Iterable[Pair]) -> list[PairCounter]:
    """The counters that `with_attributes` and `with_kinds` need."""
    if not corpus.task.kind.is_binary:
        return []
    counters = [PairCounter((baseline, baseline), SHAPE)]
    counters += [PairCounter(pair, kinds_counter()) for pair in dict.fromkeys(pairs)]
    return [each for each in counters if corpus.sources.keys() >= set(each.sources)]


def baseline_of(comparisons: Sequence[Pair], stages: Sequence[str]) -> str:
    """The stage that attributes describe: the earlier one of the first comparison."""
    return comparisons[0][0] if comparisons else next(iter(stages), "")
