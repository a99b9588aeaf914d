"""Every score of a corpus, in columns, with no pixels."""

import hashlib
import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from segviewer.model.aggregate import Aggregate, Family, by_family
from segviewer.model.case import LayerRecord
from segviewer.model.case_table import CaseTable
from segviewer.model.config import PHOTOS, REFERENCE, ClassSpec
from segviewer.model.counter import CONFUSION, Counts, Measurement, Number, Pooling, Rows
from segviewer.model.memo import Memo
from segviewer.model.metric import Metric
from segviewer.model.objects import SPECIAL_CLASSES, PhotoMatches
from segviewer.model.pooling import with_pooled
from segviewer.model.problem import Problem
from segviewer.model.protocol import ScoringProtocol
from segviewer.model.referring import FAMILY_TAG
from segviewer.pixels import Array
from segviewer.support.errors import InputError

SPLIT_TAG = "split"
_CASES_AT_ONCE = 10_000


@dataclass(frozen=True)
class LayerColumn:
    """What one source held for each case. Hashes are rows of 32 bytes."""

    pixels_sha256: Array
    source_sha256: Array
    kind: Array
    """An index into `kinds`, or -1 where the case has no usable layer."""
    kinds: list[tuple[str, str]]
    """The distinct pairs of dtype and encoding."""

    @classmethod
    def empty(cls, cases: int) -> "LayerColumn":
        return cls(
            pixels_sha256=np.zeros((cases, 32), np.uint8),
            source_sha256=np.zeros((cases, 32), np.uint8),
            kind=np.full(cases, -1, np.int32),
            kinds=[],
        )

    @property
    def present(self) -> Array:
        return self.kind >= 0

    def pixels_hash(self, index: int) -> str | None:
        return self._hex(self.pixels_sha256, index)

    def source_hash(self, index: int) -> str | None:
        return self._hex(self.source_sha256, index)

    def _hex(self, hashes: Array, index: int) -> str | None:
        digest = hashes[index].tobytes()
        return digest.hex() if any(digest) else None

    def put(self, index: int, record: LayerRecord) -> None:
        kind = record.dtype, record.encoding
        if kind not in self.kinds:
            self.kinds.append(kind)
        self.kind[index] = self.kinds.index(kind)
        if record.pixels_sha256:
            self.pixels_sha256[index] = np.frombuffer(record.pixels_sha256, np.uint8)
        if record.source_sha256:
            self.source_sha256[index] = np.frombuffer(record.source_sha256, np.uint8)


@dataclass(frozen=True)
class Columns:
    """Counts and scores of a list of rows; a score is NaN where there is none."""

    counts: dict[str, Array]
    scores: dict[str, Array]
    pooling: Mapping[str, Pooling]
    """How each count is pooled over rows, as its counter declares."""

    def row(self, index: int) -> Counts:
        return {name: column[index].item() for name, column in self.counts.items()}

    def rows(self, rows: Array | slice) -> list[Counts]:
        """The counts of some rows. There must be at least one count."""
        names = tuple(self.counts)
        columns = [column[rows].tolist() for column in self.counts.values()]
        return [dict(zip(names, row, strict=False)) for row in zip(*columns, strict=True)]

    def total(self, rows: Array) -> Counts:
        return {
            name: _pooled(column[rows], self.pooling[name]) for name, column in self.counts.items()
        }

    def take(self, rows: Array) -> "Columns":
        return Columns(
            {name: column[rows] for name, column in self.counts.items()},
            {name: column[rows] for name, column in self.scores.items()},
            self.pooling,
        )


def _pooled(values: Array, pooling: Pooling) -> Number:
    if pooling is Pooling.MAX:
        largest: Number = values.max().item() if len(values) else values.dtype.type(0).item()
        return largest
    return int(values.sum()) if values.dtype.kind == "i" else math.fsum(values.tolist())


@dataclass(frozen=True)
class TableRows:
    """One of a counter's tables, with the rows of all cases in typed columns."""

    case: Array
    """The case of each row, in ascending order. A case's rows keep their own order."""
    columns: dict[str, Array]

    def of_case(self, index: int) -> Rows:
        first, last = self.case.searchsorted((index, index + 1)).tolist()
        values = [column[first:last].tolist() for column in self.columns.values()]
        return tuple(zip(*values, strict=True))

    def take(self, chosen: Array) -> "TableRows":
        """The rows of the chosen cases, which are numbered anew."""
        rows = chosen[self.case]
        new_index = np.cumsum(chosen) - 1
        columns = {name: column[rows] for name, column in self.columns.items()}
        return TableRows(new_index[self.case[rows]], columns)


