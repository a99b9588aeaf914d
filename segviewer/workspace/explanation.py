"""Explains one comparison: its kinds of error, its findings and its outright failures."""

from dataclasses import dataclass

from segviewer.analysis.changes import compare
from segviewer.analysis.findings import Search, search_slices
from segviewer.analysis.kinds import KindChange, holding_cases, kind_changes, kinds_table
from segviewer.analysis.means import paired_class_figures
from segviewer.analysis.tables import Table
from segviewer.analysis.why import failure_tables, findings_table, part_tables
from segviewer.model.results import CaseCounts, Results, unknown_name
from segviewer.model.review import Pair
from segviewer.pixels import Array
from segviewer.support.progress import Progress
from segviewer.workspace.evaluation import Evaluation


@dataclass(frozen=True)
class Kinds:
    """The kinds of error of a pair, in a mask or in one class, and the cases that they cover."""

    counts: CaseCounts
    chosen: Array
    subject: str
    class_id: int | None = None

    @property
    def changes(self) -> list[KindChange]:
        return kind_changes(self.counts, self.chosen)


@dataclass(frozen=True)
class Explanation:
    """`results` have the attributes that the findings name."""

    results: Results
    pair: Pair
    kinds: Kinds | None
    search: Search

    def kinds_table(self) -> Table | None:
        if self.kinds is None:
            return None
        kinds = self.kinds
        return kinds_table(self.results, self.pair, kinds.counts, kinds.chosen, kinds.subject)

    def tables(self) -> list[Table]:
        results, pair = self.results, self.pair
        return [
            *filter(None, [self.kinds_table()]),
            *part_tables(results, compare(results, pair)),
            findings_table(results, pair, self.search),
            *failure_tables(results, pair),
        ]


def class_named(results: Results, name: str) -> int:
    """The id of a scored class, given by its name or its number."""
    scored = sorted({c for scores in results.stages.values() for c in scores.class_id.tolist()})
    for class_id in scored:
        if name in (results.class_name(class_id), str(class_id)):
            return int(class_id)
    raise unknown_name("class", name, [results.class_name(class_id) for class_id in scored])


def explain(
    evaluation: Evaluation,
    results: Results,
    pair: Pair,
    progress: Progress,
    class_id: int | None = None,
) -> Explanation:
    """With classes and no `class_id`, the kinds are those of the class that lost most."""
    if evaluation.can_explain and pair[0] != evaluation.first_pair[0]:
        results = evaluation.explainer(progress).with_attributes(results, pair[0])
    results = evaluation.with_attributes(results, progress)
    kinds = _kinds(evaluation, results, pair, progress, class_id)
    return Explanation(results, pair, kinds, search_slices(results, pair))


def _kinds(
    evaluation: Evaluation, results: Results, pair: Pair, progress: Progress, class_id: int | None
) -> Kinds | None:
    kind = evaluation.corpus.task.kind
    if pair in results.error_kinds:
        return Kinds(results.error_kinds[pair], results.headline, "Mean IoU")
    if not evaluation.can_explain:
        return None
    if kind.is_binary:
        return Kinds(
            evaluation.explainer(progress).kinds(results, pair), results.headline, "Mean IoU"
        )
    if class_id is None and not kind.lists_objects:
        class_id = _most_telling_class(results, pair)
    if class_id is None:
        return None
    counts = evaluation.explainer(progress).kinds(results, pair, class_id)
    subject = f"The mean IoU of {results.class_name(class_id)}"
    return Kinds(counts, results.headline & holding_cases(counts), subject, class_id)


def _most_telling_class(results: Results, pair: Pair) -> int | None:
    """The class that lost most or, if none lost, the one that gained most."""
    changes = {}
    for class_id, before, after in paired_class_figures(results, *pair):
        metric_id = results.class_metrics[0].id
        old, new = ((side and side.values[metric_id]) or 0.0 for side in (before, after))
        changes[class_id] = new - old
    if not changes:
        return None
    return (min if min(changes.values()) < 0 else max)(changes, key=changes.__getitem__)
