"""Names the cache's tables by everything that their rows depend on."""

from collections.abc import Iterable

from segviewer.cache.revisions import measuring_versions, reading_versions
from segviewer.cache.store import Cache
from segviewer.cache.table import Table
from segviewer.engine.formulas import formula_digest
from segviewer.engine.reading import LayerReader
from segviewer.model.counter import CounterSpec
from segviewer.model.metric import Metric
from segviewer.tasks.base import Task


def layer_table(cache: Cache | None, reader: LayerReader) -> Table | None:
    if cache is None:
        return None
    return cache.table("layers", reader.spec.path, key=reading_versions() | reader.options)


def count_table(cache: Cache | None, task: Task, counter: CounterSpec) -> Table | None:
    if cache is None:
        return None
    return cache.table("counts", counter.id, key=_counting_key(task, [counter]))


def score_table(
    cache: Cache | None,
    task: Task,
    metric: Metric,
    counters: Iterable[CounterSpec],
    *,
    by_class: bool,
) -> Table | None:
    """`counters` are those whose results decide the scores."""
    if cache is None:
        return None
    formula = {"formula": formula_digest(metric.formula), "by_class": by_class}
    return cache.table("scores", metric.id, key=_counting_key(task, counters) | formula)


def _counting_key(task: Task, counters: Iterable[CounterSpec]) -> dict[str, object]:
    return measuring_versions() | {
        "kind": task.kind.reading_key,
        "counters": [(counter.key(task.protocol), _columns(counter)) for counter in counters],
    }


def _columns(counter: CounterSpec) -> list[str]:
    """All segments of a table must have the same datasets."""
    declared = [*counter.counts, *counter.class_counts]
    declared += [column for table in counter.tables for column in table.columns]
    return [f"{count.name}: {count.type.__name__}" for count in declared]