@dataclass(frozen=True)
class StageScores:
    """Everything that was counted and scored for one stage."""

    scored: Array
    whole: Columns
    """A row per case."""
    per_class: Columns
    """A row per case and class in it, ordered by case; the next two say which."""
    class_case: Array
    class_id: Array
    tables: dict[str, TableRows]

    def measurement(self, index: int) -> Measurement:
        """What the counters found for one case. Empty tables are left out."""
        classes = {}
        if len(self.class_case):
            span = slice(*self.class_case.searchsorted((index, index + 1)).tolist())
            classes = dict(
                zip(self.class_id[span].tolist(), self.per_class.rows(span), strict=True)
            )
        tables = {}
        for name, table in self.tables.items():
            if rows := table.of_case(index):
                tables[name] = rows
        return Measurement(self.whole.row(index), classes, tables)

    @cached_property
    def has_details(self) -> Array:
        """Marks the cases that have counts by class, or rows in a table."""
        marks = np.zeros(len(self.scored), np.bool_)
        for cases in (self.class_case, *(table.case for table in self.tables.values())):
            marks[cases] = True
        return marks

    def measurements(self, cases: Array) -> list[Measurement]:
        """The `measurement` of each of some cases. Plain counts are taken a column at a time."""
        if len(self.class_case) or self.tables or not self.whole.counts:
            return [self.measurement(case) for case in cases.tolist()]
        return list(map(Measurement, self.whole.rows(cases)))

    @cached_property
    def confusion(self) -> Array:
        """Rows of case, reference class, predicted class and pixels, ordered by case."""
        table = self.tables.get(CONFUSION.name)
        if table is None:
            return np.zeros((0, 4), np.int64)
        return np.column_stack((table.case, *table.columns.values()))

    def class_rows(self, chosen: Array) -> dict[int, Array]:
        """The rows of `per_class` for each class, among the chosen cases."""
        rows = np.flatnonzero(chosen[self.class_case])
        rows = rows[np.argsort(self.class_id[rows], kind="stable")]
        ids, starts = np.unique(self.class_id[rows], return_index=True)
        return dict(zip(ids.tolist(), np.split(rows, starts[1:]), strict=False))

    def pooled(self, chosen: Array) -> Measurement:
        return Measurement(
            self.whole.total(chosen & self.scored),
            {label: self.per_class.total(rows) for label, rows in self.class_rows(chosen).items()},
        )

    def take(self, chosen: Array) -> "StageScores":
        new_index = np.cumsum(chosen) - 1
        rows = chosen[self.class_case]
        return StageScores(
            self.scored[chosen],
            self.whole.take(chosen),
            self.per_class.take(rows),
            new_index[self.class_case[rows]],
            self.class_id[rows],
            {name: table.take(chosen) for name, table in self.tables.items()},
        )


@dataclass(frozen=True)
class CaseCounts:
    """One counter's results, with a row for each case. They are 0 where it was not `counted`."""

    counted: Array
    columns: dict[str, Array]

    def row(self, index: int) -> Counts:
        return {name: column[index].item() for name, column in self.columns.items()}

    def take(self, chosen: Array) -> "CaseCounts":
        return CaseCounts(self.counted[chosen], {n: c[chosen] for n, c in self.columns.items()})


@dataclass(frozen=True)
class Subset:
    """Says that results cover only some of a corpus."""

    filter: str
    corpus_cases: int


@dataclass(frozen=True, eq=False)
class Results:
    """Every count and score of a corpus, with one row per case in the order of `case_ids`.

    It holds no pixels and never changes. The engine makes it from a corpus, and a bundle can make
    it again from its records. All means, changes, slices and verdicts are derived from it.
    """

    task: str
    protocol: ScoringProtocol
    metrics: tuple[Metric, ...]
    class_metrics: tuple[Metric, ...]
    classes: dict[int, ClassSpec]
    case_ids: Sequence[str]
    tags: CaseTable
    sizes: Array
    """Width and height of each case; zeros where nothing could be read."""
    layers: dict[str, LayerColumn]
    stages: dict[str, StageScores]
    problems: tuple[Problem, ...]
    subset: Subset | None = None
    parities: dict[tuple[str, str], "Results"] = field(default_factory=dict)
    """For the pairs that gates name: the second stage scored against the first."""
    declared_aggregates: tuple[Aggregate, ...] = ()
    """The scorer's own aggregates. `aggregates` adds the pooled ones."""
    memo: Memo | None = None
    """Where figures that are slow to derive can be kept, if there is a cache."""
    detections: Mapping[str, Sequence[PhotoMatches]] | None = None
    """By stage, its COCO results photo by photo, where a case is one annotation."""
    error_kinds: dict[tuple[str, str], CaseCounts] = field(default_factory=dict)
    """For the pairs that have been explained, the fixed and broken pixels of each kind."""
    lead: str | None = None
    """The metric or aggregate that the user chose as the headline."""

    def __len__(self) -> int:
        return len(self.case_ids)

    @cached_property
    def index_of(self) -> dict[str, int]:
        return {case_id: index for index, case_id in enumerate(self.case_ids)}

    @property
    def held_out(self) -> dict[str, dict[str, str]]:
        """By tag, the values that are held out, each with its reason."""
        named = {SPLIT_TAG: self.protocol.held_out, FAMILY_TAG: self.protocol.held_out_families}
        return {tag: reasons for tag, reasons in named.items() if reasons and tag in self.tags}

    @cached_property
    def excluded(self) -> Array:
        """Marks the cases that the protocol's `exclude` names."""
        marked = np.zeros(len(self), np.bool_)
        for case_id in self.protocol.exclude:
            if case_id in self.index_of:
                marked[self.index_of[case_id]] = True
        return marked

    @cached_property
    def derived(self) -> dict[Hashable, Any]:
        """Figures that are slow to derive, kept so that every view of these results shares them."""
        return {}

    @cached_property
    def headline(self) -> Array:
        """The cases that headline figures cover: all that are neither held out nor excluded."""
        kept = ~self.excluded
        for tag, reasons in self.held_out.items():
            kept &= ~self.tags[tag].categories.among(reasons)
        return kept

    @cached_property
    def groups(self) -> Array:
        """A number for each case, shared by the cases of one photo or group.

        Such cases are not independent, so intervals resample them together.
        """
        photos = self.layers.get(PHOTOS)
        hashes = photos.source_sha256 if photos else np.zeros((len(self), 32), np.uint8)
        return self.tags.group_numbers(hashes)

    @cached_property
    def aggregates(self) -> tuple[Aggregate, ...]:
        """Every figure that is not a mean: the pooled ones, then the scorer's own."""
        return with_pooled(self.metrics, self.declared_aggregates)

    @cached_property
    def families(self) -> dict[Family, list[Aggregate]]:
        """The scorer's own aggregates, grouped as they are shown."""
        return by_family(self.declared_aggregates)

    @cached_property
    def class_aggregates(self) -> tuple[Aggregate, ...]:
        """The aggregates that also have a value for each class."""
        return tuple(each for each in self.declared_aggregates if each.by_class)

    @cached_property
    def class_columns(self) -> tuple[Metric | Aggregate, ...]:
        """The figures that tables show for each class."""
        return *self.class_metrics, *(a for a in self.class_aggregates if a.is_in_answer)

    @cached_property
    def figures(self) -> dict[str, Metric | Aggregate]:
        """Every metric and aggregate, by id."""
        return {each.id: each for each in self.metrics} | {a.id: a for a in self.aggregates}

    def metric(self, metric_id: str) -> Metric:
        for metric in self.metrics:
            if metric.id == metric_id:
                return metric
        raise unknown_name("metric", metric_id, [metric.id for metric in self.metrics])

    def stage(self, name: str) -> StageScores:
        if name not in self.stages:
            raise unknown_name("stage", name, list(self.stages))
        return self.stages[name]

    def column(self, stage: str, metric_id: str) -> Array:
        return self.stage(stage).whole.scores[self.metric(metric_id).id]

    def class_metric(self, metric_id: str) -> Metric | None:
        """What a metric is for one class alone, if anything."""
        renamed = {metric.id: metric.class_metric_id for metric in self.metrics}
        wanted = renamed.get(metric_id) or metric_id
        return next((metric for metric in self.class_metrics if metric.id == wanted), None)

    def class_column(self, stage: str, metric_id: str, class_id: int) -> Array:
        """One class's score in each case; NaN where the case does not hold it."""
        scores, column = self.stage(stage), np.full(len(self), np.nan)
        rows = scores.class_id == class_id
        column[scores.class_case[rows]] = scores.per_class.scores[metric_id][rows]
        return column

    def score(self, index: int, stage: str, metric_id: str) -> float | None:
        value = float(self.stages[stage].whole.scores[metric_id][index])
        return None if math.isnan(value) else value

    def tags_of(self, index: int) -> dict[str, str]:
        return self.tags.row(index)

    def class_name(self, class_id: int) -> str:
        return class_name(class_id, self.classes)

    def changed(self, from_stage: str, to_stage: str) -> Array:
        """The cases whose pixels differ between two stages that both have them."""
        before, after = self.layers[from_stage], self.layers[to_stage]
        # Four columns of words compare more quickly than rows of 32 bytes.
        words_differ = before.pixels_sha256.view(np.uint64) != after.pixels_sha256.view(np.uint64)
        differs = np.any(list(words_differ.T), axis=0)
        changed: Array = differs & before.present & after.present
        return changed

    def identity(self, source: str = REFERENCE) -> str:
        """A digest of a source's pixels over all cases, whatever files they came in."""
        column, digest = self.layers[source], hashlib.sha256()
        present = np.flatnonzero(column.present)
        for start in range(0, len(present), _CASES_AT_ONCE):
            cases = present[start : start + _CASES_AT_ONCE]
            hashes = column.pixels_sha256[cases].tobytes().hex(" ", 32).split()
            ids = map(self.case_ids.__getitem__, cases.tolist())
            lines = [f"{pixels} {case_id}\n" for pixels, case_id in zip(hashes, ids, strict=True)]
            digest.update("".join(lines).encode())
        return digest.hexdigest()

    def identities(self) -> dict[str, str]:
        return {stage: self.identity(stage) for stage in self.stages}

    def with_more(
        self,
        *,
        tags: CaseTable | None = None,
        error_kinds: dict[tuple[str, str], CaseCounts] | None = None,
    ) -> "Results":
        """The same scores with attributes or kinds added. Derived figures are kept."""
        more = replace(
            self,
            tags=self.tags if tags is None else tags,
            error_kinds=self.error_kinds if error_kinds is None else error_kinds,
        )
        vars(more)["derived"] = self.derived
        return more

    def only(self, chosen: Array, description: str) -> "Results":
        """The chosen cases, marked as a subset."""
        kept = np.flatnonzero(chosen).tolist()
        dropped = {self.case_ids[index] for index in np.flatnonzero(~chosen).tolist()}
        return replace(
            self,
            case_ids=[self.case_ids[index] for index in kept],
            tags=self.tags.take(chosen),
            sizes=self.sizes[chosen],
            layers={
                name: LayerColumn(
                    column.pixels_sha256[chosen],
                    column.source_sha256[chosen],
                    column.kind[chosen],
                    column.kinds,
                )
                for name, column in self.layers.items()
            },
            stages={name: scores.take(chosen) for name, scores in self.stages.items()},
            problems=tuple(each for each in self.problems if each.case_id not in dropped),
            subset=Subset(description, self.subset.corpus_cases if self.subset else len(self)),
            parities={pair: each.only(chosen, description) for pair, each in self.parities.items()},
            error_kinds={pair: counts.take(chosen) for pair, counts in self.error_kinds.items()},
            # Some annotations of a photo have no AP of their own.
            detections=None if self.detections is None else {},
        )


def class_name(class_id: int, classes: Mapping[int, ClassSpec]) -> str:
    if class_id in classes:
        return classes[class_id].name
    return SPECIAL_CLASSES.get(class_id, f"class {class_id}")


def unknown_name(kind: str, name: str, known: Sequence[str]) -> InputError:
    choices = ", ".join(known[:30]) + (", …" if len(known) > 30 else "")
    remedy = f"Use one of: {choices}." if known else f"This corpus has no {kind} at all."
    return InputError(f"There is no {kind} named {name!r}.", remedy)
